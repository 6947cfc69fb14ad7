"""What Claude is told of a fault that no rule mends."""

from collections.abc import Sequence

from interlock.patching import Problem
from interlock.workflows.attribute import Suspect
from interlock.workflows.briefing import run_brief
from interlock.workflows.causes import Strategy
from interlock.workflows.diagnosis import Diagnosis
from interlock.workflows.documents import MASK
from interlock.workflows.patch.results import Refused
from interlock.workflows.platforms import patcher_of

_RULES = f"""\
You repair a low-code workflow, by the smallest change that removes the cause of the fault.
A patch is refused if the platform would not load it, if it reads a field that the recorded data lacks, \
if it leaves the blamed node as it is, if it hides an error or drops a node that does work, if it \
touches credentials, pinned data or the workflow's settings, if it adds a host, or if it changes more \
than a few nodes.
Runs of {MASK} stand for secrets. Leave them where they are."""
_REMEDIES = {
    Strategy.PROMPT: "Say in the prompt, or a tool's description, exactly what is wanted and allowed.",
    Strategy.INTERFACE: "Make producer and reader agree on names, types and format, or check the input.",
    Strategy.MODEL: "Give the node a more capable model of the same provider, or less to do at once.",
    Strategy.ENCODING: "Decode the text in the encoding that it was written in, or name the language.",
    Strategy.GRAPH: "Correct the edges, the condition or the loop's exit, so each node runs when it should.",
    Strategy.CONTEXT: "Keep each item's or conversation's data apart, under names or keys of its own.",
    Strategy.HARDEN: "Retry with a pause, allow more time, or give the failure a branch of its own.",
}


def problem_of(diagnosis: Diagnosis, suspect: Suspect, refused: Sequence[Refused]) -> Problem:
    workflow, finding, evidence = diagnosis.workflow, suspect.finding, suspect.evidence[0]
    told = [f"line {finding.span.line}: {finding.message}", finding.detail]
    told += (f"line {note.span.line}: {note.text}" for note in finding.notes)
    told += [f"\nThe task: {diagnosis.task}"] if diagnosis.task else []
    told += [f"\n{run_brief(workflow, diagnosis.run)}"] if diagnosis.run else []
    told += (f"\nTried in vain: {each.title}; {each.reason}\n{each.output}" for each in refused)
    return Problem(
        instructions=f"{_RULES}\n\n{patcher_of(workflow).guide}",
        sources=[workflow.document.source],
        headline=finding.message,
        diagnosis="\n".join(told),
        strategy=_REMEDIES[evidence.cause.strategy],
        shape=f"{workflow.platform} {evidence.flaw.name} {evidence.cause} {evidence.node.role}",
    )
