"""Real JVMs throughout."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from dataclasses import replace

import psutil
import pytest

from interlock.core import CancelledError, Control
from interlock.tlc.tools import KilledError, LimitError, ToolchainError, find_toolchain, open_run
from interlock.tlc.tools import run as run_module

CONFIG = "INIT Init\nNEXT Next\nINVARIANT Safe\n"
posix_only = pytest.mark.skipif(os.name == "nt", reason="Needs POSIX signals or a shell script.")


def module(step, safe="TRUE", extends="Integers, TLC"):
    return (
        f"---- MODULE Protocol ----\nEXTENDS {extends}\nVARIABLE x\n"
        f"Init == x = 0\nNext == {step}\nSafe == {safe}\n====\n"
    )


ENDLESS = module("x' \\in {x + 1, x + 2}")


def check(text, toolchain=None, timeout=120, **callbacks):
    with open_run(toolchain or find_toolchain(), timeout=timeout, control=Control(**callbacks)) as run:
        return run.check(text, CONFIG)


def alive(processes):
    """A zombie is dead: in a container, nothing may ever collect it."""
    found = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def wait_until_dead(processes):
    give_up = time.monotonic() + 60
    while alive(processes) and time.monotonic() < give_up:
        time.sleep(0.02)
    assert alive(processes) == []


def run_processes():
    """The supervisor of this test's run, and then its JVM."""
    supervisors = [child for child in alive(psutil.Process().children()) if is_supervisor(child)]
    return [process for each in supervisors for process in (each, *each.children(recursive=True))]


def is_supervisor(process):
    return any(word.startswith(tempfile.gettempdir()) for word in process.cmdline())


def once_searching(action):
    """A progress callback that acts when TLC has found some states."""
    pending = [action]
    return lambda progress: progress.states and pending and pending.pop()()


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """Every test also shows that an awkward path works, and that the run leaves nothing behind."""
    folder = tmp_path / "tëmp dir"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert run_processes() == []
    assert list(folder.iterdir()) == []


def test_translates_and_checks_whatever_the_environment_says(monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Xnonsense")
    monkeypatch.setenv("LC_ALL", "ru_RU.KOI8-R")
    text = (
        '---- MODULE Protocol ----\r\nEXTENDS TLC\r\nWord == "é"\r\n'
        "(* --algorithm A { { say: print Word; } } *)\r\n====\r\n"
    )
    reports = []
    with open_run(find_toolchain(), timeout=120, control=Control(report=reports.append)) as run:
        output = run.check(run.translate(text).text, "SPECIFICATION Spec")
    assert (output.complete, output.distinct_states, output.printed) == (True, 2, '"é"\n')
    assert [report.activity for report in reports[:2]] == ["translating", "checking"]


def test_a_failed_translation_gives_the_translators_words():
    with open_run(find_toolchain(), timeout=120, control=Control()) as run:
        translation = run.translate("---- MODULE Protocol ----\n(* --algorithm A { { a: x := ; } } *)\n====")
    assert translation.text is None
    assert "line 2, column 27" in translation.output


def test_the_counterexample_is_a_shortest_one_and_always_the_same():
    text = module("x' \\in {x + 1, x + 3} /\\ PrintT(RandomElement(1..1000000))", safe="x # 7")
    first, second = check(text), check(text)
    assert [error.code for error in first.errors] == [2110]
    assert first.states == second.states == ("x = 0", "x = 1", "x = 4", "x = 7")
    assert first.printed == second.printed


def test_an_initial_state_that_breaks_an_invariant_is_the_whole_trace():
    assert check(module("x' = x", safe="x = 1")).states == ("x = 0",)


def test_a_search_that_the_module_ends_early_is_not_complete():
    output = check(module('x\' = x + 1 /\\ TLCSet("exit", x > 3)'))
    assert (output.exit_code, output.errors, output.complete) == (0, (), False)


def test_a_jar_beside_the_users_own_is_not_loaded(tmp_path):
    jar = shutil.copy(find_toolchain().jar, tmp_path)
    with zipfile.ZipFile(tmp_path / "CommunityModules.jar", "w") as sibling:
        sibling.writestr("Extra.tla", "---- MODULE Extra ----\n====\n")
    output = check(module("x' = x", extends="Extra"), find_toolchain(jar=jar))
    assert "Cannot find source file for module Extra" in output.unframed
    assert not output.complete


def test_a_java_that_cannot_run_the_jar_is_a_toolchain_error(tmp_path):
    zipfile.ZipFile(tmp_path / "empty.jar", "w").close()
    with pytest.raises(ToolchainError, match="Could not find or load main class"):
        check(ENDLESS, replace(find_toolchain(), jar=tmp_path / "empty.jar"))
    with pytest.raises(ToolchainError, match="Could not start Java"):
        check(ENDLESS, replace(find_toolchain(), java=tmp_path / "gone"))


def test_an_unusable_temporary_folder_is_a_toolchain_error(temporary, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(temporary / "gone"))
    with pytest.raises(ToolchainError, match="temporary folder"):
        check(ENDLESS)


def test_the_time_limit():
    with pytest.raises(LimitError, match=r"within 0\.3 s"):
        check(ENDLESS, timeout=0.3)


@pytest.mark.parametrize(
    ("limit", "megabytes", "step", "words"),
    [
        ("HEAP_MEGABYTES", 64, "x' = [i \\in 1..900000 |-> <<i, x>>]", "64 MB of memory"),
        ("OUTPUT_MEGABYTES", 1, "x' = x + 1 /\\ PrintT([i \\in 1..100 |-> x])", "1 MB of output"),
        ("DISK_MEGABYTES", 1, "x' = x + 1", "1 MB of disk"),
    ],
)
@pytest.mark.slow
def test_the_limits_of_space(limit, megabytes, step, words, monkeypatch):
    monkeypatch.setattr(run_module, limit, megabytes)
    with pytest.raises(LimitError, match=words) as raised:
        check(module(step))
    assert limit != "DISK_MEGABYTES" or raised.value.states > 10_000


def test_progress_counts_distinct_states():
    reports = []
    output = check(module("x' \\in {(x + 1) % 200000, 0}"), report=reports.append)
    assert 0 < reports[-1].states <= output.distinct_states == 200_000


@pytest.mark.parametrize("wrapped", [False, pytest.param(True, marks=posix_only)])
def test_cancelling_ends_the_jvm(wrapped, tmp_path):
    toolchain = find_toolchain()
    if wrapped:
        script = tmp_path / "java"
        script.write_text(f'#!/bin/sh\n"{toolchain.java}" "$@"\nexit $?\n')
        script.chmod(0o755)
        toolchain = replace(toolchain, java=script)
    seen = []
    report = once_searching(lambda: seen.extend(run_processes()))
    with pytest.raises(CancelledError):
        check(ENDLESS, toolchain, report=report, cancelled=lambda: bool(seen))
    assert len(seen) >= 2
    wait_until_dead(seen)


@pytest.mark.parametrize("how", ["kill", "terminate"])
def test_a_jvm_that_is_killed_from_outside_is_not_a_pass(how):
    with pytest.raises(KilledError):
        check(ENDLESS, report=once_searching(lambda: getattr(run_processes()[-1], how)()))


@posix_only
def test_a_kill_is_told_even_if_the_exit_code_is_1_as_on_windows(tmp_path):
    toolchain, script = find_toolchain(), tmp_path / "java"
    script.write_text(f'#!/bin/sh\n"{toolchain.java}" "$@" || exit 1\n')
    script.chmod(0o755)
    toolchain = replace(toolchain, java=script)
    with pytest.raises(KilledError):
        check(ENDLESS, toolchain, report=once_searching(lambda: run_processes()[-1].kill()))
    assert len(check(module("x' = x + 1", "x < 2"), toolchain).states) == 3


def test_a_killed_supervisor_leaves_nothing_either():
    seen = []

    def kill_supervisor():
        seen.extend(run_processes())
        seen[0].kill()

    with pytest.raises(KilledError, match="was killed"):
        check(ENDLESS, report=once_searching(kill_supervisor))
    wait_until_dead(seen)


OWNER = """
import signal, sys
from interlock.core import Control
from interlock.tlc.tools import find_toolchain, open_run

signal.signal(signal.SIGINT, signal.default_int_handler)
control = Control(report=lambda progress: progress.states and print("searching", flush=True))
with open_run(find_toolchain(), timeout=120, control=control) as run:
    run.check(*sys.argv[1:])
"""


def terminate_tree(owner):
    for process in (*owner.children(recursive=True), owner):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.terminate()


@pytest.mark.parametrize(
    "end",
    [
        pytest.param(lambda owner: owner.kill(), id="kill -9"),
        pytest.param(lambda owner: os.killpg(owner.pid, signal.SIGINT), id="Ctrl-C", marks=posix_only),
        pytest.param(lambda owner: os.killpg(owner.pid, signal.SIGKILL), id="group", marks=posix_only),
        pytest.param(terminate_tree, id="tree", marks=posix_only),
    ],
)
@pytest.mark.slow
def test_nothing_outlives_the_process_that_asked(end, temporary):
    with psutil.Popen(
        [sys.executable, "-c", OWNER, ENDLESS, CONFIG],
        env=os.environ | {"TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as owner:
        assert owner.stdout.readline().strip() == b"searching"
        started = owner.children(recursive=True)
        assert len(started) >= 2
        assert list(temporary.iterdir())
        end(owner)
        wait_until_dead(started)
