"""What only a process of its own can show."""

import os
import re
import signal
import subprocess
import sys
import time

import pytest

from tests.cli.processes import is_alive, jvms
from tests.cli.samples import ENDLESS, MISSPELT, lay_out

COMMAND = sys.executable, "-m", "interlock"


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--version"], {"rich", "pygls", "tree_sitter"}), (["check", "--json"], {"rich", "pygls"})],
)
def test_a_command_imports_only_what_it_needs(tmp_path, arguments, unwanted):
    command = sys.executable, "-X", "importtime", "-m", "interlock", *arguments
    done = subprocess.run(command, cwd=lay_out(tmp_path, MISSPELT), capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_closed_pipe_keeps_the_verdicts_status(tmp_path, flags):
    reading, writing = os.pipe()
    os.close(reading)
    command = *COMMAND, "check", lay_out(tmp_path, MISSPELT), *flags
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (2, b"")


@pytest.mark.skipif(os.name == "nt", reason="Ctrl-C cannot be sent to one process")
def test_ctrl_c_leaves_nothing_behind(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with subprocess.Popen(
        [*COMMAND, "check", lay_out(tmp_path / "team", ENDLESS)],
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(scratch)},
        # A shell's background jobs inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (running := jvms(process.pid)):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 130)
    assert not any(map(is_alive, running))
    assert list(scratch.iterdir()) == []


@pytest.mark.skipif(os.name == "nt", reason="it needs a pseudo-terminal")
def test_progress_names_both_engines_and_keeps_off_standard_output(tmp_path):
    screen, line = os.openpty()
    command = *COMMAND, "check", lay_out(tmp_path, ENDLESS)
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "300"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=line, env=environment) as process:
        os.close(line)
        shown = b""
        while not re.search(rb"explorer: checking, [\d,]+ states; tlc: ", shown):
            shown += os.read(screen, 4096)
        process.terminate()
        assert process.stdout.read() == b""
    os.close(screen)
