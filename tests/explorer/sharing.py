"""Random protocols that also share stores and tools, and that give up on messages and locks.

Each episode is the careful form of a pattern, unless the protocol is careless at that point.
"""

from tests.explorer.generate import LOCKS, Generator, either

ANOMALIES = ["stale-generation", "causal-cascade", "effect-reordering", "phantom-tool"]
TOOLS = ["pay", "mail"]
_INVARIANTS = [
    "doc.value + plan.value < 4",
    "1 \\in pay.ran => plan.value # 2",
    "1 \\in mail.ran => 1 \\in pay.ran",
    "pay.ran_twice = {}",
    "Cardinality(pay.ran) <= 1 \\/ x = 0",
    'pay.listed \\/ lock1 = "FREE"',
    "AllDone => doc.value # 1",
    "AllDone => mail.ran = {} \\/ pay.ran # {}",
]


def generate_sharing(random):
    return _Sharing(random).workspace()


class _Sharing(Generator):
    locals = 'msg = "", n = 0, ok = FALSE, r = ""'
    sizes = (2, 2, 3)
    lengths = (2, 4)

    def __init__(self, random):
        super().__init__(random)
        self.carelessness = random.choice([0, 0.2, 0.5, 1])
        self.retracts = self.chance(0.6)
        self.keys = {
            "stores": [
                {"id": "doc", "initial": 0},
                {"id": "plan", "initial": 0, "retractable": self.retracts},
            ],
            "tools": [self.tool(name) for name in TOOLS],
        }
        if self.chance(0.7):
            self.keys["must_exclude"] = random.sample(ANOMALIES, random.randint(0, 3))

    def tool(self, name):
        effect = self.random.choice(["repeatable", "repeatable", "at-most-once", "idempotent", "none"])
        return {"id": name, "effect": effect, "may_time_out": self.chance(0.4)}

    def episodes(self):
        own = [self.update, self.pay, self.notify, self.upgrade, self.poll, self.contend, self.watch]
        return [*own, *[self.propose] * 3 * self.retracts, self.exchange, self.section, self.review]

    def invariants(self):
        return [*super().invariants(), *_INVARIANTS, *_INVARIANTS]

    def is_careless(self):
        return self.chance(self.carelessness)

    def pair(self):
        return self.random.sample(self.agents, 2)

    def call(self, tool=None):
        return f"call_tool({tool or self.random.choice(TOOLS)}, {self.random.randint(1, 2)}, r)"

    def begin(self, agent, *statements):
        """Adds a step, and returns its label."""
        self.add(agent, *statements)
        return self.bodies[agent][-1].partition(":")[0]

    def perhaps_repeat(self, agent, first):
        if self.chance(0.15):
            self.add(agent, either([f"goto {first}", "skip"]))

    def serve(self, agent):
        inbound = self.ends(agent, 1)
        if inbound:
            job = self.random.choice(["skip", self.act(), self.act()])
            waits = either([f"receive({name}, msg)" for name in inbound])
            self.add(agent, f"while (TRUE) {{ {waits}; {self.step(agent, job)} }}")
        return inbound

    # Episodes

    def update(self):
        is_locked = self.chance(0.5)
        for agent in self.pair():
            commit, is_careless = "commit(doc, (n + 1) % 3)", self.is_careless()
            if is_locked and not is_careless:
                first = self.begin(agent, "acquire_lock(lock1)", "read(doc, n)")
                self.add(agent, commit, "release_lock(lock1)")
            else:
                first = self.begin(agent, "read(doc, n)")
                validated = f"validate(ok); if (ok) {{ {commit} }} else {{ goto {first} }}"
                self.add(agent, commit if is_careless else validated)
            self.perhaps_repeat(agent, first)

    def propose(self):
        """A write that may be retracted reaches an effect: directly, or through a store or a message."""
        writer, reader = self.pair()
        first = self.begin(writer, f"commit(plan, {self.random.randint(0, 2)})")
        self.add(writer, either(["confirm(plan)", "retract(plan)"]))
        self.perhaps_repeat(writer, first)
        self.add(reader, "read(plan, n)")
        actor, outbound = reader, self.ends(reader, 0)
        if outbound and self.chance(0.5):
            name = self.random.choice(outbound)
            actor = self.channels[name][1][0]
            self.add(reader, self.send(name))
            self.add(actor, f"receive({name}, msg)")
        elif self.chance(0.3):
            actor = self.random.choice(self.agents)
            self.add(reader, "validate(ok)", "if (ok) { commit(doc, n) }")
            self.add(actor, "read(doc, n)")
        effect = f"validate(ok); if (ok) {{ {self.call()} }}"
        if self.is_careless():
            self.add(actor, effect)
        else:
            self.add(actor, "await_final(ok)", f"if (ok) {{ {self.step(actor, effect)} }}")
        for agent in dict.fromkeys([reader, actor]):
            self.add(agent, "forget()")

    def pay(self):
        agent, key = self.random.choice(self.agents), self.random.randint(1, 2)
        call = f"call_tool(pay, {key}, r)"
        first = self.begin(agent, call if self.is_careless() else f"if ({key} \\notin pay.ran) {{ {call} }}")
        self.add(agent, f'if (r = "timeout") {{ r := ""; goto {first} }}')

    def notify(self):
        agent, key = self.random.choice(self.agents), self.random.randint(1, 2)
        first = self.begin(agent, f"issue(pay, {key})")
        if not self.is_careless():
            self.add(agent, "await_effects()")
        self.add(agent, self.random.choice([f"issue(mail, {key})", self.call("mail")]))
        if self.chance(0.7):
            self.add(agent, "await_effects()")
        self.perhaps_repeat(agent, first)

    def watch(self):
        """One agent goes by whether another's effect has taken place."""
        (issuer, watcher), tool = self.pair(), self.random.choice(TOOLS)
        self.add(issuer, f"issue({tool}, 1)")
        self.add(watcher, f"if (1 \\notin {tool}.ran) {{ {self.work()} }}")
        if self.chance(0.5):
            self.add(watcher, f"await 1 \\in {tool}.ran")

    def upgrade(self):
        (user, admin), tool = self.pair(), self.random.choice(TOOLS)
        for _ in range(self.random.randint(1, 2)):
            self.add(admin, f"{self.random.choice(['change_tool', 'remove_tool'])}({tool})")
        is_careless, is_pinned = self.is_careless(), self.chance(0.5)
        first = self.begin(user, f"{'pin' if is_pinned and not is_careless else 'choose'}_tool({tool})")
        checked = f"check_tool({tool}, ok); if (ok) {{ {self.call(tool)} }}"
        self.add(user, self.call(tool) if is_careless or is_pinned else checked)
        self.perhaps_repeat(user, first)

    def poll(self):
        name, (senders, receivers, _) = self.random.choice(list(self.channels.items()))
        receiver, is_late = receivers[0], self.chance(0.4)
        if not is_late:
            self.add(senders[0], self.send(name))
        first = self.begin(receiver, f"receive_or_timeout({name}, msg, ok)")
        if is_late:
            self.add(receiver, "y := 1")
            self.add(senders[0], "await y = 1", self.send(name))
        if not self.is_careless():
            fallback = self.random.choice([f"goto {first}", f"receive({name}, msg)"])
            self.add(receiver, f"if (~ok) {{ {fallback} }}")

    def contend(self):
        for agent in self.pair():
            held, wanted = self.random.sample(LOCKS, 2)
            first = self.begin(agent, f"acquire_lock({held})")
            self.add(agent, f"try_lock({wanted}, ok)")
            backs_off = f" else {{ goto {first} }}" * self.chance(0.5)
            self.add(agent, f"release_lock({held})", f"if (ok) {{ release_lock({wanted}) }}{backs_off}")

    # Noise

    def act(self):
        random = self.random
        store, tool = random.choice(["doc", "plan"]), random.choice(TOOLS)
        choices = [
            f"read({store}, n)",
            f"commit({store}, {random.choice(['n', '1', '(n + 1) % 3'])})",
            "validate(ok)",
            "forget()",
            f"{random.choice(['choose', 'pin', 'change', 'remove'])}_tool({tool})",
            f"check_tool({tool}, ok)",
            self.call(),
            f"issue({tool}, {random.choice(['1', '(n % 2) + 1'])})",
            "await_effects()",
        ]
        return random.choice(choices + ["confirm(plan)", "retract(plan)", "await_final(ok)"] * self.retracts)

    def work(self):
        """It may share a step with a send, which a decision on a write may not."""
        statement = self.act() if self.chance(0.15) else super().work()
        return "skip" if statement in ("confirm(plan)", "retract(plan)") else statement

    def noisy(self, agent):
        if self.chance(0.5):
            return self.act()
        tries = [f"receive_or_timeout({name}, msg, ok)" for name in self.ends(agent, 1)]
        if self.chance(0.3):
            return self.random.choice([*tries, f"try_lock({self.random.choice(LOCKS)}, ok)"])
        statement = super().noisy(agent)
        return "skip" if self.retracts and statement.endswith("<<>>") else statement

    def condition(self):
        own = ["ok", "~ok", 'r # "ok"', "doc.value = 0", "plan.value # 1", "pay.ran = {}", "mail.listed"]
        return self.random.choice(own) if self.chance(0.5) else super().condition()
