"""Follows the agents through the protocol.

The state changes only by moves of the machine, so it is always one that the check could reach. Its shared
part is known exactly. What no call has revealed is kept for each agent apart, as a list of positions, so
the agents' doubts add up and do not multiply.

A step goes into the state as soon as its calls leave no doubt about what it does to the shared part. From
its first call to its last it holds a claim, and a step that would clash with it waits. What a step can wait
for comes before its other calls, so claims cannot deadlock.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count

from interlock.core import Code
from interlock.pluscal.tree import Variable
from interlock.protocol import Protocol
from interlock.runtime.monitor.order.history import History
from interlock.runtime.monitor.order.menu import MOST_STOPS, Menu, Position, Trail, applied, menu_of
from interlock.runtime.monitor.order.rulings import Broken, Go, Hold, Judge, Landing, Ruling
from interlock.runtime.monitor.order.signs import Run, Sign, Wish
from interlock.runtime.monitor.order.stepping import SteppingMachine
from interlock.runtime.monitor.order.touches import Touch, Touches, joined, mask_of
from interlock.semantics import (
    Attempt,
    Counterexample,
    ExpressionError,
    State,
    UndefinedError,
    UnsupportedError,
    Value,
)


class Order:
    """With `atomic` off there are no claims, and each call is a step. `fixed` names variables by title."""

    def __init__(
        self,
        protocol: Protocol,
        start: State,
        fixed: Collection[str],
        is_available: Callable[[Sign], bool],
        *,
        atomic: bool,
    ) -> None:
        self.machine = SteppingMachine(protocol, atomic=atomic)
        self.touches = Touches(self.machine)
        self.state = self._start = (*start, *[()] * len(self.machine.midway))
        self.positions = {agent: self._first_positions(agent, fixed) for agent in protocol.agents}
        self.claims: dict[str, Touch] = {}
        self._atomic, self._is_available = atomic, is_available
        self._clock = count()
        self._interludes: list[Trail] = []
        """The moves that are no agent's step."""
        self._menus: dict[str, Menu] = {}

    def _first_positions(self, agent: str, fixed: Collection[str]) -> list[Position]:
        machine, private, states = self.machine, self.touches.private[agent], [self.state]
        for index, slot in enumerate(machine.layout.slots):
            if slot.agent == agent and slot.variable:
                is_free = index in private and slot.title not in fixed
                states = [
                    applied(state, {index: value})
                    for state in states
                    for value in self._first_values(slot.variable, state, agent)
                    if is_free or value == self.state[index]
                ][:MOST_STOPS]
        owns = [{index: state[index] for index in private} for state in states or [self.state]]
        return [Position(own, Trail(-1, (), start=own)) for own in owns]

    def _first_values(self, variable: Variable, state: State, agent: str) -> list[Value]:
        with suppress(ExpressionError):
            return self.machine.stepper.values(variable, self.machine.evaluator.scope(state, agent))
        return []

    def judge(self, agent: str) -> Judge:
        """For the state as it is now. Raises `UnsupportedError`."""
        if agent not in self._menus:
            self._menus[agent] = menu_of(self.machine, self.touches, self.state, agent, self.positions[agent])
        menu = self._menus[agent]
        return Judge(self.machine, self.touches, self.state, agent, menu, self.claims, self._is_available)

    def rule(self, agent: str, wish: Wish) -> Ruling:
        """Also holds the steps that it would take to the user's invariants."""
        ruling = self.judge(agent).rule(wish)
        if not (isinstance(ruling, Go | Hold) and ruling.landings and self.touches.watches):
            return ruling
        faults = [self._first_fault(landing, ruling.sign) for landing in ruling.landings]
        sound = [landing for landing, fault in zip(ruling.landings, faults, strict=True) if not fault]
        return replace(ruling, landings=sound) if sound else next(filter(None, faults))

    def _first_fault(self, landing: Landing, sign: Sign) -> Broken | None:
        state = applied(self.state, landing.position.own)
        for moves, run in enumerate(landing.route, 1):
            state = run.attempt.after(state)
            if fault := self.failed_invariant(state, mask_of(run.attempt.written)):
                return Broken(landing.position, landing.route[:moves], fault, sign)
        return None

    def failed_invariant(self, state: State, changed: int | None = None) -> Counterexample | None:
        """Of those that read a changed slot; or of all, even those that speak of the end."""
        machine = self.machine
        if not self._atomic and any(state[slot] for slot in machine.midway.values()):
            return None
        watched = (each.invariant for each in self.touches.watches if each.slots & (changed or 0))
        for invariant in machine.protocol.properties.invariants if changed is None else watched:
            try:
                if invariant and not machine.satisfies(state, invariant):
                    return Counterexample(Code.INVARIANT, (), invariant=invariant)
            except UndefinedError as error:
                return Counterexample(Code.EVALUATION, (), span=error.span, reason=error.text)
            except UnsupportedError:
                continue
        return None

    def accept(self, agent: str, landings: list[Landing], claim: Touch | None) -> tuple[Run, ...]:
        """Moves the agent on. Gives the steps that this puts into the state."""
        time, private = next(self._clock), self.touches.private[agent]
        positions: dict[object, Position] = {}
        for each in landings[:MOST_STOPS]:
            own, trail = {slot: each.written[slot] for slot in private}, each.position.trail
            if each.route:
                trail = Trail(time, tuple(run.attempt for run in each.route), trail)
            key = (tuple(own.values()), each.said, each.owed)
            positions.setdefault(key, Position(own, trail, each.said, each.owed))
        self.positions[agent] = list(positions.values())
        if claim is not None and self._atomic:
            self.claims[agent] = claim
        else:
            self.claims.pop(agent, None)
        self._write(landings[0].written)
        return landings[0].route

    def rest(self, agent: str, landings: list[Landing]) -> tuple[Run, ...]:
        """Moves the agent as far as a call that must wait."""
        if not landings or (
            len(landings) == len(self.positions[agent]) and not any(e.route for e in landings)
        ):
            return ()
        return self.accept(agent, landings, None if landings[0].route else self.claims.get(agent))

    def begin(self, agent: str, go: Go) -> tuple[Run, ...]:
        """Claims the step of a call whose outcome is still to come."""
        touches = (way.run.touch if way.run else self.claims.get(agent, Touch()) for way in go.ways)
        return self.accept(agent, self.judge(agent).before(go), joined(touches))

    def impose(self, move: Attempt) -> None:
        """Puts in what has happened apart from the agents' steps."""
        if any(self.state[slot] != value for slot, value in move.written.items()):
            self._interludes.append(Trail(next(self._clock), (move,)))
            self._write(move.written)

    @contextmanager
    def supposing(self, written: Mapping[int, Value]) -> Iterator[None]:
        """For a while the state has these values, and they count as really there."""
        actual, is_available = {slot: self.state[slot] for slot in written}, self._is_available
        self._write(written)
        self._is_available = lambda sign: bool(sign.touch.takes & mask_of(written)) or is_available(sign)
        try:
            yield
        finally:
            self._is_available = is_available
            self._write(actual)

    def _write(self, written: Mapping[int, Value]) -> None:
        self.state = applied(self.state, written)
        self._menus.clear()

    def certain(self, agent: str) -> Iterator[tuple[int, Value]]:
        """The agent's private values that are the same in each of its positions."""
        first, *others = self.positions[agent]
        return (each for each in first.own.items() if all(other.own[each[0]] == each[1] for other in others))

    def history(self, left: Mapping[str, str], broken: Broken | None = None) -> History:
        """One of the runs that fit the calls."""
        start, trails = dict[int, Value](), list(self._interludes)
        for positions in self.positions.values():
            trail = (broken.position if broken and broken.position in positions else positions[0]).trail
            while trail.earlier:
                trails.append(trail)
                trail = trail.earlier
            start |= trail.start
        moves = [move for trail in sorted(trails, key=lambda trail: trail.time) for move in trail.moves]
        moves += (run.attempt for run in (broken.route if broken else ()))
        return History(self.machine, applied(self._start, start), moves, left)
