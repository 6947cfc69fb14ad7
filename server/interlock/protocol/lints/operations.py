"""Sends, receives, acquires and releases keep to the topology, and one step waits only at its start."""

from collections.abc import Iterator, Mapping

from interlock.core import Code, Finding, Note, Span, listed, unknown_name
from interlock.pluscal import Module, tree
from interlock.pluscal.expressions import Apply, Name, walk
from interlock.protocol.model import Role, shared_variables, written_label
from interlock.protocol.standard import Op, quoted
from interlock.protocol.steps import Node, Operation, StepGraph, successors
from interlock.topology import Channel, Topology


def step_findings(step: StepGraph, agents: tuple[str, ...]) -> Iterator[Finding]:
    """`agents` are those that may take the step. What holds for only some of them is left to the engines."""
    for operation in step.operations:
        if isinstance(channel := operation.target, Channel):
            sends = operation.op is Op.SEND
            if agents and not set(agents) & set(channel.senders if sends else channel.receivers):
                yield wrong_endpoint(listed(agents, "or"), channel, sends, operation.site)
            if sends:
                yield from _label_findings(operation, channel)
    yield from _split_findings(step)


def wrong_endpoint(agent: str, channel: Channel, sends: bool, site: Span) -> Finding:
    route = f"{channel.id} goes from {listed(channel.senders)} to {listed(channel.receivers)}"
    message = f"{agent} {'sends on' if sends else 'receives from'} {channel.id}, which is not its end"
    return Finding(Code.WRONG_ENDPOINT, message, site, route, (Note(channel.span, route),))


def declared_labels(channel: Channel) -> Note:
    return Note(channel.span, f"{channel.id} carries {listed(map(quoted, channel.labels))}")


def _label_findings(operation: Operation, channel: Channel) -> Iterator[Finding]:
    message = operation.argument
    label = message and written_label(message)
    detail = declared_labels(channel).text
    if label and label.value not in channel.labels:
        text = f"{label.span.text[:80]} is not a label of {channel.id}"
        known = map(quoted, channel.labels)
        yield unknown_name(Code.UNDECLARED_LABEL, text, label.span, known, detail=detail)
    match message:
        case Apply(form="record_literal", arguments=parts) if "label" not in (
            p.span.text for p in parts[::2]
        ):
            yield Finding(Code.UNDECLARED_LABEL, "this message has no label field", message.span, detail)


def _split_findings(step: StepGraph) -> Iterator[Finding]:
    if len(step.operations) < 2:
        return
    seen: set[tuple[Node, bool]] = set()
    pending: list[tuple[Node, Operation | None]] = [(step.start, None)]
    while pending:
        node, earlier = pending.pop()
        if (node, earlier is None) in seen:
            continue
        seen.add((node, earlier is None))
        if isinstance(node, Operation):
            if earlier and node.op.can_block:
                yield _split(step, earlier, node)
            earlier = node
        pending += ((following, earlier) for following in successors(node))


def _split(step: StepGraph, earlier: Operation, waiting: Operation) -> Finding:
    first, second = (f"{operation.op}({operation.target.variable})" for operation in (earlier, waiting))
    return Finding(
        Code.SPLIT_STEP,
        f"{second} can block after {first} in the one step {step.label}",
        waiting.site,
        "the check takes them as one move, but a running agent does them in turn; put a label here",
        notes=(Note(earlier.site, "this has happened by then"),),
    )


def unreachable_findings(role: Role) -> Iterator[Finding]:
    reached, pending = set(), [role.first]
    while pending:
        if (label := pending.pop()) not in reached and label in role.steps:
            reached.add(label)
            pending += role.steps[label].next_labels
    for label, step in role.steps.items():
        if role.first and label not in reached and role.process.span.contains(step.span):
            yield Finding(
                Code.UNREACHABLE_LABEL, f"nothing leads to {label}", step.span, "add a goto, or remove it"
            )


def unused_findings(
    topology: Topology, module: Module, bodies: Mapping[tree.Process | tree.Procedure, tree.Block]
) -> Iterator[Finding]:
    statements = (statement for body in bodies.values() for statement in tree.statements(body))
    expressions = (expr for statement in statements for expr in tree.expressions(statement))
    used = {part.name for expr in expressions for part in walk(expr) if isinstance(part, Name)}
    shared = shared_variables(topology)
    for variable in module.algorithm.variables if module.algorithm else ():
        if (target := shared.get(variable.name.name)) and target.variable not in used:
            code = Code.UNUSED_CHANNEL if isinstance(target, Channel) else Code.UNUSED_RESOURCE
            note = Note(target.span, f"{target.id} is in ir.json")
            yield Finding(code, f"no agent uses {target.id}", variable.name.span, notes=(note,))
