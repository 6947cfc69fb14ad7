"""The assertions in a user's file."""

from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from interlock.contracts import ExpressionError
from interlock.core import Code, Finding, FindingError, Source, unknown_name
from interlock.topology.jsonsyntax import quoted
from interlock.topology.jsontree import parse_json
from interlock.workflows.causes import Cause
from interlock.workflows.documents import Tree, content, locate
from interlock.workflows.documents.masking import masked_text
from interlock.workflows.model import Workflow
from interlock.workflows.specify.assertion import Assertion, Author, Kind
from interlock.workflows.specify.scope import compiled

_EXAMPLE = '{"version": 1, "assertions": [{"node": "Get Order", "assert": "size(output) == 1"}]}'


class Entry(BaseModel, extra="forbid"):
    node: str = Field(description="The name of the node that is at fault if it is violated.")
    text: str = Field(alias="assert", description="A CEL condition.")
    meaning: str = Field("", description="What it says, as a short clause in plain words.")
    kind: Kind = Kind.CAUSAL
    cause: Cause | None = Field(None, description="The root cause that a violation comes to.")


class _File(BaseModel, extra="forbid"):
    version: Literal[1]
    assertions: list[Entry]


def written(source: Source, workflow: Workflow) -> list[Assertion]:
    """Raises FindingError."""
    root = parse_json(Source(source.name, masked_text(source.text, workflow.document.secrets)))
    try:
        entries = _File.model_validate(root.value).assertions
    except ValidationError as error:
        raise _misfit(root, error) from None
    trees = root["assertions"].children
    return [
        each for entry, tree in zip(entries, trees, strict=True) for each in _bound(entry, tree, workflow)
    ]


def _bound(entry: Entry, tree: Tree, workflow: Workflow) -> list[Assertion]:
    nodes = workflow.named(entry.node)
    if not nodes:
        message = f"{workflow.document.source.name} has no node {quoted(entry.node)}"
        names = (node.name for node in workflow.nodes.values())
        raise FindingError(
            unknown_name(Code.UNKNOWN_NAME, message, content(tree["node"]), names, name=entry.node)
        )
    try:
        compiled(entry.text)
    except ExpressionError as error:
        span = locate(tree["assert"], error.start, error.end)
        raise FindingError(Finding(Code.EXPRESSION, str(error), span)) from None
    span, meaning = content(tree["assert"]), entry.meaning or entry.text
    return [
        Assertion(node.id, entry.kind, entry.text, meaning, span, Author.USER, entry.cause) for node in nodes
    ]


def _misfit(root: Tree, error: ValidationError) -> FindingError:
    problem, tree = error.errors()[0], root
    for step in problem["loc"]:
        tree = tree.children[step] if isinstance(step, int) else tree.get(step) or tree
    key = next((step for step in reversed(problem["loc"]) if isinstance(step, str)), "the file")
    words = "is not known" if problem["type"] == "extra_forbidden" else problem["msg"].removeprefix("Input ")
    words = {"missing": "is missing", "model_type": "should be an object"}.get(problem["type"], words)
    return FindingError(Finding(Code.SCHEMA, f"{key} {words}", tree.member, f"for example: {_EXAMPLE}"))
