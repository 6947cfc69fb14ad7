"""One trace as a run, and what its spans cannot show."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from interlock.assurance.audit.breaches import Report, Watcher
from interlock.assurance.audit.otlp import content
from interlock.assurance.audit.otlp.reader import SpanFile
from interlock.assurance.audit.otlp.spans import OtlpSpan
from interlock.assurance.audit.otlp.transcript import LISTING, MARK, Transcript
from interlock.assurance.audit.otlp.tree import Kind, Node, nodes_of
from interlock.assurance.audit.otlp.watchers import Circles, Offers
from interlock.assurance.audit.runs import Run
from interlock.core import Code, Control, EntryKind, Finding, Source, Span, Trace
from interlock.runtime.recording import Header, Record
from interlock.runtime.recording.errors import refusal
from interlock.runtime.recording.telling import Stage
from interlock.topology import Tool, Topology


def traced_runs(path: Path, topology: Topology, control: Control) -> Iterator["TracedRun"]:
    """The traces that have a step, in the order in which they began. Raises `FindingError`."""
    file, traces = SpanFile(path), defaultdict[str, dict[str, OtlpSpan]](dict)
    for span in file:
        control.raise_if_cancelled()
        traces[span.trace][span.id] = span  # An exporter that tries again may write a span twice.
    agents, has_any = {agent.id for agent in topology.agents}, False
    for spans in sorted(traces.values(), key=lambda spans: min(span.start for span in spans.values())):
        nodes = nodes_of(spans.values(), agents)
        if lost := next((span for span in spans.values() if span.id not in nodes), None):
            problem = f"is damaged: the parents of the span at line {lost.place.line} go round in a circle"
            raise refusal(path, problem, "export the spans again")
        if any(node.kind for node in nodes.values()):
            has_any = True
            yield TracedRun(file, nodes, topology)
    if file.torn and not has_any:
        raise refusal(
            path, f"breaks off at line {file.torn.line}, before any step of an agent", "export it again"
        )
    if not has_any:
        problem = "has no span of an agent, a model, a tool or a memory" if traces else "has no spans"
        raise refusal(path, problem, "an audit reads the spans that have gen_ai.operation.name")


class TracedRun(Run):
    def __init__(self, file: SpanFile, nodes: Mapping[str, Node], topology: Topology) -> None:
        self._file, self._transcript = file, Transcript(nodes, topology)
        self._nodes = sorted((node for node in nodes.values() if node.kind), key=lambda node: node.begins)
        children = (node.span for node in nodes.values() if node.span.has_local_parent)
        self._orphan = next((span for span in children if span.parent not in nodes), None)
        if not (self._orphan or file.torn):
            self._transcript.end()
        task = next((node.task for node in self._nodes if node.task), None)
        header = Header("observe", {}, {"task": task} if task else {})
        super().__init__(
            file.path, header, topology, self._stage(topology), trace_id=self._nodes[0].span.trace
        )

    def __iter__(self) -> Iterator[tuple[Record, str]]:
        return ((record, actor) for record, actor, _ in self._transcript.steps)

    def step(self, number: int) -> tuple[Record, Span]:
        record, _, node = self._transcript.steps[number - 1]
        return record, self._file.name_of(node.span)

    def watchers(self, report: Report) -> list[Watcher]:
        return [each(report, lambda step: self._transcript.steps[step - 1][2]) for each in (Offers, Circles)]

    def knows(self, step: int) -> bool:
        return self._transcript.steps[step - 1][2].is_named

    def unrecorded(self, step: int) -> tuple[str, ...]:
        record, _, node = self._transcript.steps[step - 1]
        if record.operation == "send_message":
            has_text = record.arguments["label"] in ("task", "result")
            return ("args",) * (has_text and "content" not in record.arguments)
        if record.operation in ("receive_message", MARK):
            return ()
        lacks_args = node.kind is Kind.TOOL and content.arguments_of(node.span) is None
        lacks_result = node.span.error is None and not content.has_output(node.span)
        return ("args",) * lacks_args + ("result",) * lacks_result

    def flaws(self) -> list[Finding]:
        file = self._file
        if file.torn:
            message = f"the file breaks off at line {file.torn.line}, so this trace may have lost spans"
            return [Finding(Code.PARTIAL_RUN, message, file.span_at(file.torn))]
        if span := self._orphan:
            message = f"the parent of this span, {span.parent}, is not in the file"
            advice = "put all of the trace in one file; a span that never ended is never exported"
            return [Finding(Code.PARTIAL_RUN, message, file.name_of(span), advice)]
        return []

    def blind_spots(self) -> Iterator[tuple[str, str]]:
        by_kind = {kind: [node for node in self._nodes if node.kind is kind] for kind in Kind}
        memories = by_kind[Kind.READ] + by_kind[Kind.WRITE] + by_kind[Kind.DELETE]
        if not memories or self._transcript.unknown_memories:
            reason = "a memory's records have no ids" if memories else "no span uses a memory"
            yield from ((code, reason) for code in (Code.STALE_GENERATION, Code.CAUSAL_CASCADE))
        elif not self.topology.has_retractions:
            yield Code.CAUSAL_CASCADE, "no store is declared retractable"
        if not self.topology.tools:
            yield Code.EFFECT_REORDERING, "no tool's effect is declared"
        if all(content.offer_of(node.span) is None for node in by_kind[Kind.MODEL]):
            yield Code.PHANTOM_TOOL, "no model's span has gen_ai.tool.definitions"
        if not all(node.task for node in by_kind[Kind.AGENT]):
            yield Code.COORDINATION_COLLAPSE, "an agent's task is not recorded"
        if not any(record.claims for record, _ in self):
            yield Code.UNSUPPORTED_CLAIM, "no span has interlock.claims"
        if not all(node.is_named for node in by_kind[Kind.TOOL]):
            yield Code.ROLE_DRIFT, "a tool's span names no agent"

    def _stage(self, topology: Topology) -> Stage:
        transcript, source = self._transcript, topology.source
        used = {node.tool: Tool(node.tool, source.span()) for node in self._nodes if node.kind is Kind.TOOL}
        stores = (record.result.get("store") for record, _, _ in transcript.steps)
        kinds = dict.fromkeys(filter(None, stores), EntryKind.STORE) | dict.fromkeys(used, EntryKind.TOOL)
        start = Trace((), (), initial=dict.fromkeys(kinds, ""), kinds=kinds, receivers=transcript.receivers)
        began = min(node.span.start for node in transcript.lines)
        listing = Source(LISTING, "\n".join(_described(node.span, began) for node in transcript.lines))
        return Stage(start, [listing], [*used.values(), *topology.tools])


def _described(span: OtlpSpan, began: int) -> str:
    times = f"at {(span.start - began) / 1e9:.3f} s, for {(span.end - span.start) / 1e9:.3f} s"
    return " ".join(f"{span.name} ({span.id}, line {span.place.line}; {times})".split())
