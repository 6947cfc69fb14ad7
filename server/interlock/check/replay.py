"""Finds out who did what between two states."""

from dataclasses import dataclass
from itertools import pairwise

from interlock.check.guesses import FALLEN_OFF, likely_faults, likely_move, likely_waits
from interlock.semantics import (
    Attempt,
    Blocked,
    Counterexample,
    Fault,
    Machine,
    Move,
    State,
    UnsupportedError,
)


@dataclass(frozen=True, slots=True)
class Transition:
    attempt: Attempt
    before: State
    after: State


class ReplayError(Exception):
    """No agent has a move that leads from one state to the next."""


def replay(machine: Machine, states: tuple[State, ...]) -> list[Transition]:
    return [Transition(_move(machine, before, after), before, after) for before, after in pairwise(states)]


def _move(machine: Machine, before: State, after: State) -> Attempt:
    places = machine.layout.pc
    moved = [agent for agent, slot in places.items() if before[slot] != after[slot]]
    for agent in () if moved else places:
        for completion in machine.completions(before, agent):
            if completion.after(before) == after:
                return completion
    for agent in moved or places:
        try:
            moves = (each for each in machine.attempts(before, agent) if isinstance(each, Move))
            found = next((move for move in moves if move.after(before) == after), None)
            is_sure = after[places[agent]] != FALLEN_OFF
        except UnsupportedError:
            is_sure = False
        if not is_sure:
            found = likely_move(machine, agent, before, after)
        if found:
            return found
    raise ReplayError


def final_fault(machine: Machine, counterexample: Counterexample) -> Fault | None:
    """The step from the last state in which the fault happens."""
    state, code, place = counterexample.states[-1], counterexample.code, counterexample.span
    faults: list[Fault] = []
    for agent in [counterexample.agent] if counterexample.agent else machine.protocol.agents:
        try:
            faults += (
                each
                for each in machine.attempts(state, agent)
                if isinstance(each, Fault) and each.code is code
            )
        except UnsupportedError:
            faults += likely_faults(machine, agent, counterexample)
    return min(faults, key=lambda fault: place is not None and fault.span.line != place.line, default=None)


def blocked_attempts(machine: Machine, state: State, agent: str) -> list[Attempt]:
    try:
        return [attempt for attempt in machine.attempts(state, agent) if isinstance(attempt, Blocked)]
    except UnsupportedError:
        return list(likely_waits(machine, agent, state))
