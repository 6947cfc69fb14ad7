"""Strategies that put a run of steps under a lock: a read with its write, or the taking of several units."""

from collections.abc import Collection, Iterator

from interlock.core import Code, EventKind, listed
from interlock.pluscal import tree
from interlock.protocol.acts import Act
from interlock.protocol.model import Role
from interlock.repair.flow import act_of, assigned_by
from interlock.repair.search import costs
from interlock.repair.search.candidate import Candidate
from interlock.repair.search.locking import Section, under_a_lock, under_new_lock
from interlock.repair.search.outline import segment_lists
from interlock.repair.search.scene import Scene
from interlock.topology import tla_name


def critical_sections(scene: Scene) -> Iterator[Candidate]:
    """A lock from each read of a shared variable to the write that depends on it."""
    if scene.finding.code not in (Code.INVARIANT, Code.ASSERTION):
        return
    protocol = scene.protocol
    shared = {variable.name.name for variable in protocol.algorithm.variables} - protocol.shared.keys()
    events = [event for step in reversed(scene.trace.steps) for event in step.events]
    # A store counts too if it is only glanced at. Its reads have strategies of their own.
    read = {event.target for event in events if event.kind is EventKind.READ}
    writes = (e for e in events if e.kind in (EventKind.ASSIGN, EventKind.COMMIT) and e.target not in read)
    written = dict.fromkeys(name for each in writes if (name := tla_name(each.target)) in shared)
    asserted = tree.expressions(scene.culprit[1].statement) if scene.culprit else ()
    watched = sorted(shared & {*written, *scene.version.names(asserted)})
    for rank, variable in enumerate(written):
        for surcharge, sections in (
            (0.0, _updates(scene, variable, [variable])),
            (costs.COVERS_ALL_WRITES, _updates(scene, variable, written)),
            (costs.COVERS_READERS, _uses(scene, watched)),
        ):
            cost = costs.CRITICAL_SECTION + rank * costs.PER_EARLIER_VARIABLE + surcharge
            yield from under_a_lock(scene, sections, variable, cost)


def units_under_lock(scene: Scene) -> Iterator[Candidate]:
    """Agents that each hold a unit of a pool and wait for another take their units one agent at a time."""
    stuck = (each for agent, _, targets in scene.waits for each in targets if (agent, each) in scene.holdings)
    for pool in dict.fromkeys(each for each in stuck if each in scene.protocol.topology.counters):
        sections: list[Section] = []
        words = f"while taking the units of {pool.id}"
        for role in scene.protocol.roles:
            takes = [each for each in tree.statements(role.process.body) if scene.takes(role, each, pool)]
            sections += _around(role, takes, takes, words) if len(takes) > 1 else []
        yield from under_new_lock(scene, sections, pool.variable, costs.UNITS_UNDER_LOCK)


def _updates(scene: Scene, variable: str, guarded: Collection[str]) -> list[Section]:
    """In each process that writes the variable: from its first use to the last write of anything guarded."""
    words = f"from the read of {variable} to its write"
    return [
        section
        for role in scene.protocol.roles
        if _writers(scene, role, [variable])
        for section in _around(
            role, scene.mentioning(role, [variable]), _writers(scene, role, guarded), words
        )
    ]


def _uses(scene: Scene, variables: Collection[str]) -> list[Section]:
    users = {role: scene.mentioning(role, variables) for role in scene.protocol.roles}
    words = f"around each use of {listed(variables)}"
    return [section for role, own in users.items() for section in _around(role, own, own, words)]


def _writers(scene: Scene, role: Role, variables: Collection[str]) -> list[tree.Statement]:
    def writes(statement: tree.Statement) -> bool:
        if isinstance(statement, tree.Assign):
            return any(name in variables for name in assigned_by(statement))
        return any(act_of(statement) == (Act.COMMIT, name) for name in variables)

    return scene.written_where(role, writes)


def _around(
    role: Role, users: list[tree.Statement], ends: list[tree.Statement], words: str
) -> Iterator[Section]:
    """In the innermost block that has all the users: from the first of them to the last of the ends."""
    for segments in reversed(list(segment_lists(role.process.body))):
        index = {each: i for i, segment in enumerate(segments) for each in segment.everything}
        last = max((index[each] for each in ends if each in index), default=None)
        if users and last is not None and all(each in index for each in users):
            yield Section(role, segments[index[users[0]] : last + 1], words)
            return
