"""One open workflow: when it is diagnosed, and when the editor is told."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from pygls.lsp.server import LanguageServer

from interlock.core import Control, Fix
from interlock.lsp.board import Board
from interlock.lsp.capabilities import client_supports
from interlock.lsp.checker import Checker, Job, run_in_thread
from interlock.lsp.diagnostics import diagnostic
from interlock.lsp.inquiry import failure
from interlock.lsp.workflows.files import WorkflowFiles
from interlock.lsp.workflows.inputs import Choice, Inputs
from interlock.lsp.workflows.work import Examined, examine, fixes_by_rule

TYPING_PAUSE = 0.3

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Reading:
    """What is known of one text."""

    inputs: Inputs
    examined: Examined
    searches: dict[int, asyncio.Task[Sequence[Fix]]] = field(default_factory=dict)
    """For the fixes of each finding that the light bulb has asked about."""


class Case:
    def __init__(
        self,
        server: LanguageServer,
        checker: Checker | None,
        board: Board,
        uri: str,
        file: Path,
        assertions: Path,
    ) -> None:
        self._server, self._checker, self._board = server, checker, board
        self.uri, self.file, self.assertions = uri, file, assertions
        self.choice: Choice | None = None
        self.reading: Reading | None = None
        """None while the present text is being diagnosed."""
        self._marked: set[str] = set()
        self._settled = asyncio.Event()
        self._task = asyncio.create_task(self._diagnose(0))

    @property
    def files(self) -> WorkflowFiles:
        return WorkflowFiles(self._server.workspace, self.uri, self.file, self.assertions)

    def inputs(self) -> Inputs:
        files = self.files
        workflow = files.source(self.file.name)
        assert workflow
        # An untrusted workspace's expressions are not compiled.
        assertions = (files.source(self.assertions.name) or self.assertions) if self._checker else None
        return Inputs(workflow, assertions, self.choice)

    def changed(self, pause: float = TYPING_PAUSE) -> None:
        self._stop()
        self._settled.clear()
        self._task = asyncio.create_task(self._diagnose(pause))

    def choose(self, choice: Choice | None) -> None:
        self.choice = choice
        self.changed(0)

    async def settled(self) -> Reading | None:
        """That of the present text, or None once the file is closed."""
        await self._settled.wait()
        # An edit may come before a waiter wakes.
        return self.reading if self._settled.is_set() else await self.settled()

    def search(self, reading: Reading, finding: int) -> asyncio.Task[Sequence[Fix]]:
        """It outlasts a request that is cancelled, and ends at the next edit."""
        if finding not in reading.searches:
            reading.searches[finding] = asyncio.create_task(self._search(reading.inputs, finding))
        return reading.searches[finding]

    def close(self) -> None:
        self._stop()
        self._settled.set()
        self._show()

    def _stop(self) -> None:
        for task in (self._task, *(self.reading.searches.values() if self.reading else ())):
            task.cancel()
        self.reading = None

    async def _diagnose(self, pause: float) -> None:
        await asyncio.sleep(pause)
        inputs = self.inputs()
        try:
            examined = await self._run(Job.DIAGNOSIS, partial(examine, inputs))
        except Exception as error:
            findings = failure(error, self.file.name).findings
            examined = Examined(findings, summary="the diagnosis failed", refusal=findings[0])
        self.reading = Reading(inputs, examined)
        self._settled.set()
        self._show()

    async def _search(self, inputs: Inputs, finding: int) -> Sequence[Fix]:
        try:
            return await self._run(Job.FIX_SEARCH, partial(fixes_by_rule, inputs, finding))
        except Exception as error:
            failure(error, self.file.name)
            return ()

    async def _run(self, job: Job, work: Callable[[Control], _T]) -> _T:
        return await (self._checker.run(job, work) if self._checker else run_in_thread(work))

    def _show(self) -> None:
        files = self.files
        findings = list(files.placed(self.reading.examined.findings)) if self.reading else []
        marked = {each.span.source.name for each in findings}
        # The editor may have gone, and then the end of its input will stop the server.
        with suppress(BrokenPipeError):
            for name in sorted({self.file.name, *marked, *self._marked}):
                own = [diagnostic(each, files) for each in findings if each.span.source.name == name]
                uri = self.uri if name == self.file.name else files.uri(name)
                self._board.post(self, uri, own, files.version(name))
            if client_supports(self._server, "workspace.code_lens.refresh_support"):
                self._server.workspace_code_lens_refresh(None)
        self._marked = marked
