"""One record in words, which follow its agent's name. Any record that the reader accepts has some."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from interlock.check.acts import plainly
from interlock.contracts import FAILURES
from interlock.core import Code, listed
from interlock.protocol.acts import Act
from interlock.runtime.recording.format import END, RUNNING, WAITING, Decision, Record

_LONGEST_VALUE, _LONGEST_TEXT = 60, 240
_ACTS = {act.value: act for act in Act}
_TARGETS = ("channel", "lock", "store", "tool")
_PLAIN = {
    "signal_done": "finishes",
    "legal_actions": "asks what it may do",
    "await_effects": "sees its effects complete",
    "expire": "stops waiting",
    "chat": "asks its model",
}
_AWAITED = {"await_effects": "its effects", "await_final": "all it rests on to be final"}
_FAILURES = {"timeout": "has no answer from {}", "no_effect": "sees {} time out with no effect"}


def words_of(record: Record, tool: str = "") -> str:
    """`tool` is the name of the one that replies, which the record of a reply does not hold."""
    if record.decision is Decision.REJECTED:
        text = f"tries {_call(record)}"
    else:
        text = f"repeats the call of step {record.repeats}" if record.repeats else _done(record, tool)
    remarks = [record.reason] * bool(record.reason)
    remarks += (alarm.message for alarm in record.findings if alarm.message not in record.reason)
    remarks += _repeated_failures(record) if record.agent else ()
    remarks += [f"it declines its task: {record.refusal}"] * bool(record.refusal)
    text += " (untrusted input)" * record.untrusted
    text += f" (fault: {record.fault.kind})" if record.fault else ""
    return f"{text}: {_prose('; '.join(remarks))}" if remarks else text


def target_of(record: Record) -> str:
    """The channel, resource, store or tool that it reached, or else those that it asked for."""
    reached = (record.result[name] for name in _TARGETS if name in record.result)
    asked = (value for name, value in record.arguments.items() if name.endswith(("_id", "_ids")))
    target = next(reached, None) or next(asked, "")
    return listed(map(str, target), "or") if isinstance(target, list) else str(target)


def value_of(record: Record) -> str:
    """Its message, a tool's key, or the value that it reads or writes."""
    result = record.result
    if "label" in result:
        fields = result.get("fields")
        return _shown({"label": result["label"], **fields} if isinstance(fields, dict) else result["label"])
    name = "key" if "tool" in result else "value"
    return _shown(result[name]) if name in result else ""


def _repeated_failures(record: Record) -> Iterator[str]:
    """Only a contract's first violation, and first error, is a finding."""
    for id, verdict in record.verdicts.items():
        if verdict in FAILURES and not any(f"contract {id} " in each.message for each in record.findings):
            yield f"the contract {id} {'is violated' if verdict == 'violated' else 'cannot be evaluated'}"


def _done(record: Record, tool: str) -> str:
    name, given, target, value = record.operation, record.arguments, target_of(record), value_of(record)
    match name, record.status:
        case "call_tool" | "issue", status if status != WAITING:
            return _use_of_tool(record, f"{target} for {value}" if value else target)
        case "next_task", status:
            return _task(status, record.result)
        case _, status if status == WAITING:
            return f"waits {_awaited(record, target)}"
        case _, "timeout":
            return f"times out on {target}" if target else "times out"
        case _, "error" if record.result.get("error") == Code.DEADLOCK:
            return "is told of the deadlock"
        case _, "error":
            return f"is told: {_prose(record.result.get('message'))}"
        case _, "sent":
            return f"sends {value} on {target}"
        case _, "received":
            return f"receives {value} from {target}"
        case _, "acquired" | "released" as status:
            left = f" ({record.result['remaining']} free)" if "remaining" in record.result else ""
            return f"{status[:-1]}s {target}{left}"
        case _, "already_held":
            return f"holds {target} already"
        case _, "none":
            return f"finds no message on {target}"
        case _ if name in _PLAIN:
            return _PLAIN[name]
        case _ if name in _ACTS:
            return plainly(_ACTS[name], target, value, bool(record.result.get("ok"))) or _call(record)
        case "post_content", _:
            return f"posts {_shown(given.get('content'))} as {record.result.get('ref')}"
        case "get_content", status:
            return f"{'gets' if status == 'ok' else 'does not find'} {given.get('ref')}"
        case "report_progress", _:
            return f"reports {_shown(given.get('label'))}"
        case "choose", _:
            return f"chooses {given.get('option')} at {given.get('step')}"
        case "take_step", _:
            return f"goes through {given.get('step')}"
        case "tool_reply", _:
            return _reply(given, tool or f"the tool of step {given.get('step')}")
        case "policy", _:
            return _ruling(given)
        case "leave" | "stop", _:
            return f"{'leaves' if record.agent else 'is stopped'}: {_prose(given.get('reason'))}"
    return f"ends as {record.status}" if name == END else f"calls {_call(record)}"


def _use_of_tool(record: Record, use: str) -> str:
    has_replied = "value" in record.result or "message" in record.result
    doing = "issues" if record.operation == "issue" else "ends its call of" if has_replied else "calls"
    if record.status == RUNNING:
        return f"starts {use}"
    endings = {"timeout": ", which times out", "gone": ", but it is gone", "error": ", which fails"}
    return f"{doing} {use}{endings.get(record.status, '')}"


def _reply(given: Mapping[str, Any], tool: str) -> str:
    if given.get("outcome") == "ok":
        return f"gets {_shown(given.get('value'))} from {tool}"
    failure = _FAILURES.get(str(given.get("outcome")), "sees {} fail").format(tool)
    return f"{failure}: {_prose(given['message'])}" if given.get("message") else failure


def _ruling(given: Mapping[str, Any]) -> str:
    asked = "approved" if given.get("approved") else "not approved"
    outcome = {"allow": "allowed", "rewrite": "rewritten", "escalate": asked}.get(
        str(given.get("action")), "blocked"
    )
    rules = given.get("rules")
    under = f" under {_prose(listed(map(str, rules)))}" if rules and isinstance(rules, list) else ""
    return f"hears that its call is {outcome}{under}"


def _task(status: str, result: Mapping[str, Any]) -> str:
    return {
        WAITING: "asks for its next task",
        "work": f"works: {result.get('task')}",
        "choose": f"is asked to choose at {result.get('step')}",
        "done": "is told that it has finished",
    }.get(status, "gets no task")


def _awaited(record: Record, target: str) -> str:
    if record.operation.startswith("receive"):
        return f"for a message on {target}"
    if record.operation.startswith("acquire") or record.operation in _AWAITED:
        return f"for {_AWAITED.get(record.operation, target)}"
    return f"for a ruling on {_call(record)}" if "tool" in record.result else f"in {_call(record)}"


def _call(record: Record) -> str:
    given = ", ".join(_shown(value) for value in record.arguments.values() if value is not None)
    return f"{_cut(record.operation, _LONGEST_VALUE)}({_prose(given)})"


def _shown(value: object) -> str:
    return _cut(json.dumps(value, ensure_ascii=False), _LONGEST_VALUE)


def _prose(text: object) -> str:
    return _cut(str(text), _LONGEST_TEXT)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."
