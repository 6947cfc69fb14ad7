"""Builds the step graphs of an expanded body."""

import re
from collections.abc import Mapping

from interlock.core import Code, Finding, Span, listed
from interlock.pluscal import tree
from interlock.pluscal.expressions import Call, Expr, Literal, Name
from interlock.protocol import steps
from interlock.protocol.acts import ACTS, Act, Target, records_of
from interlock.protocol.findings import Findings
from interlock.protocol.macros import Expander
from interlock.protocol.model import shared_variables
from interlock.protocol.standard import DONE, OPS, Op, noun_of
from interlock.protocol.steps import Node, StepGraph
from interlock.protocol.vocabulary import Vocabulary
from interlock.topology import Channel, Resource, Store

_TAG = re.compile(r"(?:domain|call):")
_AFTER_SKIP = re.compile(r"\bskip *;? *\Z")

_UNKNOWN = {"channel": Code.UNKNOWN_CHANNEL, "store": Code.UNKNOWN_STORE, "tool": Code.UNKNOWN_TOOL}
_MACROS: tuple[Op | Act, ...] = (*Op, *Act)
_USUAL: tuple[Op | Act, ...] = (*Op, Act.READ, Act.COMMIT, Act.CALL_TOOL, Act.ISSUE)


class StepBuilder:
    def __init__(self, vocabulary: Vocabulary, module: tree.Module, findings: Findings) -> None:
        self.topology = topology = vocabulary.topology
        self.known = {op: [target.variable for target in op.targets(topology)] for op in _MACROS}
        self.standard = Expander(vocabulary.standard, Findings())
        self.module = module
        self.findings = findings
        self.targets: Mapping[str, Target] = {**shared_variables(topology), **records_of(topology)}
        self.carries = topology.has_retractions
        self.bookkeeping: set[Node] = set()
        procedures = module.algorithm.procedures if module.algorithm else ()
        self.entries = {procedure.name.name: first_label(procedure.body) for procedure in procedures}
        self.starts: dict[tree.Label, Node] = {}

    def build(self, body: tree.Block, whole: Span) -> Mapping[str, StepGraph]:
        self.starts, self.bookkeeping = {}, set()
        self._sequence(body, steps.Jump(DONE))
        labels = sorted(self.starts, key=lambda label: label.span.start)
        ends = [*(label.span.start for label in labels[1:]), whole.end]
        hidden = frozenset(self.bookkeeping)
        return {
            label.name: StepGraph(label.name, label.span, self.starts[label], self._work(label, end), hidden)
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
            case tree.MacroCall(macro=Name(name=name)):
                return self._operation(statement, rest) if name in OPS else self._action(statement, rest)
            case tree.Assign():
                return steps.Write(site, statement.targets, statement.values, rest)
            case tree.If():
                then, otherwise = (self._sequence(block, rest) for block in tree.blocks(statement))
                return steps.Branch(site, statement.condition, then, otherwise)
            case tree.Either():
                return steps.Choice(site, tuple(self._sequence(block, rest) for block in statement.branches))
            case tree.Await():
                return steps.Guard(site, statement.condition, rest)
            case tree.Assert(condition=Call(arguments=(condition, Literal() as code))) if (
                code.span.source.name != site.source.name
            ):  # a hazard, in a standard macro
                return steps.Assertion(site, condition, rest, Code(str(code.value)))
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

    def _operation(self, call: tree.MacroCall, rest: Node) -> Node:
        op, arguments = OPS[call.macro.name], call.arguments
        if not isinstance(target := self._target(op, arguments), Channel | Resource):
            return rest
        operation = steps.Operation(call.span, op, target, arguments[1] if arguments[1:] else None, rest)
        carries = self.carries and isinstance(target, Channel) and len(arguments) == 2
        return self._with_basis(call, operation) if carries else operation

    def _with_basis(self, call: tree.MacroCall, operation: steps.Operation) -> Node:
        """Puts the bookkeeping of a `send` or `receive` in front of the operation itself."""
        start: Node
        match self.standard.body_of(call):
            case (tree.With(variables=(basis,)),):
                start = steps.Bind(call.span, basis, operation)
            case (tree.Await(condition=has_mail), hearing, *_):
                start = steps.Branch(call.span, has_mail, self._node(hearing, operation), operation)
        self.bookkeeping |= _between(start, operation)
        return start

    def _action(self, call: tree.MacroCall, rest: Node) -> Node:
        act, arguments = ACTS[call.macro.name], call.arguments
        if len(arguments) != len(act.parameters):  # an altered macro
            return rest
        target = self._target(act, arguments) if act.noun else None
        if act.noun and not target:
            return rest
        start = self._sequence(self.standard.body_of(call), rest)
        self.bookkeeping |= (body := _between(start, rest))
        output = next(reversed(act.outputs(arguments)), None)
        return steps.Action(call.span, act, target, act.given(arguments), output, body, start)

    def _target(self, op: Op | Act, arguments: tuple[Expr, ...]) -> Target | None:
        if not arguments:  # an altered macro
            return None
        argument, code = arguments[0], _UNKNOWN.get(op.noun, Code.UNKNOWN_RESOURCE)
        target = self.targets.get(argument.name) if isinstance(argument, Name) else None
        if target is None:
            message = f"ir.json has no {op.noun} {argument.span.text[:80]}"
            names = listed(sorted(self.known[op])[:8], "or") if self.known[op] else ""
            detail = f"{op} takes a {op.noun} first, without quotes, such as {names}"
            self.findings.unknown(code, message, argument.span, self.known[op], detail if names else "")
        elif noun_of(target) != op.noun:
            fitting = " or ".join(other for other in _USUAL if other.noun == noun_of(target))
            message = f"{op} takes a {op.noun}, and {target.id} is a {noun_of(target)}"
            self.findings.append(Finding(code, message, argument.span, f"use {fitting}"))
        elif isinstance(target, Store) and target.variable not in self.known[op]:
            message = f"{op} takes a retractable store, and a write to {target.id} is final at once"
            self.findings.append(
                Finding(code, message, argument.span, 'give it "retractable": true in ir.json')
            )
        else:
            return target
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


def _between(start: Node, end: Node) -> frozenset[Node]:
    return frozenset(steps.reachable(start, lambda node: node is end)) - {end}


def first_label(block: tree.Block) -> str:
    return block[0].name if block and isinstance(block[0], tree.Label) else ""
