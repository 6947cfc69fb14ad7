"""The findings of a run. `check` has the words for nearly all of them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from interlock.check.replay import ReplayError
from interlock.check.story import first_line
from interlock.core import Code, Finding, Span, Wait
from interlock.explorer.footprints import members
from interlock.protocol import steps
from interlock.protocol.acts import Act
from interlock.protocol.standard import Op, noun_of
from interlock.protocol.steps import StepGraph
from interlock.runtime.monitor.order.history import History
from interlock.runtime.monitor.state import waits
from interlock.runtime.monitor.state.world import World
from interlock.semantics import Counterexample

_TAKING = {"channel": Op.RECEIVE, "lock": Op.ACQUIRE_LOCK, "counter": Op.ACQUIRE_COUNTER}


def in_one_line(finding: Finding) -> str:
    return "; ".join([finding.message, *finding.detail.splitlines()])


def unsupported(what: str, span: Span) -> Finding:
    message = f"the monitor cannot follow {what}, which only TLC can run"
    return Finding(Code.EVALUATION, message, span, "write the step without it, or use the mode topology")


def deadlock(world: World, stuck: Mapping[str, waits.Wait]) -> Finding:
    def on_the_floor() -> History:
        graphs = {agent: graph for agent, wait in stuck.items() if (graph := _as_step(world, wait))}
        return world.floor.history(world.left, graphs)

    real = tuple(agent for agent, wait in stuck.items() if _as_step(world, wait))
    planned = tuple(agent for agent, wait in stuck.items() if wait.follows_protocol)
    tellings: list[tuple[Callable[[], History], tuple[str, ...]]]
    tellings = [(lambda: world.order.history(world.left), planned), (on_the_floor, real)]
    for history, agents in tellings if world.strict and not world.order.claims else reversed(tellings):
        with suppress(ReplayError):
            if agents:
                return history().explain(Counterexample(Code.DEADLOCK, (), stuck=agents))
    told = [
        Wait(agent, first_line(wait.place[1]), _why(wait), tuple(sorted(wait.on(world.floor, world.order))))
        for agent, wait in stuck.items()
    ]
    first, trace = told[0], world.history().trace(tuple(told))
    message = f"{first.agent} waits forever at {stuck[first.agent].place[0]}"
    return Finding(Code.DEADLOCK, message, first.span, f"{first.agent} {first.text}", trace=trace)


def _why(wait: waits.Wait) -> str:
    if wait.behind:
        return f"waits for {wait.behind[0]}, which has stopped in the middle of a step"
    return "goes round a loop that no agent is left to end"


def _as_step(world: World, wait: waits.Wait) -> StepGraph | None:
    """What a call waits for on the floor."""
    floor, (label, site) = world.floor, wait.place
    targets = (floor.machine.layout.slots[slot].target for slot in members(wait.takes))
    missing = [each for each in targets if each and not floor.is_available(each)]
    graphs = [floor.graph(_TAKING[noun_of(target)], target, wait.place) for target in missing]
    if not wait.follows_protocol and wait.reads and not wait.behind:
        graphs = [floor.graph(Act.AWAIT_FINAL, None, wait.place)]
    hidden = frozenset[steps.Node]().union(*(graph.bookkeeping for graph in graphs))
    start = steps.Choice(site, tuple(graph.start for graph in graphs))
    return StepGraph(label, site, start, "", hidden) if graphs else None


def kept_locks(world: World, agent: str, fate: str) -> Iterator[Finding]:
    """`fate` is what the agent does, such as `finishes`."""
    for lock in world.floor.held_by(agent):
        finding = world.history().explain(Counterexample(Code.ORPHAN_LOCK, (), target=lock))
        yield replace(finding, message=f"{agent} {fate} while it holds {lock.id}")


def at_the_end(world: World, resting: list[str]) -> Iterator[Finding]:
    """Once every agent has finished, or is one of the `resting` services."""
    machine, state = world.floor.machine, world.floor.state
    faults = [
        *(
            Counterexample(Code.ORPHAN_LOCK, (), target=lock)
            for a in resting
            for lock in world.floor.held_by(a)
        ),
        *(Counterexample(Code.UNDRAINED_CHANNEL, (), target=each) for each in machine.unread_channels(state)),
        *(
            Counterexample(Code.COUNTER_IMBALANCE, (), target=each)
            for each in machine.imbalanced_counters(state)
        ),
    ]
    if faults:
        yield from map(world.history().explain, faults)
    if fault := world.order.failed_invariant(world.order.state):
        yield world.order.history(world.left).explain(fault)
