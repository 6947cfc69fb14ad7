"""Judges the bookkeeping of the macros, which both engines share, by the definitions in `histories.py`.

A script is a list of steps. It is run here with whole histories, and as PlusCal by `semantics`. Both must
reach the same states, as far as a protocol can see them, and the same hazards in them.

For a larger sample than the tests take: `python -m tests.explorer.scripts FIRST LAST`.
"""

import sys
from typing import NamedTuple

from interlock.protocol import analyse
from interlock.semantics import Fault, Machine, Move
from interlock.semantics.records import field, members
from interlock.semantics.values import TRUE
from tests.explorer import histories
from tests.explorer.histories import STORES, Event
from tests.explorer.oracles import sample
from tests.explorer.sharing import ANOMALIES, TOOLS
from tests.workspaces import workspace

_AGENTS = "abc"
_CHANNELS = {"ab": "ab", "bc": "bc", "ca": "ca"}
_MOST_HISTORIES = 1500

_CALLS = {
    "read": "read({target}, x)",
    "commit": "commit({target}, {value})",
    "validate": "validate(ok)",
    "await_final": "await_final(ok)",
    "check_tool": "check_tool({target}, ok)",
    "call_tool": "call_tool({target}, {value}, r)",
    "issue": "issue({target}, {value})",
    "has_run": "ok := ({value} \\in {target}.ran)",
    "send": 'send({target}, "go")',
    "receive": "receive({target}, msg)",
    "receive_or_timeout": "receive_or_timeout({target}, msg, ok)",
}
_ASKS = ("validate", "await_final", "check_tool", "has_run", "receive_or_timeout")
_THEMES = {
    "stale-generation": "read read read commit commit commit forget validate validate call_tool retract",
    "causal-cascade": "read read read commit commit commit send send receive receive receive_or_timeout"
    " read read read commit confirm retract await_final await_final forget call_tool call_tool",
    "effect-reordering": "issue issue call_tool await_effects await_effects has_run has_run",
    "phantom-tool": "choose_tool choose_tool pin_tool pin_tool check_tool check_tool change_tool remove_tool"
    " call_tool call_tool issue",
}


class Call(NamedTuple):
    name: str
    target: str = ""
    value: int | None = None

    def __str__(self):
        return _CALLS.get(self.name, "{name}({target})").format(**self._asdict())


class Script(NamedTuple):
    steps: list[tuple[str, Call, Call | None]]
    """An agent, what it does, and what it also does in that step if the first gave `ok`."""
    slack: int
    """How many places early a step may be taken. This is what keeps the histories of a long script few."""
    tools: list[dict]
    must_exclude: list[str]

    def own(self, agent):
        return [(place, *calls) for place, (owner, *calls) in enumerate(self.steps) if owner == agent]


def generate_script(random):
    themes = sorted(set(random.choices(ANOMALIES, [2, 5, 2, 2], k=random.choice([1, 1, 1, 1, 2, 4]))))
    slack, length = random.choice([(0, 40), (0, 25), (0, 25), (0, 25), (1, 10), (2, 8), (6, 6)])
    author = _Author(random, " ".join(_THEMES[theme] for theme in themes).split())
    while len(author.steps) < (min(length, 10) if "effect-reordering" in themes else length):
        if "causal-cascade" in themes and random.random() < 0.3:
            author.relay()
        else:
            author.improvise()
    effects = [*["repeatable"] * 5, "idempotent", "idempotent", "at-most-once", "none"]
    tools = [
        {"id": tool, "effect": random.choice(effects), "may_time_out": random.random() < 0.1}
        for tool in TOOLS
    ]
    return Script(author.steps, slack, tools, themes if random.random() < 0.9 else [])


class _Author:
    def __init__(self, random, names):
        self.random, self.names = random, names
        self.stores = ["plan", *random.sample(["doc", "draft"], random.randint(0, 2))]
        self.tools = TOOLS[: random.randint(1, 2)]
        self.steps, self.undecided = [], []
        self.queued = dict.fromkeys(_CHANNELS, 0)

    def call(self, agent, name, store=None):
        random = self.random
        if name in ("send", "receive", "receive_or_timeout"):
            channel = next(each for each in _CHANNELS if each[name != "send"] == agent)
            name = "receive_or_timeout" if name == "receive" and not self.queued[channel] else name
            self.queued[channel] = max(self.queued[channel] + (1 if name == "send" else -1), 0)
            return Call(name, channel)
        if name in ("read", "commit", "confirm", "retract"):
            store = store or (random.choice(self.stores) if name in ("read", "commit") else "plan")
            self.undecided += [(agent, store)] if name == "commit" and STORES[store] else []
            return Call(name, store, random.randint(0, 2))
        takes_tool = name.endswith("_tool") or name in ("issue", "has_run")
        return Call(name, random.choice(self.tools), random.randint(1, 3)) if takes_tool else Call(name)

    def add(self, agent, name, store=None):
        first = self.call(agent, name, store)
        guards = first.name in _ASKS and self.random.random() < 0.7
        second = self.call(agent, self.random.choice(["commit", "call_tool"])) if guards else None
        self.steps.append((agent, first, second))

    def improvise(self):
        name = self.random.choice(self.names)
        if self.undecided and name in ("confirm", "retract", "await_final") and self.random.random() < 0.9:
            # Most decisions are on a write that is open, and most waits come when none is.
            writer, store = self.undecided.pop(self.random.randrange(len(self.undecided)))
            self.add(writer, "retract" if name == "retract" else "confirm", store)
        else:
            self.add(self.random.choice(_AGENTS), name)

    def relay(self):
        """A write is passed on, and decided at some point. Left to chance, that would be too rare."""
        random = self.random
        writer, holder = random.choices(_AGENTS, k=2)
        store = random.choice(["plan", "draft"])
        chain = [(writer, "commit", store), (holder, "read", store)]
        for way in random.choices([*STORES, "message", "message"], k=random.randint(0, 2)):
            following = _AGENTS[(_AGENTS.index(holder) + 1) % len(_AGENTS)]
            passes, takes = ("send", "receive") if way == "message" else ("commit", "read")
            chain += [(holder, passes, way), (following, takes, way)]
            holder = following
        chain += [(holder, "forget")] * (random.random() < 0.3)
        decision = writer, random.choice(["confirm", "retract", "retract"]), store
        chain.insert(random.randint(2, len(chain)), decision)
        chain.insert(len(chain) - random.randint(0, 1), (holder, "call_tool"))
        for link in chain:
            self.add(*link)
            if random.random() < 0.15:
                self.improvise()
        self.undecided = [each for each in self.undecided if each != (writer, store)]


def as_workspace(script):
    def step(agent, number, place, first, second):
        turn = f"await clock >= {place - script.slack}; clock := clock + 1"
        return f"{agent}{number}: {turn}; {first};" + (f" if (ok) {{ {second} }};" if second else "")

    bodies = {
        agent: "\n".join(step(agent, n, *each) for n, each in enumerate(script.own(agent)))
        + f"\n{agent}{len(script.own(agent))}: await FALSE;"
        for agent in _AGENTS
    }
    return workspace(
        bodies,
        channels={name: (*ends, ["go"]) for name, ends in _CHANNELS.items()},
        variables="clock = 0;",
        locals='msg = "", x = 0, ok = FALSE, r = ""',
        stores=[{"id": store, "initial": 0, "retractable": open} for store, open in STORES.items()],
        tools=script.tools,
        must_exclude=script.must_exclude,
    )


class _Agent(NamedTuple):
    taken: int = 0
    x: int = 0
    ok: bool = False
    r: str = ""


def _outcomes(script, history, agent, own, call):
    """Each way that a call can go: the events, and the agent afterwards. There is none if it is blocked."""
    name, target, value = call
    match name:
        case "read":
            value, write = histories.value_of(history, target), histories.standing_write(history, target)
            yield [Event(agent, name, target, value, write)], own._replace(x=value)
        case "validate":
            reads = (history[clock] for clock in histories.open_reads(history, agent))
            are_same = all(read.value == histories.value_of(history, read.target) for read in reads)
            yield [], own._replace(ok=are_same and not histories.is_stale(history, agent))
        case "await_final":
            fates = {histories.fate(history, write) for write in histories.predecessors(history, agent)}
            if "retract" in fates or None not in fates:
                yield [], own._replace(ok="retract" not in fates)
        case "check_tool":
            is_there = histories.is_there(history, agent, target)
            yield [], own._replace(ok=is_there and not histories.is_phantom(history, agent, target))
        case "has_run":
            yield [], own._replace(ok=value in histories.completed_keys(history, target))
        case "receive" | "receive_or_timeout":
            taken = [Event(agent, "receive", target, cause=s) for s in histories.queue(history, target)[:1]]
            if taken or name != "receive":
                yield taken, own if name == "receive" else own._replace(ok=bool(taken))
        case "await_effects":
            yield from [] if histories.pending(history, agent) else [([], own)]
        case "remove_tool" if not histories.is_listed(history, target):
            yield [], own
        case "call_tool" | "issue":
            yield from _uses(script, history, agent, own, call)
        case _:
            yield [Event(agent, name, target, value)], own


def _uses(script, history, agent, own, call):
    name, tool, key = call
    use, start = Event(agent, "use", tool), Event(agent, "start", tool, key)
    whole = [use, start, start._replace(kind="complete", cause=len(history) + 1)]
    if not histories.is_there(history, agent, tool):
        yield [use], own if name == "issue" else own._replace(r="gone")
    elif name == "issue":
        yield [use, start], own
    else:
        yield whole, own._replace(r="ok")
        if script.tools[TOOLS.index(tool)]["may_time_out"]:
            yield from ((events, own._replace(r="timeout")) for events in (whole, [use]))


def _moves(script, history, team, agent):
    """An issued effect completes in a move of its own, at any time."""
    own = team[agent]
    for start in histories.pending(history, agent):
        yield [history[start]._replace(kind="complete", cause=start)], own
    for place, first, second in script.own(agent)[own.taken :][:1]:
        if sum(each.taken for each in team.values()) < place - script.slack:
            return
        for events, after in _outcomes(script, history, agent, own._replace(taken=own.taken + 1), first):
            if second and after.ok:
                for more, last in _outcomes(script, (*history, *events), agent, after, second):
                    yield events + more, last
            else:
                yield events, after


def by_definition(script):
    """The visible states, and the codes that each agent can bring about in each. None if they are many."""
    effects = {tool["id"]: tool["effect"] for tool in script.tools}
    checked = {*script.must_exclude, "duplicate-effect"}
    runs, states, faults = [((), dict.fromkeys(_AGENTS, _Agent()))], set(), set()
    for history, team in runs:
        if len(runs) > _MOST_HISTORIES:
            return None
        tools = []
        for tool, effect in effects.items():
            keys = histories.completed_keys(history, tool)
            twice = frozenset(key for key in keys if keys.count(key) > 1 and effect != "idempotent")
            tools.append((frozenset(keys), twice, histories.is_listed(history, tool)))
        state = (
            *team.values(),
            *(histories.value_of(history, store) for store in STORES),
            *(len(histories.queue(history, channel)) for channel in _CHANNELS),
            *tools,
        )
        states.add(state)
        for agent in _AGENTS:
            for events, own in _moves(script, history, team, agent):
                longer = (*history, *events)
                ends = range(len(history) + 1, len(longer) + 1)
                if codes := checked & {c for end in ends for c in histories.hazards(longer[:end], effects)}:
                    faults.add((state, agent, frozenset(codes)))
                else:
                    runs.append((longer, team | {agent: own}))
    return states, faults


def by_bookkeeping(script):
    analysis = analyse(as_workspace(script))
    assert analysis.protocol, analysis.findings
    machine = Machine(analysis.protocol)
    layout = machine.layout

    def visible(state):
        def own(agent):
            x, ok, r = (state[layout.visible[agent][name]] for name in ("x", "ok", "r"))
            return _Agent(int(state[layout.pc[agent]][1:]), x, ok is TRUE, r)

        tools = (state[layout.globals[tool]] for tool in TOOLS)
        return (
            *map(own, _AGENTS),
            *(field(state[layout.globals[store]], "value") for store in STORES),
            *(len(state[layout.globals[channel]]) for channel in _CHANNELS),
            *((members(t, "ran"), members(t, "ran_twice"), field(t, "listed") is TRUE) for t in tools),
        )

    queue, faults = list(machine.initial_states()), set()
    seen = set(queue)
    for state in queue:
        for attempt in (each for agent in _AGENTS for each in machine.attempts(state, agent)):
            if isinstance(attempt, Fault):
                faults.add((visible(state), attempt.agent, str(attempt.code)))
            elif isinstance(attempt, Move) and (after := attempt.after(state)) not in seen:
                seen.add(after)
                queue.append(after)
    return set(map(visible, seen)), faults


def definitions(script):
    if (expected := by_definition(script)) is None:
        return "too long"
    (states, faults), (found_states, found) = expected, by_bookkeeping(script)
    assert not states - found_states, "a state is missed"
    # The macros report a reordering at the later effect's issue, and then do not mind what else may follow.
    late = "effect-reordering"
    if any(code == late for *_, code in found):
        assert any(late in codes for *_, codes in faults), "a false alarm"
    else:
        assert not found_states - states, "a state is made up"
        assert found <= {(state, agent, code) for state, agent, codes in faults for code in codes}, (
            "a false alarm"
        )
    for state, agent, codes in faults:
        if codes == {late}:
            assert any(fault[1:] == (agent, late) for fault in found), "a reordering is missed"
        else:
            assert any((state, agent, code) in found for code in codes), f"{set(codes)} is missed"
    return min((code for *_, code in found), default="clean")


if __name__ == "__main__":
    sample(definitions, generate_script, *sys.argv[1:3])
