"""The way back from a failed test to the read or the choice that must be made again."""

from collections.abc import Collection
from dataclasses import dataclass

from interlock.core import Edit
from interlock.pluscal import tree
from interlock.protocol.acts import Act
from interlock.repair.flow import Point, act_of, assigned_by
from interlock.repair.grounds import CHOICES, does, unasked_receives
from interlock.repair.search.calls import Call
from interlock.repair.search.outline import acquire_of, enclosing, release_of
from interlock.repair.search.scene import Scene
from interlock.topology import Resource


@dataclass(frozen=True, slots=True)
class WayBack:
    label: str
    code: list[str]
    """The `goto`, after whatever makes the agent hold what it held there."""
    edits: list[Edit]
    """Those that add the label, if it is new."""


def way_back(
    scene: Scene, call: Call, test: tree.Statement, sources: Collection[tree.Statement]
) -> WayBack | None:
    """From just before `test`, as it is written. None if going back would repeat or lose something."""
    role = call.role
    block, index, _ = enclosing(role.process.body, [scene.place_of(role, each).statement for each in sources])
    first = block[index]
    if _repeats_too_much(scene, call, first, test):
        return None
    place, step = scene.place_of(role, first), scene.label_at(role, first)
    ahead = place.neighbours[: place.neighbours.index(first)]
    only_looks = all(does(Act.READ, *CHOICES)(e) for each in ahead for e in scene.expansion(role, each))
    if only_looks and scene.rewriter.begins_step(step.span, place.neighbours[0].span):
        label, edits = step.name, []
    else:
        act, _ = act_of(next(iter(sources))) or ("", "")
        label = scene.rewriter.fresh_name(f"{step.name}_{'read' if act is Act.READ else 'choose'}")
        edits = [scene.rewriter.label(first.span, step.span, label)]
    here, there = scene.held_at(role, test), scene.held_at(role, first)
    resources = [each for each in scene.protocol.shared.values() if isinstance(each, Resource)]
    code = [f"{release_of(each)}({each.variable})" for each in resources if each.variable in here - there]
    code += [f"{acquire_of(each)}({each.variable})" for each in resources if each.variable in there - here]
    return WayBack(label, [*code, f"goto {label}"], edits)


def _repeats_too_much(scene: Scene, call: Call, first: tree.Statement, test: tree.Statement) -> bool:
    """Whether a commit would run again, the receive of a task, or an `n := n + 1` on a left-over value."""
    flow = call.flow
    start, end = (next(scene.expansion(call.role, each)) for each in (first, test))
    onward = flow.reached([start], lambda point: point is end) - {end}
    between = {each for each in onward if end in flow.reached(flow.next[each], lambda point: point is start)}

    def accumulates(statement: Point) -> bool:
        own = scene.version.names(statement.values) if isinstance(statement, tree.Assign) else set()
        return any(is_left_over(statement, name) for name in own.intersection(assigned_by(statement)))

    def is_left_over(statement: Point, name: str) -> bool:
        return statement in flow.reached([start], lambda point: name in assigned_by(point))

    tasks = unasked_receives(flow, [start])
    return any(does(Act.COMMIT)(each) or each in tasks or accumulates(each) for each in between)
