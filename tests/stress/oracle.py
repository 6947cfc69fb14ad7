"""A plain search with faults, which shares only `semantics` with the product, and the comparison with it.

For a larger sample than the tests take: `python -m tests.stress.oracle cheapest|ends FIRST LAST`.
"""

import json
import re
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from random import Random
from typing import NamedTuple

from interlock.check import Options
from interlock.core import Code, Control, Source, Verdict
from interlock.explorer.budget import Budget
from interlock.protocol import analyse
from interlock.protocol.scaffold import scaffold
from interlock.report.pairing import messages
from interlock.semantics import Fault, Machine, Move
from interlock.semantics.values import TRUE, truth
from interlock.stress import Outcome, stress
from interlock.stress.machine import FaultyMachine
from interlock.stress.search import CheapestFirst
from interlock.stress.space import FaultySpace
from tests.explorer.generate import generate
from tests.explorer.oracles import explored

MOST_WORLDS = 30_000


class TooLargeError(Exception):
    pass


class World(NamedTuple):
    state: tuple
    crashed: frozenset
    tags: tuple
    """For each channel, and each message in its queue: "sent", "copy", or "new" within a step."""
    spent: int


class BruteForce:
    """Every order of every move and every fault, with what was spent as a part of the state."""

    def __init__(self, protocol, faults, budget):
        self.machine, self.budget = Machine(protocol), budget
        self.costs = {(fault.kind, fault.target): fault.cost for fault in faults}
        self.channels = protocol.topology.channels
        self.slots = [self.machine.layout.of(channel) for channel in self.channels]
        self.has_injected = False
        self.ends = []

    def cheapest(self):
        """None if nothing within the budget breaks it."""
        empty = ((),) * len(self.channels)
        worlds = [World(state, frozenset(), empty, 0) for state in self.machine.initial_states()]
        known, sources, exits, broken = set(worlds), defaultdict(list), [], []
        for world in worlds:
            if len(worlds) > MOST_WORLDS:
                raise TooLargeError
            if broken and world.spent >= min(broken):
                exits.append(world)
                continue
            attempts = self.attempts(world)
            plain = [self.after(world, each) for each in attempts if isinstance(each, Move)]
            timeouts = list(self.timeouts(world))
            broken += (paid.spent for paid, each in timeouts if isinstance(each, Fault))
            late = [self.after(paid, each) for paid, each in timeouts if isinstance(each, Move)]
            faulty = [
                *late,
                *(other for each in plain + late for other in self.befall(each)),
                *self.crashes(world),
            ]
            plain, faulty = ([self.delivered(each) for each in group] for group in (plain, faulty))
            if any(isinstance(each, Fault) for each in attempts) or (not plain and self.ends_badly(world)):
                broken.append(world.spent)
            broken += (each.spent for each in plain + faulty if self.is_unsafe(each.state))
            cut = [each for each in plain if not self.is_within(each.state)]
            beyond = cut + [self.delivered(each) for each in late if not self.is_within(each.state)]
            broken += (each.spent for each in beyond if self.has_ended(each) and self.ends_badly(each))
            exits += [world] if cut or not plain else []
            self.ends += [] if plain else [world]
            for each in plain:
                sources[each].append(world)
            for each in plain + faulty:
                if each not in known and self.is_within(each.state):
                    self.has_injected |= each.spent > 0
                    known.add(each)
                    worlds.append(each)
        hopeful = set(exits)
        for world in exits:
            exits += set(sources[world]) - hopeful
            hopeful.update(sources[world])
        return min(broken + [world.spent for world in known - hopeful], default=None)

    def attempts(self, world):
        alive = (agent for agent in self.machine.protocol.agents if agent not in world.crashed)
        return [attempt for agent in alive for attempt in self.machine.attempts(world.state, agent)]

    def after(self, world, move):
        """The generated protocols send one message, receive one, or empty a queue."""
        state, tags = move.after(world.state), []
        for slot, old in zip(self.slots, world.tags, strict=True):
            length = len(state[slot])
            tags.append((*old, "new") if length > len(old) else old[len(old) - length :])
        return world._replace(state=state, tags=tuple(tags))

    def befall(self, world):
        for index, (channel, slot) in enumerate(zip(self.channels, self.slots, strict=True)):
            if "new" not in world.tags[index]:
                continue
            queue, at = (
                list(zip(world.state[slot], world.tags[index], strict=True)),
                world.tags[index].index("new"),
            )
            changed, bound = {}, self.machine.protocol.properties.bounds[channel.variable]
            if len(queue) <= bound.most:
                changed["duplicate"] = [*queue[: at + 1], (queue[at][0], "copy"), *queue[at + 1 :]]
            if at == len(queue) - 1:
                changed["drop"] = queue[:at]
            if at:
                changed["overtake"] = [*queue[: at - 1], queue[at], queue[at - 1], *queue[at + 1 :]]
            for kind, entries in changed.items():
                if (spent := self.paid(world, kind, channel.id)) is not None:
                    state, tags = list(world.state), list(world.tags)
                    state[slot], tags[index] = (tuple(entry[part] for entry in entries) for part in (0, 1))
                    yield (faulty := World(tuple(state), world.crashed, tuple(tags), spent))
                    yield from self.befall(faulty)

    def delivered(self, world):
        return world._replace(tags=tuple(tuple(t.replace("new", "sent") for t in own) for own in world.tags))

    def crashes(self, world):
        for agent in self.machine.protocol.agents:
            spent = self.paid(world, "crash", agent)
            if spent and agent not in world.crashed and not self.machine.is_done(world.state, agent):
                yield world._replace(crashed=world.crashed | {agent}, spent=spent)

    def timeouts(self, world):
        """Each with the world that has paid for it. No generated step calls two tools."""
        for tool in self.machine.protocol.topology.tools:
            if spent := self.paid(world, "timeout", tool.id):
                for agent in sorted(set(self.machine.protocol.agents) - world.crashed):
                    for attempt in self.machine.timeouts(world.state, agent, tool):
                        yield world._replace(spent=spent), attempt

    def paid(self, world, kind, target):
        spent = world.spent + self.costs.get((kind, target), self.budget + 1)
        return spent if spent <= self.budget else None

    def is_unsafe(self, state):
        invariants = self.machine.protocol.properties.invariants
        return not all(each.when_done or self.machine.satisfies(state, each) for each in invariants)

    def is_within(self, state):
        properties, evaluator = self.machine.protocol.properties, self.machine.evaluator
        slots = self.machine.layout.globals
        fits = all(len(state[slots[name]]) <= bound.most for name, bound in properties.bounds.items())
        return fits and all(evaluator.holds(each, evaluator.scope(state)) for each in properties.constraints)

    def is_resting(self, world):
        alive = set(self.machine.protocol.agents) - world.crashed
        return all(self.machine.is_resting(world.state, agent) for agent in alive)

    def has_ended(self, world):
        return self.is_resting(world) and not any(isinstance(a, Move | Fault) for a in self.attempts(world))

    def ends_badly(self, world):
        machine, state = self.machine, world.state
        holders = {state[machine.layout.of(lock)] for lock in machine.protocol.topology.locks}
        unread = (channel for channel, tags in zip(self.channels, world.tags, strict=True) if "sent" in tags)
        return (
            not self.is_resting(world)
            or bool(holders - world.crashed - {"FREE"})
            or any(world.crashed.isdisjoint(channel.receivers) for channel in unread)
            or not all(machine.satisfies(state, each) for each in machine.protocol.properties.invariants)
        )


def generated(random):
    """One of the explorer's protocols. Some get a tool, and receives that can time out."""
    made = generate(random)
    if random.random() < 0.6:
        return made
    call = 'call_tool(pay, "order", msg); if (msg = "timeout") { y := (y + 1) % 3 };'
    spec = made.spec.text.replace(", n = 0;", ", n = 0, ok = FALSE;")
    spec = re.sub(r"(?<=\d: )(skip|n := .*);\n", lambda found: random.choice([found[0], f"{call}\n"]), spec)
    spec = re.sub(
        r"(?<=\d: )receive\((\w+), msg\);\n",
        lambda found: f"receive_or_timeout({found[1]}, msg, ok);\n" if random.random() < 0.2 else found[0],
        spec,
    )
    tools = [{"id": "pay", "effect": random.choice(["none", "idempotent", "at-most-once"])}]
    topology = Source("ir.json", json.dumps(json.loads(made.topology.text) | {"tools": tools}))
    return scaffold(replace(made, topology=topology, spec=Source("Protocol.tla", spec)))


def with_costs(workspace, random):
    """Most single faults break a generated protocol, so those that do are mostly ruled out, or dear."""
    topology = json.loads(workspace.topology.text)
    entries = {
        entry["id"]: entry for entry in topology["agents"] + topology["channels"] + topology.get("tools", [])
    }
    for fault, single in stress(workspace, 1).singles:
        costs = [False, False, False, False, 4] if single.outcome is Outcome.BREAKS else [1, 1, 1, 2, False]
        entries[fault.target].setdefault("faults", {})[fault.kind] = random.choice(costs)
    return replace(workspace, topology=Source("ir.json", json.dumps(topology)))


def cheapest(seed):
    """The whole command agrees on the cost, and on each single fault. Gives a word for the kind of case."""
    random = Random(seed)
    workspace = generated(random)
    if explored(workspace).verdict is not Verdict.VERIFIED:
        return "not verified"
    workspace, budget = with_costs(workspace, random), random.choice([2, 3, 3, 4])
    protocol, stressed = analyse(workspace).protocol, stress(workspace, budget, Options(timeout=60))
    try:
        for fault, single in stressed.singles:
            plain = BruteForce(protocol, [fault], fault.cost)
            assert (single.outcome is Outcome.BREAKS) == (plain.cheapest() is not None), fault
            if single.outcome is not Outcome.BREAKS and not single.bounds:
                assert (single.outcome is Outcome.CONTAINED) == plain.has_injected, fault
        assert stressed.cost == BruteForce(protocol, protocol.topology.faults, budget).cheapest()
    except TooLargeError:
        return "too large"
    for finding in [*stressed.result.findings, *(single.finding for _, single in stressed.singles)]:
        if finding and finding.code not in (Code.CHANNEL_BOUND, Code.INCOMPLETE):
            assert_that_messages_pair_up(finding.trace)
    return f"{len(stressed.faults)} faults" if stressed.cost else str(stressed.result.verdict)


def assert_that_messages_pair_up(trace):
    """The messages that the picture leaves unread are those in the queues at the end."""
    values = dict(trace.initial)
    for step in trace.steps:
        values |= step.changes
    for channel in trace.receivers:
        unread = [each.text for each in messages(trace) if each.channel == channel and not each.end]
        assert sorted(unread) == sorted(filter(None, values[channel].strip("<>").split(", ")))


def ends(seed):
    """Stronger than a cost, which the first error decides: the reduced search meets *every* state in which
    nobody can move, and each at its lowest cost."""
    random = Random(seed)
    protocol, budget = analyse(generated(random)).protocol, random.choice([1, 2, 2, 3])
    kinds = random.sample(["drop", "duplicate", "overtake", "crash", "timeout"], random.choice([1, 2, 2, 5]))
    faults = [replace(each, cost=random.choice([1, 1, 2])) for each in protocol.topology.faults]
    faults = [each for each in faults if each.kind in kinds and random.random() < 0.7] or faults[:1]
    return compare_ends(protocol, faults, budget)


def compare_ends(protocol, faults, budget):
    plain = BruteForce(protocol, faults, budget)
    plain.ends_badly = lambda _: False
    try:
        cost = plain.cheapest()
    except TooLargeError:
        return "too large"
    machine = FaultyMachine(protocol, faults)
    search = _Surveyor(FaultySpace(machine, 16, Budget(120, 2000, Control()), budget))
    assert (search.cost if search.finds_an_error() else None) == cost
    expected = {}
    for world in sorted(plain.ends, key=lambda each: each.spent):
        expected.setdefault(search.space.pack(_as_state(machine, plain, world)), world.spent)
    below = budget + 1 if cost is None else cost
    assert {end: spent for end, spent in search.ends.items() if spent < below} == {
        end: spent for end, spent in expected.items() if spent < below
    }
    return f"ends at {max(expected.values())}" if cost is None and expected else f"error at {cost}"


class _Surveyor(CheapestFirst):
    def __init__(self, space):
        super().__init__(space)
        self.ends = {}

    def _end(self, number):
        machine, state = self.space.machine, self.space.packing.unpack(self.states[number])
        flags = (each for own in machine.flags.values() for each in own.items())
        if not any(fault.kind == "timeout" and state[slot] is TRUE for fault, slot in flags):
            self.ends[self.states[number]] = self.cost
        self.exits.add(number)

    def _fault_at_end(self, state):
        return None


def _as_state(machine, plain, world):
    flags = ((agent, fault, slot) for agent in machine.flags for fault, slot in machine.flags[agent].items())
    own = {slot: truth(fault.kind == "crash" and agent in world.crashed) for agent, fault, slot in flags}
    for slot, tags in zip(plain.slots, world.tags, strict=True):
        if slot in machine.copy_slots:
            own[machine.copy_slots[slot]] = frozenset(i for i, tag in enumerate(tags) if tag == "copy")
    return (*world.state, *(own[slot] for slot in sorted(own)))


if __name__ == "__main__":
    oracle, tally = {"cheapest": cheapest, "ends": ends}[sys.argv[1]], Counter()
    for seed in range(int(sys.argv[2]), int(sys.argv[3])):
        try:
            tally[oracle(seed)] += 1
        except Exception as error:
            tally["FAILED"] += 1
            print(f"seed {seed}: {error!r}"[:300], flush=True)
    print(dict(tally))
    sys.exit("FAILED" in tally)
