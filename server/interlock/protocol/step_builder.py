"""Builds the step graphs of an expanded body."""

import re
from bisect import bisect_left
from collections.abc import Mapping

from interlock.core import Code, Finding, Span, unknown_name
from interlock.pluscal import tree
from interlock.pluscal.expressions import Expr, Name
from interlock.protocol import steps
from interlock.protocol.model import shared_variables
from interlock.protocol.standard import DONE, OPS, Op
from interlock.protocol.steps import Node, StepGraph
from interlock.topology import Channel, Resource, Topology

_COMMENT = re.compile(r"(?:\\\*|\(\*)\s*(domain:|call:)?\s*(.*?)\s*(?:\[tool:.*)?(?:\*\))?", re.DOTALL)


class StepBuilder:
    def __init__(self, topology: Topology, module: tree.Module, findings: list[Finding]) -> None:
        self.topology = topology
        self.module = module
        self.findings = findings
        self.shared = shared_variables(topology)
        procedures = module.algorithm.procedures if module.algorithm else ()
        self.entries = {procedure.name.name: first_label(procedure.body) for procedure in procedures}
        self.starts: dict[tree.Label, Node] = {}

    def build(self, body: tree.Block, whole: Span) -> Mapping[str, StepGraph]:
        self.starts = {}
        self._sequence(body, steps.Jump(DONE))
        labels = sorted(self.starts, key=lambda label: label.span.start)
        ends = [*(label.span.start for label in labels[1:]), whole.end]
        return {
            label.name: StepGraph(label.name, label.span, self.starts[label], self._work(label, end))
            for label, end in zip(labels, ends, strict=False)
        }

    def _sequence(self, block: tree.Block, rest: Node) -> Node:
        for index in reversed(range(len(block))):
            statement = block[index]
            if isinstance(statement, tree.Label):
                self.starts[statement] = rest
                rest = steps.Jump(statement.name)
            elif isinstance(statement, tree.While):
                body = self._sequence(statement.body, steps.Jump(first_label(block[index - 1 : index])))
                rest = steps.Branch(statement.span, statement.condition, body, rest)
            else:
                rest = self._node(statement, rest)
        return rest

    def _node(self, statement: tree.Statement, rest: Node) -> Node:
        site = statement.span
        match statement:
            case tree.MacroCall():
                op = OPS[statement.macro.name]
                target = self._target(op, statement.arguments)
                argument = statement.arguments[1] if len(statement.arguments) > 1 else None
                return steps.Operation(site, op, target, argument, rest) if target else rest
            case tree.Assign():
                return steps.Write(site, statement.targets, statement.values, rest)
            case tree.If():
                then, otherwise = (self._sequence(block, rest) for block in tree.blocks(statement))
                return steps.Branch(site, statement.condition, then, otherwise)
            case tree.Either():
                return steps.Choice(site, tuple(self._sequence(block, rest) for block in statement.branches))
            case tree.Await():
                return steps.Guard(site, statement.condition, rest)
            case tree.Assert():
                return steps.Assertion(site, statement.condition, rest)
            case tree.With():
                rest = self._sequence(statement.body, rest)
                for variable in reversed(statement.variables):
                    rest = steps.Bind(site, variable, rest)
            case tree.Print():
                # Nothing is printed, but the value must exist, as it must for TLC.
                return steps.Bind(site, tree.Variable(site, Name(site, ""), statement.value), rest)
            case tree.Goto():
                return steps.Jump(statement.target.name)
            case tree.ProcedureCall():
                after = (rest.label,) if isinstance(rest, steps.Jump) else ()
                return steps.Transfer(site, (self.entries.get(statement.procedure.name, ""), *after))
            case tree.Return():
                return steps.Transfer(site, ())
        return rest

    def _target(self, op: Op, arguments: tuple[Expr, ...]) -> Channel | Resource | None:
        if not arguments:  # an altered macro
            return None
        argument, candidates = arguments[0], op.targets(self.topology)
        target = self.shared.get(argument.name) if isinstance(argument, Name) else None
        if target is not None and target in candidates:
            return target
        code = Code.UNKNOWN_CHANNEL if op.noun == "channel" else Code.UNKNOWN_RESOURCE
        if target is None:
            message = f"ir.json has no {op.noun} {argument.span.text[:80]}"
            known = [candidate.variable for candidate in candidates]
            self.findings.append(unknown_name(code, message, argument.span, known))
        else:
            fitting = [other for other in Op if target in other.targets(self.topology)]
            message = f"{op} takes a {op.noun}, and {target.id} is a {fitting[0].noun}"
            self.findings.append(Finding(code, message, argument.span, f"use {' or '.join(fitting)}"))
        return None

    def _work(self, label: tree.Label, end: int) -> str:
        if task := self.topology.state_tasks.get(label.name):
            return task
        plain = self.module.plain
        first = bisect_left(plain.comments, label.span.end, key=lambda comment: comment.start)
        last = bisect_left(plain.comments, end, key=lambda comment: comment.start)
        beside_skip = ""
        for comment in plain.comments[first:last]:
            tag, text = parts.groups() if (parts := _COMMENT.fullmatch(comment.text[:500])) else (None, "")
            if tag:
                return " ".join(text.split())
            if re.search(r"\bskip *;? *$", plain.text[label.span.end : comment.start][-80:]):
                beside_skip = beside_skip or " ".join(text.split())
        return "" if beside_skip.startswith("interlock:") else beside_skip


def first_label(block: tree.Block) -> str:
    return block[0].name if block and isinstance(block[0], tree.Label) else ""
