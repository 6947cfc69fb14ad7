"""The paths through a process, statement by statement.

The step graph will not do here: it has no node for a `skip`, and a `skip` is how work is written.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from interlock.pluscal import tree
from interlock.pluscal.expressions import Apply, Name, root_variable
from interlock.protocol.acts import ACTS, Act, outputs_of
from interlock.protocol.standard import OPS, Op

Point = tree.Statement | None
"""None is the end of the process."""


def operation_of(statement: Point) -> tuple[Op, str] | None:
    """With the variable of its channel or resource."""
    if isinstance(statement, tree.MacroCall) and statement.macro.name in OPS:
        return OPS[statement.macro.name], statement.arguments[0].span.text
    return None


def act_of(statement: Point) -> tuple[Act, str] | None:
    """With the variable of its target, if it has one. Until macros are expanded, `read` may be the user's."""
    if isinstance(statement, tree.MacroCall) and (act := ACTS.get(statement.macro.name)):
        return act, statement.arguments[0].span.text if act.noun and statement.arguments else ""
    return None


def assigned_by(statement: Point) -> list[str]:
    """The variables on the left of an assignment, or those in which a standard macro answers."""
    targets = statement.targets if isinstance(statement, tree.Assign) else ()
    targets = outputs_of(statement) if isinstance(statement, tree.MacroCall) else targets
    return [root.name for target in targets if (root := root_variable(target))]


def is_wait(statement: Point) -> bool:
    """A receive or an acquire."""
    operation = operation_of(statement)
    return operation is not None and operation[0].can_block


@dataclass(frozen=True, slots=True)
class Holding:
    """What an agent holds on every path to a statement."""

    held: frozenset[str] = frozenset()
    fresh: frozenset[str] = frozenset()
    """Those since whose acquire it has only worked or acquired more, and never idled."""


class Flow:
    """Of a body whose macros are expanded."""

    def __init__(self, body: tree.Block, is_idle: Callable[[tree.Statement], bool]) -> None:
        self._is_idle = is_idle
        self._labels = {each.name: each for each in tree.statements(body) if isinstance(each, tree.Label)}
        self.next: dict[Point, tuple[Point, ...]] = {None: ()}
        self.start = self._link(body, None)
        self.label_of = dict(_labelled(body, ""))
        self.live = self.reached([self.start])

    def reached(self, starts: Iterable[Point], stop: Callable[[Point], bool] = lambda _: False) -> set[Point]:
        """A path goes no further than a point to `stop` at."""
        return _closure(starts, lambda point: () if stop(point) else self.next[point])

    def avoiding(self, statements: Collection[tree.Statement]) -> set[Point]:
        """The points from which the agent can finish without running any of these."""
        return _closure([None], lambda point: (p for p in self._previous[point] if p not in statements))

    def latest(self, statement: tree.Statement, test: Callable[[Point], bool]) -> set[Point]:
        """On each path to a statement, the last point before it that passes a test; None if none does."""
        behind = _closure(self._previous[statement], lambda p: () if test(p) else self._previous[p])
        found = set(filter(test, behind & self.live))
        return found | {None} if self.start in {statement, *behind - found} else found

    def setters(self, statement: tree.Statement, variable: str) -> set[Point]:
        """What may have given a variable the value that it has there; None for its declaration."""
        return self.latest(statement, lambda point: variable in assigned_by(point))

    def repeats(self, statement: tree.Statement) -> bool:
        return statement in self.reached(self.next[statement])

    def begins_step(self, statement: tree.Statement) -> bool:
        return any(isinstance(each, tree.Label) for each in self._previous[statement])

    def is_unavoidable(self, statements: Collection[tree.Statement]) -> bool:
        return self.start in self.avoiding(()) - self.avoiding(statements)

    def deciders(self, statements: Collection[tree.Statement]) -> Iterator[dict[tree.Statement, list[Point]]]:
        """What decides whether one of these runs, with its ways past them; then what decides that; and on."""
        targets, finishing = set(statements), self.avoiding(())
        while True:
            free = self.avoiding(targets)
            layer = {
                point: [each for each in self.next[point] if each in free]
                for point in self.label_of
                if point in free
                and point in self.live
                and any(each in finishing and each not in free for each in self.next[point])
            }
            if not layer:
                return
            yield layer
            targets |= layer.keys()

    @cached_property
    def holdings(self) -> dict[Point, Holding]:
        """Just before each statement that some path reaches."""
        found, pending = {self.start: Holding()}, [self.start]
        while pending:
            point = pending.pop()
            holding = self._after(point, found[point])
            for way, each in enumerate(self.next[point]):
                won = self._won(point, way)
                after = Holding(holding.held | won, holding.fresh | won) if won else holding
                known = found.get(each, after)
                common = Holding(known.held & after.held, known.fresh & after.fresh)
                if found.get(each) != common:
                    found[each] = common
                    pending.append(each)
        return found

    def _after(self, point: Point, holding: Holding) -> Holding:
        match operation_of(point):
            case (Op.ACQUIRE_LOCK | Op.ACQUIRE_COUNTER, name):
                return Holding(holding.held | {name}, holding.fresh | {name})
            case (_, name):
                return Holding(holding.held - {name})
        return Holding(holding.held) if point and self._is_idle(point) else holding

    def _won(self, point: Point, way: int) -> set[str]:
        """The lock that is held on one way out of a test of what `try_lock` answered."""
        if not isinstance(point, tree.If | tree.While):
            return set()
        match point.condition, way:
            case (Name(name=flag), 0) | (Apply(form="lnot", arguments=(Name(name=flag),)), 1):
                tries = {act_of(each) for each in self.setters(point, flag) if each}
                if len(tries) == 1 and (tried := tries.pop()) and tried[0] is Act.TRY_LOCK:
                    uses = self.latest(point, lambda p: tried[1] in (operation_of(p) or act_of(p) or ()))
                    return set() if any(map(operation_of, uses)) else {tried[1]}
        return set()

    @cached_property
    def _previous(self) -> dict[Point, list[Point]]:
        previous = defaultdict(list)
        for point, following in self.next.items():
            for each in following:
                previous[each].append(point)
        return previous

    def _link(self, block: tree.Block, rest: Point) -> Point:
        for statement in reversed(block):
            match statement:
                case tree.Goto():
                    self.next[statement] = (self._labels.get(statement.target.name),)
                case tree.While():
                    self.next[statement] = self._link(statement.body, statement), rest
                case _:
                    branches = tuple(self._link(inner, rest) for inner in tree.blocks(statement))
                    self.next[statement] = branches or (rest,)
            rest = statement
        return rest


def _labelled(block: tree.Block, label: str) -> Iterator[tuple[tree.Statement, str]]:
    for statement in block:
        label = statement.name if isinstance(statement, tree.Label) else label
        yield statement, label
        for inner in tree.blocks(statement):
            yield from _labelled(inner, label)


def _closure(starts: Iterable[Point], onward: Callable[[Point], Iterable[Point]]) -> set[Point]:
    reached, pending = set(), list(starts)
    while pending:
        if (point := pending.pop()) not in reached:
            reached.add(point)
            pending += onward(point)
    return reached
