"""Random protocols, aimed at the places where a reduction could go wrong.

Wholly random agents nearly always deadlock at once, which any search finds. So most of a protocol is
a sound script of exchanges and critical sections, and noise is mixed in at a rate of its own.
"""

import json
import re
from dataclasses import replace
from itertools import count, permutations

from interlock.core import Source
from tests.workspaces import workspace

LABELS = ["a", "b"]
LOCKS = ["lock1", "lock2"]
INVARIANTS = [
    "x + y < 4",
    "~(x = 1 /\\ y = 2)",
    "x = 2 => y # 1",
    'lock1 = "FREE" \\/ lock2 = "FREE"',
    "pool > 0 \\/ x = 0",
    'pc[Ann] = "Done" => pc[Bob] # "bob_1"',
    '~(pc[Ann] = "ann_2" /\\ pc[Bob] = "bob_2")',
    "AllDone => x # 1",
    "AllDone => x = y",
]

_FIRST_TWO = r"\{Ann\}\)(.*?;\n)(\{.*?\n\})\n\nfair process .*?;\n(\{.*?\n\})"
_ONE_PROCESS = r"{Ann, Bob})\1{ who: if (self = Ann) \2 else \3 }"


def generate(random):
    return Generator(random).workspace()


class Generator:
    locals = 'msg = "", n = 0'
    sizes = (2, 3, 3, 4)
    lengths = (2, 6)
    """The fewest and the most episodes."""

    def __init__(self, random):
        self.random = random
        self.agents = ["ann", "bob", "cat", "dan"][: random.choice(self.sizes)]
        self.noise = random.choice([0, 0.1, 0.1, 0.3, 0.8])
        self.uses_data = random.random() < 0.5
        self.numbers = {agent: count(1) for agent in self.agents}
        self.bodies = {agent: [] for agent in self.agents}
        self.channels = self.routes()
        self.keys = {}
        """Further keys of the topology."""

    def chance(self, share):
        return self.random.random() < share

    def routes(self):
        pairs, channels = list(permutations(self.agents, 2)), {}
        if len(self.agents) > 2 and self.chance(0.4):
            first, *others = self.random.sample(self.agents, 3)
            senders, receivers = self.random.choice([([first], others), (others, [first])])
            channels["many"] = senders, receivers, LABELS
            pairs = [(a, b) for a, b in pairs if not (a in senders and b in receivers)]
        for a, b in self.random.sample(pairs, min(len(pairs), self.random.randint(1, 4))):
            channels[f"{a}_{b}"] = [a], [b], LABELS
        return channels

    def episodes(self):
        return [self.exchange, self.exchange, self.section, self.section, self.gather, self.review]

    def invariants(self):
        return [*INVARIANTS, *(f"Len({name}) + x < 3" for name in self.channels)]

    def workspace(self):
        random = self.random
        for _ in range(random.randint(*self.lengths)):
            (self.disturb if self.chance(self.noise) else random.choice(self.episodes()))()
        services = [self.agents[-1]] if self.chance(0.15) and self.serve(self.agents[-1]) else []
        definitions, config = [], []
        if self.uses_data and self.chance(0.6):
            definitions.append(f"Mine == {random.choice(self.invariants())}")
            config.append("INVARIANT Mine")
        if self.chance(0.1):
            total = " + ".join(f"Len({name})" for name in self.channels)
            definitions.append(f"Limit == {random.choice([f'{total} <= 2', 'x + y <= 2'])}")
            config.append("CONSTRAINT Limit")
        made = workspace(
            {agent: "\n".join(body or [self.step(agent, "skip")]) for agent, body in self.bodies.items()},
            channels=self.channels,
            locks=LOCKS,
            counters={"pool": random.choice([0, 1, 1, 2, 2, 3])},
            variables="x \\in {0, 1}; y = 0;" if self.chance(0.1) else "x = 0; y = 0;",
            locals=self.locals,
            macros="macro swap(p, q) { p := q || q := p; }",
            define="Sum == x + y",
            definitions="\n".join([*definitions, "PoolBound == pool <= 5"]),
            config="\n".join([*config, *(["CONSTRAINT PoolBound"] if self.pool_can_grow() else [])]),
            **self.keys,
        )
        topology = json.loads(made.topology.text)
        for agent in topology["agents"]:
            agent["service"] = agent["id"] in services
        spec = made.spec.text.replace(") <= 3", f") <= {random.choice([1, 1, 2, 3])}")
        if not config and not self.pool_can_grow() and self.chance(0.2):
            made = replace(made, config=None)
        if self.chance(0.25):
            spec = re.sub(_FIRST_TWO, _ONE_PROCESS, spec, count=1, flags=re.DOTALL)
        return replace(
            made, topology=Source("ir.json", json.dumps(topology)), spec=Source("Protocol.tla", spec)
        )

    def pool_can_grow(self):
        texts = ["\n".join(body) for body in self.bodies.values()]
        return self.noise and any(
            "release_counter" in text and ("goto" in text or "while" in text) for text in texts
        )

    def label(self, agent):
        return f"{agent}_{next(self.numbers[agent])}"

    def step(self, agent, *statements):
        return f"{self.label(agent)}: {'; '.join(statements)};"

    def add(self, agent, *statements):
        self.bodies[agent].append(self.step(agent, *statements))

    def ends(self, agent, side):
        return [name for name, route in self.channels.items() if agent in route[side]]

    def work(self):
        if not self.uses_data:
            return self.random.choice(["skip", "n := 1 - n", "with (v \\in {0, 1}) { n := v }"])
        variable = self.random.choice("xy")
        return self.random.choice(
            [
                "skip",
                f"n := {variable} % 2",
                f"{variable} := (n % 2) + 1",
                f"{variable} := ({variable} + 1) % 3",
                f"{variable} := 0",
                "swap(x, y)",
                f"swap(n, {variable})",
                f"with (v \\in 0..{variable}) {{ n := v % 2 }}",
            ]
        )

    def send(self, channel):
        return f'send({channel}, "{self.random.choice(LABELS)}")'

    # Sound episodes

    def exchange(self):
        name, (senders, receivers, _) = self.random.choice(list(self.channels.items()))
        for _ in range(self.random.choice([1, 1, 2, 3])):
            self.add(
                self.random.choice(senders), self.send(name), *([self.work()] if self.chance(0.3) else [])
            )
            self.add(self.random.choice(receivers), f"receive({name}, msg)")

    def section(self):
        for agent in self.random.sample(self.agents, 2):
            taken = [name for name in [*LOCKS, "pool"] if self.chance(0.5)] or ["lock1"]
            if self.chance(self.noise):
                self.random.shuffle(taken)
            kinds = {name: "counter" if name == "pool" else "lock" for name in taken}
            for name in taken:
                self.add(agent, f"acquire_{kinds[name]}({name})")
            for _ in range(self.random.randint(0, 2)):
                self.add(agent, self.noisy(agent) if self.chance(self.noise) else self.work())
            if self.chance(0.3) and (outbound := self.ends(agent, 0)):
                name = self.random.choice(outbound)
                self.add(agent, self.send(name))
                self.add(self.channels[name][1][0], f"receive({name}, msg)")
            self.add(agent, *(f"release_{kinds[name]}({name})" for name in taken))
            if self.chance(0.25):
                self.wait_in_last_step(agent)

    def wait_in_last_step(self, agent):
        """For a message that comes only once its sender has passed through the same resources."""
        if inbound := self.ends(agent, 1):
            name = self.random.choice(inbound)
            sender, releases = self.channels[name][0][0], self.bodies[agent][-1].partition(": ")[2][:-1]
            self.bodies[agent][-1] += f" receive({name}, msg);"
            self.add(sender, releases.replace("release", "acquire"))
            self.add(sender, releases)
            self.add(sender, self.send(name))

    def gather(self):
        agent = self.random.choice(self.agents)
        inbound = self.ends(agent, 1)
        for name in inbound:
            self.add(self.channels[name][0][0], self.send(name))
            self.add(agent, either([f"receive({each}, msg)" for each in inbound]))

    def review(self):
        """One side repeats until it sends "b"."""
        name, (senders, receivers, _) = self.random.choice(list(self.channels.items()))
        sender, receiver = senders[0], receivers[0]
        again, listen = self.label(sender), self.label(receiver)
        branches = [f'send({name}, "a"); goto {again}', f'send({name}, "b")']
        self.bodies[sender].append(f"{again}: {either(branches)};")
        self.bodies[receiver].append(f'{listen}: receive({name}, msg); if (msg = "a") {{ goto {listen} }};')

    def serve(self, agent):
        if inbound := self.ends(agent, 1):
            self.add(agent, f"while (TRUE) {{ {either([f'receive({name}, msg)' for name in inbound])} }}")
        return inbound

    # Noise

    def disturb(self):
        agent = self.random.choice(self.agents)
        first, second, here = self.noisy(agent), self.noisy(agent), self.label(agent)
        condition, back = self.condition(), f"{agent}_{self.random.randint(1, int(here.partition('_')[2]))}"
        forms = [
            first,
            first,
            either([first, second]),
            either([first, "skip"]),
            either([f"{first}; goto {back}", second]),
            either([f"{first}; goto Done", second]),
            f"if ({condition}) {{ {first} }} else {{ {second} }}",
            f"if ({condition}) {{ goto {back} }}",
            f"while ({condition}) {{ {first} }}",
            f"await {condition}; {first}",
            f"{first}; await {condition}",
            f"assert {condition}",
        ]
        self.bodies[agent].append(f"{here}: {self.random.choice(forms)};")

    def noisy(self, agent):
        lock = self.random.choice(LOCKS)
        choices = [
            self.work(),
            self.work(),
            "acquire_counter(pool)",
            "release_counter(pool)",
            f"acquire_lock({lock})",
        ]
        choices.append(
            f"if ({lock} = self) {{ release_lock({lock}) }}" if self.chance(0.8) else f"release_lock({lock})"
        )
        choices += [self.send(name) for name in self.ends(agent, 0)]
        choices += [f"receive({name}, msg)" for name in self.ends(agent, 1)]
        if self.chance(0.1):
            choices = [f"{name} := <<>>" for name in self.ends(agent, 1)] + [f'{lock} := "FREE"', "pool := 1"]
        return self.random.choice(choices)

    def condition(self):
        channel = self.random.choice(list(self.channels))
        choices = [
            'msg # "a"',
            "n = 0",
            f"Len({channel}) = 0",
            f"Len({channel}) > 0",
            'lock1 = "FREE"',
            "pool > 0",
        ]
        return self.random.choice(
            choices + (["x = 0", "x # 2", "y > 0", "x = y", "Sum # 1"] * 2 if self.uses_data else [])
        )


def either(branches):
    return "either " + " or ".join(f"{{ {branch} }}" for branch in branches) if branches[1:] else branches[0]
