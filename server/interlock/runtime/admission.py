"""Decides whether agents may be run, or prompted, under a workspace."""

from dataclasses import dataclass, replace

from interlock.check import Engine, Options, check, combine
from interlock.core import Code, Control, Finding, FindingError, Result, Verdict
from interlock.protocol import Protocol, Workspace, analyse

_OPTIONS, _CONTROL = Options(engine=Engine.EXPLORER), Control()


@dataclass(frozen=True, slots=True)
class Admission:
    workspace: Workspace
    protocol: Protocol
    warnings: tuple[Finding, ...]
    """Each `split-step`: there, a run can do what no check has seen."""
    verified: bool
    """False only if it was forced, and so not checked."""


class UnverifiedError(FindingError):
    """Its finding is the first reason, and `result` has them all."""

    def __init__(self, result: Result, workspace: Workspace, *, can_force: bool) -> None:
        reasons = [each for each in result.findings if each.code.verdict or each.code is Code.INCOMPLETE]
        unknown = Finding(Code.INCOMPLETE, "the check reached no verdict", workspace.topology.span())
        super().__init__(reasons[0] if reasons else unknown)
        self.result = result
        self.can_force = can_force

    def __str__(self) -> str:
        return f"the protocol is {self.result.verdict}, not verified: {self.finding.message}"


def admit(
    workspace: Workspace, *, force: bool = False, options: Options = _OPTIONS, control: Control = _CONTROL
) -> Admission:
    """Checks the text as it is now, so an edit cannot outlive a verdict. Raises `UnverifiedError`."""
    analysis = analyse(workspace)
    if analysis.protocol is None:
        raise UnverifiedError(check(workspace), workspace, can_force=False)
    if not force:
        result = check(workspace, options, control)
        if result.verdict is Verdict.INCONCLUSIVE and options.engine is Engine.EXPLORER:
            result = _with_tlc(workspace, result, options, control)
        if result.verdict is not Verdict.VERIFIED:
            raise UnverifiedError(result, workspace, can_force=True)
    warnings = tuple(each for each in analysis.findings if each.code is Code.SPLIT_STEP)
    return Admission(workspace, analysis.protocol, warnings, verified=not force)


def _with_tlc(workspace: Workspace, explored: Result, options: Options, control: Control) -> Result:
    if any(engine.complete for engine in explored.engines):
        return explored
    return combine(explored, check(workspace, replace(options, engine=Engine.TLC), control))
