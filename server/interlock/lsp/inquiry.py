"""What is known of one text, and the jobs that are finding out more."""

import asyncio
import logging
from collections.abc import Callable, Sequence

from interlock.check import Engine, combine, static_verdict
from interlock.core import Code, Finding, FindingError, Fix, Progress, Result, Verdict
from interlock.lsp.checker import Checker, Job, lint_in_thread
from interlock.lsp.repairs.search import FixSearch
from interlock.protocol import SPEC_FILE, Workspace
from interlock.report import failed

logger = logging.getLogger(__name__)


class Inquiry:
    """Lint, then a quick search. A thorough one adds TLC, and a full search if the quick one gave up.

    A counterexample starts the search for fixes, which has no bearing on the verdict or on being busy.
    """

    def __init__(
        self,
        workspace: Workspace,
        checker: Checker | None,
        on_answer: Callable[[], None],
        on_progress: Callable[[Progress], None],
    ) -> None:
        self.workspace = workspace
        self._checker = checker
        self._on_answer = on_answer
        self._on_progress = on_progress
        self._lint: tuple[Finding, ...] | None = None
        self._results: dict[Engine, Result] = {}
        self._tasks: dict[Job, asyncio.Task[None]] = {}
        self._fix_search = FixSearch(workspace, checker) if checker else None
        self._thorough = False
        self._outgrew_quick_search = False

    @property
    def result(self) -> Result | None:
        """The verdict of lint, or else of the engines that have spoken."""
        if self._lint and (verdict := static_verdict(self._lint)):
            return Result(verdict, self._lint)
        explorer, tlc = self._results.get(Engine.EXPLORER), self._results.get(Engine.TLC)
        return combine(explorer, tlc) if explorer and tlc else explorer or tlc

    @property
    def findings(self) -> tuple[Finding, ...]:
        return result.findings if (result := self.result) else self._lint or ()

    @property
    def faults(self) -> tuple[Finding, ...]:
        return result.faults if (result := self.result) else ()

    @property
    def is_linted(self) -> bool:
        return self._lint is not None

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks)

    @property
    def is_confirmed(self) -> bool:
        """The engines have had their turn and there is a verdict, so trying again would add nothing."""
        if Engine.TLC not in self._results or not (result := self.result):
            return False
        both_spoke = Engine.EXPLORER in self._results
        return result.verdict is Verdict.VIOLATED or (both_spoke and result.verdict is Verdict.VERIFIED)

    @property
    def running(self) -> list[Engine]:
        return sorted(job.engine for job in self._tasks if job is not Job.LINT)

    def start(self) -> None:
        self._advance()

    def start_thorough(self, *, again: bool = False) -> None:
        """Whatever gave no verdict gets another try; with `again`, so does TLC in any case."""
        # The other engine's verdict may stand, but it does not cover all that this one would have checked.
        self._results = {engine: each for engine, each in self._results.items() if not _was_killed(each)}
        if not self._thorough and (again or not self.is_confirmed):
            self._thorough = True
            self._results.pop(Engine.TLC, None)
            if (explorer := self._results.get(Engine.EXPLORER)) and _gave_up(explorer):
                del self._results[Engine.EXPLORER]
            if any(finding.code is Code.INTERNAL_ERROR for finding in self._lint or ()):
                self._lint = None
        self._advance()

    def stop(self) -> None:
        self._thorough = False
        while self._tasks:
            self._tasks.popitem()[1].cancel()
        if self._fix_search:
            self._fix_search.stop()

    async def wait_for_lint(self) -> None:
        if task := self._tasks.get(Job.LINT):
            await asyncio.wait([task])

    async def verified_fixes(self) -> Sequence[Fix]:
        return await search.fixes() if (search := self._useful_search()) else ()

    def _useful_search(self) -> FixSearch | None:
        """A fault that lint has found has no schedule to go by, and brings fixes of its own."""
        return self._fix_search if any(fault.trace for fault in self.faults) else None

    def _advance(self) -> None:
        if search := self._useful_search():
            search.start()
        wanted = self._wanted()
        for job in self._tasks.keys() - wanted:
            self._tasks.pop(job).cancel()
        for job in wanted:
            if job not in self._tasks:
                self._tasks[job] = asyncio.create_task(self._do(job))
        if not wanted:
            self._thorough = False

    def _wanted(self) -> list[Job]:
        if self._lint is None:
            return [Job.LINT]
        if not self._checker or static_verdict(self._lint):
            return []
        tlc = self._results.get(Engine.TLC)
        jobs = [Job.TLC] if self._thorough and not tlc else []
        # The explorer could add nothing to a fault that TLC has shown, and may have far to go.
        if Engine.EXPLORER in self._results or (tlc and tlc.verdict is Verdict.VIOLATED):
            return jobs
        return [Job.FULL_SEARCH if self._thorough and self._outgrew_quick_search else Job.QUICK_SEARCH, *jobs]

    async def _do(self, job: Job) -> None:
        if job is Job.LINT:
            lint = self._checker.lint if self._checker else lint_in_thread
            try:
                self._lint = await lint(self.workspace)
            except Exception as error:
                self._lint = failure(error, SPEC_FILE).findings
        else:
            await self._run_engine(job)
        del self._tasks[job]
        self._advance()
        self._on_answer()

    async def _run_engine(self, job: Job) -> None:
        assert self._checker
        try:
            result = await self._checker.check(self.workspace, job, self._on_progress)
        except Exception as error:
            result = failure(error, SPEC_FILE)
        if job is Job.QUICK_SEARCH and _gave_up(result):
            self._outgrew_quick_search = True
            if self._thorough:
                return
        self._results[job.engine] = result


def _gave_up(result: Result) -> bool:
    return all(engine.verdict is Verdict.INCONCLUSIVE and not engine.complete for engine in result.engines)


def _was_killed(result: Result) -> bool:
    return any(engine.killed for engine in result.engines)


def failure(error: Exception, file: str) -> Result:
    if not isinstance(error, FindingError):
        logger.error("Failed on %s", file, exc_info=error)
    return failed(error, file)
