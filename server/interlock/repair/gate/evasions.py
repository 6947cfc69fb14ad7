"""Ways to keep every statement, and still get round the one that shows the fault."""

from collections.abc import Hashable, Iterator, Sequence

from interlock.core import Code, Finding
from interlock.pluscal import tree
from interlock.pluscal.expressions import Expr, shape
from interlock.protocol.acts import Act
from interlock.repair.flow import Flow, act_of, assigned_by, is_wait, operation_of
from interlock.repair.gate.lineage import Lineage
from interlock.repair.version import Version


def objections(lineage: Lineage, faults: Sequence[Finding]) -> Iterator[str]:
    yield from _detours(lineage)
    yield from _polls(lineage)
    yield from _forced_values(lineage, faults)


def _detours(lineage: Lineage) -> Iterator[str]:
    """A new condition may pass a statement by, unless it is an assertion. A whim may not."""
    before, after = lineage.before, lineage.after
    for label, statements, heirs in lineage.families():
        first = statements[0]
        if not heirs or lineage.old.is_idle(first):
            continue
        if first in before.live and after.live.isdisjoint(heirs):
            yield f"leaves {lineage.agent} no way to line {first.span.line}"
        # A copy may complete the original, as in two orders of the same steps, or be unrelated to it.
        readings = [heirs, [heir for heir in heirs if after.label_of[heir] == label] or heirs]
        if isinstance(first, tree.Assert) and all(
            _tests(after, each) - _tests(before, statements) for each in readings
        ):
            yield f"lets {lineage.agent} get round the assertion at line {first.span.line}"
        if min(_whims(after, each) for each in readings) > _whims(before, statements):
            yield f"makes line {first.span.line}, in {label}, optional for {lineage.agent}"


def _tests(flow: Flow, statements: list[tree.Statement]) -> set[Hashable]:
    deciders = (decider for layer in flow.deciders(statements) for decider in layer)
    return {tuple(map(shape, tree.expressions(decider))) for decider in deciders}


def _whims(flow: Flow, statements: list[tree.Statement]) -> int:
    """How often the agent is free to pass them by. Waiting for whatever comes first is no free choice."""
    return sum(
        any(
            isinstance(decider, tree.Either) and not all(map(is_wait, ways))
            for decider, ways in layer.items()
        )
        for layer in flow.deciders(statements)
    )


def _polls(lineage: Lineage) -> Iterator[str]:
    """`if (Len(q) > 0) receive(q, msg)` drops a wait, and the same with `while` drops the messages."""
    known = set(_polled(lineage.old, lineage.before))
    for name, _ in (each for each in _polled(lineage.new, lineage.after) if each not in known):
        yield f"lets {lineage.agent} look at {name} and skip the wait for it"


def _polled(version: Version, flow: Flow) -> Iterator[tuple[str, Hashable]]:
    branches = (each for each in flow.label_of if isinstance(each, tree.If | tree.While))
    for branch in branches:
        for name in sorted(version.names([branch.condition]) & version.protocol.shared.keys()):
            waits = [each for each in flow.label_of if is_wait(each) and name in (operation_of(each) or ())]
            if any(branch in layer for wait in waits for layer in flow.deciders([wait])):
                yield name, shape(branch.condition)


def _forced_values(lineage: Lineage, faults: Sequence[Finding]) -> Iterator[str]:
    """An assignment that the process already has may be repeated, as on a path that lacks it."""
    for statement in lineage.novelties():
        for name in _assigned(statement):
            if name in lineage.new.protocol.shared:
                yield f"assigns {name} directly, where a send, receive, acquire or release is needed"
            elif name in lineage.old.names(_failing(lineage.old, faults)):
                yield f"sets {name} to suit the invariant or assertion that reads it"


def _failing(version: Version, faults: Sequence[Finding]) -> Iterator[Expr]:
    survey = version.survey
    if survey is None or any(fault[0] is Code.INVARIANT for fault in survey.faults):
        yield from (invariant.formula for invariant in version.protocol.properties.invariants)
    spans = {fault.span for fault in faults} | {span for _, span in (survey.faulty if survey else ())}
    for body in version.bodies.values():
        assertions = (each for each in tree.statements(body) if isinstance(each, tree.Assert))
        yield from (each.condition for each in assertions if any(map(each.span.contains, spans)))


def _assigned(statement: tree.Statement) -> list[str]:
    """A receive or a read is not counted, since the patch does not choose the value."""
    act, target = act_of(statement) or (None, "")
    if act is Act.COMMIT:
        return [target]
    return assigned_by(statement) if isinstance(statement, tree.Assign) or (act and act.only_asks) else []
