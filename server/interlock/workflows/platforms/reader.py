"""What a platform supplies so that its files can be imported, and the checks that all of them share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from interlock.core import Code, Finding, FindingError, listed
from interlock.topology.jsonsyntax import quoted
from interlock.workflows.documents import Document, Tree, refusal
from interlock.workflows.model import Platform, Role, Run, Workflow

Records = list[Any]
"""The JSON values of a run's file: one, or one for each event of a stream."""


@dataclass(frozen=True, slots=True)
class Reader:
    platform: Platform
    owns_workflow: Callable[[Any], bool]
    read_workflow: Callable[[Document], Workflow]
    owns_run: Callable[[Records], bool]
    read_run: Callable[[Records, Workflow, str], Run]
    """Takes masked records, and the name of their file."""
    unpack: Callable[[Records, str], Records] = lambda records, _: records
    """Undoes any packing that would keep secrets from being found."""


def malformed(tree: Tree, message: str) -> FindingError:
    return FindingError(Finding(Code.SCHEMA, message, tree.span))


def wrong_run(name: str, why: str) -> FindingError:
    return refusal(
        Code.WRONG_RUN, name, f"is a run of another workflow: {why}", "pass the workflow that it ran"
    )


def match_nodes(workflow: Workflow, name: str, ran: Mapping[str, str]) -> tuple[str, ...]:
    """The names of those nodes that ran, given by id, which the workflow has since lost.

    Raises FindingError if that is half of them or more. A start or an end has the same id in many
    workflows, and counts for nothing.
    """
    missing = tuple(shown for node, shown in ran.items() if node not in workflow.nodes)
    shared = sum(
        workflow.nodes[node].role not in (Role.TRIGGER, Role.END) for node in ran if node in workflow.nodes
    )
    if missing and len(missing) >= shared:
        examples = listed(map(quoted, missing[:3]), "or")
        raise wrong_run(name, f"{workflow.document.source.name} has no node {examples}")
    return missing
