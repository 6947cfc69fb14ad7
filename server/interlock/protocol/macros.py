"""Expands the user's own macros. Calls of the standard ones stay, since they are the operations."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from interlock.core import (
    MAX_NESTING,
    Code,
    Edit,
    Finding,
    FindingError,
    Fix,
    Span,
    counted,
    listed,
)
from interlock.pluscal import tree
from interlock.pluscal.expressions import Expr, children, substitute
from interlock.protocol.acts import ACTS
from interlock.protocol.findings import Findings
from interlock.protocol.standard import OPS, Op
from interlock.protocol.vocabulary import Vocabulary

_MOST_EXPANDED = 100_000
_WORK = "a protocol calls no Python; for an agent's own work, write skip; \\* domain: {}"
_EXAMPLES: dict[str, str] = {
    Op.SEND: ', as in send(jobs, "task"), or with data send(jobs, [label |-> "task", n |-> 1])',
    Op.RECEIVE: ", as in receive(jobs, msg), which puts the message into the variable msg",
}
_INSTEAD = {
    "exit": "goto Done; ends the process",
    "sleep": "any length of time may pass at a label; to wait for something, write await condition;",
    "lock": "write acquire_lock(name);",
    "unlock": "write release_lock(name);",
}


class Expander:
    """In an expanded block, each statement from a macro has the span of the outermost call."""

    def __init__(self, algorithm: tree.Algorithm, findings: Findings, acts: Collection[str] = ()) -> None:
        """`acts` are those that are standard macros in this workspace."""
        self.findings = findings
        self.acts = acts
        self.macros = {macro.name.name: macro for macro in algorithm.macros}
        self.known = {*self.macros, *OPS, *acts}
        self.procedures = {procedure.name.name for procedure in algorithm.procedures}
        self.budget = _MOST_EXPANDED

    def expand(self, block: tree.Block) -> tree.Block:
        return tuple(self._block(block, {}, None, 0))

    def body_of(self, call: tree.MacroCall) -> tree.Block:
        """What a call stands for, even that of a standard macro."""
        macro = self.macros[call.macro.name]
        values = dict(zip((parameter.name for parameter in macro.parameters), call.arguments, strict=True))
        return tuple(self._block(macro.body, values, call.span, 0))

    def _block(
        self, block: tree.Block, values: Mapping[str, Expr], site: Span | None, depth: int
    ) -> Iterator[tree.Statement]:
        def expr(expression: Expr) -> Expr:
            return self._charged(substitute(expression, values), site) if site else expression

        def inner(nested: tree.Block) -> tree.Block:
            return tuple(self._block(nested, values, site, depth + 1))

        for statement in block:
            span = site or statement.span
            self._spend(1 if site else 0, span, depth)
            match statement:
                case tree.MacroCall():
                    yield from self._call(statement, tuple(map(expr, statement.arguments)), span, depth)
                case tree.If():
                    yield tree.If(
                        span, expr(statement.condition), inner(statement.then), inner(statement.otherwise)
                    )
                case tree.Either():
                    yield tree.Either(span, tuple(map(inner, statement.branches)))
                case tree.With():
                    variables = (replace(v, value=v.value and expr(v.value)) for v in statement.variables)
                    yield tree.With(span, tuple(variables), inner(statement.body))
                case tree.While():
                    yield tree.While(span, expr(statement.condition), inner(statement.body))
                case _ if not site:
                    yield statement
                case tree.Assign():
                    yield tree.Assign(
                        span, tuple(map(expr, statement.targets)), tuple(map(expr, statement.values))
                    )
                case tree.Await() | tree.Assert():
                    yield type(statement)(span, expr(statement.condition))
                case tree.Print():
                    yield tree.Print(span, expr(statement.value))
                case tree.Goto():
                    yield tree.Goto(span, statement.target)
                case tree.ProcedureCall():
                    yield tree.ProcedureCall(span, statement.procedure, tuple(map(expr, statement.arguments)))
                case tree.Return():
                    yield tree.Return(span)
                case _:  # `skip`, or a label, which `macro_findings` refuses
                    yield tree.Skip(span)

    def _call(
        self, call: tree.MacroCall, arguments: tuple[Expr, ...], site: Span, depth: int
    ) -> Iterator[tree.Statement]:
        name = call.macro.name
        macro = self.macros.get(name)
        if macro is None:
            self._unknown(call)
        elif macro.span.end > call.span.start:
            message = f"a macro can call only the macros above it, and {name} is not one of them"
            self.findings.append(Finding(Code.UNKNOWN_NAME, message, call.macro.span))
        elif len(arguments) != len(macro.parameters):
            message = f"{name} takes {counted(len(macro.parameters), 'argument')}, not {len(arguments)}"
            own = (parameter.name for parameter in macro.parameters)
            usage = f"{name}({', '.join(ACTS[name].parameters if name in self.acts else own)})"
            usage += _EXAMPLES.get(name, "")
            self.findings.append(Finding(Code.WRONG_ARGUMENTS, message, call.span, f"it is {usage}"))
        elif name in OPS or name in self.acts:
            yield tree.MacroCall(site, call.macro, arguments)
            return
        else:
            values = {
                parameter.name: value for parameter, value in zip(macro.parameters, arguments, strict=True)
            }
            yield from self._block(macro.body, values, site, depth + 1)
            return
        yield tree.Skip(site)

    def _unknown(self, call: tree.MacroCall) -> None:
        name, span = call.macro.name, call.macro.span
        if name in OPS or (name in ACTS and name not in self.procedures):
            message = f"the standard macro {name} is not in this file"
            needed = OPS[name].noun if name in OPS else ACTS[name].needs
            detail = f"`interlock scaffold` adds it, if ir.json has a {needed}"
            self.findings.append(Finding(Code.UNKNOWN_NAME, message, span, detail))
        elif name in self.procedures:
            fix = Fix("Insert call", (Edit(span.before, "call "),))
            message = f"{name} is a procedure, which is used with call"
            self.findings.append(Finding(Code.UNKNOWN_NAME, message, span, fixes=(fix,)))
        else:
            known = () if name in _INSTEAD else self.known
            self.findings.unknown(Code.UNKNOWN_NAME, f"there is no macro {name}", span, known)
            if not (found := self.findings[-1]).fixes:
                self.findings[-1] = replace(found, detail=_INSTEAD.get(name, _WORK.format(name)))

    def _charged(self, expression: Expr, site: Span) -> Expr:
        pending = [(expression, 0)]
        while pending:
            part, depth = pending.pop()
            self._spend(1, site, depth)
            pending += ((child, depth + 1) for child in children(part))
        return expression

    def _spend(self, cost: int, site: Span, depth: int) -> None:
        """Macros that call macros can grow exponentially."""
        self.budget -= cost
        if self.budget < 0 or depth > MAX_NESTING:
            raise FindingError(Finding(Code.TOO_LARGE, "the macros expand into too much code", site))


def macro_findings(vocabulary: Vocabulary) -> Iterator[Finding]:
    algorithm = vocabulary.algorithm
    altered = [m for m in algorithm.macros if m.name.name in vocabulary.texts and not vocabulary.is_intact(m)]
    # One change to ir.json can outdate many macros.
    if outdated := [macro.name for macro in altered if vocabulary.is_outdated(macro)]:
        names = listed(name.name for name in outdated)
        message = f"{names} no longer {'fit' if outdated[1:] else 'fits'} ir.json"
        detail = "the built-in checks rely on the standard macros; `interlock scaffold` writes them anew"
        yield Finding(Code.ALTERED_MACRO, message, outdated[0].span, detail)
    for macro in algorithm.macros:
        name = macro.name.name
        if macro in altered and macro.name not in outdated:
            text = vocabulary.texts[name].replace("\n", macro.span.source.newline)
            yield Finding(
                Code.ALTERED_MACRO,
                f"{name} is not the standard macro, on which the built-in checks rely",
                macro.name.span,
                "restore it, and give a macro of your own another name",
                fixes=(Fix(f"Restore {name}", (Edit(macro.span, text),)),) if algorithm.braced else (),
            )
        for statement in tree.statements(macro.body):
            if isinstance(statement, tree.Label):
                message = "a macro cannot hold a label"
                yield Finding(Code.MISPLACED_LABEL, message, statement.span, "move this into the process")
