"""Whatever some run did before the patch, some run still does."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from interlock.core import Finding
from interlock.explorer import Survey
from interlock.pluscal.expressions import shape
from interlock.protocol import Protocol, steps
from interlock.protocol.standard import Op
from interlock.protocol.steps import Node
from interlock.repair.gate.statements import faulty_statements, is_among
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
    left = Counter((agent, _identity(node, onward)) for agent, node, onward in after.links)
    for agent, node, onward in sorted(
        before.links, key=lambda link: (link[0], _start(link[1]), _start(link[2]))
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
    for agent, channel, label_sent in before.messages - after.messages:
        yield f"keeps {agent} from ever sending {show(label_sent or '')} on {channel}"


def _start(node: Node) -> int:
    return -1 if isinstance(node, steps.Jump) else node.site.start


def _identity(node: Node, onward: Node) -> Hashable:
    match node:
        case steps.Operation():
            return node.op, node.target.id, node.op is Op.SEND and node.argument and shape(node.argument)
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
