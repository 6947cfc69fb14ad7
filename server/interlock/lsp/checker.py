"""Lint, the engines and repair, off the event loop and shared fairly by the open workspaces."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from threading import Event
from typing import TypeVar

from interlock.check import Engine, Options
from interlock.check.worker import Workers
from interlock.core import Control, Finding, Progress, Result
from interlock.protocol import Workspace, analyse

QUICK_SECONDS = 3
QUICK_MEGABYTES = 500
PLACES = 2

_T = TypeVar("_T")
_LINT_THREADS = ThreadPoolExecutor(PLACES, thread_name_prefix="lint")


class Job(Enum):
    """Each kind has its own queue, so that quick work never waits for slow work."""

    LINT = auto()
    QUICK_SEARCH = auto()
    FULL_SEARCH = auto()
    TLC = auto()
    FIX_SEARCH = auto()
    CLAUDE = auto()
    STRESS = auto()
    PROMPTS = auto()
    AUDIT = auto()
    DIAGNOSIS = auto()

    @property
    def engine(self) -> Engine:
        return Engine.TLC if self is Job.TLC else Engine.EXPLORER


class Checker:
    """Cancelling the caller's task stops its job, which keeps its place in the queue until it is gone."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self._queues = {job: ThreadPoolExecutor(PLACES, thread_name_prefix=job.name) for job in Job}
        self._workers = Workers()
        self._workers.warm_up()

    async def lint(self, workspace: Workspace) -> tuple[Finding, ...]:
        return await self._run(Job.LINT, partial(self._workers.lint, workspace), lambda _: None)

    async def check(self, workspace: Workspace, job: Job, report: Callable[[Progress], None]) -> Result:
        """`report` is called on the event loop."""
        options = replace(self.options, engine=job.engine)
        if job is Job.QUICK_SEARCH:
            options = replace(options, timeout=min(options.timeout, QUICK_SECONDS), megabytes=QUICK_MEGABYTES)
        return await self._run(job, partial(self._workers.check, workspace, options), report)

    async def run(
        self, job: Job, work: Callable[[Control], _T], report: Callable[[Progress], None] = lambda _: None
    ) -> _T:
        """Other work, in a worker. Raises `FindingError`."""
        return await self._run(job, partial(self._workers.run, work), report)

    def close(self) -> None:
        """Call it once every caller is done or cancelled. It returns when every process is gone."""
        for queue in self._queues.values():
            queue.shutdown()
        self._workers.close()

    async def _run(self, job: Job, work: Callable[[Control], _T], report: Callable[[Progress], None]) -> _T:
        loop = asyncio.get_running_loop()
        abandoned = Event()

        def relay(progress: Progress) -> None:
            if not abandoned.is_set():
                loop.call_soon_threadsafe(report, progress)

        try:
            return await loop.run_in_executor(self._queues[job], work, Control(abandoned.is_set, relay))
        finally:
            abandoned.set()


async def lint_in_thread(workspace: Workspace) -> tuple[Finding, ...]:
    return await run_in_thread(lambda _: analyse(workspace).findings)


async def run_in_thread(work: Callable[[Control], _T]) -> _T:
    """For a server that may start no process."""
    return await asyncio.get_running_loop().run_in_executor(_LINT_THREADS, work, Control())
