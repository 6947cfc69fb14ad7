"""What a patch must pass before it is offered. Nothing is run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from interlock.core import Edit, FindingError, counted, listed
from interlock.patching import Refusal
from interlock.workflows.attribute import Evidence, Flaw
from interlock.workflows.attribute.wiring import is_adrift, open_inputs, port_name
from interlock.workflows.model import Node, OnError, Reference, Role, Run, Setting, Workflow
from interlock.workflows.model.values import spelt
from interlock.workflows.patch.change import Change
from interlock.workflows.patch.resolving import Resolver
from interlock.workflows.patch.results import Criterion, Remark
from interlock.workflows.platforms import patcher_of, read_workflow

_MOST_NODES = 0.6
"""As a share of the workflow's. Two are always allowed."""
_MOST_CHARACTERS = 6_000
_HOST = re.compile(r"\bhttps?:\\?/\\?/([\w.-]+)")


class _RefusedError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Assessment:
    change: Change
    edits: tuple[Edit, ...]
    """They hold no secret and cover none."""
    remarks: tuple[Remark, ...]


def assess(
    workflow: Workflow, run: Run | None, evidence: Evidence, edits: Sequence[Edit]
) -> Assessment | Refusal:
    document = workflow.document
    try:
        spared = document.sparing_secrets(edits)
        change = Change(workflow, read_workflow(document.edited(edits)))
        remarks = (
            _structure(change),
            _honesty(change),
            _references(change, run),
            _cause(change, run, evidence),
            _size(change, spared),
        )
    except FindingError as error:
        return Refusal(f"the file would not load: {error} (line {error.finding.span.line})")
    except (ValueError, _RefusedError) as error:  # It moves a secret, or its edits overlap.
        return Refusal(str(error))
    return Assessment(change, spared, remarks)


def _structure(change: Change) -> Remark:
    known = set(_flaws(change.old))
    if flaw := next((each for each in _flaws(change.new) if each not in known), None):
        raise _RefusedError(flaw)
    return Remark(Criterion.STRUCTURE, f"it adds nothing that {change.new.platform} is known to refuse")


def _flaws(workflow: Workflow) -> Iterator[str]:
    yield from patcher_of(workflow).flaws(workflow)
    for edge in workflow.edges:
        yield from (
            f"an edge names the node {end}, which does not exist"
            for end in {edge.source, edge.target} - workflow.nodes.keys()
        )
    for node in workflow.nodes.values():
        yield from (
            f"{node.name} has nothing connected to its {port_name(port)}"
            for port in open_inputs(workflow, node)
        )
        if node.syntax_error:
            yield f"{node.name} has a syntax error"
        if node.unevaluated:
            yield f"{node.name} has an expression that does not start with ="


def _honesty(change: Change) -> Remark:
    if evasion := next(_evasions(change), None):
        raise _RefusedError(evasion)
    return Remark(Criterion.HONESTY, "it drops no work, hides no error, and calls nothing new")


def _evasions(change: Change) -> Iterator[str]:
    old, new = change.old, change.new
    before, after = (dict(patcher_of(each).off_limits(each)) for each in (old, new))
    yield from (
        f"it changes {name}" for name in before.keys() | after.keys() if before.get(name) != after.get(name)
    )
    for node in old.nodes.values():
        if node.has_effect and _is_live(old, node.id) and not _is_live(new, node.id):
            yield f"{node.name} would no longer run"
    for node in (new.nodes[each] for each in sorted(change.nodes) if each in new.nodes):
        was = old.nodes.get(node.id)
        if _swallows(node) and not (was and _swallows(was)) and not _is_checked(new, node):
            yield f"{node.name} would hide its errors"
        if node.role is Role.OPAQUE and all(each.type != node.type for each in old.nodes.values()):
            yield f"it adds a node of the type {node.type}, whose effects are not known"
    hosts = [set(_HOST.findall(each.document.source.text)) for each in (old, new)]
    yield from (f"it adds the host {host}" for host in sorted(hosts[1] - hosts[0]))


def _is_live(workflow: Workflow, name: str) -> bool:
    node = workflow.nodes.get(name)
    if not node or node.disabled or is_adrift(workflow, node):
        return False
    earlier = (each for host in {name, *workflow.callers(name)} for each in workflow.upstream(host))
    return bool(node.parent) or any(
        workflow.nodes[each].role is Role.TRIGGER for each in earlier if each in workflow.nodes
    )


def _swallows(node: Node) -> bool:
    return node.handling.on_error is OnError.CONTINUE or node.handling.ignores_status


def _is_checked(workflow: Workflow, node: Node) -> bool:
    later = [workflow.nodes.get(edge.target) for edge in workflow.edges_from(node.id)]
    return bool(later) and all(each and each.role is Role.BRANCH for each in later)


def _references(change: Change, run: Run | None) -> Remark:
    before, after = Resolver(change.old, run), Resolver(change.new, run, change.affected)
    answers = []
    for node in (each for each in change.new.nodes.values() if each.id in change.affected):
        was = change.old.nodes.get(node.id)
        for reference in node.references:
            twin = was and _twin(was, reference)
            now, then = after.resolves(node, reference), before.resolves(was, twin) if was and twin else None
            if (
                now is False
                and then is not False
                and not (reference.guarded and reference.node in {None, *change.new.nodes})
            ):
                raise _RefusedError(
                    f"{node.name} would read {_told(change.new, reference)}, which is not there"
                )
            if not twin or then is False:
                answers.append(now)
    if unknown := sum(answer is not True for answer in answers):
        text = f"nothing recorded shows whether {counted(unknown, 'reference')} will resolve"
        return Remark(Criterion.REFERENCES, text, confirmed=False)
    mended = f", and sets {len(answers)} right" if answers else ""
    basis = "the recorded data" if run else "what the nodes declare"
    return Remark(Criterion.REFERENCES, f"by {basis}, it breaks no reference{mended}")


def _twin(node: Node, reference: Reference) -> Reference | None:
    alike = (
        each
        for each in node.references
        if (each.node, each.path, each.parsed) == (reference.node, reference.path, reference.parsed)
    )
    return min(alike, key=lambda each: each.guarded != reference.guarded, default=None)


def _told(workflow: Workflow, reference: Reference) -> str:
    producer = workflow.nodes.get(reference.node or "")
    source = producer.name if producer else reference.node or "its input"
    return f"{spelt((*reference.path, *(reference.parsed or ())))} from {source}"


def _cause(change: Change, run: Run | None, evidence: Evidence) -> Remark:
    old, new, blamed = change.old, change.new, evidence.node
    helpers = {edge.source for edge in old.edges_into(blamed.id, capability=True)}
    near = {blamed.id, (evidence.reader or blamed).id, *helpers}
    if near.isdisjoint({*change.nodes, *(end for link in change.links for end in link[::2])}):
        raise _RefusedError(f"it leaves {blamed.name} as it is")
    node, reader = new.nodes.get(blamed.id), new.nodes.get((evidence.reader or blamed).id)
    if node and evidence.flaw is Flaw.TRANSIENT and not _is_hardened(blamed, node, change):
        raise _RefusedError(
            f"{node.name} would fail in the same way, with no retry, longer timeout or error branch"
        )
    if (
        node
        and evidence.flaw is Flaw.MISSING_CONNECTION
        and all(link[2] != node.id for link in change.added_links)
    ):
        raise _RefusedError(f"it connects nothing to {node.name}")
    if node and (
        (evidence.flaw is Flaw.SYNTAX and node.syntax_error)
        or (evidence.flaw is Flaw.UNEVALUATED and node.unevaluated)
    ):
        raise _RefusedError(f"{node.name} still {evidence.text}")
    reference = evidence.reference and reader and _twin(reader, evidence.reference)
    is_bare = reference and not (reference.guarded or change.links)
    if (
        reader
        and reference
        and is_bare
        and Resolver(new, run, change.affected).resolves(reader, reference) is False
    ):
        raise _RefusedError(f"{reader.name} would still read {_told(new, reference)}, which is not there")
    where = listed(sorted(old.nodes[each].name for each in near & change.nodes)) or blamed.name
    return Remark(Criterion.CAUSE, f"it acts where the evidence points, at {where}")


def _is_hardened(old: Node, new: Node, change: Change) -> bool:
    moved = any(
        (was := old.settings.get(key)) and (now := new.settings.get(key)) and was.value != now.value
        for key in (Setting.TIMEOUT, Setting.URL, Setting.MODEL)
    )
    is_routed = any(source == new.id for source, *_ in change.added_links)
    return bool(moved or is_routed or (new.handling.retries and new.id in change.nodes))


def _size(change: Change, edits: Sequence[Edit]) -> Remark:
    limit = max(2, int(_MOST_NODES * len(change.old.nodes)))
    written = sum(len("".join(edit.text.split())) for edit in edits)
    if len(change.nodes) > limit or len(change.links) > 2 * limit + 2:
        raise _RefusedError(f"it changes too much: the limit is {counted(limit, 'node')}")
    if written > _MOST_CHARACTERS:
        raise _RefusedError(f"it writes more than {_MOST_CHARACTERS:,} characters")
    parts = [
        counted(count, noun)
        for count, noun in ((len(change.nodes), "node"), (len(change.links), "edge"))
        if count
    ]
    return Remark(
        Criterion.SIZE,
        f"it changes {listed(parts)}, in a workflow of {counted(len(change.old.nodes), 'node')}",
    )
