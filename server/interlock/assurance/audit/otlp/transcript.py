"""The spans of one trace as the records that the monitor would have written."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from interlock.assurance.audit.otlp import content
from interlock.assurance.audit.otlp.tree import Kind, Moment, Node
from interlock.protocol.acts import Act
from interlock.runtime.recording import END, RUNNING, Claim, Decision, Place, Record
from interlock.topology import Topology

LISTING = "spans"
"""The made-up text, with a line for each span, into which the records point."""
MARK = "report_progress"
"""The operation for the `interlock.` attributes of a span that is otherwise no step."""

_Party = tuple[str, str]
"""An agent and its actor."""
_OK = {"status": "ok"}


class Transcript:
    def __init__(self, nodes: Mapping[str, Node], topology: Topology) -> None:
        self._nodes = nodes
        self._stores = {store.id: store for store in topology.stores}
        self._routes = {
            (a, b): each.id for each in topology.channels for a in each.senders for b in each.receivers
        }
        self.steps: list[tuple[Record, str, Node]] = []
        """Each with its actor and its span."""
        self.lines: dict[Node, int] = {}
        self.receivers: dict[str, tuple[str, ...]] = {}
        self.unknown_memories = 0
        """How many operations on a memory do not say which records they touch."""
        self._thoughts: dict[str, int] = {}
        """By actor: the step of its model's last answer, on which what it does next rests."""
        self._writes: dict[tuple[str, str], int] = {}
        self._sent: dict[tuple[Node, Node, str], int] = {}
        events = [event for node in nodes.values() for event in self._events(node)]
        for _, _, happen in sorted(events, key=lambda event: event[:2]):
            happen()

    def end(self) -> None:
        """The run has finished unless an outermost span has failed."""
        tops = [node for node in self._nodes.values() if node.above is None]
        failed = [
            node
            for node in tops
            if node.span.error is not None and (node.kind is Kind.AGENT or not node.span.parent)
        ]
        unfinished = {node.agent: node.span.error or "it failed" for node in failed}
        result = {"status": "stopped", "unfinished": unfinished} if failed else {"status": "finished"}
        self._add(max(failed or tops, key=lambda node: node.ends), END, {}, result, by=("", ""))

    def _events(self, node: Node) -> Iterator[tuple[Moment, int, Callable[[], object]]]:
        for linked in self._linked(node):
            if linked.agent != node.agent:
                source, own = (linked.agent, linked.actor), (node.agent, node.actor)
                when = (linked.ends, 1) if linked.ends < node.begins else (node.begins, -2)
                yield *when, partial(self._send, linked, node, "link", source, own)
                yield node.begins, -1, partial(self._receive, linked, node, "link", source, own)
        if node.kind is Kind.AGENT:
            yield node.begins, 0, partial(self._hand_over, node, "task")
            answer = "result" if node.span.error is None else "error"
            yield node.ends, 0, partial(self._hand_over, node, answer)
        elif node.kind is Kind.TOOL:
            yield node.begins, 0, partial(self._start_tool, node)
            yield node.ends, 0, partial(self._end_tool, node)
        elif node.kind:
            yield node.ends, 0, partial(self._think if node.kind is Kind.MODEL else self._remember, node)
        else:
            if content.is_untrusted(node.span):
                yield node.begins, 0, partial(self._mark, node, untrusted=True)
            if content.claims_of(node.span) or node.span.text("interlock.refusal"):
                yield node.ends, 0, lambda: self._mark(node, **self._notes(node))

    def _mark(self, node: Node, **notes: Any) -> None:
        links = [self._thoughts.get(node.actor, 0)]
        self._thoughts[node.actor] = self._add(node, MARK, {"label": node.span.name}, _OK, links, **notes)

    def _hand_over(self, node: Node, label: str) -> None:
        ends = node.caller, (node.agent, node.actor)
        sender, receiver = ends if label == "task" else reversed(ends)
        self._send(node, node, label, sender, receiver)
        self._receive(node, node, label, sender, receiver)

    def _send(self, node: Node, to: Node, label: str, sender: _Party, receiver: _Party) -> None:
        channel = self._channel(sender, receiver)
        text = node.task if label == "task" else content.answer_of(node.span)
        arguments = {"channel_id": channel, "label": label, **({"content": text} if text else {})}
        result = {"status": "sent", "channel": channel, "label": label}
        links = [self._thoughts.get(sender[1], 0), *(node.steps[-1:] if label == "link" else ())]
        notes = self._notes(node) if label in ("result", "error") else {}
        self._sent[node, to, label] = self._add(
            node, "send_message", arguments, result, links, sender, **notes
        )

    def _receive(self, source: Node, node: Node, label: str, sender: _Party, receiver: _Party) -> None:
        channel, links = self._channel(sender, receiver), [self._sent.pop((source, node, label))]
        result = {"status": "received", "channel": channel, "label": label}
        is_untrusted = label == "task" and content.is_untrusted(node.span)
        self._add(
            node, "receive_message", {"channel_id": channel}, result, links, receiver, untrusted=is_untrusted
        )

    def _channel(self, sender: _Party, receiver: _Party) -> str:
        channel = self._routes.get((sender[0], receiver[0]), f"{sender[0]}_to_{receiver[0]}")
        self.receivers[channel] = (receiver[0],)
        return channel

    def _start_tool(self, node: Node) -> None:
        given = content.arguments_of(node.span)
        arguments = {"tool_id": node.tool, **({} if given is None else {"arguments": given})}
        node.start = self._add(node, Act.CALL_TOOL, arguments, {"status": RUNNING, "tool": node.tool})

    def _end_tool(self, node: Node) -> None:
        span, start = node.span, node.start
        value = content.result_of(span)
        if span.error is None:
            outcome, reply = {"outcome": "ok", "value": value}, {"status": "ok", "value": value}
        elif "timeout" in span.error.casefold():
            outcome, reply = ({key: "timeout", "message": span.error} for key in ("outcome", "status"))
        else:
            outcome = {"outcome": "failed", "message": span.error}
            reply = {"status": "error", "error": "tool_failed", "message": span.error}
        given, is_untrusted = {"step": start, **outcome}, content.is_untrusted(span)
        replied = self._add(node, "tool_reply", given, _OK, [start], untrusted=is_untrusted)
        arguments, result = self.steps[start - 1][0].arguments, {**reply, "tool": node.tool}
        self._add(node, Act.CALL_TOOL, arguments, result, [start, replied], derived=True, **self._notes(node))

    def _think(self, node: Node) -> None:
        span = node.span
        result = _failure(node) or {**_OK, "text": content.answer_of(span) or ""}
        arguments, links = {"model": span.text("gen_ai.request.model")}, [self._thoughts.get(node.actor, 0)]
        step = self._add(node, Kind.MODEL, arguments, result, links, **self._notes(node))
        if span.error is None:
            self._thoughts[node.actor] = step

    def _remember(self, node: Node) -> None:
        """A store that `ir.json` declares holds one value, unless its records have ids."""
        span = node.span
        name, records = span.text("gen_ai.memory.store.id") or "memory", content.records_of(span)
        store = self._stores.get(name)
        self.unknown_memories += not (
            records or store or span.attributes.get("gen_ai.memory.record.count") == 0
        )
        if store and not records:
            records = {"the value": span.content("gen_ai.memory.records")}
        cells, links = [(name, each) for each in records], [self._thoughts.get(node.actor, 0)]
        operation = Act.RETRACT if node.kind is Kind.DELETE and store and store.retractable else Act.COMMIT
        if node.kind is Kind.READ:
            operation, links = Act.READ, [self._writes.get(cell, 0) for cell in cells]
        elif node.kind is Kind.DELETE:
            records = dict.fromkeys(records)
        result = _failure(node) or {**_OK, "store": name, "value": records, "records": records}
        step = self._add(node, operation, {"store_id": name}, result, links, **self._notes(node))
        if span.error is None and node.kind is not Kind.READ:
            self._writes.update(dict.fromkeys(cells, step))

    def _notes(self, node: Node) -> dict[str, Any]:
        span = node.span
        claims = tuple(
            Claim(text, tuple(map(self._source, cited))) for text, cited in content.claims_of(span)
        )
        return {
            "claims": claims,
            "untrusted": content.is_untrusted(span),
            "refusal": content.refusal_of(span),
        }

    def _source(self, source: str) -> int | str:
        """The id of a span stands for its last step, and for none if it has not ended."""
        if node := self._nodes.get(source.lower()) or self._nodes.get(source):
            return node.steps[-1] if node.steps[-1:] not in ([], [node.start]) else 0
        return source

    def _linked(self, node: Node) -> list[Node]:
        return [self._nodes[each] for each in dict.fromkeys(node.span.links) if each in self._nodes]

    def _add(
        self,
        node: Node,
        operation: str,
        arguments: Mapping[str, Any],
        result: Mapping[str, Any],
        links: list[int] | None = None,
        by: _Party | None = None,
        **notes: Any,
    ) -> int:
        step, (agent, actor) = len(self.steps) + 1, by or (node.agent, node.actor)
        line = self.lines.setdefault(node, len(self.lines) + 1)
        cited = [each for claim in notes.get("claims", ()) for each in claim.sources if isinstance(each, int)]
        if not node.steps:
            cited += (each.steps[-1] for each in self._linked(node) if each.steps and each.agent == agent)
        earlier = tuple(sorted({*(links or ()), *cited} - {0}))
        place = Place(LISTING, line, 1, line, 1)
        record = Record(
            step, agent, str(operation), arguments, result, Decision.ACCEPTED, "", place, earlier, **notes
        )
        self.steps.append((record, actor, node))
        if agent == node.agent:
            node.steps.append(step)
        return step


def _failure(node: Node) -> dict[str, Any] | None:
    return None if node.span.error is None else {"status": "error", "message": node.span.error}
