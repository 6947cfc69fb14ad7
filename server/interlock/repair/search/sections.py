"""Strategies that put a run of steps under a lock: a read with its write, or the taking of several units."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from interlock.core import Code, Edit, EventKind, listed
from interlock.pluscal import tree
from interlock.pluscal.expressions import root_variable
from interlock.protocol.model import Role
from interlock.protocol.standard import Op
from interlock.repair.flow import operation_of
from interlock.repair.search import costs
from interlock.repair.search.candidate import Candidate
from interlock.repair.search.outline import Place, Segment, Side, is_movable, segment_lists
from interlock.repair.search.scene import Scene
from interlock.semantics.mentions import names_in
from interlock.topology import ResourceKind, add_entry


@dataclass(frozen=True, slots=True)
class _Section:
    role: Role
    run: list[Segment]


def critical_sections(scene: Scene) -> Iterator[Candidate]:
    """A lock from each read of a shared variable to the write that depends on it."""
    if scene.finding.code not in (Code.INVARIANT, Code.ASSERTION):
        return
    protocol = scene.protocol
    shared = {variable.name.name for variable in protocol.algorithm.variables} - protocol.shared.keys()
    events = (event for step in reversed(scene.trace.steps) for event in step.events)
    written = dict.fromkeys(e.target for e in events if e.kind is EventKind.ASSIGN and e.target in shared)
    asserted = tree.expressions(scene.culprit[1].statement) if scene.culprit else ()
    watched = sorted(shared & {*written, *(name for expr in asserted for name in names_in(protocol, expr))})
    for rank, variable in enumerate(written):
        update = f"from the read of {variable} to its write"
        for surcharge, words, sections in (
            (0.0, update, _updates(scene, variable, [variable])),
            (costs.COVERS_ALL_WRITES, update, _updates(scene, variable, written)),
            (costs.COVERS_READERS, f"around each use of {listed(watched)}", _uses(scene, watched)),
        ):
            cost = costs.CRITICAL_SECTION + rank * costs.PER_EARLIER_VARIABLE + surcharge
            for lock in _locks_for(scene, variable):
                yield from _under(scene, sections, lock, cost, words)
            yield from _under_new_lock(scene, sections, variable, cost + costs.NEW_LOCK, words)


def units_under_lock(scene: Scene) -> Iterator[Candidate]:
    """Agents that each hold a unit of a pool and wait for another take their units one agent at a time."""
    stuck = (each for agent, _, targets in scene.waits for each in targets if (agent, each) in scene.holdings)
    for pool in dict.fromkeys(each for each in stuck if each in scene.protocol.topology.counters):
        sections: list[_Section] = []
        for role in scene.protocol.roles:
            takes = [each for each in tree.statements(role.process.body) if scene.takes(role, each, pool)]
            sections += _around(role, takes, takes) if len(takes) > 1 else []
        words = f"while taking the units of {pool.id}"
        yield from _under_new_lock(scene, sections, pool.variable, costs.UNITS_UNDER_LOCK, words)


def _updates(scene: Scene, variable: str, guarded: Collection[str]) -> list[_Section]:
    """In each process that writes the variable: from its first use to the last write of anything guarded."""
    return [
        section
        for role in scene.protocol.roles
        if _writers(scene, role, [variable])
        for section in _around(role, _users(scene, role, [variable]), _writers(scene, role, guarded))
    ]


def _uses(scene: Scene, variables: Collection[str]) -> list[_Section]:
    users = {role: _users(scene, role, variables) for role in scene.protocol.roles}
    return [section for role, own in users.items() for section in _around(role, own, own)]


def _users(scene: Scene, role: Role, variables: Collection[str]) -> list[tree.Statement]:
    def uses(statement: tree.Statement) -> bool:
        exprs = tree.expressions(statement)
        return any(name in variables for expr in exprs for name in names_in(scene.protocol, expr))

    return _written_where(scene, role, uses)


def _writers(scene: Scene, role: Role, variables: Collection[str]) -> list[tree.Statement]:
    def writes(statement: tree.Statement) -> bool:
        targets = statement.targets if isinstance(statement, tree.Assign) else ()
        return any(root and root.name in variables for root in map(root_variable, targets))

    return _written_where(scene, role, writes)


def _written_where(scene: Scene, role: Role, test: Callable[[tree.Statement], bool]) -> list[tree.Statement]:
    """The statements that pass a test, or call a macro that does."""
    spans = {each.span for each in scene.version.flow(role).label_of if test(each)}
    return [each for each in tree.statements(role.process.body) if each.span in spans]


def _around(role: Role, users: list[tree.Statement], ends: list[tree.Statement]) -> Iterator[_Section]:
    """In the innermost block that has all the users: from the first of them to the last of the ends."""
    for segments in reversed(list(segment_lists(role.process.body))):
        index = {each: i for i, segment in enumerate(segments) for each in segment.everything}
        last = max((index[each] for each in ends if each in index), default=None)
        if users and last is not None and all(each in index for each in users):
            yield _Section(role, segments[index[users[0]] : last + 1])
            return


def _locks_for(scene: Scene, variable: str) -> list[str]:
    """The user's locks that are named for the variable, or that some agent holds when it uses it."""
    held = {
        name
        for role in scene.protocol.roles
        for user in _users(scene, role, [variable])
        for name in scene.held_at(role, user)
    }
    locks = scene.protocol.topology.locks
    return [
        each.variable for each in locks if each.variable in held or variable.casefold() in each.id.casefold()
    ]


def _under_new_lock(
    scene: Scene, sections: list[_Section], guarded: str, cost: float, words: str
) -> Iterator[Candidate]:
    lock = scene.rewriter.fresh_name(f"{guarded}_lock")
    entry = add_entry(
        scene.protocol.topology.source, "resources", {"id": lock, "type": ResourceKind.LOCK.value}
    )
    for each in _under(scene, sections, lock, cost, words):
        title = each.title.replace(lock, f"a new lock, {lock},", 1)
        yield Candidate(cost, title, [*each.edits, entry], declares=True)


def _under(scene: Scene, sections: list[_Section], lock: str, cost: float, words: str) -> Iterator[Candidate]:
    changes = {each.role: edits for each in sections if (edits := _locked(scene, each, lock))}
    if changes:
        who = listed([agent for role in changes for agent in role.agents])
        yield Candidate(
            cost, f"Hold {lock} {words} in {who}", [e for edits in changes.values() for e in edits]
        )


def _locked(scene: Scene, section: _Section, lock: str) -> list[Edit]:
    role, run, insert = section.role, section.run, scene.rewriter.insert
    plain = [each for each in run[-1].statements if not isinstance(each, tree.Goto)]
    if not plain:
        return []
    start = Place(role, run[0].label.name, run[0].statements[0], Side.BEFORE, run[0].statements)
    end = Place(role, run[-1].label.name, plain[-1], Side.AFTER, run[-1].statements)
    if any(name == lock for segment in run for _, name in segment.operations):
        return _widened(scene, section, lock, start, end)
    if lock in scene.held_at(role, start.statement):
        return []
    releases = (
        edit for place in (*_exits(scene, section), end) for edit in insert(place, f"release_lock({lock})")
    )
    # An `await` must share the acquire's step, or the agent would wait with the lock in hand.
    acquire, waits = f"acquire_lock({lock})", isinstance(start.statement, tree.Await)
    return [
        *(insert(start, acquire) if waits else scene.rewriter.insert_step(start, acquire, "acquire")),
        *releases,
    ]


def _widened(scene: Scene, section: _Section, lock: str, start: Place, end: Place) -> list[Edit]:
    """The lock is taken too late or released too soon."""
    run, rewriter, body = section.run, scene.rewriter, section.role.process.body
    own = [
        (i, each) for i, s in enumerate(run) for each in s.statements if lock in (operation_of(each) or ())
    ]
    if len(own) != 1:
        return []
    ((i, statement),) = own
    is_late = operation_of(statement) == (Op.ACQUIRE_LOCK, lock)
    if i == (0 if is_late else len(run) - 1):
        return []
    if len(run[i].statements) == 1 and is_movable(run):
        first, second = (run[:i], [run[i]]) if is_late else ([run[i]], run[i + 1 :])
        return rewriter.swap(first, second, body)
    return rewriter.move(statement, run[i].statements, start if is_late else end, "acquire")


def _exits(scene: Scene, section: _Section) -> Iterator[Place]:
    """Before each `goto` that leaves the section from a branch, or goes back to take the lock again."""
    everything = [each for segment in section.run for each in segment.everything]
    inside = {each.name for each in everything[1:] if isinstance(each, tree.Label)}
    steps = (place for place in scene.places[section.role] if place.side is Side.BEFORE)
    for place in steps:
        last = place.neighbours[-1]
        leaves = isinstance(last, tree.Goto) and last in everything and last.target.name not in inside
        if leaves and last is not section.run[-1].statements[-1]:
            yield Place(place.role, place.label, last, Side.BEFORE, place.neighbours)
