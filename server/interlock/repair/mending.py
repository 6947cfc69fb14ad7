"""One whole repair of a workspace on disk, as the terminal and coding agents ask for it."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from interlock.core import Control, Finding, FindingError, Fix, Result, Verdict, listed
from interlock.llm import ModelSettings, Tokens
from interlock.protocol import read_workspace
from interlock.repair import changes
from interlock.repair.gate import Gate
from interlock.repair.saving import save
from interlock.repair.search import search
from interlock.report import as_json, summary
from interlock.report.json_report import VERSION, Json


class Status(StrEnum):
    FOUND = "found"
    MENDED = "mended"
    NO_FIX = "no-fix"
    NOTHING_TO_MEND = "nothing-to-mend"
    INCONCLUSIVE = "inconclusive"
    INVALID = "invalid"
    MODEL_FAILED = "model-failed"


@dataclass(frozen=True, slots=True)
class Mending:
    status: Status
    message: str
    before: Result
    faults: tuple[Finding, ...] = ()
    fix: Fix | None = None
    diff: str = ""
    rounds: int = 0
    tokens: Tokens = field(default_factory=Tokens)
    after: Result | None = None
    """The check with the fix, which may have warnings."""

    @staticmethod
    def invalid(result: Result) -> "Mending":
        return Mending(Status.INVALID, "Nothing was changed.", result)

    def as_json(self, folder: Path) -> Json:
        return {
            "version": VERSION,
            "status": self.status.value,
            "message": self.message,
            "fix": self.fix and {"title": self.fix.title, "diff": self.diff},
            "rounds": self.rounds,
            "tokens": {"input": self.tokens.input, "output": self.tokens.output},
            "before": result_json(folder, self.before),
            "after": self.after and result_json(folder, self.after),
        }


def mend(folder: Path, control: Control, *, write: bool, claude: ModelSettings | None = None) -> Mending:
    """By search, unless there are settings for Claude. Raises FindingError if reading fails."""
    gate = Gate(read_workspace(folder), control=control)
    if not gate.faults:
        return _without_faults(gate.result)
    mending = _by_claude(gate, claude, control) if claude else _by_search(gate)
    if mending.fix is None:
        return mending
    new = changes.patched(gate.workspace, mending.fix.edits)
    after = gate.check(new)
    message = f"With the fix, the protocol is {after.verdict} ({summary(after)})."
    mending = replace(mending, message=message, diff=changes.diff(gate.workspace, new), after=after)
    if not write:
        return mending
    control.raise_if_cancelled()
    try:
        written = listed(save(folder, gate.workspace, new))
    except FindingError as error:
        # The fix may have cost tokens, so it is still shown.
        problem = f"Nothing was written, because {error.finding.message}; {error.finding.detail}."
        return replace(mending, status=Status.INVALID, message=problem)
    return replace(mending, status=Status.MENDED, message=f"{message} Wrote {written}.")


def _without_faults(result: Result) -> Mending:
    if result.verdict is Verdict.INVALID:
        return Mending.invalid(result)
    if result.verdict is Verdict.VERIFIED:
        return Mending(Status.NOTHING_TO_MEND, "There is nothing to mend: the protocol is verified.", result)
    return Mending(Status.INCONCLUSIVE, "The check was inconclusive, so no fault is known to mend.", result)


def result_json(folder: Path, result: Result) -> Json:
    """One entry of what `check --json` prints."""
    return dict(as_json({folder: result})["results"][0])


def _by_search(gate: Gate) -> Mending:
    if fixes := search(gate):
        return Mending(Status.FOUND, "The fix is verified.", gate.result, gate.faults, fixes[0])
    return Mending(Status.NO_FIX, f"The search found no fix.{_hindrance(gate)}", gate.result, gate.faults)


def _hindrance(gate: Gate) -> str:
    if not gate.original.protocol.algorithm.braced:
        return " It edits only the syntax with braces, not that with begin and end."
    if gate.original.survey is None:
        return (
            " The explorer could not try every schedule, which hinders it."
            " If a variable grows in a loop, give that loop a limit, as in while (n < 3)."
        )
    return ""


def _by_claude(gate: Gate, settings: ModelSettings, control: Control) -> Mending:
    from interlock.repair.claude import repair_with_claude  # The search should not wait for pydantic.

    asked = repair_with_claude(gate, settings, control)
    status = Status.FOUND if asked.fix else Status.MODEL_FAILED if asked.failure else Status.NO_FIX
    return Mending(status, asked.message, gate.result, gate.faults, asked.fix, "", asked.rounds, asked.tokens)
