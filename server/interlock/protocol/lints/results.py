"""A tool's result is compared only with what it can be. A misspelt "timeout" would hide a whole retry."""

from collections.abc import Iterator, Mapping

from interlock.core import Code, Finding, listed
from interlock.pluscal import tree
from interlock.pluscal.expressions import Apply, Expr, Literal, Name, root_variable, walk
from interlock.protocol.acts import Act, outputs_of
from interlock.protocol.bookkeeping import GONE, OK, TIMEOUT
from interlock.protocol.findings import Findings
from interlock.protocol.model import Protocol
from interlock.protocol.standard import quoted

_RESULTS = [quoted(result) for result in (OK, TIMEOUT, GONE)]


def result_findings(protocol: Protocol, bodies: Mapping[tree.Owner, tree.Block]) -> list[Finding]:
    findings = Findings()
    if not protocol.topology.tools or protocol.algorithm.procedures:
        return findings
    for owner, body in bodies.items():
        statements = list(tree.statements(body))
        possible = _possible_values(owner, statements)
        for name, literal in (pair for each in statements for pair in comparisons(each)):
            if name in possible and literal.value not in possible[name]:
                message = f"{name} is never {literal.span.text[:80]}"
                detail = f"call_tool gives {listed(_RESULTS, 'or')}"
                findings.unknown(Code.UNKNOWN_NAME, message, literal.span, _RESULTS, detail)
    return findings


def _possible_values(owner: tree.Owner, statements: list[tree.Statement]) -> dict[str, set[object]]:
    """For each of a process's variables that takes a result, and otherwise only literals."""
    given: dict[str, list[Expr | None]] = {each.name.name: [each.value] for each in owner.variables}
    results = set()
    for statement in statements:
        pairs: list[tuple[Expr, Expr | None]] = []
        if isinstance(statement, tree.Assign):
            pairs += zip(statement.targets, statement.values, strict=True)
        elif isinstance(statement, tree.MacroCall) and statement.macro.name == Act.CALL_TOOL:
            results |= {each.name for each in outputs_of(statement) if isinstance(each, Name)}
        elif isinstance(statement, tree.MacroCall):
            pairs += ((each, None) for each in outputs_of(statement))
        for target, value in pairs:
            if (root := root_variable(target)) and root.name in given:
                given[root.name].append(value)
    return {
        name: {OK, TIMEOUT, GONE, *(each.value for each in values if isinstance(each, Literal))}
        for name, values in given.items()
        if name in results and all(isinstance(each, Literal) for each in values)
    }


def comparisons(statement: tree.Statement) -> Iterator[tuple[str, Literal]]:
    """Those of a variable, by its name."""
    for part in (part for expr in tree.expressions(statement) for part in walk(expr)):
        yield from ((each.name, literal) for each, literal in compared(part) if isinstance(each, Name))


def compared(expr: Expr) -> Iterator[tuple[Expr, Literal]]:
    """What an expression tests, with each literal that it is tested against."""
    match expr:
        case (
            Apply(form="eq" | "neq", arguments=(subject, Literal() as literal))
            | Apply(form="eq" | "neq", arguments=(Literal() as literal, subject))
        ):
            yield subject, literal
        case Apply(form="in" | "notin", arguments=(subject, Apply(form="finite_set_literal") as options)):
            yield from ((subject, each) for each in options.arguments if isinstance(each, Literal))
