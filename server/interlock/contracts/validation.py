"""Finds what is wrong with the expressions of `ir.json`, before any run."""

from collections.abc import Iterator

from interlock.contracts.actions import QUESTION, STEP
from interlock.contracts.complaints import ExpressionError
from interlock.contracts.expressions import Expression, Variable
from interlock.contracts.mentions import is_plain, mentions_in, names_in
from interlock.contracts.tokens import tokens_of
from interlock.core import Code, Edit, Finding, Fix, Note, listed, unknown_name
from interlock.topology import Contract, ContractKind, Formula, Topology
from interlock.topology.jsonsyntax import quoted
from interlock.topology.jsontree import parse_json

_MOST_COMPARED = 256
_CODES = {
    "agent": Code.UNKNOWN_AGENT,
    "tool": Code.UNKNOWN_TOOL,
    "channel": Code.UNKNOWN_CHANNEL,
    "resource": Code.UNKNOWN_RESOURCE,
}
_ADVICE = {"tool": 'name an id from "tools", or one of an agent\'s "tools"'}
_SYNONYMS = {"arguments": "args", "input": "args", "value": "result", "output": "result", "op": "operation"}


def expression_findings(topology: Topology) -> Iterator[Finding]:
    """Of the contracts, and of the policies' rules, even those that are not enabled."""
    for contract in topology.contracts:
        for formula in filter(None, (contract.when, contract.condition, contract.key)):
            yield from _formula_findings(formula, STEP, topology, is_condition=formula is not contract.key)
    contracts = {contract.id: contract for contract in topology.contracts}
    for rule in parse_json(topology.source).entries("policies"):
        if when := Formula.of(rule.get("when")):
            yield from _formula_findings(when, QUESTION, topology)
        for name in rule.entries("breaks"):
            if why := _unforeseeable(contracts[name.value]):
                message = f"a rule cannot tell beforehand whether a call breaks {quoted(name.value)}"
                yield Finding(Code.SCHEMA, message, name.inner, notes=(why,))


def _formula_findings(
    formula: Formula, variables: tuple[Variable, ...], topology: Topology, *, is_condition: bool = True
) -> Iterator[Finding]:
    try:
        Expression(formula.text, variables, is_condition=is_condition)
    except ExpressionError as error:
        yield _finding(error, formula, variables)
        return
    yield from _bad_patterns(formula)
    known = None
    for field, name, start, end in mentions_in(formula.text):
        known = known or names_in(topology)
        if name and name not in known[field]:
            yield unknown_name(
                _CODES.get(field, Code.UNKNOWN_NAME),
                f"there is no {field} {quoted(name)}",
                formula.part(start, end),
                filter(is_plain, known[field][:_MOST_COMPARED]),
                name=name,
                detail=_ADVICE.get(field, "no step could match this"),
            )


def _unforeseeable(contract: Contract) -> Note | None:
    """Why nobody can tell, before a call, whether it would break the contract."""
    if contract.kind in (ContractKind.FOLLOWED_BY, ContractKind.FINISHES_WITHIN):
        return Note(contract.span, f'"{contract.kind}" is broken by what does not happen')
    # The earlier step of a `preceded_by` has a result, which its condition and its key may read.
    others = () if contract.kind is ContractKind.PRECEDED_BY else (contract.condition, contract.key)
    for formula in filter(None, (contract.when, *others)):
        for token in tokens_of(formula.text):
            if token.kind == "name" and token.text == "result":
                return Note(formula.part(token.start, token.end), "a call has no result before it is made")
    return None


def _finding(error: ExpressionError, formula: Formula, variables: tuple[Variable, ...]) -> Finding:
    span, word = formula.part(error.start, error.end), formula.text[error.start : error.end]
    if error.meant:
        is_field = variables[0].name in error.meant
        detail = f"the fields are {listed(error.meant)}; a name goes in quotes" if is_field else ""
        name = _SYNONYMS.get(word, word)
        return unknown_name(Code.UNKNOWN_NAME, error.message, span, error.meant, name=name, detail=detail)
    fixes = (Fix(f"Change to {error.sure}", (Edit(span, error.sure),)),) if error.sure else ()
    return Finding(Code.EXPRESSION, error.message, span, fixes=fixes)


def _bad_patterns(formula: Formula) -> Iterator[Finding]:
    """CEL compiles a regular expression only when it gets there."""
    tokens = tokens_of(formula.text)
    for name, opener, pattern, closer in zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False):
        if (name.text, opener.text, pattern.kind, closer.text) == ("matches", "(", "string", ")"):
            try:
                Expression(f"''.matches({pattern.text})", ()).value({})
            except ExpressionError as error:
                yield Finding(Code.EXPRESSION, error.message, formula.part(pattern.start, pattern.end))
