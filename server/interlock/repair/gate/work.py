"""Work keeps its locks and its own step, stays unavoidable where it was, and may still be repeated."""

from collections.abc import Iterator

from interlock.pluscal import tree
from interlock.protocol.standard import Op
from interlock.repair.flow import Flow, Point, act_of, is_wait, operation_of
from interlock.repair.gate.lineage import Lineage
from interlock.repair.version import Version
from interlock.semantics.mentions import names_in


def objections(lineage: Lineage) -> Iterator[str]:
    agent, before, after = lineage.agent, lineage.before, lineage.after
    for label, statements, heirs in lineage.families():
        if heirs and _is_work(lineage.old, statements[0]):
            holdings = [after.holdings[heir].held for heir in heirs if heir in after.holdings]
            for name in sorted(frozenset.intersection(*(_guards(before, each) for each in statements))):
                if not all(name in held for held in holdings):
                    yield f"lets {agent} do the work of {label} without holding {name}"
            # A bare `skip` in a branch only fills it.
            is_filler = lineage.old.is_idle(statements[0]) and not before.begins_step(statements[0])
            is_needed = not is_filler and before.is_unavoidable(statements)
            if is_needed and not after.is_unavoidable({*heirs, *lineage.reasons}):
                yield f"lets {agent} finish without the work of {label}"
    yield from _merged_steps(lineage)
    if lost := sorted(_repeatable(before) - _repeatable(after)):
        yield f"cuts the loop through {lost[0]} in {agent}"


def _is_work(version: Version, statement: tree.Statement) -> bool:
    operation = operation_of(statement)
    if operation:
        return operation[0] is Op.SEND and "domain:" in version.remark(statement.span)
    if found := act_of(statement):
        return not (found[0].only_asks or found[0].attempts)
    return isinstance(statement, tree.Skip | tree.Assign)


def _guards(flow: Flow, statement: tree.Statement) -> frozenset[str]:
    """A lock that is held by oversight, long after the work that it was taken for, guards nothing."""

    def is_released_later(name: str) -> bool:
        def uses(point: Point) -> bool:
            operation = operation_of(point)
            return operation is not None and operation[1] == name

        return any(uses(point) and not is_wait(point) for point in flow.reached([statement], uses))

    holding = flow.holdings.get(statement)
    return holding.fresh.union(filter(is_released_later, holding.held)) if holding else frozenset()


def _merged_steps(lineage: Lineage) -> Iterator[str]:
    """A step is atomic, so joining a read to its write hides a race that the running agents still have."""
    before, after, protocol = lineage.before, lineage.after, lineage.old.protocol
    shared = {variable.name.name for variable in protocol.algorithm.variables} - protocol.shared.keys()

    def touched(flow: Flow, label: str) -> list[str]:
        own = (each for each, its in flow.label_of.items() if its == label)
        return [
            n for each in own for e in tree.expressions(each) for n in names_in(protocol, e) if n in shared
        ]

    for label, statements, heirs in lineage.families():
        homes = {after.label_of[heir] for heir in heirs}
        names = {name for expr in tree.expressions(statements[0]) for name in names_in(protocol, expr)}
        for home in sorted(homes) if label not in homes and names & shared else ():
            # Steps that only change places, or names, bring no company.
            if len(touched(after, home)) > max(len(touched(before, each)) for each in (label, home)):
                yield f"merges {label} into {home} in {lineage.agent}, as if both happened at one instant"


def _repeatable(flow: Flow) -> set[str]:
    heads = (each for each in flow.label_of if isinstance(each, tree.Label | tree.While))
    return {flow.label_of[head] for head in heads if flow.repeats(head)}
