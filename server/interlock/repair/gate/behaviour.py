"""Whatever some run did before the patch, some run still does."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from interlock.core import Finding
from interlock.explorer import Survey
from interlock.pluscal import tree
from interlock.pluscal.expressions import Literal, shape
from interlock.protocol import Protocol, steps
from interlock.protocol.acts import Act
from interlock.protocol.steps import Node
from interlock.repair.gate.lineage import lineages
from interlock.repair.gate.statements import faulty_statements, is_among
from interlock.repair.grounds import HAZARDS
from interlock.repair.version import Version
from interlock.semantics.values import show


def objections(old: Version, new: Version, faults: Sequence[Finding]) -> Iterator[str]:
    before, after = old.survey, new.survey
    if before is None or after is None:
        yield from _changed_conditions(old.protocol, new.protocol)
        before, after = _by_reading(old.protocol), _by_reading(new.protocol)
    for agent, label in sorted(before.labels - after.labels):
        yield f"makes the step {label} of {agent} unreachable"
    spared, conditions = faulty_statements(old, faults), _conditions(new.protocol)
    left = Counter((agent, _identity(node, onward)) for agent, node, onward in _links(new.protocol, after))
    for agent, node, onward in sorted(
        _links(old.protocol, before), key=lambda link: (link[0], _start(link[1]), _start(link[2]))
    ):
        if isinstance(node, steps.Jump) or (
            not isinstance(node, steps.Choice) and is_among(node.site, spared)
        ):
            continue
        # A condition may be mended. What its branches hold is compared all the same.
        if isinstance(node, steps.Branch) and shape(node.condition) not in conditions:
            continue
        left[key := (agent, _identity(node, onward))] -= 1
        if left[key] < 0:
            what = "a branch" if isinstance(node, steps.Branch | steps.Choice) else "the statement"
            yield f"makes {what} at line {node.site.line} unreachable for {agent}"
    for agent, channel, label_sent in sorted(before.messages - after.messages, key=str):
        yield f"keeps {agent} from ever sending {show(label_sent or '')} on {channel}"


def dead_code(old: Version, new: Version, faults: Sequence[Finding]) -> Iterator[str]:
    """For a patch that verifies. What the fault kept from running has no earlier run to be compared with."""
    if new.survey is None:
        return
    taken = {(node, onward) for _, node, onward in new.survey.links}
    run = {node.site for node, _ in taken if not isinstance(node, steps.Jump)}
    known = _conditions(old.protocol)
    for _, node in _nodes(new.protocol):
        if isinstance(node, steps.Branch) and node.site in run and shape(node.condition) not in known:
            is_endless_loop = isinstance(node.condition, Literal) and node.site.text.startswith("while")
            if not is_endless_loop and not {(node, node.then), (node, node.otherwise)} <= taken:
                yield f"adds a condition that always comes out the same: {node.condition.span.text[:60]}"
    stuck = [wait.span for fault in faults if fault.trace for wait in fault.trace.waits]
    at_fault = [span for code, span in (old.survey.faulty if old.survey else ()) if code in HAZARDS]
    for lineage in lineages(old, new):
        for _, statements, heirs in lineage.families():
            first = statements[0]
            if heirs and not isinstance(first, tree.Skip) and run.isdisjoint(heir.span for heir in heirs):
                deciders = next(lineage.before.deciders(statements), {})
                was_awaited = is_among(first.span, stuck) and not any(
                    isinstance(d, tree.Either) for d in deciders
                )
                if was_awaited or is_among(first.span, at_fault) or lineage.before.is_unavoidable(statements):
                    yield f"keeps {lineage.agent} from ever getting past line {first.span.line}"


def _links(protocol: Protocol, survey: Survey) -> list[tuple[str, Node, Node]]:
    """Without those in the standard macros, whose branches are not the user's."""
    own = set(_nodes(protocol))
    return [link for link in survey.links if link[:2] in own]


def _start(node: Node) -> int:
    return -1 if isinstance(node, steps.Jump) else node.site.start


def _identity(node: Node, onward: Node) -> Hashable:
    match node:
        case steps.Operation():
            return node.op, node.target.id, node.argument and shape(node.argument)
        case steps.Action():
            act = Act.CHOOSE_TOOL if node.act is Act.PIN_TOOL else node.act
            return act, node.target and node.target.id, node.argument and shape(node.argument)
        case steps.Branch():
            return shape(node.condition), onward is node.then or node.then is node.otherwise
        case steps.Choice() | steps.Bind():
            return type(node).__name__
    return type(node).__name__, *map(shape, steps.expressions(node))


def _nodes(protocol: Protocol) -> Iterator[tuple[str, Node]]:
    return (
        (a, node)
        for a, role in protocol.role_of.items()
        for step in role.steps.values()
        for node in step.nodes
        if node not in step.bookkeeping or isinstance(node, steps.Operation)
    )


def _conditions(protocol: Protocol) -> set[Hashable]:
    return {shape(node.condition) for _, node in _nodes(protocol) if isinstance(node, steps.Branch)}


# Where only TLC can run the protocol, it is not known which branches are taken. So then no condition
# may come or go, and what the step graphs allow stands in for what runs do.


def _changed_conditions(old: Protocol, new: Protocol) -> Iterator[str]:
    def tests(protocol: Protocol) -> Counter[Hashable]:
        deciding = (
            node for _, node in _nodes(protocol) if isinstance(node, steps.Branch | steps.Guard | steps.Bind)
        )
        return Counter(shape(expr) for node in deciding for expr in steps.expressions(node))

    if tests(old) != tests(new):
        yield "changes a condition, and the explorer cannot run this protocol to see which branches remain"


def _by_reading(protocol: Protocol) -> Survey:
    found = Survey()
    for agent, role in protocol.role_of.items():
        pending = [role.first]
        while pending:
            if (step := role.steps.get(pending.pop())) and (agent, step.label) not in found.labels:
                found.labels.add((agent, step.label))
                found.links.update(
                    (agent, node, each) for node in step.nodes for each in steps.successors(node)
                )
                pending += step.next_labels
    return found
