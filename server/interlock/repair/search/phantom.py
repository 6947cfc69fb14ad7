"""Strategies against a tool that changes under its caller: pin it, or check again at the call."""

from collections.abc import Iterator

from interlock.core import Code, Edit, listed
from interlock.pluscal import tree
from interlock.protocol.acts import Act
from interlock.protocol.bookkeeping import GONE
from interlock.repair.grounds import CHOICES, EFFECTS, TOOL_CHANGES, does, known_tool
from interlock.repair.search import costs
from interlock.repair.search.calls import Call, at_fault, calls, told_instead, using, whose
from interlock.repair.search.candidate import Candidate
from interlock.repair.search.retrying import way_back
from interlock.repair.search.scene import Scene


def known_tools(scene: Scene) -> Iterator[Candidate]:
    if scene.finding.code is Code.PHANTOM_TOOL:
        effects = at_fault(scene, Code.PHANTOM_TOOL, *EFFECTS)
        yield _pins(scene, effects)
        yield from _checks(scene, effects, costs.CHECK_TOOL, chooses_again=True)
        yield from _checks(scene, effects, costs.CHECK_TOOL + costs.FALLBACK, chooses_again=False)


def _pins(scene: Scene, effects: list[Call]) -> Candidate:
    edits: list[Edit] = []
    chosen, unchosen = [], []
    for effect in effects:
        role, pin = effect.role, f"pin_tool({effect.target})"
        sources = known_tool(effect.flow, effect.statement, effect.target)
        if None in sources:  # An agent that never chooses chose at the start.
            edits += scene.rewriter.insert_step(scene.places[role][0], pin, f"pin_{effect.target}")
            unchosen.append(effect)
        for source in (each for each in sources if each and does(Act.CHOOSE_TOOL)(each)):
            place = scene.place_of(role, source)
            written = place.statement
            is_direct = isinstance(written, tree.MacroCall) and written.macro.name == Act.CHOOSE_TOOL
            edits += [Edit(written.span, pin)] if is_direct else scene.rewriter.insert(place, pin)
            chosen.append(effect)
    parts = (
        f"{_tools(group)} {words} {whose(group)}"
        for group, words in ((chosen, "at the choice in"), (unchosen, "at the start of"))
        if group
    )
    return using(scene, Act.PIN_TOOL, costs.PIN_TOOL, f"Pin {', and '.join(parts)}", edits)


def _tools(effects: list[Call]) -> str:
    return listed(dict.fromkeys(each.target for each in effects))


def _checks(scene: Scene, effects: list[Call], cost: float, *, chooses_again: bool) -> Iterator[Candidate]:
    edits: list[Edit] = []
    outcomes: list[str] = []
    for effect in effects:
        tool, written = effect.target, effect.place.statement
        changes = {each.act for each in calls(scene, *TOOL_CHANGES) if each.target == tool}
        sources = known_tool(effect.flow, effect.statement, tool)
        choices = [each for each in sources if each and does(*CHOICES)(each)]
        may_go, otherwise = Act.REMOVE_TOOL in changes, []
        if chooses_again and choices and Act.CHANGE_TOOL in changes:
            if (back := way_back(scene, effect, written, choices)) is None:
                return
            edits += back.edits
            otherwise.append((f"{tool}.listed" if may_go else "", back.code))
            outcomes += ["choose anew if it has changed", *["leave the call out if it is gone"] * may_go]
        else:
            may_go = True
            outcomes.append(
                f"leave the call out if it {'has changed or ' * (Act.CHANGE_TOOL in changes)}is gone"
            )
        if may_go and (told := told_instead(scene, effect, GONE)):
            otherwise.append(("", told))
        flag, declaration = scene.rewriter.flag(effect.role.process, "is_usable")
        edits += declaration
        edits.append(
            scene.rewriter.guard(effect.place, written, f"check_tool({tool}, {flag})", flag, otherwise)
        )
    then = ", and ".join(dict.fromkeys(outcomes))
    title = f"Check {_tools(effects)} again at the call in {whose(effects)}: {then}"
    yield using(scene, Act.CHECK_TOOL, cost, title, edits)
