"""Decides what a call comes to, given all that the protocol lets its agent do next. It changes nothing."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from interlock.check.hazards import HAZARDS
from interlock.runtime.monitor.order.menu import Menu, Position, Stop, Way
from interlock.runtime.monitor.order.signs import CHOOSE, Run, Sign, Wish, may_follow
from interlock.runtime.monitor.order.stepping import SteppingMachine
from interlock.runtime.monitor.order.touches import Touch, Touches, joined
from interlock.semantics import Blocked, Counterexample, Fault, State, Value


@dataclass(frozen=True, slots=True, eq=False)
class Landing:
    """Where a call would leave an agent."""

    position: Position
    route: tuple[Run, ...]
    written: Mapping[int, Value]
    said: tuple[Sign, ...] = ()
    owed: tuple[Sign, ...] = ()


@dataclass(frozen=True, slots=True)
class Go:
    ways: list[Way]
    landings: list[Landing]
    claim: Touch | None

    @property
    def sign(self) -> Sign:
        return self.ways[0].sign


@dataclass(frozen=True, slots=True)
class Hold:
    """The call must wait, once the agent has gone as far as it can."""

    landings: list[Landing]
    sign: Sign
    behind: tuple[str, ...] = ()
    """The agents whose steps must end first."""


@dataclass(frozen=True, slots=True)
class Miss:
    """The protocol does not allow the call. If it needs a choice first, `choices` has the options."""

    choices: tuple[Sign, ...] = ()


@dataclass(frozen=True, slots=True)
class NotReady:
    """The call would wait, while the agent could go another way."""

    others: tuple[Sign, ...]


@dataclass(frozen=True, slots=True)
class Broken:
    """The protocol itself goes wrong at the end of a route."""

    position: Position
    route: tuple[Run, ...]
    fault: Counterexample
    sign: Sign


Ruling = Go | Hold | Miss | NotReady | Broken


@dataclass(slots=True)
class Judge:
    machine: SteppingMachine
    touches: Touches
    state: State
    agent: str
    menu: Menu
    claims: Mapping[str, Touch]
    is_available: Callable[[Sign], bool]
    """Whether a lock or message is really there: the step that gives it may not have made that call yet."""

    def rule(self, wish: Wish) -> Ruling:
        fitting = [way for way in self.menu.ways if wish.fits(way.sign) and not _is_for_later(way)]
        if not (ready := list(filter(self.is_ready, fitting))):
            return self._without_a_way(wish, fitting)
        target = min((way.sign.target for way in ready), key=wish.targets.index)
        return self._go([way for way in ready if way.sign.target == target])

    def is_ready(self, way: Way) -> bool:
        if isinstance(way.attempt, Blocked):
            return False
        is_assigned = any(run.touch.changes & way.sign.touch.takes for run in way.stop.route)
        return not way.sign.takes or is_assigned or self.is_available(way.sign)

    def before(self, go: Go) -> list[Landing]:
        """Just short of a call whose outcome is not known yet."""
        return self.alike([_landing(way, way.index) for way in go.ways])

    def _go(self, ways: list[Way]) -> Ruling:
        faults = [way for way in ways if isinstance(way.attempt, Fault)]
        if fatal := faults if len(faults) == len(ways) else list(filter(_is_hazard, faults)):
            return _broken(fatal[0])
        go = self._agreed(ways) or self._agreed(ways := _nearest(ways))
        if not go and (choices := _choices(ways)):
            return Miss(choices)
        # The choice lies behind calls that are made already, so it is the monitor's.
        go = go or self._agreed([min(ways, key=lambda way: isinstance(way.attempt, Fault))])
        assert go
        return self._behind([way.stop for way in go.ways], _needs(go), go.sign) or go

    def _agreed(self, ways: list[Way]) -> Go | None:
        """None if the ways disagree on what other agents could see by now."""
        if len({way.sign.value for way in ways}) > 1:
            return None
        if all(map(self._may_close, ways)) and self._agree(closed := list(map(_closed, ways))):
            owed = [sign.touch for each in closed for sign in each.owed if not sign.is_optional]
            return Go(ways, closed, joined(owed) if owed else None)
        if self._agree(opened := [_landing(way, way.index + 1) for way in ways]):
            claims = [_claim(way) for way in ways if _needed(way.signs[: way.index + 1]) or way.is_owed]
            return Go(ways, opened, joined(claims) if claims else None)
        return None

    def _may_close(self, way: Way) -> bool:
        if way.run is None:
            return True
        done, left = _needed(way.signs[: way.index + 1]), _needed(way.signs[way.index + 1 :])
        if isinstance(way.attempt, Fault) or (left and not done) or any(sign.takes for sign in left):
            return False
        # Its message would take a place in a shared queue while the agent is still at work on it.
        is_early = _only_takes(way) and any(sign.touch.sends & self.touches.contested for sign in left)
        return not is_early

    def _without_a_way(self, wish: Wish, blocked: list[Way]) -> Ruling:
        menu = self.menu
        ends = [way for way in menu.ends if self._leads_to(wish, way)]
        blocked = blocked + [way for way in ends if isinstance(way.attempt, Blocked)]
        stops = list(dict.fromkeys([way.stop for way in blocked])) or self._spinning(wish)
        if not stops:
            return _broken(ends[0]) if ends else Miss()
        can_move = any(stop.can_move for stop in stops)
        others = (way for way in menu.ways if not (way.sign.is_optional or wish.fits(way.sign)))
        if can_move and (enabled := [way for way in others if self.is_ready(way) or way.stop not in stops]):
            return NotReady(tuple(way.sign for way in [*filter(self.is_ready, enabled)] or enabled))
        landings = [Landing(stop.position, stop.route, stop.written, stop.said) for stop in stops]
        if not self._agree(landings) and (choices := _choices(blocked)):
            chosen = (way.sign for way in menu.ways if way.sign in choices and self.is_ready(way))
            return NotReady(tuple(chosen)) if can_move else Miss(choices)
        sign = blocked[0].sign if blocked else next(way.sign for way in menu.ways if way.stop is stops[0])
        needs = joined(run.touch for stop in stops for run in stop.route)
        return self._behind(stops, needs, sign) or Hold(self.alike(landings), sign)

    def _leads_to(self, wish: Wish, end: Way) -> bool:
        assert end.attempt
        return may_follow(wish, end.attempt.path[-1], end.attempt.step, self.machine, self.agent)

    def _spinning(self, wish: Wish) -> list[Stop]:
        """A loop with no call in it is a wait for whatever would end the loop."""
        menu = self.menu
        spins = [stop for stop in menu.stops if stop.spins and menu.touch.reads]
        if not (menu.ends or menu.is_cut or _needed(way.sign for way in menu.ways)):
            spins = spins or menu.stops[-1:]
        steps = ((stop, self.machine.step(stop.state, self.agent)) for stop in spins)
        leading = (
            s for s, step in steps if step and may_follow(wish, step.start, step, self.machine, self.agent)
        )
        return list(leading)

    def _behind(self, stops: list[Stop], needs: Touch, sign: Sign) -> Hold | None:
        others = (each for each in self.claims.items() if each[0] != self.agent)
        if not (behind := tuple(agent for agent, claim in others if needs.clashes_with(claim))):
            return None
        if not all(stop.route and _needed(stop.position.said) for stop in stops):
            return Hold([], sign, behind)
        # The agent's own step is over, and must not hold its claim through a wait.
        firsts = ((stop.position, stop.route[0]) for stop in stops)
        landings = [Landing(at, (run,), {**at.own, **run.attempt.written}) for at, run in firsts]
        return Hold(self.alike(landings), sign, behind)

    def _seen_by_others(self, landing: Landing) -> dict[int, Value]:
        shared, state = self.touches.shared, self.state
        return {
            slot: new for slot, new in landing.written.items() if shared >> slot & 1 and new != state[slot]
        }

    def alike(self, landings: list[Landing]) -> list[Landing]:
        """Those that agree with the first."""
        first = self._seen_by_others(landings[0]) if landings[1:] else None
        return [landings[0], *(each for each in landings[1:] if self._seen_by_others(each) == first)]

    def _agree(self, landings: list[Landing]) -> bool:
        return len(self.alike(landings)) == len(landings)


def _needed(signs: Iterable[Sign]) -> list[Sign]:
    return [sign for sign in signs if not sign.is_optional]


def _only_takes(way: Way) -> bool:
    return all(sign.takes for sign in _needed(way.signs[: way.index + 1]))


def _is_for_later(way: Way) -> bool:
    """`choose` and `take_step` speak of the next time that the agent is at their step."""
    sign = way.sign
    return sign.is_optional and any(
        (each.name, each.target) == (sign.name, sign.target) for each in way.passed
    )


def _is_hazard(way: Way) -> bool:
    """If the effect of this very call could be one, the call is refused."""
    is_last = way.index == len(way.signs) - 1
    return is_last and isinstance(way.attempt, Fault) and way.attempt.code in HAZARDS


def _nearest(ways: list[Way]) -> list[Way]:
    """Less those that pass by a stop at which the call would have fitted."""
    stops = {way.stop for way in ways}
    return [way for way in ways if stops.isdisjoint(way.stop.ancestors)]


def _choices(ways: Sequence[Way]) -> tuple[Sign, ...]:
    """The first choice on each way, if choices can tell the ways apart."""
    choices = dict.fromkeys(tuple(sign for sign in way.passed if sign.name == CHOOSE) for way in ways)
    return tuple(dict.fromkeys(each[0] for each in choices if each)) if len(choices) > 1 else ()


def _landing(way: Way, signs: int) -> Landing:
    """With that many signs of its step given, and the step not yet in the state."""
    stop = way.stop
    if way.run is None:
        return Landing(stop.position, stop.route, stop.written, owed=way.signs[signs:])
    return Landing(stop.position, stop.route, stop.written, said=way.signs[:signs])


def _closed(way: Way) -> Landing:
    if way.run is None:
        return _landing(way, way.index + 1)
    written = {**way.stop.written, **way.run.attempt.written}
    return Landing(way.stop.position, (*way.stop.route, way.run), written, owed=way.signs[way.index + 1 :])


def _claim(way: Way) -> Touch:
    """A step that has only taken so far does not keep others from sending: it will come after them."""
    if way.run is None:
        return joined(sign.touch for sign in way.signs[way.index + 1 :])
    return way.run.touch._replace(sends=0) if _only_takes(way) else way.run.touch


def _needs(go: Go) -> Touch:
    """What no other step may have a claim on."""
    if all(way.is_owed for way in go.ways):
        return Touch()
    return joined([go.claim or Touch(), *(run.touch for landing in go.landings for run in landing.route)])


def _broken(way: Way) -> Broken:
    fault = way.attempt
    assert isinstance(fault, Fault)
    found = Counterexample(fault.code, (), fault.agent, fault.span, fault.reason)
    return Broken(way.stop.position, way.stop.route, found, way.sign)
