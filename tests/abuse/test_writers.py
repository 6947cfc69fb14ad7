"""Each command that writes is stopped before its changes to the disk, and in the midst of its files."""

import hashlib
import os
import pickle
import re
import traceback
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pytest

from interlock.tlc.tools import install
from tests.abuse import samples
from tests.abuse.commands import files_in, interlock, write_files
from tests.claude_replies import DESCRIPTION, TOPOLOGY, processes
from tests.cli.samples import changed

pytest.importorskip("resource", reason="it needs fork, and a limit on a file's size")
from tests.abuse.interruptions import Mishap, arm, watch, ways_to_stop

DRAFT = re.compile(r"(.*/)?\.[^/]+")
"""A kill leaves no time to remove the hidden file that was to take another's place."""
VARYING = re.compile(rb'"time":[\d.]+|"check":"\w+"|[\d.]+ m?s\b|:\d+/mcp')
DESK = samples.EXAMPLES / "support-desk"
STRESS = "stress", DESK, "--agents", DESK / "agents.py", "--force", "--budget", 1


class Command(NamedTuple):
    arguments: tuple
    files: Callable[[], dict] = dict
    stride: int = 1
    """More than 1 for a command that starts Java, and writes by the same code as another."""


def with_another_agent():
    files = samples.example("review")
    return files | {"ir.json": changed(files["ir.json"], '"agents": [', '"agents": [{"id": "judge"}, ')}


def with_old_prompts():
    [files] = samples.prompts()
    renamed = {name: text.replace("till", "drawer") for name, text in samples.SHOP.items()}
    return files | renamed


def with_an_old_page(*arguments):
    def files():
        run = {"run.jsonl": samples.served_recordings()[1]["run.jsonl"]}
        return samples.made(lambda: interlock(*arguments), run) | samples.served_recordings()[0]

    return Command(arguments, files)


COMMANDS = {
    "new": Command(("new", "team")),
    "scaffold": Command(("scaffold",), with_another_agent),
    "first scaffold": Command(("scaffold",), lambda: {"ir.json": samples.SHOP["ir.json"]}),
    "repair": Command(("repair", "--write"), partial(samples.example, "review"), stride=4),
    "design": Command(("design", DESCRIPTION, "-o", "team"), stride=8),
    "diagnose": Command(("diagnose", "flow", "--run", "run", "--write"), lambda: samples.n8n()[-1]),
    "prompts": Command(("prompts", "--force"), with_old_prompts),
    "trace": with_an_old_page("trace", "run.jsonl", "-o", "page.html"),
    "trace as Mermaid": with_an_old_page("trace", "run.jsonl", "--mermaid", "-o", "page.mmd"),
    "audit": with_an_old_page("audit", "run.jsonl", "--html", "page.html"),
    "stress": Command((*STRESS, "--html", "page.html")),
    "run": Command(("run", "--simulate", "--force", "--seed", 1, "--record", "run.jsonl"), samples.SHOP.copy),
    "serve": Command(
        ("serve", "--force", "--port", 0, "--tokens", "tokens", "--patience", 0.01, "--record", "run.jsonl"),
        samples.SHOP.copy,
    ),
    "doctor": Command(("doctor", "--install-tlc"), lambda: {"tla2tools.jar": "an earlier one"}),
}


@pytest.fixture
def stand_ins(claude, monkeypatch):
    """For the model and the download, and for whatever would differ between two runs."""
    claude.reply_to = lambda request: {"json": processes() if "# ir.json" in str(request) else TOPOLOGY}
    jar, doctor = b"a new jar " * 100, import_module("interlock.cli.commands.doctor")
    monkeypatch.setattr(install, "_download", lambda: jar)
    monkeypatch.setattr(install, "SHA256", hashlib.sha256(jar).hexdigest())
    monkeypatch.setattr(install, "installed_jar", Path("tla2tools.jar").absolute)
    monkeypatch.setattr(doctor, "_show_searches", lambda: exit(0))
    import_module("interlock.cli.agents.serving")  # Once, and not in each child.
    monkeypatch.setattr("secrets.token_urlsafe", lambda size: "t" * size)


def in_a_child(work):
    """What `work` returns, or None if its process is killed."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            try:
                answer = work(), ""
            except BaseException:
                answer = None, traceback.format_exc()
            with os.fdopen(writing, "wb") as pipe:
                pickle.dump(answer, pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        data = pipe.read()
    os.waitpid(child, 0)
    value, failure = pickle.loads(data) if data else (None, "")
    assert not failure, failure
    return value


def outcome(command, files, folder, prepare):
    """The command's answer, or None if it was killed, and the files that it left."""
    folder.mkdir()
    write_files(folder, files)

    def work():
        with chdir(folder):
            noted = prepare(folder)
            return interlock(*command.arguments), noted

    return in_a_child(work), {name: VARYING.sub(b"", data) for name, data in files_in(folder).items()}


def changes_to(folder):
    events = []
    watch(folder, events.append)
    return events


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_each_file_is_whole_wherever_the_command_is_stopped(name, stand_ins, tmp_path):
    command = COMMANDS[name]
    files = command.files()
    old = {name: VARYING.sub(b"", text.encode()) for name, text in files.items()}
    (_, changes), new = outcome(command, files, tmp_path / "undisturbed", changes_to)
    assert new != old

    for number, (mishap, point) in list(enumerate(ways_to_stop(changes)))[:: command.stride]:
        prepare = partial(arm, mishap=mishap, point=point)
        answer, left = outcome(command, files, tmp_path / str(number), prepare)
        story = f"{mishap} at {point} of {changes}"
        assert answer or mishap is Mishap.KILL, story
        assert left.keys() >= old.keys(), story
        for file, data in left.items():
            is_whole = data in (old.get(file), new.get(file))
            # A run is recorded as it goes on.
            is_run_so_far = "--record" in command.arguments and file == "run.jsonl"
            is_run_so_far = is_run_so_far and new[file].startswith(data[: data.rfind(b"\n") + 1])
            is_draft = mishap is Mishap.KILL and DRAFT.fullmatch(file)
            assert is_whole or is_run_so_far or is_draft, f"{story} left {file} as {data[:80]}"
        if answer and answer[0].status == 0:
            assert left.keys() == new.keys(), f"{story} went unnoticed"
