"""Sends, receives, acquires and releases keep to the topology, and one step waits only at its start."""

from collections.abc import Iterator, Mapping

from interlock.core import Code, Finding, Note, Span, listed
from interlock.pluscal import tree
from interlock.pluscal.expressions import Apply, Expr, Name, children, walk
from interlock.protocol.acts import Act
from interlock.protocol.findings import Findings
from interlock.protocol.model import Protocol, written_label
from interlock.protocol.standard import DONE, Op, noun_of, quoted
from interlock.protocol.steps import Action, Node, Operation, StepGraph, successors
from interlock.topology import Channel

_UNUSED = {"channel": Code.UNUSED_CHANNEL, "store": Code.UNUSED_STORE, "tool": Code.UNUSED_TOOL}


def step_findings(protocol: Protocol) -> list[Finding]:
    """What holds for only some of the agents that may take a step is left to the engines."""
    findings = Findings()
    takers: dict[StepGraph, tuple[str, ...]] = {}
    for role in protocol.roles:
        # Who calls a procedure is not known here.
        takers |= {s: role.agents if role.process.span.contains(s.span) else () for s in role.steps.values()}
    for step, agents in takers.items():
        for operation in step.operations:
            if isinstance(channel := operation.target, Channel):
                sends = operation.op is Op.SEND
                if agents and set(agents).isdisjoint(channel.senders if sends else channel.receivers):
                    findings.append(wrong_endpoint(listed(agents, "or"), channel, sends, operation.site))
                if sends and operation.argument:
                    _check_message(operation.argument, channel, findings)
        findings += _split_findings(step)
    return findings


def wrong_endpoint(agent: str, channel: Channel, sends: bool, site: Span) -> Finding:
    route = f"{channel.id} goes from {listed(channel.senders)} to {listed(channel.receivers)}"
    message = f"{agent} {'sends on' if sends else 'receives from'} {channel.id}, which is not its end"
    return Finding(Code.WRONG_ENDPOINT, message, site, route, (Note(channel.span, route),))


def declared_labels(channel: Channel) -> Note:
    return Note(channel.span, f"{channel.id} carries {listed(map(quoted, channel.labels))}")


def _check_message(message: Expr, channel: Channel, findings: Findings) -> None:
    label = written_label(message)
    if label and label.value not in channel.labels:
        text, known = f"{label.span.text[:80]} is not a label of {channel.id}", [*map(quoted, channel.labels)]
        findings.unknown(Code.UNDECLARED_LABEL, text, label.span, known, declared_labels(channel).text)
    is_record = isinstance(message, Apply) and message.form == "record_literal"
    if is_record and all(field.span.text != "label" for field in children(message)[::2]):
        text = "this message has no label field"
        findings.append(Finding(Code.UNDECLARED_LABEL, text, message.span, declared_labels(channel).text))


def _split_findings(step: StepGraph) -> Iterator[Finding]:
    if len(step.operations) + len(step.actions) < 2:
        return
    seen: set[tuple[Node, bool]] = set()
    pending: list[tuple[Node, Operation | Action | None]] = [(step.start, None)]
    while pending:
        node, earlier = pending.pop()
        if (node, earlier is None) in seen:
            continue
        seen.add((node, earlier is None))
        if isinstance(node, Operation | Action) and node not in step.bookkeeping:
            if earlier and (node.op.can_block if isinstance(node, Operation) else node.act.waits):
                yield _split(step, earlier, node)
            if isinstance(node, Operation) or not (node.act.only_asks or node.act is Act.FORGET):
                earlier = node
        pending += ((following, earlier) for following in successors(node))


def _written(node: Operation | Action) -> str:
    macro = node.op if isinstance(node, Operation) else node.act
    return f"{macro}({node.target.variable if node.target else ''})"


def _split(step: StepGraph, earlier: Operation | Action, waiting: Operation | Action) -> Finding:
    first, second = map(_written, (earlier, waiting))
    return Finding(
        Code.SPLIT_STEP,
        f"{second} can block after {first} in the one step {step.label}",
        waiting.site,
        "the check takes them as one move, but a running agent does them in turn; put a label here",
        notes=(Note(earlier.site, "this has happened by then"),),
    )


def unreachable_findings(protocol: Protocol) -> Iterator[Finding]:
    for role in protocol.roles:
        reached, pending = set(), [role.first]
        while pending:
            if (label := pending.pop()) not in reached and label in role.steps:
                reached.add(label)
                pending += role.steps[label].next_labels
            elif label not in role.steps and label != DONE:
                break  # A missing or misspelt label is reported already, and may lead anywhere.
        else:
            for label, step in role.steps.items():
                if label not in reached and role.process.span.contains(step.span):
                    message, detail = f"nothing leads to {label}", "add a goto, or remove it"
                    yield Finding(Code.UNREACHABLE_LABEL, message, step.span, detail)


def unused_findings(protocol: Protocol, bodies: Mapping[tree.Owner, tree.Block]) -> Iterator[Finding]:
    statements = (statement for body in bodies.values() for statement in tree.statements(body))
    expressions = (expr for statement in statements for expr in tree.expressions(statement))
    used = {part.name for expr in expressions for part in walk(expr) if isinstance(part, Name)}
    for variable in protocol.algorithm.variables:
        name = variable.name.name
        if (target := protocol.shared.get(name) or protocol.records.get(name)) and name not in used:
            code = _UNUSED.get(noun_of(target), Code.UNUSED_RESOURCE)
            note = Note(target.span, f"{target.id} is in ir.json")
            yield Finding(code, f"no agent uses {target.id}", variable.name.span, notes=(note,))
