"""The protocol's machine, for agents that make their calls one at a time.

A running agent cannot wait for a step's second operation before it does the first. So a step is cut, as if
it had one more label, wherever the check's `split-step` says that it could wait after it has acted.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from interlock.protocol import Protocol, steps
from interlock.protocol.acts import Act
from interlock.protocol.steps import Node, StepGraph
from interlock.semantics import Attempt, Layout, Machine, Value
from interlock.semantics.evaluator import Deferred, Evaluator, Scope
from interlock.semantics.layout import Slot, View
from interlock.semantics.moves import Stepper

Visible = steps.Operation | steps.Action
Picks = Mapping[Node, Value]
"""The branch taken at each `either` on a path, from 0, and the value bound by each `with`."""

_PICKS = -1
"""Not a slot: the key under which picks travel with what an attempt has written."""


@dataclass(frozen=True, eq=False)
class Remainder(StepGraph):
    """What is left of a step after a cut."""


def is_call(node: Node, step: StepGraph) -> bool:
    return isinstance(node, Visible) and node not in step.bookkeeping


def is_choice(node: Node, step: StepGraph) -> bool:
    is_open = isinstance(node, steps.Choice) or (isinstance(node, steps.Bind) and node.variable.chosen)
    return is_open and node not in step.bookkeeping


class SteppingMachine(Machine):
    """With `atomic` off, a step is also cut before each further call or choice."""

    def __init__(self, protocol: Protocol, *, atomic: bool) -> None:
        super().__init__(protocol)
        self.remainders: list[Remainder] = []
        cuts: dict[tuple[Node, Node], int] = {}
        for step in {step: None for role in protocol.roles for step in role.steps.values()}:
            for inside, onward in _cuts(step, atomic):
                cuts |= {(node, onward): len(self.remainders) for node in inside}
                self.remainders.append(Remainder(step.label, step.span, onward, "", step.bookkeeping))
        agents = protocol.agents if cuts else ()
        self.midway = {agent: len(self.layout.slots) + index for index, agent in enumerate(agents)}
        """Each agent's slot for the remainder that it stands at and the names bound there; mostly `()`."""
        self.layout.slots += (Slot("midway", agent) for agent in agents)
        self.evaluator = _Resuming(protocol, self.layout, self.midway)
        self.stepper = _Cutting(self.evaluator, cuts, self.midway, lambda cut: self.remainders[cut].label)

    def step(self, state: View, agent: str) -> StepGraph | None:
        if isinstance(saved := self.midway and state[self.midway[agent]], tuple) and saved:
            return self.remainders[int(saved[0])]
        return super().step(state, agent)

    def attempts(self, state: View, agent: str) -> list[Attempt]:
        return [attempt for attempt, _ in self.attempts_with_picks(state, agent)]

    def attempts_with_picks(self, state: View, agent: str) -> Iterator[tuple[Attempt, Picks]]:
        """An effect's completion is not among them: it waits for the tool's reply."""
        step = self.step(state, agent)
        for attempt in self.stepper.attempts(state, agent, step) if step else ():
            if isinstance(picks := attempt.written.get(_PICKS), tuple):
                written = {slot: value for slot, value in attempt.written.items() if slot != _PICKS}
                yield replace(attempt, written=written), dict(picks)
            else:
                yield attempt, {}


def _cuts(step: StepGraph, atomic: bool) -> Iterator[tuple[frozenset[Node], Node]]:
    """The nodes of a call after which the step is cut, and the node at which it goes on."""

    def waits(node: Node) -> bool:
        can_wait = node.act.waits if isinstance(node, steps.Action) else steps.can_block(node)
        return can_wait and node not in step.bookkeeping

    for call in (node for node in step.nodes if isinstance(node, Visible) and is_call(node, step)):
        inside = frozenset({call}) | (call.body if isinstance(call, steps.Action) else frozenset())
        only_asks = isinstance(call, steps.Action) and (call.act.only_asks or call.act is Act.FORGET)
        for onward in {each for node in inside for each in steps.successors(node)} - inside:
            later = list(steps.reachable(onward))
            goes_on = any(is_call(node, step) or is_choice(node, step) for node in later)
            if not only_asks and any(map(waits, later)) if atomic else goes_on:
                yield inside, onward


class _Resuming(Evaluator):
    def __init__(self, protocol: Protocol, layout: Layout, midway: Mapping[str, int]) -> None:
        super().__init__(protocol, layout)
        self._midway = midway

    def scope(self, state: View, agent: str | None = None) -> Scope:
        scope = super().scope(state, agent)
        slot = self._midway.get(agent or "")
        if slot is not None and isinstance(saved := state[slot], tuple) and saved:
            return scope._replace(written={slot: ()}, bound=dict(saved[1]))
        return scope


class _Cutting(Stepper):
    def __init__(
        self,
        evaluator: Evaluator,
        cuts: Mapping[tuple[Node, Node], int],
        midway: Mapping[str, int],
        label_at: Callable[[int], str],
    ) -> None:
        super().__init__(evaluator)
        self._cuts, self._midway, self._label_at = cuts, midway, label_at

    def _onward(self, node: Node, scope: Scope, agent: str) -> Iterator[tuple[Node, Scope]]:
        for index, (following, inner) in enumerate(super()._onward(node, scope, agent)):
            if isinstance(node, steps.Choice):
                inner = _picking(inner, node, index)
            elif isinstance(node, steps.Bind) and node.variable.chosen:
                inner = _picking(inner, node, inner.bound[node.variable.name.name])
            if (cut := self._cuts.get((node, following))) is None:
                yield following, inner
            else:
                written = {**inner.written, self._midway[agent]: (cut, tuple(inner.bound.items()))}
                yield steps.Jump(self._label_at(cut)), inner._replace(written=written)


def _picking(scope: Scope, node: Node, pick: Value | Deferred) -> Scope:
    earlier = scope.written.get(_PICKS, ())
    assert isinstance(earlier, tuple)
    return scope._replace(written={**scope.written, _PICKS: (*earlier, (node, pick))})
