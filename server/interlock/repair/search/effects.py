"""Strategies for effects that overtake each other, or run twice."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from interlock.core import Code, Edit, listed
from interlock.pluscal import tree
from interlock.pluscal.expressions import Apply
from interlock.protocol.acts import Act
from interlock.protocol.bookkeeping import OK
from interlock.repair.flow import assigned_by
from interlock.repair.grounds import EFFECTS, does
from interlock.repair.search import costs
from interlock.repair.search.calls import Call, argument, at_fault, calls, operand, told_instead, using, where
from interlock.repair.search.candidate import Candidate
from interlock.repair.search.outline import Place, Side
from interlock.repair.search.scene import Scene


def sequenced_effects(scene: Scene) -> Iterator[Candidate]:
    """The wait comes as late as it can, so that the agent works while its effect is under way."""
    if scene.finding.code is not Code.EFFECT_REORDERING:
        return
    late = at_fault(scene, Code.EFFECT_REORDERING, *EFFECTS)
    ahead = {each for call in late for each in call.flow.latest(call.statement, does(Act.ISSUE))}
    early = [each for each in calls(scene, Act.ISSUE) if each.statement in ahead]
    insert, wait = scene.rewriter.insert_step, "await_effects()"
    for chosen, side, cost in (
        (late, Side.BEFORE, costs.AWAIT_EFFECTS),
        (early, Side.AFTER, costs.AWAIT_EFFECTS + costs.FALLBACK),
    ):
        places = (_outside_with(scene, each.place) for each in chosen)
        edits = [e for place in places for e in insert(_beside(scene, place, side), wait, "wait")]
        what = "the earlier effects before" if side is Side.BEFORE else "the effect straight after"
        yield using(scene, Act.AWAIT_EFFECTS, cost, f"Await {what} {where(chosen)}", edits)


def _outside_with(scene: Scene, place: Place) -> Place:
    """A `with` runs within one step, so a wait has no room in it."""
    around = (each for each in tree.statements(place.role.process.body) if isinstance(each, tree.With))
    outer = next((each for each in around if each.span.contains(place.statement.span)), None)
    return scene.place_of(place.role, outer) if outer else place


def _beside(scene: Scene, place: Place, side: Side) -> Place:
    """Before or after all that the step does with it, so that the wait does not cut the step in two."""
    step, index = place.neighbours, place.neighbours.index(place.statement)
    if side is Side.AFTER:
        return place
    parts = [part for each in step[:index] for part in scene.expansion(place.role, each)]
    is_alone = not any(map(does(*EFFECTS), parts)) and not any(
        scene.may_wait(place.role, e) for e in step[:index]
    )
    return replace(place, statement=step[0] if is_alone else place.statement, side=side)


def single_effects(scene: Scene) -> Iterator[Candidate]:
    """The agent asks whether the effect has taken place: before it retries, or before any call."""
    if scene.finding.code is not Code.DUPLICATE_EFFECT:
        return
    effects = at_fault(scene, Code.DUPLICATE_EFFECT, *EFFECTS)
    looks = listed(dict.fromkeys(f"{each.target}.ran" for each in effects))
    # A caller that looks at the result again would take an effect that has run for one that failed.
    retries = [(each, _retries(scene, each)) for each in effects]
    if all(tests and len(tests) == len(_lookers(scene, each)) for each, tests in retries):
        edits = [_narrowed(test, _has_not_run(scene, each)) for each, tests in retries for test in tests]
        title = f"Retry {where(effects)} only if its key is not in {looks}"
        yield Candidate(costs.LOOK_BEFORE_RETRY, title, [*dict.fromkeys(edits)])
    title = f"Leave out {where(effects)} if its key is already in {looks}"
    yield Candidate(costs.LOOK_BEFORE_CALL, title, [_unless_done(scene, each) for each in effects])


def _has_not_run(scene: Scene, effect: Call) -> str:
    return f"{operand(argument(scene, effect, 1))} \\notin {effect.target}.ran"


def _unless_done(scene: Scene, effect: Call) -> Edit:
    told = told_instead(scene, effect, OK)
    otherwise = [("", told)] if told else []
    return scene.rewriter.guard(
        effect.place, effect.place.statement, "", _has_not_run(scene, effect), otherwise
    )


def _lookers(scene: Scene, effect: Call) -> list[tree.Statement]:
    """The statements that look at the result of a call."""
    return [each for name in assigned_by(effect.statement) for each in scene.readers(effect.role, name)]


def _retries(scene: Scene, effect: Call) -> list[tree.If]:
    """Each `if` on the result that does nothing but lead back to the call, in a later step."""
    flow = effect.flow

    def only_retries(test: tree.If) -> bool:
        onward = flow.reached(flow.next[test][:1], lambda point: point is effect.statement)
        is_later = flow.label_of[test] != flow.label_of[effect.statement]
        return is_later and not test.otherwise and effect.statement in onward and _ends_in_goto(test.then)

    tests: Iterable[tree.Statement] = _lookers(scene, effect)
    written = (
        scene.place_of(effect.role, e).statement for e in tests if isinstance(e, tree.If) and only_retries(e)
    )
    return [each for each in written if isinstance(each, tree.If)]


def _ends_in_goto(block: tree.Block) -> bool:
    return isinstance(block[-1], tree.Goto)


def _narrowed(test: tree.If, also: str) -> Edit:
    condition = test.condition
    binds_tightly = isinstance(condition, Apply) and condition.form in ("eq", "neq", "in", "notin", "land")
    is_plain = binds_tightly and not condition.span.text.startswith("/\\")
    return Edit(
        condition.span, f"{condition.span.text if is_plain else operand(condition.span.text)} /\\ {also}"
    )
