"""A change that a strategy proposes, and the labels and declarations that it then needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from interlock.core import Code, Edit, Finding, FindingError
from interlock.pluscal import tree
from interlock.protocol import scaffold
from interlock.repair.changes import patched
from interlock.repair.flow import act_of, operation_of
from interlock.repair.search.rewriting import Rewriter
from interlock.repair.version import Version

_MOST_NEW_LABELS = 12


@dataclass(frozen=True, slots=True, order=True)
class Candidate:
    cost: float
    """Lower for a smaller and more natural change."""
    title: str = field(compare=False)
    edits: Sequence[Edit] = field(compare=False)
    declares: bool = field(default=False, compare=False)
    """It adds a resource to the topology, or needs a standard macro, so the scaffold must follow."""


def applied(version: Version, candidate: Candidate) -> Version | None:
    try:
        workspace = patched(version.workspace, candidate.edits)
        new = version.successor(scaffold(workspace) if candidate.declares else workspace)
    except (ValueError, FindingError):
        return None
    known = {finding.message for finding in version.findings}
    for _ in range(_MOST_NEW_LABELS):
        wanting = (
            f
            for f in new.findings
            if f.code in (Code.MISSING_LABEL, Code.SPLIT_STEP) and f.message not in known
        )
        finding = min(wanting, key=lambda each: each.span.start, default=None)
        if finding is None or (edit := _new_label(new, finding)) is None:
            break
        new = new.successor(patched(new.workspace, [edit]))
    return new if new.is_valid else None


def _new_label(version: Version, finding: Finding) -> Edit | None:
    module = version.analysis.module
    assert module
    assert module.algorithm
    step = None
    for statement in (
        each for process in module.algorithm.processes for each in tree.statements(process.body)
    ):
        if isinstance(statement, tree.Label):
            step = statement
        elif step and statement.span.start == finding.span.start:
            rewriter = Rewriter(module)
            name = rewriter.fresh_name(f"{step.name}_{_verb(statement)}")
            return rewriter.label(statement.span, step.span, name)
    return None


def _verb(statement: tree.Statement) -> str:
    if operation := operation_of(statement):
        return operation[0].event
    found = act_of(statement)
    return found[0].partition("_")[0] if found else "next"
