"""Holds the monitor against the checked semantics, in both directions, on random protocols.

Neither direction uses the monitor's own reading of a step. For a larger sample than the tests take:

    python -m tests.runtime.monitor.paths FIRST_SEED LAST_SEED
"""

import sys
from collections import Counter
from itertools import pairwise
from random import Random

from interlock.check import Engine, Options, check
from interlock.check.hazards import HAZARDS
from interlock.core import Code, Severity, Verdict
from interlock.pluscal.expressions import Name, walk
from interlock.protocol import analyse, steps
from interlock.protocol.acts import Act
from interlock.protocol.standard import Op
from interlock.report.failure import describe_failure
from interlock.runtime.monitor import Call, Referee
from interlock.runtime.monitor.values import as_option, to_json
from interlock.runtime.operations import OPERATIONS, operation_of
from interlock.runtime.simulation import Walker
from interlock.semantics import Fault, Machine, Move
from interlock.semantics.moves import Stepper
from interlock.semantics.values import FALSE, TRUE, label_of
from tests.explorer.generate import Generator, either, generate
from tests.explorer.sharing import generate_sharing
from tests.runtime.monitor.table import Table

_MOST_STATES = 3000


class _Crowded(Generator):
    """Adds steps of several calls that contend for shared channels, locks and variables."""

    sizes = (3, 3, 4)
    lengths = (1, 4)

    def routes(self):
        first, *others = self.agents
        return {"up": (others, [first], ["a", "b"]), "down": ([first], others, ["a", "b"])}

    def episodes(self):
        return [self.report, self.report, self.share_out, self.exchange, self.review]

    def tail(self):
        send = self.send("up")
        return self.random.choice(
            [
                send,
                either(['send(up, "a")', 'send(up, "b")']),
                f"{send}; {either([self.work(), self.work()])}",
                f"{self.work()}; {send}",
                'if (Len(up) = 0) { send(up, "a") } else { send(up, "b") }',
            ]
        )

    def report(self):
        for agent in self.agents[1:]:
            kind, name = self.random.choice([("lock", "lock1"), ("lock", "lock1"), ("counter", "pool")])
            take, give = f"acquire_{kind}({name})", f"release_{kind}({name})"
            forms = [
                [[take], [give, self.tail()]],
                [[take], [self.tail(), give]],
                [[take, self.tail()], [give]],
            ]
            for statements in self.random.choice(forms):
                self.add(agent, *statements)
            self.add(self.agents[0], "receive(up, msg)")

    def share_out(self):
        for agent in self.agents[1:]:
            self.add(self.agents[0], self.send("down"))
            self.add(agent, "receive(down, msg)", self.tail())
        for _ in self.agents[1:]:
            self.add(self.agents[0], "receive(up, msg)")


def sample(seed):
    """A workspace, its protocol and whether it has a split step; None if it is invalid."""
    random = Random(seed)
    made = [generate, generate_sharing, lambda random: _Crowded(random).workspace()][seed % 3](random)
    analysis = analyse(made)
    is_split = any(finding.code is Code.SPLIT_STEP for finding in analysis.findings)
    return (made, analysis.protocol, is_split) if analysis.protocol else None


def _seated(protocol, start, mode="order"):
    titles = (slot.title for slot in Machine(protocol).layout.slots)
    initial = {title: as_option(value) for title, value in zip(titles, start, strict=True)}
    return Table(protocol, mode, {"tools": [tool.id for tool in protocol.topology.tools], "initial": initial})


def _calls_on(machine, move, before):
    """Each call on a move's path: its node, operation and target, and what the agent gives or is told."""
    deeds = {deed.action: deed for deed in machine.deeds(move, before)}
    for node in (node for node in move.path if node not in move.step.bookkeeping):
        if isinstance(node, steps.Operation):
            told = None
            if node.op.noun == "channel":
                sent = node.op is Op.SEND
                told = label_of(machine.messages(move.after(before) if sent else before, node.target)[-sent])
            yield node, operation_of(node.op).name, node.target.id, told
        elif isinstance(node, steps.Action):
            deed = deeds[node]
            told = deed.result if node.act is Act.CALL_TOOL or deed.value is None else deed.value
            yield node, node.act.value, node.target.id if node.target else None, told


# Every path is accepted


class _Noting(Stepper):
    """Notes what each `with` binds, under the key of its node."""

    def _onward(self, node, scope, agent):
        for following, inner in super()._onward(node, scope, agent):
            if isinstance(node, steps.Bind) and node.variable.chosen:
                inner = inner._replace(written={**inner.written, node: inner.bound[node.variable.name.name]})
            yield following, inner

    def _off_topology(self, move, state):
        return None


def follow_a_path(protocol, random, *, is_terse, most_steps=60):
    """Walks the machine at random, and has the monitor follow. Gives the number of steps.

    A terse agent leaves out each `take_step` and `choose` that bears on no variable.
    """
    machine = Machine(protocol)
    state = random.choice(list(machine.initial_states()))
    table = _seated(protocol, state)
    for taken in range(most_steps):
        attempts = {agent: machine.attempts(state, agent) for agent in protocol.agents}
        moves = [move for own in attempts.values() for move in own if isinstance(move, Move)]
        if not moves or not _is_sound(machine, state):
            return taken
        move = random.choice(moves)
        after = move.after(state)
        # A call that could be a hazard is refused, even if it might have gone well.
        risks = (each for each in attempts[move.agent] if isinstance(each, Fault) and each.code in HAZARDS)
        if any(risks) or not _is_sound(machine, after):
            return taken
        _make(table, machine, move, state, is_terse)
        state = after
        shared = sorted(machine.layout.globals.values())
        assert [table.referee.world.order.state[slot] for slot in shared] == [state[slot] for slot in shared]
        if machine.is_done(state, move.agent) and not isinstance(move.step, steps.Completion):
            assert table.call(move.agent, "signal_done")["status"] == "done"
    return most_steps


def _is_sound(machine, state):
    protocol = machine.protocol
    bounds = protocol.properties.bounds.items()
    return all(machine.satisfies(state, each) for each in protocol.properties.invariants) and all(
        len(machine.queue(state, protocol.shared[name])) <= bound.most for name, bound in bounds
    )


def _make(table, machine, move, before, is_terse):
    agent, step = move.agent, move.step

    def call(operation, **arguments):
        reply = table.call(agent, operation, arguments)
        assert reply is None or reply["status"] != "error", (agent, step.label, operation, reply)
        return reply

    if isinstance(step, steps.Completion):
        old, new = (
            state[machine.layout.of(step.tool)].table["pending"] for state in (before, move.after(before))
        )
        (key,) = (to_json(each.table["key"]) for each in old - new)
        about = (agent, step.tool.id, key)
        table.reply(next(e for e in table.running if (e.agent, e.result["tool"], e.result["key"]) == about))
        return
    calls = {node: rest for node, *rest in _calls_on(machine, move, before)}
    deeds = {deed.action: deed for deed in machine.deeds(move, before)}
    noted = _Noting(machine.evaluator).attempts(before, agent, step)
    bound = next(
        each for each in noted if each.path == move.path and move.written.items() <= each.written.items()
    )
    is_needed = not is_terse or _bears_on_variables(step)
    if is_needed and not (is_terse and calls):
        assert call("take_step", step=step.label)
    for node, following in pairwise(move.path):
        if node in step.bookkeeping:
            continue
        if isinstance(node, steps.Choice) and is_needed:
            assert call("choose", step=step.label, option=str(node.options.index(following) + 1))
        elif isinstance(node, steps.Bind) and node.variable.chosen:
            assert call("choose", step=step.label, option=as_option(bound.written[node]))
        elif node in calls:
            _operate(table, agent, call, *calls[node], deeds.get(node), move.path)


def _bears_on_variables(step):
    own = [
        node for node in step.nodes if node not in step.bookkeeping and not isinstance(node, steps.Operation)
    ]
    parts = (part for node in own for expr in steps.expressions(node) for part in walk(expr))
    return any(isinstance(part, Name) and part.name != "msg" for part in parts)


def _operate(table, agent, call, operation, target, told, deed, path):
    arguments = {OPERATIONS[operation].parameters[0].name: target} if target else {}
    given = {"send_message": {"label": told}, Act.COMMIT: {"value": deed and to_json(deed.value)}}
    given[Act.CALL_TOOL] = given[Act.ISSUE] = {"key": deed and to_json(deed.value)}
    reply = call(operation, **arguments, **given.get(operation, {}))
    own = [each for each in table.running if each.agent == agent]
    if operation == Act.CALL_TOOL and reply is None:
        reply = table.reply(
            own[-1], "ok" if told == "ok" else "timeout" if deed.takes_effect else "no_effect"
        )
    elif operation == Act.ISSUE and reply["status"] == "issued" and _is_at_once(deed.action, path):
        table.reply(own[-1])
    elif operation == Act.AWAIT_EFFECTS:
        for start in own:
            reply = table.reply(start)
    elif operation == Act.RECEIVE_OR_TIMEOUT and told is FALSE:
        reply = table.befall(agent, "expire")
    assert reply, f"{agent} is kept waiting in {operation}"
    assert operation in (Act.ISSUE, Act.COMMIT) or _told(operation, reply) == told, (operation, reply, told)


def _is_at_once(issue, path):
    return next(node for node in issue.body if isinstance(node, steps.Choice)).options[0] in path


def _told(operation, reply):
    if operation == Act.CALL_TOOL:
        return reply["status"]
    if operation in (Act.TRY_LOCK, Act.RECEIVE_OR_TIMEOUT):
        return TRUE if reply["status"] in ("acquired", "received") else FALSE
    if "ok" in reply:
        return TRUE if reply["ok"] else FALSE
    return reply.get("label", reply.get("value", reply.get("key")))


# Every accepted run is a path


def run_wildly(protocol, random, mode="order", error_rate=0.2, most_turns=250):
    """Agents that blunder, poll, time out and interleave their calls. A rejection must change nothing."""
    table = _seated(protocol, start := random.choice(list(Machine(protocol).initial_states())), mode)
    referee, turn = table.referee, None
    walkers = {agent: Walker(referee, agent, random.random(), error_rate) for agent in protocol.agents}
    for _ in range(most_turns):
        free = [agent for agent in walkers if referee.is_active(agent) and not referee.is_in_a_call(agent)]
        waiting = [agent for agent in walkers if referee.is_waiting(agent)]
        if referee.outcome or len(table.records) > 2 * most_turns:
            break
        assert free or table.running or any(map(referee.can_give_up, waiting)), "a deadlock went unnoticed"
        if turn not in free or random.random() < 0.4:  # In bursts, so that one agent can overtake another.
            turn = random.choice([*free, *table.running] * 8 + waiting)
        if turn in waiting:
            table.befall(turn, "expire")
        elif turn not in free:
            tool = next(each for each in protocol.topology.tools if each.id == turn.result["tool"])
            table.reply(turn, random.choice(["ok", "timeout", "no_effect"]) if tool.may_time_out else "ok")
        elif intent := walkers[turn].intent():
            operation, arguments = intent
            if operation == "receive_message" and random.random() < 0.2:
                operation, arguments = "poll_channels", {"channel_ids": [arguments["channel_id"]]}
            before, steps_before = table.snapshot(), len(table.records)
            if reply := table.call(turn, operation, arguments):
                walkers[turn].hear(reply)
            if table.records[steps_before].decision == "rejected":
                assert table.snapshot() == before
    return table, start


def is_a_path(protocol, start, records):
    """Whether some path has each agent's calls, with their results, grouped into its steps. None if unsure.

    A step that ended before another began comes first on the path, and messages keep their identity.
    """
    machine, calls = Machine(protocol), _accepted(protocol, records)
    channels = [] if protocol.assigned_directly else [channel.id for channel in protocol.topology.channels]
    pending = [(start, (0,) * len(calls), 0, ((),) * len(channels))]
    seen = set(pending)
    while pending and len(seen) < _MOST_STATES:
        state, made, began, queues = pending.pop()
        if all(count >= len(own) for count, own in zip(made, calls.values(), strict=True)):
            return True
        for index, (agent, own) in enumerate(calls.items()):
            for move in (each for each in machine.attempts(state, agent) if isinstance(each, Move)):
                wanted = [tuple(rest) for _, *rest in _calls_on(machine, move, state)]
                if machine.is_done(move.after(state), agent) and not machine.is_done(state, agent):
                    wanted.append(("signal_done", None, None))
                given = own[made[index] : made[index] + len(wanted)]
                timed = [record.step for record, call in given if call[0] != "signal_done"]
                is_whole = len(timed) == sum(call[0] != "signal_done" for call in wanted)
                if [call for _, call in given] != wanted[: len(given)] or not (timed or is_whole):
                    continue
                if timed and is_whole and timed[-1] < began:
                    continue
                if (moved := _moved(dict(zip(channels, queues, strict=True)), given, wanted)) is not None:
                    counts = (*made[:index], made[index] + len(given), *made[index + 1 :])
                    node = (move.after(state), counts, max([began, *timed[:1]]), moved)
                    pending += [] if node in seen else [node]
                    seen.add(node)
    return None if pending else False


def _accepted(protocol, records):
    """Each agent's calls that did something, with the record at which they did it."""
    calls = {agent: [] for agent in protocol.agents}
    unsure = {tool.id for tool in protocol.topology.tools if tool.may_time_out}
    for record in records:
        operation, result, status = OPERATIONS.get(record.operation), record.result, record.status
        if not operation or not (operation.macros or status == "done"):
            continue
        name = operation_of(operation.macros[0]).name if operation.macros else "signal_done"
        if name == Act.CALL_TOOL:
            # An effect counts from its start, unless only the reply can tell.
            counts_now = status == "gone" or (status == "running") != (result.get("tool") in unsure)
            if "key" not in result or not counts_now:
                continue
            result = {**result, "status": "ok"} if status == "running" else result
        elif (
            status in ("error", "waiting", "running", "none")
            or record.operation == "next_task"
            or (status == "timeout" and name != Act.RECEIVE_OR_TIMEOUT)
        ):
            continue
        target = next((result[key] for key in ("lock", "channel", "store", "tool") if key in result), None)
        calls[record.agent].append((record, (name, target, _told(name, result))))
    return calls


def _moved(queues, given, wanted):
    """The step of each queued message's send, after some calls; None if a receive got another message."""
    for index, (name, target, told) in enumerate(wanted):
        record = given[index][0] if index < len(given) else None
        if target in queues and name == "send_message":
            queues[target] += (record and record.step,)
        elif target in queues and told is not FALSE:
            if record and queues[target][0] not in record.links:
                return None
            queues[target] = queues[target][1:]
    return tuple(queues.values())


def replays(table):
    again = Referee(table.referee.protocol, table.referee.mode, table.referee.settings)
    inputs = (Call.of(record) for record in table.records if not record.derived)
    return [record for call in inputs for record in again.apply(call)] == table.records


def compare(seed):
    """Both directions on one protocol. Gives a count of what was covered."""
    covered = Counter()
    if not (found := sample(seed)):
        return covered
    (made, protocol, is_split), random = found, Random(seed)
    for mode in ("topology", "observe"):
        assert replays(run_wildly(protocol, random, mode, most_turns=60)[0])
    if is_split:
        assert replays(run_wildly(protocol, random)[0])
        return Counter(split=1)
    covered["steps followed"] += sum(follow_a_path(protocol, random, is_terse=each) for each in (False, True))
    result = check(made, Options(Engine.EXPLORER, timeout=10))
    for mode in ("order", "order", "mediated"):
        table, start = run_wildly(protocol, random, mode)
        assert replays(table)
        codes = {finding.code: finding for finding in table.referee.findings}
        errors = [each.message for each in codes.values() if each.severity is Severity.ERROR]
        assert not errors or result.verdict is not Verdict.VERIFIED or Code.CHANNEL_BOUND in codes, errors
        # A step that is refused half way is no move of the machine.
        if not any(
            each.result.get("error") in list(Code) and each.decision == "rejected" for each in table.records
        ):
            verdict = is_a_path(protocol, start, table.records)
            assert verdict is not False, mode
            covered["runs that are paths" if verdict else "runs too large to tell"] += 1
        covered["deadlocks"] += Code.DEADLOCK in codes
        covered["runs of verified protocols"] += result.verdict is Verdict.VERIFIED
    return covered + Counter(protocols=1)


if __name__ == "__main__":
    total = Counter()
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        try:
            total += compare(seed)
        except Exception as error:
            total["failures"] += 1
            print(f"seed {seed}: {error!r}"[:300], describe_failure(error))
    print(dict(total))
    sys.exit(bool(total["failures"]))
