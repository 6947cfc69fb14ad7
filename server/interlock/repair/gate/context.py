"""Each commit and effect still goes by what it went by, so a hazard is prevented and not just out of sight.

The check trusts the macros to say what an agent knows. A `forget()`, a second read that nothing is generated
from, or a `confirm` ahead of the decision would each tell it something untrue.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator

from interlock.pluscal import tree
from interlock.protocol.acts import Act
from interlock.protocol.standard import Op
from interlock.repair.flow import Flow, Point, act_of, assigned_by, operation_of
from interlock.repair.gate.lineage import Lineage
from interlock.repair.gate.statements import identity, quoted_at
from interlock.repair.grounds import (
    CHOICES,
    EFFECTS,
    SETTLEMENTS,
    USES,
    does,
    in_context,
    is_receive,
    known_tool,
    last_writes,
)
from interlock.repair.version import Version

_Statements = list[tree.Statement]
_Lookup = Callable[[Flow, tree.Statement, str], set[Point]]


def objections(lineage: Lineage) -> Iterator[str]:
    topology = lineage.old.protocol.topology
    for _, statements, heirs in lineage.families():
        act, target = act_of(statements[0]) or (None, "")
        use, operation = _Use(lineage, statements, heirs), operation_of(statements[0])
        if act in USES or (topology.has_retractions and operation and operation[0] is Op.SEND):
            for store in topology.stores:
                yield from use.reads(store.variable)
            yield from use.messages() if topology.has_retractions else ()
        if act in EFFECTS:
            yield from use.choices(target)
        if act in SETTLEMENTS:
            yield from use.open_writes(target)


class _Use:
    """Equal statements of the original, and their heirs."""

    def __init__(self, lineage: Lineage, statements: _Statements, heirs: _Statements) -> None:
        self.lineage, self.statements, self.heirs = lineage, statements, heirs
        self.words = f"{quoted_at(statements[0])} in {lineage.agent}"

    def reads(self, store: str) -> Iterator[str]:
        was, now = self._found(in_context, store)
        old, new = (set(filter(does(Act.READ), each)) for each in (was, now))
        if not old or not now:
            return
        if not new or self._kinds(self.lineage.new, now - new) - self._kinds(self.lineage.old, was - old):
            yield f"takes the read of {store} out of the context of {self.words}, which still uses it"
        elif self._kinds(self.lineage.new, new).keys() - self._kinds(self.lineage.old, old).keys():
            yield f"reads {store} again into another variable, while {self.words} uses the old value"
        elif self._skips_work(old, new):
            yield f"reads {store} later, without generating {self.words} again from that read"

    def messages(self) -> Iterator[str]:
        def heard(flow: Flow, use: tree.Statement, channel: str) -> set[Point]:
            def hears(point: Point) -> bool:
                return is_receive(point) and channel in (operation_of(point) or act_of(point) or ())

            return flow.latest(use, lambda point: hears(point) or does(Act.FORGET)(point))

        for channel in self.lineage.old.protocol.topology.channels:
            was, now = self._found(heard, channel.variable)
            old, new = (sum(map(does(Act.FORGET), each)) for each in (was, now))
            if any(map(is_receive, was)) and new > old:
                yield f"forgets the message from {channel.id} that {self.words} rests on"

    def choices(self, tool: str) -> Iterator[str]:
        was, now = self._found(known_tool, tool)
        if any(map(does(*CHOICES), now)) and self._skips_work(was, now):
            yield f"chooses {tool} later, without planning {self.words} again for that choice"

    def open_writes(self, store: str) -> Iterator[str]:
        was, now = self._found(last_writes, store)
        old, new = (set(filter(does(Act.COMMIT), each)) for each in (was, now))
        if old and now and (not new or len(now - new) > len(was - old)):
            yield f"leaves {self.words} no open write to settle"

    def _found(self, lookup: _Lookup, target: str) -> tuple[set[Point], set[Point]]:
        return (
            {point for each in self.statements for point in lookup(self.lineage.before, each, target)},
            {point for each in self.heirs for point in lookup(self.lineage.after, each, target)},
        )

    @staticmethod
    def _kinds(version: Version, points: set[Point]) -> Counter[Hashable]:
        return Counter(point and identity(version, point) for point in points)

    def _skips_work(self, old: set[Point], new: set[Point]) -> bool:
        """Whether something that always lay between the old sources and the use can now be passed by."""
        before, after = self.lineage.before, self.lineage.after
        return any(
            _lies_between(before, was, old, self.statements)
            and not _lies_between(after, {*now, *self._reasons(now)}, new, self.heirs)
            for was, now in self._generating({name for each in old for name in assigned_by(each)})
        )

    def _reasons(self, work: _Statements) -> set[tree.Statement]:
        """The tests that may rightly hold the work back."""
        after = self.lineage.after
        return self.lineage.reasons.intersection(each for layer in after.deciders(work) for each in layer)

    def _generating(self, variables: set[str]) -> Iterator[tuple[_Statements, _Statements]]:
        """Before and after: the ends of steps, the tests of what was read, and each piece of work."""
        lineage, names = self.lineage, self.lineage.old.names
        before, after = lineage.before.label_of, lineage.after.label_of

        def is_label(statement: tree.Statement) -> bool:
            return isinstance(statement, tree.Label)

        def mentions(statement: tree.Statement) -> bool:
            return not variables.isdisjoint(names(tree.expressions(statement)) - {*assigned_by(statement)})

        for test in (is_label, lambda each: isinstance(each, tree.If | tree.While) and mentions(each)):
            yield [*filter(test, before)], [*filter(test, after)]
        for _, statements, heirs in lineage.families():
            first = statements[0]
            is_work = isinstance(first, tree.Skip | tree.Assign) or does(*USES)(first) or mentions(first)
            if is_work and heirs and statements != self.statements:
                yield statements, heirs


def _lies_between(flow: Flow, work: Collection[Point], sources: set[Point], uses: Collection[Point]) -> bool:
    """A source of None is the start of the process."""
    starts = [each for source in sources for each in (flow.next[source] if source else [flow.start])]
    return flow.reached(starts, lambda point: point in work).isdisjoint(uses)
