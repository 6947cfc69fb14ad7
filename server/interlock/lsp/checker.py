"""Full checks, off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from interlock.check import Options, check
from interlock.core import Control, Progress, Result
from interlock.protocol import Workspace

MAX_CHECKS = 2


class Checker:
    """Runs a few checks at a time and queues the rest. A cancelled one keeps its place until it is gone."""

    def __init__(self, options: Options) -> None:
        self._options = options
        # Python joins these threads at exit, so each check has cleaned up before the process ends.
        self._threads = ThreadPoolExecutor(MAX_CHECKS, thread_name_prefix="check")

    async def check(self, workspace: Workspace, report: Callable[[Progress], None]) -> Result:
        """Cancelling the caller's task stops the engines. `report` is called on the event loop."""
        loop = asyncio.get_running_loop()
        abandoned = Event()

        def relay(progress: Progress) -> None:
            if not abandoned.is_set():
                loop.call_soon_threadsafe(report, progress)

        control = Control(cancelled=abandoned.is_set, report=relay)
        try:
            return await loop.run_in_executor(self._threads, check, workspace, self._options, control)
        finally:
            abandoned.set()
