"""Expands the user's own macros. Calls of the standard ones stay, since they are the operations."""

from collections.abc import Iterator, Mapping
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
    unknown_name,
)
from interlock.pluscal import tree
from interlock.pluscal.expressions import Expr, substitute, walk
from interlock.protocol.standard import OPS, is_unaltered

_MOST_EXPANDED = 100_000


class Expander:
    """In an expanded block, each statement from a macro has the span of the outermost call."""

    def __init__(self, algorithm: tree.Algorithm, findings: list[Finding]) -> None:
        self.algorithm = algorithm
        self.findings = findings
        self.macros = {macro.name.name: macro for macro in algorithm.macros}
        self.budget = _MOST_EXPANDED

    def expand(self, block: tree.Block) -> tree.Block:
        return tuple(self._block(block, {}, None, 0))

    def _block(
        self, block: tree.Block, values: Mapping[str, Expr], site: Span | None, depth: int
    ) -> Iterator[tree.Statement]:
        def expr(expression: Expr) -> Expr:
            return self._charged(substitute(expression, values), site, depth) if site else expression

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
                case tree.While() if not site:
                    yield tree.While(span, statement.condition, inner(statement.body))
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
                case _:  # `skip`, or something that `macro_findings` refuses
                    yield tree.Skip(span)

    def _call(
        self, call: tree.MacroCall, arguments: tuple[Expr, ...], site: Span, depth: int
    ) -> Iterator[tree.Statement]:
        name = call.macro.name
        macro = self.macros.get(name)
        if macro is None:
            self.findings.append(self._unknown(call))
        elif macro.span.end > call.span.start:
            message = f"a macro can call only the macros above it, and {name} is not one of them"
            self.findings.append(Finding(Code.UNKNOWN_NAME, message, call.macro.span))
        elif len(arguments) != len(macro.parameters):
            message = f"{name} takes {counted(len(macro.parameters), 'argument')}, not {len(arguments)}"
            usage = f"{name}({', '.join(parameter.name for parameter in macro.parameters)})"
            self.findings.append(Finding(Code.WRONG_ARGUMENTS, message, call.span, f"it is {usage}"))
        elif name in OPS:
            yield tree.MacroCall(site, call.macro, arguments)
            return
        else:
            values = {
                parameter.name: value for parameter, value in zip(macro.parameters, arguments, strict=True)
            }
            yield from self._block(macro.body, values, site, depth + 1)
            return
        yield tree.Skip(site)

    def _unknown(self, call: tree.MacroCall) -> Finding:
        name = call.macro.name
        if name in OPS:
            message = f"the standard macro {name} is not in this file"
            return Finding(Code.UNKNOWN_NAME, message, call.macro.span, "`interlock scaffold` adds it")
        return unknown_name(
            Code.UNKNOWN_NAME, f"there is no macro {name}", call.macro.span, [*self.macros, *OPS]
        )

    def _charged(self, expression: Expr, site: Span, depth: int) -> Expr:
        for _ in walk(expression):
            self._spend(1, site, depth)
        return expression

    def _spend(self, cost: int, site: Span, depth: int) -> None:
        """Macros that call macros can grow exponentially."""
        self.budget -= cost
        if self.budget < 0 or depth > MAX_NESTING:
            raise FindingError(Finding(Code.TOO_LARGE, "the macros expand into too much code", site))


def macro_findings(algorithm: tree.Algorithm) -> Iterator[Finding]:
    for macro in algorithm.macros:
        name = macro.name.name
        if name in OPS and not is_unaltered(macro):
            text = OPS[name].definition.replace("\n", macro.span.source.newline)
            yield Finding(
                Code.ALTERED_MACRO,
                f"{name} is not the standard macro, on which the built-in checks rely",
                macro.name.span,
                "restore it, and give a macro of your own another name",
                fixes=(Fix(f"Restore {name}", (Edit(macro.span, text),)),) if algorithm.braced else (),
            )
        for statement in tree.statements(macro.body):
            if isinstance(statement, tree.Label | tree.While | tree.ProcedureCall | tree.Return):
                message = "a macro runs within one step, so it cannot hold a label, while, call or return"
                yield Finding(Code.MISPLACED_LABEL, message, statement.span, "move this into the process")
