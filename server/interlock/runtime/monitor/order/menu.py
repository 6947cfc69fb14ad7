"""Looks ahead from where an agent may be, through the steps that need no call, to the calls that can come."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from interlock.protocol import steps
from interlock.runtime.monitor.order.signs import DONE, Run, Sign, runs_of
from interlock.runtime.monitor.order.stepping import SteppingMachine
from interlock.runtime.monitor.order.touches import Touch, Touches, joined
from interlock.semantics import Attempt, Blocked, Move, State, Value

MOST_STOPS = 1000


@dataclass(frozen=True, slots=True, eq=False)
class Trail:
    """The moves that led to a position, the latest first. `time` orders them among other agents' moves."""

    time: int
    moves: tuple[Attempt, ...]
    earlier: Trail | None = None
    start: Mapping[int, Value] = field(default_factory=dict)
    """At the end of the trail: the private values that the agent began with."""


@dataclass(frozen=True, slots=True, eq=False)
class Position:
    """One of the private states of an agent that fit its calls so far."""

    own: Mapping[int, Value]
    trail: Trail
    said: tuple[Sign, ...] = ()
    """The signs so far of a step that is not yet in the state."""
    owed: tuple[Sign, ...] = ()
    """The signs still to come of a step that is in the state already."""


@dataclass(slots=True, eq=False)
class Stop:
    """A state that the agent can reach from a position without a call."""

    position: Position
    route: tuple[Run, ...]
    written: Mapping[int, Value]
    state: State
    parent: Stop | None = None
    can_move: bool = False
    spins: bool = False
    """A step with no call leads from here back to a stop on the route."""

    @property
    def ancestors(self) -> Iterator[Stop]:
        stop = self
        while stop.parent:
            yield (stop := stop.parent)

    @property
    def said(self) -> tuple[Sign, ...]:
        return () if self.route else self.position.said


@dataclass(frozen=True, slots=True, eq=False)
class Way:
    """A sign that may be the agent's next: `signs[index]`."""

    stop: Stop
    run: Run | None
    """None for a sign that is owed, and for the end of the process."""
    signs: tuple[Sign, ...]
    index: int

    @property
    def sign(self) -> Sign:
        return self.signs[self.index]

    @property
    def attempt(self) -> Attempt | None:
        return self.run.attempt if self.run else None

    @property
    def is_owed(self) -> bool:
        return self.run is None and self.sign.name != DONE

    @property
    def passed(self) -> list[Sign]:
        """The optional signs that the agent leaves out if it goes this way."""
        if self.is_owed:
            return list(self.signs[: self.index])
        position = self.stop.position
        signs = [*(sign for run in self.stop.route for sign in run.signs), *self.signs[: self.index]]
        said = position.said if tuple(signs[: len(position.said)]) == position.said else ()
        return [*position.owed, *signs[len(said) :]]


@dataclass(slots=True)
class Menu:
    stops: list[Stop] = field(default_factory=list)
    ways: list[Way] = field(default_factory=list)
    ends: list[Way] = field(default_factory=list)
    """The runs that are blocked or fail before any call, each by its last sign."""
    touch: Touch = field(default_factory=Touch)
    """Of every run that was tried."""
    is_cut: bool = False
    """There were too many stops to try them all."""


def applied(state: State, written: Mapping[int, Value]) -> State:
    values = list(state)
    for slot, value in written.items():
        values[slot] = value
    return tuple(values)


def menu_of(
    machine: SteppingMachine, touches: Touches, state: State, agent: str, positions: Sequence[Position]
) -> Menu:
    """Breadth first, so that nearer ways come first. Raises `UnsupportedError`."""
    menu = Menu()
    for position in positions:
        stop = Stop(position, (), position.own, applied(state, position.own))
        if _offer(menu, stop, None, position.owed, 0):
            menu.stops.append(stop)
    seen = {_identity(stop.written, state): stop for stop in menu.stops if not stop.said}
    for stop in menu.stops:
        if machine.is_done(stop.state, agent):
            end = Sign(DONE, "", None, "", machine.protocol.role_of[agent].process.span)
            menu.ways.append(Way(stop, None, (end,), 0))
        every = list(runs_of(machine, touches, stop.state, agent))
        menu.touch = joined([menu.touch, *(run.touch for run in every)])
        for run, start in _fitting(every, stop.said):
            stop.can_move |= not isinstance(run.attempt, Blocked)
            if not _offer(menu, stop, run, run.signs, start):
                continue
            if not isinstance(run.attempt, Move):
                menu.ends.append(Way(stop, run, run.signs, len(run.signs) - 1))
                continue
            written = {**stop.written, **run.attempt.written}
            if known := seen.get(identity := _identity(written, state)):
                stop.spins |= known is stop or known in stop.ancestors
            elif len(menu.stops) >= len(positions) + MOST_STOPS:
                menu.is_cut = True
            else:
                seen[identity] = Stop(
                    stop.position, (*stop.route, run), written, applied(state, written), stop
                )
                menu.stops.append(seen[identity])
    return menu


def _identity(written: Mapping[int, Value], state: State) -> frozenset[tuple[int, Value]]:
    return frozenset((slot, value) for slot, value in written.items() if value != state[slot])


def _offer(menu: Menu, stop: Stop, run: Run | None, signs: tuple[Sign, ...], start: int) -> bool:
    """Adds the signs up to the first that is needed. Whether none is."""
    for index in range(start, len(signs)):
        menu.ways.append(Way(stop, run, signs, index))
        if not signs[index].is_optional:
            return False
    return True


def _fitting(runs: list[Run], said: tuple[Sign, ...]) -> Iterator[tuple[Run, int]]:
    """Each with the index of its next sign. A choice binds only while its branch stays enabled."""
    begun = [
        run
        for run in runs
        if said and run.signs[: len(said)] == said and not isinstance(run.attempt, Blocked)
    ]
    if begun:
        return ((run, len(said)) for run in begun)
    return ((run, 0) for run in [run for run in runs if not _is_dead_end(run)] or runs)


def _is_dead_end(run: Run) -> bool:
    """Whether it is stopped by a condition that no other agent has any bearing on."""
    is_guarded = isinstance(run.attempt, Blocked) and not isinstance(run.attempt.path[-1], steps.Operation)
    return is_guarded and not (run.touch.reads or run.touch.takes)
