import os
import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pytest

from interlock.check import Engine, Options, check, worker
from interlock.core import CancelledError, Code, Control, FindingError, Verdict
from interlock.protocol import read_workspace
from tests.cli.processes import is_alive, workers
from tests.cli.samples import DEADLOCKED, ENDLESS, MISSPELT, lay_out

EXPLORER = Options(Engine.EXPLORER)


@pytest.fixture
def pool():
    pool = worker.Workers()
    pool.warm_up()
    yield pool
    pool.close()
    assert workers(os.getpid()) == []


@pytest.fixture
def first(pool):
    """The process that will get the first job."""
    [process] = workers(os.getpid())
    return process


@pytest.fixture
def text(tmp_path):
    return lambda spec: read_workspace(lay_out(tmp_path, spec))


def test_a_worker_finds_what_the_caller_would_and_imports_nothing_of_the_users(tmp_path, monkeypatch, text):
    for name in ("interlock", "pickle", "jsonschema", "sitecustomize"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([".", os.environ.get("PYTHONPATH", "")]))
    pool, workspace = worker.Workers(), text(DEADLOCKED)
    assert pool.check(workspace, EXPLORER, Control()).findings == check(workspace, EXPLORER).findings
    assert pool.lint(text(MISSPELT), Control())[0].code is Code.UNKNOWN_CHANNEL
    pool.close()


def test_a_cancelled_worker_serves_the_next_job(pool, first, text):
    heard = []
    with pytest.raises(CancelledError):
        pool.check(text(ENDLESS), EXPLORER, Control(lambda: bool(heard), heard.append))
    assert heard[0].engine == "explorer"
    assert pool.check(text(DEADLOCKED), EXPLORER, Control()).verdict is Verdict.VIOLATED
    assert is_alive(first)


def test_a_worker_that_dies_is_inconclusive_and_replaced(pool, first, text):
    result = pool.check(text(ENDLESS), EXPLORER, Control(report=lambda _: is_alive(first) and first.kill()))
    assert result.verdict is Verdict.INCONCLUSIVE
    assert result.findings[0].message == "the explorer process ended before it had answered"
    assert pool.check(text(DEADLOCKED), EXPLORER, Control()).verdict is Verdict.VIOLATED


def test_a_worker_that_ignores_a_cancel_is_killed(pool, first, text, monkeypatch):
    monkeypatch.setattr(worker, "GRACE", 0.05)
    first.suspend()
    answers = iter([False])
    with pytest.raises(CancelledError):
        pool.check(text(ENDLESS), EXPLORER, Control(lambda: next(answers, True)))
    assert not is_alive(first)


def test_a_worker_that_hangs_is_killed_even_with_its_pipe_full(pool, first, text, monkeypatch):
    monkeypatch.setattr(worker, "OVERTIME", 0.05)
    first.suspend()
    with pytest.raises(FindingError) as caught:
        pool.lint(text(DEADLOCKED + " " * 1_000_000), Control())
    assert "stopped answering" in caught.value.finding.message
    assert not is_alive(first)


def test_a_fault_in_a_worker_names_its_origin(pool, text):
    with pytest.raises(FindingError) as caught:
        pool.lint(replace(text(DEADLOCKED), topology=None), Control())
    assert caught.value.finding.code is Code.INTERNAL_ERROR
    assert "AttributeError" in caught.value.finding.message


def test_a_busy_worker_does_not_outlive_a_killed_caller(tmp_path):
    program = """
import pathlib
from interlock.check import Engine, Options, worker
from interlock.core import Control
from interlock.protocol import read_workspace

control = Control(report=lambda _: print(flush=True))
worker.Workers().check(read_workspace(pathlib.Path()), Options(Engine.EXPLORER), control)
"""
    command = sys.executable, "-c", program
    with subprocess.Popen(command, cwd=lay_out(tmp_path, ENDLESS), stdout=subprocess.PIPE) as caller:
        caller.stdout.readline()
        children = psutil.Process(caller.pid).children()
        caller.kill()
    assert children
    deadline = time.monotonic() + 60
    while any(map(is_alive, children)):
        assert time.monotonic() < deadline
        time.sleep(0.02)
