"""From a description in prose to a verified workspace."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from interlock.core import Code, Control, Finding, Fix, Result, Severity, Verdict, counted
from interlock.llm import Failure, Model, ModelError, ModelSettings, Tokens, quoted
from interlock.patching import ROUNDS, Experience, Refusal, until_accepted
from interlock.protocol import Workspace, analyse, scaffold
from interlock.repair import changes, design_forms, prompts
from interlock.repair.claude import propose_repair
from interlock.repair.design_forms import ProcessesDraft, TopologyDraft
from interlock.repair.gate import Gate
from interlock.repair.saving import require_room, save_new, sources_of
from interlock.repair.search import search
from interlock.topology import Topology, read_topology

# Only warnings in a user's protocol, but agents that do nothing would verify.
_HOLLOW = (
    Code.UNUSED_CHANNEL,
    Code.UNUSED_RESOURCE,
    Code.UNUSED_STORE,
    Code.UNUSED_TOOL,
    Code.UNREACHABLE_LABEL,
)


@dataclass(frozen=True, slots=True)
class Design:
    finished: bool
    """The workspace is verified, and nothing is left to mend."""
    message: str
    workspace: Workspace | None
    """As far as it got; None if there was not even a topology."""
    result: Result | None
    """The check of `workspace`, if it got that far."""
    faults: tuple[Code, ...]
    """What was wrong with the drafts, in the order in which it was met."""
    fixes: tuple[str, ...]
    """The titles of the repairs."""
    rounds: int
    tokens: Tokens
    failure: Failure | None = None


def design(
    description: str,
    folder: Path,
    settings: ModelSettings,
    control: Control,
    *,
    experience: Experience | None = None,
) -> Design:
    """Writes into `folder` whatever it has when it ends, unless it is cancelled. It blocks.

    Raises FindingError, before asking anything, if that would overwrite a file.
    """
    require_room(folder)
    made = _Designer(description, Model(settings, control), experience or Experience()).run()
    if made.workspace:
        save_new(folder, made.workspace)
    return made


class _StuckError(Exception):
    """The design can go no further."""


class _Designer:
    def __init__(self, description: str, model: Model, experience: Experience) -> None:
        self._brief = f"# The description\n{quoted(description)}"
        self._model = model
        self._experience = experience
        self._workspace: Workspace | None = None
        self._result: Result | None = None
        self._faults: list[Code] = []
        self._fixes: list[str] = []

    def run(self) -> Design:
        finished, message, failure = False, "The design is verified.", None
        try:
            self._mend(self._write_processes(self._write_topology()))
            finished = True
        except _StuckError as stuck:
            message = str(stuck)
        except ModelError as error:
            message, failure = str(error), error.failure
        made = self._workspace, self._result, tuple(self._faults), tuple(self._fixes)
        return Design(finished, message, *made, self._model.rounds, self._model.tokens, failure)

    def _write_topology(self) -> Topology:
        def judge(draft: TopologyDraft) -> Topology | Refusal:
            self._workspace = Workspace(draft.source(), None, None)
            topology, findings = read_topology(self._workspace.topology)
            errors = [finding for finding in findings if finding.severity is Severity.ERROR]
            return topology if topology and not errors else self._refusal(errors)

        outcome = until_accepted(
            self._model, design_forms.TOPOLOGY, self._brief, TopologyDraft, judge, subject="the topology"
        )
        if isinstance(outcome, Refusal):
            raise _stuck("valid topology", outcome)
        return outcome

    def _write_processes(self, topology: Topology) -> Gate:
        self._workspace = empty = scaffold(Workspace(topology.source, None, None))

        def judge(draft: ProcessesDraft) -> Gate | Refusal:
            self._workspace = draft.within(empty, topology)
            findings = analyse(self._workspace).findings
            if flaws := [
                each for each in findings if each.severity is Severity.ERROR or each.code in _HOLLOW
            ]:
                return self._refusal(flaws)
            # Some expressions turn out to have no value only in a run.
            gate = Gate(self._workspace, control=self._model.control)
            if gate.result.verdict is Verdict.INVALID:
                return self._refusal(gate.result.findings)
            masked = [each for each in gate.result.findings if each.code is Code.MASKED_DEADLOCK]
            return self._refusal(masked) if masked else gate

        files = [f"# {name}\n{quoted(source.text)}" for name, source in sources_of(empty).items()]
        prompt = "\n\n".join([self._brief, *files])
        outcome = until_accepted(
            self._model, design_forms.PROCESSES, prompt, ProcessesDraft, judge, subject="the processes"
        )
        if isinstance(outcome, Refusal):
            raise _stuck("complete and valid processes", outcome)
        return outcome

    def _mend(self, gate: Gate) -> None:
        """This ends: a fix leaves no error and adds no imbalance, and the next one leaves no imbalance."""
        self._result = gate.result
        while gate.faults:
            self._faults += (fault.code for fault in gate.faults)
            fix = self._fix(gate)
            self._fixes.append(fix.title)
            self._workspace = changes.patched(gate.workspace, fix.edits)
            gate = Gate(self._workspace, control=self._model.control)
            self._result = gate.result
        if gate.result.verdict is not Verdict.VERIFIED:
            raise _StuckError(
                "The check of the design was inconclusive; `interlock check` allows it more time."
            )

    def _fix(self, gate: Gate) -> Fix:
        outcome = next(iter(search(gate)), None) or propose_repair(gate, self._model, self._experience)
        if isinstance(outcome, Refusal):
            raise _stuck("fix for its design", outcome)
        return outcome

    def _refusal(self, findings: Iterable[Finding]) -> Refusal:
        findings = list(findings)
        self._faults += dict.fromkeys(finding.code for finding in findings)
        return Refusal(findings[0].message, prompts.explained(findings))


def _stuck(wanted: str, last: Refusal) -> _StuckError:
    return _StuckError(
        f"Claude wrote no {wanted} in {counted(ROUNDS, 'round')}. Last refusal: {last.reason}."
    )
