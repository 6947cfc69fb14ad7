"""Puts stores, tools and the acts on them into words. None of their bookkeeping is shown."""

from collections.abc import Iterator

from interlock.core import Event, EventKind, Span, listed
from interlock.pluscal.expressions import Expr, Literal
from interlock.protocol.acts import Act
from interlock.protocol.bookkeeping import GONE, TIMEOUT
from interlock.semantics import Attempt, Fault, Machine, State, Value
from interlock.semantics.deeds import Deed
from interlock.semantics.operators import as_sequence
from interlock.semantics.records import field, members
from interlock.semantics.values import FALSE, TRUE, brief, ordered
from interlock.topology import Effect, Store, Tool

_PLAIN = {
    Act.FORGET: "forgets what it has read",
    Act.CONFIRM: "confirms its write to {target}",
    Act.RETRACT: "retracts its write to {target}",
    Act.READ: "reads {value} from {target}",
    Act.COMMIT: "commits {value} to {target}",
    Act.CHOOSE_TOOL: "chooses {target}",
    Act.PIN_TOOL: "pins {target}",
    Act.CHANGE_TOOL: "changes {target}",
    Act.REMOVE_TOOL: "removes {target}",
    Act.RECEIVE_OR_TIMEOUT: "times out on {target}",
    Act.TRY_LOCK: "finds {target} held",
}
_ANSWERS = {
    Act.VALIDATE: ("finds that what it read is still current", "finds that what it read has changed"),
    Act.AWAIT_FINAL: ("finds that all it rests on is final", "finds that it rests on a retracted write"),
    Act.CHECK_TOOL: ("finds {target} as it chose it", "finds {target} changed or gone"),
}


def described(record: Store | Tool, value: Value) -> str:
    """As the state pane shows it, such as `"buy" (not final)` or `ran "order-7"`."""
    if isinstance(record, Store):
        is_open = record.retractable and field(as_sequence(field(value, "writes"))[-1], "by") != ""
        return brief(field(value, "value"), 1000) + " (not final)" * is_open
    twice = members(value, "ran_twice")
    ran = [brief(key) + " more than once" * (key in twice) for key in ordered(members(value, "ran"))]
    pending = [brief(key) for key in ordered({field(each, "key") for each in members(value, "pending")})]
    parts = (
        ["removed"] if field(value, "listed") is FALSE else ["changed"] * (field(value, "changed") is TRUE)
    )
    parts += [f"ran {listed(ran)}"] if ran else []
    parts += [f"{listed(pending)} pending"] if pending else []
    return "; ".join(parts) or "has not run"


def public_values(record: Store | Tool, value: Value) -> dict[str, Value]:
    """What an expression can see of it, less what is still as it began and so explains nothing."""
    if isinstance(record, Store):
        return {f"{record.variable}.value": field(value, "value")}
    names = ["ran", *["ran_twice"] * bool(members(value, "ran_twice"))]
    names += ["listed"] * (field(value, "listed") is FALSE)
    return {f"{record.variable}.{name}": field(value, name) for name in names}


def told(machine: Machine, attempt: Attempt, before: State, deed: Deed) -> Iterator[tuple[Event, str]]:
    """Each event of an act, with its words. One that gets its message or lock is told by that operation."""
    action, act = deed.action, deed.action.act
    if act.attempts and deed.result is not FALSE:
        return
    target, result = action.target.id if action.target else "", brief(deed.result) if deed.result else ""
    written = " ".join(action.argument.span.text.split()) if action.argument else ""
    value = written if deed.value is None else brief(deed.value)
    kind = EventKind.GIVE_UP if act.attempts else EventKind(act)
    event = Event(kind, target, value, action.site, result=result, takes_effect=deed.takes_effect)
    if act is Act.AWAIT_EFFECTS:
        yield event, "waits for its effects"
        yield from _completions(machine, attempt.agent, before, event)
    else:
        words = plainly(act, target, value, deed.result is not FALSE)
        yield event, words or _use_of_tool(machine, attempt, before, deed, value)


def plainly(act: Act, target: str, value: str, answer: bool) -> str:
    """Empty for an act whose words depend on the state of a tool."""
    pattern = _ANSWERS[act][not answer] if act in _ANSWERS else _PLAIN.get(act, "")
    return pattern.format(target=target, value=value)


def _completions(machine: Machine, agent: str, before: State, wait: Event) -> Iterator[tuple[Event, str]]:
    for tool in machine.protocol.topology.tools:
        record = before[machine.layout.of(tool)]
        own = {field(each, "key") for each in members(record, "pending") if field(each, "by") == agent}
        for key in ordered(own):
            event = _completed(tool, record, key, wait.span)
            yield event, f"sees {tool.id} complete {event.value}"


def completion(machine: Machine, agent: str, tool: Tool, old: Value, new: Value) -> tuple[str, Event]:
    """An effect that completes by itself is shown at the `issue` that fits it best, with that one's label."""
    (key,) = (field(each, "key") for each in members(old, "pending") - members(new, "pending"))
    issues = (
        (label, action)
        for label, step in machine.protocol.role_of[agent].steps.items()
        for action in step.actions
        if action.act is Act.ISSUE and action.target is tool
    )

    def misfit(argument: Expr | None) -> int:
        return 2 * (argument.span.text != brief(key)) if isinstance(argument, Literal) else 1

    label, issue = min(issues, key=lambda pair: misfit(pair[1].argument))
    return label, _completed(tool, old, key, issue.site)


def _completed(tool: Tool, record: Value, key: Value, site: Span) -> Event:
    is_ignored = tool.effect is Effect.IDEMPOTENT and key in members(record, "ran")
    return Event(EventKind.COMPLETE, tool.id, brief(key), site, takes_effect=not is_ignored)


def _use_of_tool(machine: Machine, attempt: Attempt, before: State, deed: Deed, key: str) -> str:
    tool, is_call = deed.action.target, deed.action.act is Act.CALL_TOOL
    assert isinstance(tool, Tool)
    doing, slot = f"{'calls' if is_call else 'issues'} {tool.id} for {key}", machine.layout.of(tool)
    if isinstance(attempt, Fault) and attempt.path[-1] in deed.action.body:
        return doing
    if deed.result == TIMEOUT:
        if tool.effect is Effect.NONE:
            return f"{doing}, which times out"
        return f"{doing}, which times out {'after taking' if deed.takes_effect else 'with no'} effect"
    if deed.result == GONE or (not is_call and slot not in attempt.written):
        return f"{doing}, but it is gone"
    if tool.effect is Effect.IDEMPOTENT and deed.value in members(before[slot], "ran"):
        return f"{doing}, which has run already"
    return (
        doing
        if is_call
        else f"{doing}, which {'completes at once' if deed.takes_effect else 'stays pending'}"
    )
