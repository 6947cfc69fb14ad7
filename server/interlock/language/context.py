"""What the tokens before a place say about what belongs there."""

from dataclasses import dataclass
from itertools import takewhile

from interlock.language.names import Names
from interlock.language.symbols import Kind, Symbol
from interlock.language.text.outline import Unit
from interlock.language.text.tokens import NOTHING, Token
from interlock.protocol.acts import Act
from interlock.protocol.bookkeeping import MESSAGE
from interlock.protocol.standard import Op

_COMPARISONS = ("=", "#", "/=", "\\in", "\\notin")


@dataclass(frozen=True, slots=True)
class Call:
    name: Token
    argument: int
    """Counted from 0."""

    @property
    def first_argument(self) -> Token:
        return self.name.after.after


def calls_around(previous: Token) -> list[Call]:
    """The calls that are open after a token, innermost first."""
    calls = []
    bracket = previous if previous.is_opener else previous.parent
    while bracket and not bracket.is_block:
        if bracket.text == "(" and bracket.before.is_word:
            earlier = takewhile(lambda token: token.start <= previous.start, bracket.inside())
            calls.append(Call(bracket.before, sum(token.text == "," for token in earlier)))
        bracket = bracket.parent
    return calls


def operations(names: Names, unit: Unit) -> list[tuple[Op | Act, Token, Symbol]]:
    """Each call of a standard macro in a unit, with its name and what its first argument names."""
    return [
        (macro, token, target)
        for token in unit.tokens
        if (macro := names.standard_call(token, unit)) and macro.noun
        for target in names.resolve(token.after.after, unit)
    ]


def expected_strings(names: Names, unit: Unit, previous: Token) -> list[Symbol]:
    """The message labels, step labels or agents that a string after this token would be one of."""
    if previous.text == "goto":
        return [step for runner in names.runners(unit) for step in names.steps[runner].values()]
    if subject := compared(previous):
        return _values_of(names, unit, subject)
    is_label_field = previous.text == "|->" and previous.before.text == "label"
    is_argument = previous.text in (",", "THEN", "ELSE") and previous.parent.before.text == Op.SEND
    for call in calls_around(previous) if is_label_field or is_argument else ():
        if call.name.text == Op.SEND and call.argument == 1:
            return _labels(names, list(names.resolve(call.first_argument, unit)))
    return []


def compared(previous: Token) -> Token:
    """The last token of the left side, if a value after this token is on the right of a comparison."""
    bracket = previous if previous.text == "{" else previous.parent if previous.text == "," else NOTHING
    relation = bracket.before if bracket.text == "{" else previous
    return relation.before if relation.text in _COMPARISONS else NOTHING


def _values_of(names: Names, unit: Unit, subject: Token) -> list[Symbol]:
    for field in ("label", MESSAGE):
        if subject.text == field and subject.before.text == ".":
            subject = subject.before.before
    inner = subject.before.parent
    if subject.text == ")" and inner.before.text == "Head":
        return _labels(names, list(names.resolve(inner.after, unit)))
    if subject.text == "]" and inner.before.text == "pc":
        return _steps(names, unit, inner.after)
    symbols = () if subject in names.declarations else names.resolve(subject, unit)
    if subject.text == "self" or any(symbol.kind is Kind.LOCK for symbol in symbols):
        return list(names.declared.agents)
    return _labels(names, _sources(names, unit, subject)) if symbols else []


def _sources(names: Names, unit: Unit, variable: Token) -> list[Symbol]:
    """The channels that a variable is received from, those of the nearest receives above it first."""
    receives = [
        (name.start, channel)
        for each in names.runners(unit)
        for op, name, channel in operations(names, each)
        if op in (Op.RECEIVE, Act.RECEIVE_OR_TIMEOUT) and _ends_second_argument(name) == variable.text
    ]
    receives.sort(key=lambda receive: (receive[0] > variable.start, -receive[0]))
    return list(dict.fromkeys(channel for _, channel in receives))


def _ends_second_argument(name: Token) -> str:
    commas = [token for token in name.after.inside() if token.text == ","]
    return (commas[1] if commas[1:] else name.after.closer).before.text


def _labels(names: Names, channels: list[Symbol]) -> list[Symbol]:
    return [label for channel in channels for label in names.declared.labels.get(channel, {}).values()]


def _steps(names: Names, unit: Unit, key: Token) -> list[Symbol]:
    agents = {symbol.name for symbol in names.resolve(key, unit) if symbol.kind is Kind.AGENT}
    agents = set(names.agents_of(unit)) if key.text == "self" else agents
    return [
        step
        for owner in names.outline.named(Kind.PROCESS, Kind.PROCEDURE)
        if not agents or owner.kind is Kind.PROCEDURE or agents & set(names.agents_of(owner))
        for step in names.steps[owner].values()
    ]
