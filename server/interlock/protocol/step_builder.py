"""Builds the step graphs of an expanded body."""

import re
from collections.abc import Mapping

from interlock.core import Code, Finding, Span
from interlock.pluscal import tree
from interlock.pluscal.expressions import Expr, Name
from interlock.protocol import steps
from interlock.protocol.findings import Findings
from interlock.protocol.model import shared_variables
from interlock.protocol.standard import DONE, OPS, Op, noun_of
from interlock.protocol.steps import Node, StepGraph
from interlock.topology import Channel, Resource, Topology

_TAG = re.compile(r"(?:domain|call):")
_AFTER_SKIP = re.compile(r"\bskip *;? *\Z")


class StepBuilder:
    def __init__(self, topology: Topology, module: tree.Module, findings: Findings) -> None:
        self.topology = topology
        self.known = {op: [target.variable for target in op.targets(topology)] for op in Op}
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
        argument = arguments[0]
        target = self.shared.get(argument.name) if isinstance(argument, Name) else None
        if target and noun_of(target) == op.noun:
            return target
        code = Code.UNKNOWN_CHANNEL if op.noun == "channel" else Code.UNKNOWN_RESOURCE
        if target is None:
            message = f"ir.json has no {op.noun} {argument.span.text[:80]}"
            self.findings.unknown(code, message, argument.span, self.known[op])
        else:
            fitting = " or ".join(other for other in Op if other.noun == noun_of(target))
            message = f"{op} takes a {op.noun}, and {target.id} is a {noun_of(target)}"
            self.findings.append(Finding(code, message, argument.span, f"use {fitting}"))
        return None

    def _work(self, label: tree.Label, end: int) -> str:
        if task := self.topology.state_tasks.get(label.name):
            return task
        plain, beside_skip = self.module.plain, ""
        for comment in plain.comments_in(label.span.source.span(label.span.end, end)):
            words = " ".join(comment.text[2:500].removesuffix("*)").partition("[tool:")[0].split())
            if tag := _TAG.match(words):
                return words[tag.end() :].lstrip()
            is_beside = _AFTER_SKIP.search(plain.text, max(label.span.end, comment.start - 80), comment.start)
            if is_beside and not beside_skip and not words.startswith("interlock:"):
                beside_skip = words
        return beside_skip


def first_label(block: tree.Block) -> str:
    return block[0].name if block and isinstance(block[0], tree.Label) else ""
