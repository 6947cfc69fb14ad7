"""Strategies against work generated from a stale read: lock what was read, or validate and go back."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import takewhile

from interlock.core import Code, Edit, EventKind, listed
from interlock.pluscal import tree
from interlock.protocol.acts import Act
from interlock.protocol.model import Role
from interlock.repair.grounds import USES, does, reads_behind
from interlock.repair.search import costs
from interlock.repair.search.calls import Call, at_fault, calls, using, where
from interlock.repair.search.candidate import Candidate
from interlock.repair.search.locking import Section, span_of, tight_run, under_a_lock
from interlock.repair.search.retrying import way_back
from interlock.repair.search.scene import Scene
from interlock.topology import tla_name

_USING = (EventKind.COMMIT, EventKind.CALL_TOOL, EventKind.ISSUE)


def fresh_reads(scene: Scene) -> Iterator[Candidate]:
    """Also for the user's own invariant, where `must_exclude` lets a stale read pass."""
    if scene.finding.code not in (Code.STALE_GENERATION, Code.INVARIANT, Code.ASSERTION):
        return
    seen = list(_stale_uses(scene))
    if not seen:
        return
    store, start = seen[-1]
    shown = [each for each in calls(scene, *USES) if each.statement.span.start == start]
    uses = [*{each.place: each for each in [*at_fault(scene, Code.STALE_GENERATION, *USES), *shown]}.values()]
    entangled = _entangled(scene, uses, store)
    for stores, surcharge in {(store,): costs.FALLBACK, entangled: 0.0}.items():
        own = sorted((each for each in uses if _reads(each, stores)), key=lambda c: c.statement.span.start)
        yield from _locks(scene, own, stores, surcharge)
        yield from _validations(scene, own, stores, surcharge)


def _stale_uses(scene: Scene) -> Iterator[tuple[str, int]]:
    """In the counterexample: a store whose read is stale, and where in the text it is then used."""
    context: dict[tuple[str, str], str | None] = {}  # by agent and store: the value, or None once it is stale
    for agent, event in ((step.agent, event) for step in scene.trace.steps for event in step.events):
        if event.kind in _USING:
            stale = (store for (reader, store), value in context.items() if reader == agent and value is None)
            yield from ((tla_name(store), event.span.start) for store in stale)
        if event.kind is EventKind.READ:
            context[agent, event.target] = event.value
        elif event.kind is EventKind.FORGET:
            context = {key: value for key, value in context.items() if key[0] != agent}
        elif event.kind is EventKind.COMMIT:
            context.pop((agent, event.target), None)
            # Long values are cut short in a trace, so two that look alike may differ.
            same = None if event.value.endswith("...") else event.value
            context |= {
                key: None for key, value in context.items() if key[1] == event.target and value != same
            }


def _reads(use: Call, stores: Collection[str]) -> list[tree.Statement]:
    return [each for store in stores for each in reads_behind(use.flow, use.statement, store)]


def _entangled(scene: Scene, uses: list[Call], first: str) -> tuple[str, ...]:
    """With the contested stores that are read or written together with it: one lock serves them all."""
    commits, found = list(calls(scene, Act.COMMIT)), {first}

    def contested(use: Call) -> set[str]:
        rivals = (each for each in commits if each.role is not use.role or each.role.agents[1:])
        return {each.target for each in rivals if _reads(use, [each.target])}

    at_risk = set[str]().union(*map(contested, uses))
    contexts = [contested(use) | (at_risk & {use.target}) for use in uses]
    while more := {store for each in contexts if each & found for store in each} - found:
        found |= more
    return tuple(store.variable for store in scene.protocol.topology.stores if store.variable in found)


def _locks(scene: Scene, uses: list[Call], stores: tuple[str, ...], surcharge: float) -> Iterator[Candidate]:
    commits = [each for each in calls(scene, Act.COMMIT) if each.target in stores]
    if scene.version.survey is None:  # so the other uses at fault are not known
        uses = [each for each in calls(scene, *USES) if _reads(each, stores)]
    sections: list[Section] = []
    for role in scene.protocol.roles:
        sections += _sections(scene, role, [each for each in (*uses, *commits) if each.role is role], stores)
    sections.sort(key=lambda each: each.words.startswith("around"))
    inside = ((each.role, s) for each in sections for segment in each.run for s in segment.statements)
    surcharge += costs.HELD_ACROSS_A_WAIT * any(scene.awaits_message(*each) for each in inside)
    yield from under_a_lock(scene, sections, stores[0], costs.CRITICAL_SECTION + surcharge)


def _sections(scene: Scene, role: Role, uses: list[Call], stores: Collection[str]) -> Iterator[Section]:
    """One from the reads behind each use to that use. Those that overlap become one."""

    def section(group: list[Call]) -> Section:
        reads = [read for use in group for read in _reads(use, stores)]
        ends = [*reads, *(use.statement for use in group)]
        written = [scene.place_of(role, each).statement for each in ends]
        read = [store for store in stores if any(map(does(Act.READ, to=store), reads))]
        last = max(group, key=lambda each: each.statement.span.start)
        end = "its commit" if read == [last.target] else last.words
        words = f"from the read of {listed(read)} to {end}" if read else f"around {last.words}"
        return Section(role, tight_run(scene, role, written), words)

    groups: list[list[Call]] = []
    for use in sorted(uses, key=lambda each: span_of(section([each]).run).start):
        groups.append([use])
        while groups[1:] and span_of(section(groups[-1]).run).start < span_of(section(groups[-2]).run).end:
            groups[-2:] = [groups[-2] + groups[-1]]
    return map(section, groups)


def _validations(
    scene: Scene, uses: list[Call], stores: Collection[str], surcharge: float
) -> Iterator[Candidate]:
    edits: list[Edit] = []
    guarded: set[tree.Statement] = set()
    labels: list[str] = []
    for use in uses:
        if use.place.statement in guarded:
            continue
        run = _one_deed(scene, use)
        guarded.update(tree.statements(run))
        if (back := way_back(scene, use, run[0], _reads(use, stores))) is None:
            return
        flag, declaration = scene.rewriter.flag(use.role.process, "is_current")
        place = replace(use.place, statement=run[0])
        edits += [*declaration, *back.edits]
        edits.append(scene.rewriter.guard(place, run[-1], f"validate({flag})", flag, [("", back.code)]))
        labels.append(back.label)
    again = listed(dict.fromkeys(labels))
    title = f"Validate before {where(uses)}, and generate again from {again} if it fails"
    yield using(scene, Act.VALIDATE, costs.VALIDATE + surcharge, title, edits)


def _one_deed(scene: Scene, use: Call) -> tree.Block:
    """The use, with the statements beside it that must happen together with it, and only once."""

    def goes_along(statement: tree.Statement) -> bool:
        parts = scene.expansion(use.role, statement)
        is_apart = any(
            isinstance(e, tree.Assert | tree.While | tree.Label) or does(Act.READ)(e) for e in parts
        )
        return not (is_apart or scene.may_wait(use.role, statement))

    step = use.place.neighbours
    index = step.index(use.place.statement)
    before, after = (len([*takewhile(goes_along, side)]) for side in (step[:index][::-1], step[index + 1 :]))
    return step[index - before : index + 1 + after]
