"""Has `check` put what went wrong in a run into words."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from interlock.check.explain import explain_story
from interlock.check.replay import Transition
from interlock.check.story import Story
from interlock.core import Finding
from interlock.semantics import Attempt, Counterexample, Machine, State


class History(Story):
    """`left` has the agents that died or gave up, which count as crashed."""

    def __init__(
        self, machine: Machine, start: State, moves: Iterable[Attempt], left: Mapping[str, str]
    ) -> None:
        super().__init__(machine, start, [])
        self._left = left
        for move in moves:
            self.add(Transition(move, self.end, move.after(self.end)))

    @property
    def crashed(self) -> list[str]:
        return list(self._left)

    def explain(self, fault: Counterexample) -> Finding:
        """For a fault at the end of the story, or in a step from there. Raises `ReplayError`."""
        states = (self.start, *(transition.after for transition in self.transitions))
        return explain_story(self, replace(fault, states=states))
