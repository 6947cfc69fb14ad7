"""Which statements of a patched process stand for which of the original."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property

from interlock.pluscal import tree
from interlock.protocol.model import Role
from interlock.repair.gate.answers import holding_back
from interlock.repair.gate.statements import identity
from interlock.repair.version import Version

_SIMPLE = tree.Assign | tree.Await | tree.Assert | tree.Skip | tree.MacroCall | tree.ProcedureCall
_Statements = list[tree.Statement]


class Lineage:
    def __init__(self, agent: str, old: Version, new: Version) -> None:
        self.agent, self.old, self.new = agent, old, new
        roles = old.protocol.role_of[agent], new.protocol.role_of[agent]
        self.before, self.after = old.flow(roles[0]), new.flow(roles[1])
        self._was, self._now = _by_place(old, roles[0]), _by_place(new, roles[1])

    @cached_property
    def reasons(self) -> set[tree.Statement]:
        """The tests of the patched process that may rightly hold back an effect, and what goes with it."""
        return holding_back(self.after)

    def families(self) -> Iterator[tuple[str, _Statements, _Statements]]:
        """A label, equal statements of its step, and their heirs: those left there, and any new copy."""
        for (label, key), statements in self._was.items():
            stayed = self._now.get((label, key), [])
            places = (place for place in self._now if place[1] == key and place not in self._was)
            copies = [each for place in places for each in self._now[place]]
            # One bare `skip` is like any other, so a new one is no copy.
            yield (
                label,
                statements,
                (stayed or copies) if self.old.is_idle(statements[0]) else stayed + copies,
            )

    def novelties(self) -> Iterator[tree.Statement]:
        """The statements that are like none of the original."""
        known = {key for _, key in self._was}
        return (each for (_, key), now in self._now.items() if key not in known for each in now)


def lineages(old: Version, new: Version) -> Iterator[Lineage]:
    """One for each process that has changed."""
    pairs = {(role, new.protocol.role_of[agent]): agent for agent, role in old.protocol.role_of.items()}
    for (before, after), agent in pairs.items():
        if before.process.span.text != after.process.span.text:
            yield Lineage(agent, old, new)


def _by_place(version: Version, role: Role) -> dict[tuple[str, Hashable], _Statements]:
    found: dict[tuple[str, Hashable], _Statements] = defaultdict(list)
    for statement, label in version.flow(role).label_of.items():
        if isinstance(statement, _SIMPLE):
            found[label, identity(version, statement)].append(statement)
    return dict(found)
