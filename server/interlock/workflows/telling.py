"""A workflow's run as a `Trace`: a lane for each node, a step for each execution, and data as messages."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from interlock.core import Event, EventKind, Step, Trace, counted, listed
from interlock.workflows.model import (
    Execution,
    Failure,
    Item,
    Node,
    Platform,
    Ports,
    Role,
    Run,
    Status,
    Surfaced,
    Workflow,
)

MOST_STEPS = 200
_LONGEST_CLAUSE = 100
_LONGEST_STRING = 500
_LONGEST_VALUE = 2_000
_MOST_NAMES = 4

_ENTRIES = "error", "input", "output"
_FAILS = {
    Surfaced.THROWN: "fails",
    Surfaced.SWALLOWED: "fails, and carries on",
    Surfaced.ROUTED: "fails, and takes its error branch",
    Surfaced.STATUS: "passes on an error reply",
}
# It yields piece by piece, so a huge or circular value costs only what is shown of it.
_ENCODER = json.JSONEncoder(indent=2, ensure_ascii=False, check_circular=False, default=str)


def trace_of(workflow: Workflow, run: Run, *, fatal: Execution | None = None) -> Trace:
    """Of a long run, only the steps around `fatal`, or else the last ones.

    The state has three variables: the `input`, `output` and `error` of the latest step.
    """
    total = len(run.executions)
    first = max(min(fatal.index - MOST_STEPS // 2 if fatal else total, total - MOST_STEPS), 0)
    told = run.executions[first : first + MOST_STEPS]
    names = _names(workflow)

    events: dict[int, list[Event]] = defaultdict(list)
    receivers = {}
    for reader in told:
        for source, what in _arrivals(run, reader, first):
            channel = f"{names[source.node]} → {names[reader.node]}"
            receivers[channel] = (names[reader.node],)
            for kind, end in ((EventKind.SEND, source), (EventKind.RECEIVE, reader)):
                events[end.index].append(Event(kind, channel, what, workflow.nodes[end.node].span))

    steps = [
        Step(
            agent=names[each.node],
            label=each.node,
            span=workflow.nodes[each.node].span,
            text=_doing(workflow, each),
            events=tuple(events[each.index]),
            changes=_state(each),
        )
        for each in told
    ]
    if later := total - first - len(told):
        steps[-1] = replace(steps[-1], text=f"{steps[-1].text} (not shown: {counted(later, 'later step')})")
    return Trace(
        agents=tuple(dict.fromkeys(step.agent for step in steps)),
        steps=tuple(steps),
        initial=dict.fromkeys(_ENTRIES, ""),
        receivers=receivers,
        fatal=fatal.index - first + 1 if fatal else None,
        skipped=first,
    )


def _names(workflow: Workflow) -> dict[str, str]:
    """By id. Nodes that share a name would share a lane."""
    uses = Counter(node.name for node in workflow.nodes.values())
    return {
        node.id: node.name if uses[node.name] == 1 else f"{node.name} ({node.id})"
        for node in workflow.nodes.values()
    }


def _arrivals(run: Run, reader: Execution, first: int) -> Iterator[tuple[Execution, str]]:
    """The executions from `first` on that led to this one, each with what it handed over."""
    callers = () if reader.sources or reader.caller is None else (reader.caller,)
    handed = Counter(item.place.execution for item in reader.items_in if item.place)
    for index in dict.fromkeys((*reader.sources, *callers)):
        if first <= index < reader.index:
            what = "a call" if callers else counted(handed[index], "item") if handed[index] else "data"
            yield run.executions[index], what


def _doing(workflow: Workflow, execution: Execution) -> str:
    retried = f" on try {execution.retries + 1}" if execution.retries else ""
    if failure := execution.failure:
        return f"{_FAILS[failure.surfaced]}{retried}: {_clause(failure.message)}".removesuffix(": ")
    if execution.status is not Status.SUCCEEDED:
        return f"fails{retried}" if execution.status is Status.FAILED else "does not finish"
    if execution.reply == "":
        return f"replies with no text{retried}"
    if execution.reply:
        verb = "is cut off after" if execution.cut_off else "replies"
        return f'{verb} "{_clause(execution.reply)}"{retried}'
    return _result(workflow, workflow.nodes[execution.node], execution.outputs) + retried


def _result(workflow: Workflow, node: Node, outputs: Ports) -> str:
    taken = {port: items for port, items in outputs.items() if items}
    if not taken:
        return "puts out nothing"
    if node.role is Role.BRANCH:
        edges = (edge for edge in workflow.edges_from(node.id) if edge.source_port in taken)
        onward = [workflow.nodes[edge.target].name for edge in edges if edge.target in workflow.nodes]
        return f"branches to {_some(onward)}" if onward else "takes a branch that leads nowhere"
    items = [item for each in taken.values() for item in each]
    if len(items) > 1 or not isinstance(items[0].value, dict):
        return f"puts out {counted(len(items), 'item')}"
    # In n8n an item with no fields still sets the next node going, and no item does not.
    bare = "an empty item" if workflow.platform is Platform.N8N else "nothing"
    return f"puts out {_some(list(items[0].value)) or bare}"


def _some(names: Sequence[str]) -> str:
    shown = [_clause(name) for name in names[:_MOST_NAMES]]
    return listed([*shown, f"{len(names) - len(shown):,} more"] if len(names) > len(shown) else shown)


def _clause(text: str) -> str:
    return _cut(" ".join(text[:_LONGEST_VALUE].split()), _LONGEST_CLAUSE)


def _state(execution: Execution) -> Mapping[str, str]:
    values = _error(execution.failure), _data(execution.inputs), _data(execution.outputs)
    return dict(zip(_ENTRIES, values, strict=True))


def _error(failure: Failure | None) -> str:
    return _cut(f"{failure.message}\n{failure.detail}".strip(), _LONGEST_VALUE) if failure else ""


def _data(ports: Ports) -> str:
    """As JSON. One item stands alone, and so does one port."""
    used = {port: _values(items) for port, items in ports.items() if items}
    if not used:
        return ""
    text = ""
    for piece in _ENCODER.iterencode(used if len(used) > 1 else next(iter(used.values()))):
        text += piece if len(piece) <= _LONGEST_STRING else f'{piece[:_LONGEST_STRING]}…"'
        if len(text) > _LONGEST_VALUE:
            break
    return _cut(text, _LONGEST_VALUE)


def _values(items: Sequence[Item]) -> Any:
    return items[0].value if len(items) == 1 else [item.value for item in items[:_LONGEST_VALUE]]


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"
