"""What Claude is told about protocols and their faults."""

from collections.abc import Iterable, Iterator

from interlock.core import Code, Finding, Span
from interlock.report import full_message, numbered, other_places

_MAX_FINDINGS = 8
_FIRST_STEPS, _LAST_STEPS = 20, 60
_WAITS = ("acquire_counter", "acquire_lock", "receive", "await_final")

_COORDINATION = """\
A workspace describes a team of concurrent agents. ir.json lists the agents, the resources (a Lock has one \
holder; a Counter is a pool of units) and the channels (first-in, first-out queues, each with its senders, \
receivers and labels). Protocol.tla says what each agent does, in the C syntax of PlusCal. A model checker \
tries every interleaving and every choice.

- Everything from one label to the next is one atomic step. A step that would have to wait is not taken.
- The operations are send(channel, "label"), receive(channel, variable), acquire_lock(lock), \
release_lock(lock), acquire_counter(counter) and release_counter(counter). A receive waits for a message and \
takes the first, whatever its label. A send never waits.
- `either { ... } or { ... };` is a free choice among the branches that can move. So receiving from a \
different channel in each branch takes whichever message is there.
- Work is `skip;` with a comment, `\\* domain: what is done`, under a label of its own.
- A label is needed on a process's first statement, on every `while`, after a `goto`, after an `if` or \
`either` that holds a label or a `goto`, and between two changes to one variable, channel or lock. Give each \
receive and acquire a label of its own, or make it the first statement of an `either` branch.
- Labels are unique in the file. `goto` stays within its process, and `goto Done` ends it. Control runs on \
into the next label, so end each handler with a `goto`.
- Every variable must stay within a few values.

A protocol verifies if no schedule deadlocks, breaks an invariant or an assertion, or releases another's \
lock; if some schedule finishes from every state; and if every run ends with all locks free, all counters \
restored and all messages read."""

_HAZARDS = """\
ir.json may also list stores (one shared value each) and tools. Their macros and variables are generated: \
never edit those, and begin no name with an underscore. Below, x, ok and result are variables of the \
process; declare ok = FALSE and result = "".

- read(store, x) copies the value, and the read joins the agent's context. commit(store, value) writes a \
value of the same kind as the initial one. A read leaves the context when the agent reads that store again, \
commits to it or calls forget(). validate(ok) sets ok to FALSE if another agent has changed anything in the \
context.
- A write to a retractable store stays open until the agent that made it calls confirm(store) or \
retract(store), as it must on every path. What an agent commits or sends rests on each open write that \
reached it. await_final(ok) waits until all of those are confirmed (ok is TRUE) or one is retracted.
- choose_tool(tool) plans with the tool as it is now; pin_tool(tool) also keeps that version. \
change_tool(tool) and remove_tool(tool) alter it. check_tool(tool, ok) sets ok to FALSE if it is gone or not \
the one chosen.
- call_tool(tool, key, result) gives "ok", "gone" or, if the tool may_time_out, "timeout", with or without \
its effect. The key names the effect. issue(tool, key) starts an effect and goes on; await_effects() waits \
for all that the agent has issued.
- receive_or_timeout(channel, x, ok) and try_lock(lock, ok) set ok to FALSE in place of waiting.
- Expressions may use store.value, tool.listed, and tool.ran, the set of keys whose effect has taken place.
- A step holds one read or commit for each store, and one macro other than check_tool for each tool. Give \
forget, confirm, retract and await_effects a step of their own, and begin a step with await_final. Keep \
validate and check_tool in the same step as what they guard.

These are errors too, though must_exclude in ir.json can choose among the first four:
- stale-generation: a commit or an effect with a read in the context that another agent has changed since;
- causal-cascade: an effect that rests on a write which is retracted, before or after it;
- effect-reordering: an agent's effect completes before one that it issued earlier;
- phantom-tool: a call of a tool that another agent changed or removed after it was chosen;
- duplicate-effect: the effect of an at-most-once tool runs twice for one key."""

LANGUAGE = f"{_COORDINATION}\n\n{_HAZARDS}"

GATE_RULES = """\
A patch is accepted only if it is small, touches the cause, and makes the whole protocol verify. It must \
keep the user's intent, so it is refused if it:
- removes an agent, a work step, a choice or a message, or makes one unreachable;
- lets a work step run without a lock that it held before;
- weakens an invariant, an assertion, a macro, the bound or Protocol.cfg;
- excuses the fault, by `service`, `consumable`, a larger counter or an `interlock: ignore` comment;
- changes the stores, the tools, must_exclude or faults in ir.json;
- removes a read, commit, confirm, retract, call, issue or change of a tool, adds a call, issue, retract or \
change of a tool, changes a key or the order of effects, or lets a commit run twice;
- hides what work rests on: by forget(), by store.value in place of a read, by a confirm ahead of the \
decision, or by reading or choosing again without doing the work again;
- adds receive_or_timeout or try_lock.
You may move statements, release a lock around a wait and take it again, and add statements, labels, message \
labels, channels and locks. Remove a statement only if it is itself the fault, such as a second release. \
pin_tool may replace choose_tool. An effect may be left out under an `if` that tests only the ok of \
await_final or check_tool, tool.listed, or whether its key is in tool.ran; after a failed validate, go back \
to the read. Never send a label that means something else just to unblock a reader: declare a new one in \
ir.json and handle it. A new channel or lock goes both in ir.json and among the algorithm's variables."""

REPAIR = f"You mend a faulty protocol with the smallest natural patch.\n\n{LANGUAGE}\n\n{GATE_RULES}"

_RACE = (
    "Usually another agent's step comes between a read and the write that depends on it: hold one lock over "
    "both. If the rule is about order, make the later agent wait for a message from the earlier one. If "
    "an effect went by a read of a store, hold one lock from that read to the effect, and around each commit."
)
_STRATEGIES = {
    Code.DEADLOCK: (
        "See what each stuck agent waits for. If they hold each other's locks, take the locks in one order "
        "everywhere. If the sender has finished or took another branch, add the send on the path that lacks "
        "it. If both sides wait to receive, change who sends first. If a lock or unit is kept on some path, "
        "release it there; if it is held across a wait, give it up for the wait. If an agent reads several "
        "senders in a fixed order, accept any order with `either`. If an agent waits at await_final, have "
        "the agent that committed confirm on the path that leaves its write open."
    ),
    Code.FOREIGN_RELEASE: "Add the acquire on the path that lacks it, or remove a second release.",
    Code.ORPHAN_LOCK: "Release the lock on the path that leaves with it, often an early exit or a rejection.",
    Code.UNDRAINED_CHANNEL: (
        "The receiver finishes too soon. Add the receive on the path that lacks it, or keep the receiver "
        "until its senders have said that they are done."
    ),
    Code.UNDECLARED_LABEL: "Correct the label if it is a slip. If it is a new kind, declare and handle it.",
    Code.WRONG_ENDPOINT: "Use the channel that joins these two agents in this direction, or add one.",
    Code.INVARIANT: _RACE,
    Code.ASSERTION: _RACE,
    Code.CANNOT_FINISH: "A loop has no way out. On every path, send or handle the message that ends it.",
    Code.COUNTER_IMBALANCE: "Pair each acquire with exactly one release on every path, retries included.",
    Code.STALE_GENERATION: (
        "Hold one lock from the read to the commit or effect, and around every commit to that store. Or, in "
        "the step of the commit: validate(ok); if (ok) { commit(...); } else { goto the read; };"
    ),
    Code.CAUSAL_CASCADE: (
        "Hold the effect: await_final(ok); if (ok) { the effect; }; and confirm or retract each write on "
        "every path. An agent that then takes up another task may forget() where ok is FALSE."
    ),
    Code.EFFECT_REORDERING: "Put a step with await_effects() between the two effects.",
    Code.PHANTOM_TOOL: (
        "Use pin_tool in place of choose_tool. Or, in the step of the call: check_tool(tool, ok); "
        "if (ok) { the call; } else if (tool.listed) { goto the choice; };"
    ),
    Code.DUPLICATE_EFFECT: (
        "A call that timed out may have taken effect. Keep its key, and retry only if key \\notin tool.ran."
    ),
}


def strategy(faults: Iterable[Finding]) -> str:
    return "\n".join(dict.fromkeys(_STRATEGIES[fault.code] for fault in faults if fault.code in _STRATEGIES))


def shape(fault: Finding) -> str:
    """What faults with a like remedy have in common. It holds no name of the user's."""
    if fault.trace is None:
        return fault.code
    operations = {wait.span.text.partition("(")[0] for wait in fault.trace.waits}
    waits = [kind for kind in _WAITS if kind in operations]
    return " ".join([fault.code, *waits, "cycle" if fault.trace.cycle else "chain"])


def explained(findings: Iterable[Finding]) -> str:
    """Each place is quoted as well as numbered, since the model does not see the text of a patched file."""
    return "\n\n".join("\n".join(_lines(finding)) for finding in list(findings)[:_MAX_FINDINGS])


def _lines(finding: Finding) -> Iterator[str]:
    yield f"{finding.severity}[{finding.code}] {_where(finding.span)}"
    yield full_message(finding)
    steps = [f"  {step.text} {_where(step.span)}" for step in numbered(finding)]
    if len(steps) > _FIRST_STEPS + _LAST_STEPS:
        steps[_FIRST_STEPS:-_LAST_STEPS] = ["  ..."]
    yield from steps
    if finding.trace and finding.trace.fatal:
        yield f"Step {finding.trace.fatal} is the fault, or makes it certain."
    yield from (f"{note.text} {_where(note.span)}" for note in other_places(finding))
    yield from (f"Suggestion: {fix.title}" for fix in finding.fixes)


def _where(span: Span) -> str:
    return f"({span.source.name}:{span.line}: {span.source.line(span.line).text.strip()[:200]})"
