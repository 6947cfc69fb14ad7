"""Warm processes that lint, check and repair for a long-lived caller, whose own GIL and memory stay free.

The caller sends a pickled job, and None to cancel it. The worker answers with any number of
`Progress`, and then a value or an exception. It exits at the end of its input, which the system
delivers however the caller dies.
"""

import faulthandler
import gc
import math
import os
import pickle
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread
from typing import IO, Any, TypeVar, cast

from interlock.check.options import Engine, Options
from interlock.check.runner import check
from interlock.core import (
    CancelledError,
    Code,
    Control,
    EngineReport,
    Finding,
    FindingError,
    Progress,
    Result,
    Source,
    Verdict,
)
from interlock.protocol import SPEC_FILE, Workspace, analyse, starter
from interlock.report import failed

GRACE = 2.0
"""The seconds that a worker has to obey a cancel."""
OVERTIME = 30.0
"""The seconds that a job has beyond its own limits, for starting up and reading the files."""

_MOST_IDLE = 3
_POLL = 0.02
_FROZEN = 20
# Searches, and the JVMs that they start, give way to the caller's requests. Linux weighs this only within
# a terminal session, so our processes get a group of their own and never a session.
_NICENESS = 7
# With -P, and a working folder of our own for a relative PYTHONPATH, nothing comes from the user's folder.
_HOME = Path(__file__).resolve().parents[2]
_PROGRAM = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import serve; serve()"

_T = TypeVar("_T")


class WorkerError(Exception):
    """The worker is gone; the message says how."""


class Workers:
    """Gives each call a process to itself, and keeps a spare one warm. Calls may come from any thread.

    A call raises `CancelledError`, or `FindingError` for a fault of our own or one that the job raises.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._idle: list[_Worker] = []

    def warm_up(self) -> None:
        # The first call reports a failure to start.
        with self._lock, suppress(WorkerError):
            if not self._idle:
                self._idle.append(_Worker())

    def lint(self, workspace: Workspace, control: Control) -> tuple[Finding, ...]:
        try:
            return self._run(partial(_lint, workspace), control, OVERTIME)
        except WorkerError as error:
            message = f"the process that reads these files {error}"
            span = (workspace.spec or workspace.topology).span()
            raise FindingError(Finding(Code.INTERNAL_ERROR, message, span, "save to try again")) from error

    def check(self, workspace: Workspace, options: Options, control: Control) -> Result:
        """With one engine. If its process is lost, that engine is inconclusive."""
        started = time.perf_counter()
        try:
            # The explorer may take its time limit again to shorten what it found.
            return self._run(partial(check, workspace, options), control, 2 * options.timeout + OVERTIME)
        except WorkerError as error:
            message = f"the {options.engine} process {error}"
            span = (workspace.spec or workspace.topology).span()
            detail = "it may have run out of memory; save to try again"
            finding, seconds = Finding(Code.INCOMPLETE, message, span, detail), time.perf_counter() - started
            report = EngineReport(str(options.engine), Verdict.INCONCLUSIVE, 0, seconds, killed=True)
            return Result(Verdict.INCONCLUSIVE, (finding,), (report,))

    def run(self, job: Callable[[Control], _T], control: Control) -> _T:
        """Any job that can be pickled. It must keep its own time limits."""
        try:
            return self._run(job, control, math.inf)
        except WorkerError as error:
            message, span = f"the worker process {error}", Source(SPEC_FILE, "").span()
            raise FindingError(Finding(Code.INTERNAL_ERROR, message, span, "try again")) from error

    def close(self) -> None:
        """Call it once every other call has returned."""
        while self._idle:
            self._idle.pop().kill()

    def _run(self, job: Callable[[Control], _T], control: Control, seconds: float) -> _T:
        control.raise_if_cancelled()
        worker = self._take()
        try:
            return worker.run(job, control, seconds)
        finally:
            self._give_back(worker)

    def _take(self) -> "_Worker":
        """The one used last, which still has the files parsed."""
        with self._lock:
            self._idle = [worker for worker in self._idle if worker.is_alive()]
            worker = self._idle.pop() if self._idle else _Worker()
        self.warm_up()
        return worker

    def _give_back(self, worker: "_Worker") -> None:
        with self._lock:
            if worker.is_alive():
                self._idle.append(worker)
            if len(self._idle) > _MOST_IDLE:
                self._idle.pop(0).kill()


class _Worker:
    """Our end of the pipes. Threads do the reading and writing, so that a stuck process blocks no caller."""

    def __init__(self) -> None:
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM, _HOME],
                cwd=_HOME,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                process_group=0,  # Ctrl-C is for the caller to handle.
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise WorkerError(f"could not start: {error}") from error
        self._requests: SimpleQueue[object] = SimpleQueue()
        self._answers: SimpleQueue[object] = SimpleQueue()
        Thread(target=self._write, daemon=True).start()
        Thread(target=self._read, daemon=True).start()

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def run(self, job: Callable[[Control], _T], control: Control, seconds: float) -> _T:
        self._requests.put(job)
        try:
            answer = self._await_answer(control, time.monotonic() + seconds)
        except BaseException:
            # Its answer could still come, and be taken for that of the next job.
            self.kill()
            control.raise_if_cancelled()
            raise
        if isinstance(answer, Exception):
            raise answer
        return cast("_T", answer)

    def _await_answer(self, control: Control, deadline: float) -> object:
        cancelled = False
        while time.monotonic() < deadline:
            if not cancelled and control.cancelled():
                cancelled, deadline = True, time.monotonic() + GRACE
                self._requests.put(None)
            with suppress(Empty):
                answer = self._answers.get(timeout=_POLL)
                if answer is EOFError:
                    raise WorkerError("ended before it had answered")
                if not isinstance(answer, Progress):
                    return answer
                control.report(answer)
        raise WorkerError("stopped answering, and was ended")

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            while (request := self._requests.get()) is not EOFError:
                _send(request, pipe)

    def _read(self) -> None:
        assert self._process.stdout
        try:
            with suppress(EOFError, pickle.UnpicklingError), self._process.stdout as pipe:
                while True:
                    self._answers.put(pickle.load(pipe))
        finally:
            self._answers.put(EOFError)
            self._requests.put(EOFError)


def _send(message: object, pipe: IO[bytes]) -> None:
    pickler = pickle.Pickler(pipe)
    # A source's cached tables are several times the size of its text.
    pickler.dispatch_table = {Source: lambda source: (Source, (source.name, source.text))}
    pickler.dump(message)
    pipe.flush()


def _lint(workspace: Workspace, _: Control) -> tuple[Finding, ...]:
    return analyse(workspace).findings


def serve() -> None:
    """The worker's whole life."""
    if sys.platform != "win32":
        os.nice(_NICENESS)
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    jobs: SimpleQueue[tuple[Callable[[Control], Any], Event]] = SimpleQueue()
    Thread(target=_listen, args=[jobs], daemon=True).start()
    Thread(target=_keep_watch, daemon=True).start()
    check(starter(), Options(Engine.EXPLORER))  # Loads the grammars, and whatever is imported late.
    # A parse or a search makes many objects and few cycles.
    gc.freeze()
    gc.set_threshold(50_000)
    try:
        while True:
            job, cancel = jobs.get()
            _send(_attempt(job, Control(cancel.is_set, partial(_send, pipe=answers))), answers)
    except OSError:
        os._exit(0)


def _attempt(job: Callable[[Control], object], control: Control) -> object:
    try:
        return job(control)
    except CancelledError:
        return CancelledError()
    except FindingError as error:
        return error
    except Exception as error:
        traceback.print_exception(error)
        return FindingError(failed(error, SPEC_FILE).findings[0])


def _listen(jobs: SimpleQueue[tuple[Callable[[Control], Any], Event]]) -> None:
    cancel = Event()
    try:
        with os.fdopen(os.dup(sys.stdin.fileno()), "rb") as requests:
            while True:
                if job := pickle.load(requests):
                    jobs.put((job, cancel := Event()))
                else:
                    cancel.set()
    finally:
        os._exit(0)


def _keep_watch() -> None:
    """Native code that never lets go of the GIL would keep `_listen` from seeing the caller die."""
    while True:
        faulthandler.dump_traceback_later(_FROZEN, exit=True)
        time.sleep(_FROZEN / 4)
