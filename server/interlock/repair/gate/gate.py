"""Runs the tests on a patch, cheapest first."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import chain

from interlock.check import Engine, Options, check
from interlock.core import Code, Control, Edit, Finding, Result, Severity, Verdict
from interlock.explorer import Survey
from interlock.protocol import Workspace
from interlock.repair.changes import patched
from interlock.repair.gate import behaviour, context, deeds, evasions, rules, scope, statements, work
from interlock.repair.gate.lineage import lineages
from interlock.repair.version import Version

_OPTIONS, _CONTROL = Options(timeout=30), Control()


class Stage(StrEnum):
    APPLIES = "applies"
    INTENT = "intent"
    SCOPE = "scope"
    VERIFIES = "verifies"


@dataclass(frozen=True, slots=True)
class Judgement:
    accepted: bool
    stage: Stage
    """The last test that the patch met."""
    reason: str
    patched: Workspace | None = None
    result: Result | None = None
    """The check of the patched text, if it got that far."""


class Gate:
    """Judges each patch against the original. Any method may raise `CancelledError`."""

    def __init__(
        self, workspace: Workspace, options: Options = _OPTIONS, *, control: Control = _CONTROL
    ) -> None:
        self.workspace, self.options, self.control = workspace, options, control
        self.original = Version(workspace, options.timeout, control)
        self.result = self.check(workspace)
        self.faults = self.result.faults

    def check(self, workspace: Workspace) -> Result:
        """With the explorer, and with TLC where the explorer has no answer."""
        result = check(workspace, replace(self.options, engine=Engine.EXPLORER), self.control)
        if result.verdict is Verdict.INCONCLUSIVE and not any(each.complete for each in result.engines):
            return check(workspace, replace(self.options, engine=Engine.TLC), self.control)
        return result

    def judge(self, edits: Sequence[Edit]) -> Judgement:
        if not self.faults:
            return Judgement(
                False, Stage.APPLIES, f"there is nothing to mend: the protocol is {self.result.verdict}"
            )
        try:
            workspace = patched(self.workspace, edits)
        except ValueError as error:
            return Judgement(False, Stage.APPLIES, str(error))
        return self.judge_version(self.original.successor(workspace))

    def judge_version(self, new: Version) -> Judgement:
        if refusal := self.screen(new):
            return refusal
        result = self.check(new.workspace)
        if result.verdict is not Verdict.VERIFIED:
            reason = f"the patched protocol is {result.verdict}: {_headline(result.findings)}"
            return Judgement(False, Stage.VERIFIES, reason, new.workspace, result)
        intent = chain(self.lost_behaviour(new), behaviour.dead_code(self.original, new, self.faults))
        return (
            _refusal(Stage.INTENT, intent, new, result)
            or _refusal(Stage.VERIFIES, self._side_effects(new, result), new, result)
            or Judgement(True, Stage.VERIFIES, "the patched protocol is verified", new.workspace, result)
        )

    def screen(self, new: Version) -> Judgement | None:
        """The tests that need no search. None if the patch passes them."""
        old = self.original
        if new.workspace == old.workspace:
            return Judgement(False, Stage.APPLIES, "the patch changes nothing")
        if not new.is_valid:
            reason = f"the patched files are invalid: {_headline(new.findings)}"
            return Judgement(
                False, Stage.APPLIES, reason, new.workspace, Result(Verdict.INVALID, new.findings)
            )
        return _refusal(Stage.INTENT, self._lost_intent(new), new) or _refusal(
            Stage.SCOPE, scope.objections(old, new, self.faults), new
        )

    def _lost_intent(self, new: Version) -> Iterator[str]:
        """Each test relies on those before it: the agents are the same, and no statement is gone."""
        yield from rules.objections(self.original, new)
        yield from statements.objections(self.original, new, self.faults)
        yield from deeds.unseen_additions(self.original, new)
        for lineage in lineages(self.original, new):
            yield from deeds.objections(lineage)
            yield from context.objections(lineage)
            yield from work.objections(lineage)
            yield from evasions.objections(lineage, self.faults)

    def lost_behaviour(self, new: Version) -> Iterator[str]:
        return behaviour.objections(self.original, new, self.faults)

    def _side_effects(self, new: Version, result: Result) -> Iterator[str]:
        """A fault must not be traded for a warning."""
        old, before, after = self.original, self.original.survey, new.survey
        for code in (fault.code for fault in self.faults if fault.code in result.unchecked):
            yield f"needs TLC to run the protocol, and TLC cannot tell whether the {code} is gone"
        left = [finding for finding in result.findings if finding.code is Code.COUNTER_IMBALANCE]
        if left and self.faults[0].code is Code.COUNTER_IMBALANCE:
            yield f"leaves a counter off: {left[0].message}"
        if left and not (before and after and after.imbalanced <= before.imbalanced):
            yield f"puts a counter off: {left[0].message}"
        if after and after.is_cut and not (before and before.is_cut):
            yield "lets runs go past the bound, where they are not checked"
        masked = [finding for finding in result.findings if finding.code is Code.MASKED_DEADLOCK]
        if masked and _adds_standstill(before, after):
            yield f"leaves a deadlock that only giving up gets out of: {masked[0].message}"
        old_splits, splits = ([f for f in each.findings if f.code is Code.SPLIT_STEP] for each in (old, new))
        if len(splits) > len(old_splits):
            yield f"needs another label: {splits[-1].message}"


def _adds_standstill(before: Survey | None, after: Survey | None) -> bool:
    return not (before and after and after.standstills <= before.standstills)


def _refusal(
    stage: Stage, objections: Iterator[str], new: Version, result: Result | None = None
) -> Judgement | None:
    objection = next(objections, None)
    return Judgement(False, stage, f"the patch {objection}", new.workspace, result) if objection else None


def _headline(findings: Iterable[Finding]) -> str:
    first = min(
        findings,
        key=lambda finding: (finding.severity is not Severity.ERROR, finding.code is not Code.INCOMPLETE),
        default=None,
    )
    if first is None:
        return "no reason was given"
    return f"{first.message} ({first.code}, {first.span.source.name}:{first.span.line})"
