"""Strategies for effects that overtake each other, or run twice."""

from collections.abc import Iterator
from dataclasses import replace

from interlock.core import Code, Edit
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
        places = [_outside_with(scene, each.place) for each in chosen]
        places = [_ahead_of(scene, each) for each in places] if side is Side.BEFORE else places
        edits = [edit for place in places for edit in insert(place, wait, "wait")]
        what = "the earlier effects before" if side is Side.BEFORE else "the effect straight after"
        yield using(scene, Act.AWAIT_EFFECTS, cost, f"Await {what} {where(chosen)}", edits)


def _outside_with(scene: Scene, place: Place) -> Place:
    """A `with` runs within one step, so a wait has no room in it."""
    around = (each for each in tree.statements(place.role.process.body) if isinstance(each, tree.With))
    outer = next((each for each in around if each.span.contains(place.statement.span)), None)
    return scene.place_of(place.role, outer) if outer else place


def _ahead_of(scene: Scene, place: Place) -> Place:
    """Before the whole step, so as not to cut it in two, unless that has an effect or a wait of its own."""
    role, earlier = place.role, place.neighbours[: place.neighbours.index(place.statement)]
    has_effect = any(does(*EFFECTS)(part) for each in earlier for part in scene.expansion(role, each))
    must_cut = has_effect or any(scene.may_wait(role, each) for each in earlier)
    return replace(place, statement=place.statement if must_cut else place.neighbours[0], side=Side.BEFORE)


def single_effects(scene: Scene) -> Iterator[Candidate]:
    """The agent asks whether the effect has taken place: before it retries, or before any call."""
    if scene.finding.code is not Code.DUPLICATE_EFFECT:
        return
    if not (effects := at_fault(scene, Code.DUPLICATE_EFFECT, *EFFECTS)):  # It is in a procedure.
        return
    tool, *others = {each.target for each in effects}
    looks = "its tool's .ran" if others else f"{tool}.ran"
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
    place, told = effect.place, told_instead(scene, effect, OK)
    otherwise = [("", told)] if told else []
    return scene.rewriter.guard(place, place.statement, "", _has_not_run(scene, effect), otherwise)


def _lookers(scene: Scene, effect: Call) -> list[tree.Statement]:
    """The statements that look at the result of a call."""
    return [each for name in assigned_by(effect.statement) for each in scene.readers(effect.role, name)]


def _retries(scene: Scene, effect: Call) -> list[tree.If]:
    """Each `if` on the result that does nothing but lead back to the call, in a later step."""
    flow, call, found = effect.flow, effect.statement, []
    for test in _lookers(scene, effect):
        match written := scene.place_of(effect.role, test).statement:
            case tree.If(then=(*_, tree.Goto()), otherwise=(), condition=condition):
                is_later = flow.label_of[test] != flow.label_of[call]
                # A list of bullets would lose its alignment.
                is_one_line = condition.span.line == condition.span.after.line
                found += [written] * (is_later and is_one_line and call in flow.reached(flow.next[test][:1]))
    return found


def _narrowed(test: tree.If, also: str) -> Edit:
    condition, text = test.condition, test.condition.span.text
    binds_tightly = isinstance(condition, Apply) and condition.form in ("eq", "neq", "in", "notin", "land")
    return Edit(condition.span, f"{text if binds_tightly else operand(text)} /\\ {also}")
