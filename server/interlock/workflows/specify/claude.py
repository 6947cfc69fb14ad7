"""Claude's assertions, from what the prompts and the task ask for."""

from pydantic import BaseModel

from interlock.contracts import ExpressionError
from interlock.llm import Model, quoted
from interlock.patching import Refusal, until_accepted
from interlock.workflows.briefing import definition_brief, run_brief
from interlock.workflows.causes import Cause
from interlock.workflows.model import Run, Workflow
from interlock.workflows.specify.assertion import Assertion, Author
from interlock.workflows.specify.scope import VARIABLES, compiled
from interlock.workflows.specify.written import Entry

_MOST = 40
_ROUNDS = 2
_INSTRUCTIONS = f"""\
You specify the nodes of a low-code workflow, so that a run can be checked against what was meant.
Write up to {_MOST} assertions that follow from the task, and from the nodes' prompts and names: the \
form and the allowed values of a model's reply, which items a branch should send where, and values that \
must agree from one node to the next. That the fields which nodes read are there, and have the right \
types, is already checked.
Assert only what every correct run must satisfy. A sample of one run shows the shape of the data; that \
run may be wrong, so do not describe it. Put each assertion on the node that would have to change if it \
were violated.

An assertion is a CEL condition, evaluated at each execution of its node, over these variables:
{chr(10).join(f"- {each.name}: {each.meaning}" for each in VARIABLES)}
An item is a JSON object: in n8n, what is under `json`, and elsewhere the node's variables by name.
Guard a field that may be absent with has(). CEL cannot parse JSON; use contains() and matches() on such text.

The causes are: {"; ".join(f"{cause} {cause.words}" for cause in Cause)}."""


class Proposal(BaseModel, extra="forbid"):
    assertions: list[Entry]


def proposed(
    workflow: Workflow, run: Run | None, task: str, model: Model
) -> tuple[list[Assertion], list[str]]:
    """Those that can be evaluated, and what is wrong with the rest. Raises ModelError or CancelledError."""
    assertions: list[Assertion] = []
    problems: list[str] = []

    def judge(proposal: Proposal) -> Refusal | None:
        assertions.clear()
        problems.clear()
        for entry in proposal.assertions[:_MOST]:
            if problem := _problem(entry, workflow):
                problems.append(f"{entry.text}: {problem}")
                continue
            assertions.extend(
                Assertion(
                    node.id,
                    entry.kind,
                    entry.text,
                    entry.meaning or entry.text,
                    node.span,
                    Author.CLAUDE,
                    entry.cause,
                )
                for node in workflow.named(entry.node)
            )
        return Refusal("some assertions cannot be evaluated", "\n".join(problems)) if problems else None

    sections = [
        f"# The task\n{quoted(task or 'None was given.')}",
        f"# The workflow\n{quoted(definition_brief(workflow))}",
    ]
    if run:
        sections.append(f"# A sample of one run\n{quoted(run_brief(workflow, run))}")
    until_accepted(
        model, _INSTRUCTIONS, "\n\n".join(sections), Proposal, judge, subject="assertions", rounds=_ROUNDS
    )
    return assertions, problems


def _problem(entry: Entry, workflow: Workflow) -> str:
    if not workflow.named(entry.node):
        return f"there is no node {entry.node}"
    try:
        compiled(entry.text)
    except ExpressionError as error:
        return str(error)
    return ""
