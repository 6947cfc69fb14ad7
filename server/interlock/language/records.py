"""The fields of stores and tools, and the strings that are likely to stand in them or come from them."""

from collections.abc import Iterator

from interlock.language.context import calls_around, compared, operations
from interlock.language.names import Names
from interlock.language.symbols import Kind, Symbol
from interlock.language.text.outline import Unit
from interlock.language.text.tokens import Token
from interlock.language.vocabulary import FIELDS, RESULTS, Word
from interlock.pluscal.expression_reader import unquote
from interlock.protocol.acts import Act
from interlock.protocol.bookkeeping import MESSAGE, PUBLIC_FIELDS
from interlock.topology import Store, Tool

_GIVERS = (Act.COMMIT, Act.CALL_TOOL, Act.ISSUE)


def public_fields(record: Symbol) -> tuple[str, ...]:
    return PUBLIC_FIELDS[Store if record.kind is Kind.STORE else Tool]


def fields_after(names: Names, unit: Unit, dot: Token) -> dict[str, Word]:
    """Empty unless the dot follows a store, a tool, or a channel's entry that holds more than the message."""
    for symbol in names.resolve(dot.before, unit):
        if symbol in names.declared.records:
            return {field: FIELDS[field] for field in public_fields(symbol)}
    bracket = dot.before.before.parent
    owner = bracket.after if bracket.before.text == "Head" else bracket.before
    is_entry = dot.before.text in (")", "]") and names.declared.has_retractions
    if is_entry and any(symbol.kind is Kind.CHANNEL for symbol in names.resolve(owner, unit)):
        return {MESSAGE: FIELDS[MESSAGE]}
    return {}


def expected_values(names: Names, unit: Unit, previous: Token) -> dict[str, str]:
    """The results, stored values or keys that a string after this token may be, each with its meaning."""
    if subject := compared(previous):
        return _held_by(names, unit, subject)
    for call in calls_around(previous)[:1] if previous.text == "," else ():
        if names.standard_call(call.name, unit) in _GIVERS and call.argument == 1:
            return _given_to(names, names.resolve(call.first_argument, unit))
    return {}


def _held_by(names: Names, unit: Unit, subject: Token) -> dict[str, str]:
    if subject.before.text == ".":
        return _given_to(
            names, names.resolve(subject.before.before, unit) if subject.text != "listed" else ()
        )
    values: dict[str, str] = {}
    for runner in () if subject in names.declarations else names.runners(unit):
        for macro, name, target in operations(names, runner):
            if name.after.closer.before.text == subject.text and macro in (Act.READ, Act.CALL_TOOL):
                values |= _given_to(names, (target,)) if macro is Act.READ else RESULTS
    return values


def _given_to(names: Names, records: tuple[Symbol, ...]) -> dict[str, str]:
    known = (record for record in records if record in names.declared.records)
    return dict.fromkeys((text for record in known for text in _strings_of(names, record)), "")


def _strings_of(names: Names, record: Symbol) -> Iterator[str]:
    yield from (item.text for item in names.declared.entries[record].strings("initial"))
    for unit in names.outline.units:
        for macro, name, target in operations(names, unit):
            given = name.after.after.after.after
            if target is record and macro in _GIVERS and given.is_closed_string and given.text != '""':
                yield unquote(given.text)
