"""The search for one text's fixes, which runs ahead of the light bulb."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from interlock.core import FindingError, Fix
from interlock.lsp.checker import Checker, Job
from interlock.lsp.repairs.work import search_fixes
from interlock.protocol import Workspace

STANDING = 0.3
"""How long a fault must stand. While the user types, most are gone by then."""
PATIENCE = 5.0
"""How long a request waits for a search that is still running."""
MOST_SECONDS = 30

logger = logging.getLogger(__name__)


class FixSearch:
    def __init__(self, workspace: Workspace, checker: Checker) -> None:
        self._workspace = workspace
        self._checker = checker
        self._task: asyncio.Task[None] | None = None
        self._fixes: Sequence[Fix] | None = None

    def start(self) -> None:
        """A search that is running carries on, and one that has ended is not repeated."""
        if self._fixes is None and not self._task:
            self._task = asyncio.create_task(self._search())

    def stop(self) -> None:
        if self._task:
            self._task.cancel()
            self._task = None

    async def fixes(self) -> Sequence[Fix]:
        """Best first. The search outlasts a caller that is cancelled or runs out of patience."""
        self.start()
        if self._task:
            await asyncio.wait([self._task], timeout=PATIENCE)
        return self._fixes or ()

    async def _search(self) -> None:
        await asyncio.sleep(STANDING)
        options = self._checker.options
        work = partial(
            search_fixes, self._workspace, replace(options, timeout=min(options.timeout, MOST_SECONDS))
        )
        try:
            self._fixes = await self._checker.run(Job.FIX_SEARCH, work)
        except FindingError as error:
            logger.warning("The search for fixes failed: %s", error.finding.message)
        self._task = None
