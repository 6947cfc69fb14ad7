"""Puts runs of steps under a lock: one of the user's, or a new one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from interlock.core import Edit, Span, listed
from interlock.pluscal import tree
from interlock.protocol.model import Role
from interlock.protocol.standard import Op
from interlock.repair.flow import operation_of
from interlock.repair.search import costs
from interlock.repair.search.candidate import Candidate
from interlock.repair.search.outline import Place, Segment, Side, enclosing, is_movable
from interlock.repair.search.scene import Scene
from interlock.topology import ResourceKind, add_entry


@dataclass(frozen=True, slots=True)
class Section:
    role: Role
    run: list[Segment]
    """The first and the last may be only a part of their steps."""
    words: str
    """Such as `from the read of total to its write`."""


def tight_run(scene: Scene, role: Role, statements: Collection[tree.Statement]) -> list[Segment]:
    """The steps of these statements and those between, without a wait at either end, and with one way in."""
    body = role.process.body
    block, start, last = enclosing(body, statements)

    def is_edge(index: int) -> bool:
        each = block[index] if 0 <= index < len(block) else None
        return each is None or isinstance(each, tree.Label | tree.While) or scene.may_wait(role, each)

    while not is_edge(start - 1):
        start -= 1
    while not is_edge(last + 1):
        last += 1
    inside = list(tree.statements(block[start : last + 1]))
    labels = {each.name for each in inside if isinstance(each, tree.Label)}
    gotos = (each for each in tree.statements(body) if isinstance(each, tree.Goto) and each not in inside)
    if entries := [each for each in gotos if each.target.name in labels]:
        return tight_run(scene, role, [*statements, *entries])
    run = [Segment(scene.label_at(role, block[start]), ())]
    for each in block[start : last + 1]:
        if isinstance(each, tree.Label):
            run.append(Segment(each, ()))
        else:
            run[-1] = Segment(run[-1].label, (*run[-1].statements, each))
    return run


def span_of(run: list[Segment]) -> Span:
    return run[0].statements[0].span.to(run[-1].statements[-1].span)


def under_a_lock(scene: Scene, sections: list[Section], variable: str, cost: float) -> Iterator[Candidate]:
    """Under each of the user's locks that may be meant for the variable, and under a new one."""
    for lock in _locks_for(scene, variable):
        yield from _under(scene, sections, lock, cost)
    yield from under_new_lock(scene, sections, variable, cost + costs.NEW_LOCK)


def under_new_lock(scene: Scene, sections: list[Section], guarded: str, cost: float) -> Iterator[Candidate]:
    lock = scene.rewriter.fresh_name(f"{guarded}_lock")
    entry = add_entry(
        scene.protocol.topology.source, "resources", {"id": lock, "type": ResourceKind.LOCK.value}
    )
    for each in _under(scene, sections, lock, cost):
        title = each.title.replace(lock, f"a new lock, {lock},", 1)
        yield Candidate(cost, title, [*each.edits, entry], declares=True)


def _locks_for(scene: Scene, variable: str) -> list[str]:
    """The user's locks that are named for the variable, or that some agent holds when it uses it."""
    held = {
        name
        for role in scene.protocol.roles
        for user in scene.mentioning(role, [variable])
        for name in scene.held_at(role, user)
    }
    locks = scene.protocol.topology.locks
    return [
        each.variable for each in locks if each.variable in held or variable.casefold() in each.id.casefold()
    ]


def _under(scene: Scene, sections: Iterable[Section], lock: str, cost: float) -> Iterator[Candidate]:
    edits: list[Edit] = []
    agents: dict[str, list[str]] = defaultdict(list)
    for section in sections:
        if own := _locked(scene, section, lock):
            edits += own
            agents[section.words] += section.role.agents
    if edits:
        parts = (f"{words} in {listed(dict.fromkeys(who))}" for words, who in agents.items())
        yield Candidate(cost, f"Hold {lock} {', and '.join(parts)}", edits)


def _locked(scene: Scene, section: Section, lock: str) -> list[Edit]:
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
    ends = [*_exits(scene, section), *[end] * _falls_through(plain[-1:])]
    releases = (edit for place in ends for edit in insert(place, f"release_lock({lock})"))
    # An `await` must share the acquire's step, or the agent would wait with the lock in hand.
    acquire, waits = f"acquire_lock({lock})", isinstance(start.statement, tree.Await)
    return [
        *(insert(start, acquire) if waits else scene.rewriter.insert_step(start, acquire, "acquire")),
        *releases,
    ]


def _falls_through(block: Sequence[tree.Statement]) -> bool:
    last = block[-1] if block else None
    if isinstance(last, tree.If | tree.Either | tree.With):
        return any(map(_falls_through, tree.blocks(last)))
    return not isinstance(last, tree.Goto)


def _widened(scene: Scene, section: Section, lock: str, start: Place, end: Place) -> list[Edit]:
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
    is_whole = rewriter.begins_step(run[0].label.span, start.statement.span)
    if is_whole and len(run[i].statements) == 1 and is_movable(run):
        first, second = (run[:i], [run[i]]) if is_late else ([run[i]], run[i + 1 :])
        return rewriter.swap(first, second, body)
    return rewriter.move(statement, run[i].statements, start if is_late else end, "acquire")


def _exits(scene: Scene, section: Section) -> Iterator[Place]:
    """Before each `goto` that leaves the section from a branch, or goes back to take the lock again."""
    everything = [each for segment in section.run for each in segment.everything]
    inside = {each.name for each in everything[1:] if isinstance(each, tree.Label)}
    steps = (place for place in scene.places[section.role] if place.side is Side.BEFORE)
    for place in steps:
        last = place.neighbours[-1]
        leaves = isinstance(last, tree.Goto) and last in everything and last.target.name not in inside
        if leaves and last is not section.run[-1].statements[-1]:
            yield Place(place.role, place.label, last, Side.BEFORE, place.neighbours)
