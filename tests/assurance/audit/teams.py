"""Runs for an audit to read: made by the real referee, or written as spans."""

import json
from itertools import count

from interlock.assurance.audit import audit
from interlock.core import Source
from interlock.runtime.recording import Header, Writer
from tests.runtime.monitor.table import Table, protocol_of
from tests.workspaces import workspace

AGENTS = "ann", "bob", "cy"
CHANNELS = {"ab": ("ann", "bob", ["note"]), "bc": ("bob", "cy", ["note"])}


class Team(Table):
    """Its protocol asks for nothing, so in `observe` mode a test can make any call."""

    def __init__(self, folder, mode="observe", functions=(), task=None, own=None, processes=None, **keys):
        processes = processes or dict.fromkeys(AGENTS, "idle: skip;")
        if own:
            keys["agents"] = [{"id": agent, "tools": own.get(agent, [])} for agent in processes]
        self.file, self.workspace = folder / "run.jsonl", workspace(processes, channels=CHANNELS, **keys)
        settings = {"tools": list(functions), **({"task": task} if task else {})}
        super().__init__(protocol_of(self.workspace), mode, settings)

    def use(self, agent, tool, value="done", outcome="ok", notes=None, **arguments):
        """Calls a tool, and gives the step of its start."""
        self.call(agent, "call_tool", {"tool_id": tool, "arguments": arguments}, **(notes or {}))
        start = self.records[-1]
        if start.status == "running":
            self.reply(start, outcome, value=value)
        return start.step

    def tell(self, sender, receiver, **notes):
        """Passes a message on, and gives the step of its send."""
        channel = sender[0] + receiver[0]
        self.call(sender, "send_message", {"channel_id": channel, "label": "note"}, **notes)
        sent = self.step
        self.call(receiver, "receive_message", {"channel_id": channel})
        return sent

    @property
    def step(self):
        return self.records[-1].step

    def audited(self, *, finish=True):
        for agent in AGENTS if finish else ():
            self.call(agent, "signal_done")
        self.file.unlink(missing_ok=True)
        header = Header.of(self.workspace, self.referee.mode, self.referee.settings)
        with Writer.create(self.file, header) as writer:
            writer.append(*self.records)
        (run,) = audit(self.file)
        assert run.verdict != "invalid", run.result.findings
        return run


def found(run):
    """The code, step and agent of each listed violation that took place."""
    errors = (each for each in run.violations if each.finding.severity == "error")
    return [(each.code, each.step, each.agent) for each in errors]


def told(violation):
    return [note.text for note in violation.finding.notes]


def rules(own=None, **keys):
    agents = [{"id": agent, "tools": (own or {}).get(agent, [])} for agent in AGENTS]
    return Source(
        "ir.json", json.dumps({"agents": agents, "resources": [], "channels": [], **keys}, indent=1)
    )


def any_value(value):
    match value:
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(value)}
        case float():
            return {"doubleValue": value}
        case list():
            return {"arrayValue": {"values": [*map(any_value, value)]}}
        case dict():
            return {"kvlistValue": {"values": pairs(value)}}
    return {"stringValue": value}


def pairs(values):
    return [{"key": key, "value": any_value(value)} for key, value in values.items() if value is not None]


class Spans:
    """Times are in milliseconds. A keyword such as `tool_name` is the attribute `gen_ai.tool.name`."""

    def __init__(self, folder, trace="ab" * 16):
        self.file, self.trace, self.all, self._ids = folder / "spans.json", trace, [], count(1)
        self.root = None
        self.root = self.add(None, None, 0, 1000)

    def add(self, operation, parent, start, end=None, *, error=None, links=(), more=None, **attributes):
        named = {f"gen_ai.{key.replace('_', '.')}": value for key, value in attributes.items()}
        span = {
            "traceId": self.trace,
            "spanId": f"{next(self._ids):015x}a",
            "parentSpanId": (parent or self.root or {}).get("spanId", ""),
            "name": operation or "request",
            "startTimeUnixNano": str(10**18 + start * 10**6),
            "endTimeUnixNano": str(10**18 + (start + 1 if end is None else end) * 10**6),
            "attributes": pairs({"gen_ai.operation.name": operation, **named, **(more or {})}),
            "links": [{"traceId": self.trace, "spanId": each["spanId"]} for each in links],
            "status": {"code": 2, "message": error} if error else {},
        }
        self.all.append(span)
        return span

    def agent(self, name, start=1, end=999, parent=None, task=None, **more):
        messages = task and [{"role": "user", "parts": [{"type": "text", "content": task}]}]
        return self.add("invoke_agent", parent, start, end, agent_name=name, input_messages=messages, **more)

    def tool(self, parent, name, start, end=None, arguments=None, result=None, **more):
        content = {"tool_call_arguments": arguments, "tool_call_result": result}
        return self.add("execute_tool", parent, start, end, tool_name=name, **content, **more)

    def memory(self, parent, verb, start, **records):
        held = [{"id": name, "content": content} for name, content in records.items()]
        return self.add(f"{verb}_memory", parent, start, memory_store_id="notes", memory_records=held)

    def audited(self, **keys):
        self.file.write_text(json.dumps(export(self.all)))
        (run,) = audit(self.file, rules(**keys))
        assert run.verdict != "invalid", run.result.findings
        return run


def export(spans):
    resource = {"attributes": pairs({"service.name": "desk"})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}
