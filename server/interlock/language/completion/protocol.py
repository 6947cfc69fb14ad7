"""Completion in `Protocol.tla`."""

import re
from collections.abc import Iterator

from interlock.core import listed
from interlock.language.completion.item import Completion, Gap
from interlock.language.context import calls_around, expected_strings
from interlock.language.index import Index
from interlock.language.names import Names
from interlock.language.records import expected_values, fields_after, public_fields
from interlock.language.symbols import Kind, Symbol
from interlock.language.text.outline import Unit
from interlock.language.text.tokens import Token
from interlock.language.vocabulary import AFTER_BLOCK, FIELDS, MACROS, STATEMENTS, VALUES
from interlock.protocol.acts import Act
from interlock.protocol.standard import DONE, FREE, Op, quoted
from interlock.topology import tla_name

_BEFORE_NEW_NAME = ("variable", "variables", "macro", "procedure", "process", "\\A", "\\E", "CHOOSE", "LET")
_OUTPUTS = ("variable", "ok", "result")


def complete_protocol(index: Index, offset: int) -> Iterator[Completion]:
    gap, previous = _gap(index, offset)
    names, unit = index.names, index.outline.unit_at(previous.start)
    if unit is None or not unit.kind or index.outline.in_comment(offset):
        return
    macro, parameter = _argument_after(names, unit, previous)
    expected, values = expected_strings(names, unit, previous), expected_values(names, unit, previous)
    if previous.text == "goto":
        yield from (gap.word(step.name, Kind.STEP) for step in expected)
        yield gap.word(DONE, Kind.STEP, "finishes the process")
        return
    yield from _strings(gap, expected)
    for text, meaning in values.items():
        if not gap.is_closed or text != gap.span.text or meaning:
            yield gap.string(quoted(text), Kind.VALUE, meaning=meaning)
    if gap.is_opened or previous.text in _BEFORE_NEW_NAME:
        return
    if previous.text == "call":
        yield from (gap.word(each.name.text, Kind.PROCEDURE) for each in index.outline.named(Kind.PROCEDURE))
    elif macro and parameter == macro.noun:
        yield from _targets(gap, names, unit, macro)
    elif parameter in _OUTPUTS:
        yield from _variables(gap, names, unit)
    elif unit.body and unit.body.start <= previous.start and previous.precedes_statement:
        yield from _statements(gap, names, unit, previous)
    elif previous.text == ".":
        yield from _fields(gap, names, unit, previous)
    # A message may be computed, but that is offered only once a name is begun.
    elif not (expected and macro and not gap.span.text):
        yield from _values(gap, names, unit)


def _gap(index: Index, offset: int) -> tuple[Gap, Token]:
    """What is being typed, and the token before it."""
    source, token = index.outline.source, index.outline.token_before(offset)
    if token.is_string and offset <= token.end - token.is_closed_string:
        inside = source.span(token.start + 1, token.end - token.is_closed_string)
        return Gap(inside, is_opened=True, is_closed=token.is_closed_string), token.before
    if offset <= token.end and re.fullmatch(r"\w+", token.text):
        return Gap(token.span(source)), token.before
    return Gap(source.span(offset)), token


def _argument_after(names: Names, unit: Unit, previous: Token) -> tuple[Op | Act | None, str]:
    """The standard macro and its parameter, if an argument for one begins after this token."""
    for call in calls_around(previous)[:1] if previous.text in ("(", ",") else ():
        macro = names.standard_call(call.name, unit)
        if macro and call.name.after in (previous, previous.parent):
            return macro, next(iter(MACROS[macro].parameters[call.argument :]), "nothing")
    return None, ""


def _fields(gap: Gap, names: Names, unit: Unit, dot: Token) -> Iterator[Completion]:
    if fields := fields_after(names, unit, dot):
        yield from (gap.word(name, Kind.KEY, meaning=word.meaning) for name, word in fields.items())
        return
    yield gap.word("label", Kind.KEY, "a message's label")
    for token in names.outline.tokens:
        is_another = token.is_field and token.is_word and token.before is not dot
        if is_another and not names.standard.covers(token.start):
            yield gap.word(token.text, Kind.KEY)


def _strings(gap: Gap, symbols: list[Symbol]) -> Iterator[Completion]:
    for symbol in symbols:
        # Without quotes, an agent is better written as its constant.
        if symbol.kind is not Kind.AGENT or gap.is_opened:
            owners = listed(each.owner for each in symbols if each.name == symbol.name)
            yield gap.string(quoted(symbol.name), symbol.kind, owners)
    kinds = {symbol.kind for symbol in symbols}
    if Kind.STEP in kinds:
        yield gap.string(quoted(DONE), Kind.STEP, "it has finished")
    if Kind.AGENT in kinds:
        yield gap.string(quoted(FREE), Kind.VALUE, "a lock that nobody holds")


def _targets(gap: Gap, names: Names, unit: Unit, op: Op | Act) -> Iterator[Completion]:
    agents = set(names.agents_of(unit))
    yield from (gap.word(each.text, Kind.PARAMETER) for each in unit.parameters if unit.kind is Kind.MACRO)
    for channel in names.declared.channels.values() if op.noun == Kind.CHANNEL else ():
        if not agents or agents & set(channel.senders if op is Op.SEND else channel.receivers):
            far_end = (
                f"to {listed(channel.receivers)}" if op is Op.SEND else f"from {listed(channel.senders)}"
            )
            yield gap.word(channel.variable, Kind.CHANNEL, f"{far_end}: {', '.join(channel.labels)}")
    for resource in names.declared.resources:
        if resource.kind == op.noun:
            yield gap.word(tla_name(resource.name), resource.kind, op.noun)
    if op.noun == Kind.STORE:
        stores = names.declared.retractable if op in (Act.CONFIRM, Act.RETRACT) else names.declared.stores
        yield from (gap.word(tla_name(store.name), Kind.STORE, Kind.STORE) for store in stores)
    for tool in names.declared.tools.values() if op.noun == Kind.TOOL else ():
        yield gap.word(tool.variable, Kind.TOOL, f"effect: {tool.effect}")


def _variables(gap: Gap, names: Names, unit: Unit) -> Iterator[Completion]:
    kinds = (Kind.VARIABLE, Kind.PARAMETER) if unit.kind is Kind.MACRO else (Kind.VARIABLE,)
    visible = names.visible(unit, gap.span.start)
    return (gap.word(each.name, each.kind, each.kind) for each in visible if each.kind in kinds)


def _statements(gap: Gap, names: Names, unit: Unit, previous: Token) -> Iterator[Completion]:
    words = (AFTER_BLOCK if previous.text == "}" else {}) | STATEMENTS
    # Snippets are written with braces, and would not fit a call whose arguments are there already.
    is_bare = unit.body.is_block and not names.outline.source.text.startswith("(", gap.span.end)
    for op in names.standard.usable:
        usage = f"({', '.join(MACROS[op].parameters)})"
        yield gap.word(op.value, Kind.MACRO, usage, MACROS[op].meaning, _snippet(op) * is_bare)
    for macro in names.outline.named(Kind.MACRO):
        if macro not in names.standard.units and macro.span.end <= unit.span.start:
            name = macro.name.text
            stops = (f"${{{number}:{each.text}}}" for number, each in enumerate(macro.parameters, 1))
            yield gap.word(name, Kind.MACRO, Kind.MACRO, snippet=f"{name}({', '.join(stops)});" * is_bare)
    for keyword, word in words.items():
        yield gap.word(keyword, Kind.KEYWORD, meaning=word.meaning, snippet=word.snippet * is_bare)
    yield from _variables(gap, names, unit)


def _snippet(macro: Op | Act) -> str:
    presets = {"ok": "ok", "result": "result", "variable": "msg" if macro.noun == Kind.CHANNEL else ""}
    stops = (
        f"${{{number}:{presets[name]}}}" if presets.get(name) else f"${number}"
        for number, name in enumerate(MACROS[macro].parameters, 1)
    )
    return f"{macro}({', '.join(stops)});"


def _values(gap: Gap, names: Names, unit: Unit) -> Iterator[Completion]:
    for symbol in names.visible(unit, gap.span.start):
        is_later = symbol.kind is Kind.DEFINITION and symbol.span.start >= unit.span.start
        if symbol in names.declared.records:  # Its name alone is no value.
            for field in public_fields(symbol):
                yield gap.word(
                    f"{tla_name(symbol.name)}.{field}", symbol.kind, symbol.kind, FIELDS[field].meaning
                )
        elif symbol.span != gap.span and not is_later:
            agent = names.declared.agents.get(symbol)
            yield gap.word(agent.constant if agent else tla_name(symbol.name), symbol.kind, symbol.kind)
    for name, word in VALUES.items():
        if name != "self" or unit.has_statements:
            yield gap.word(name, Kind.DEFINITION if word.parameters else Kind.KEYWORD, meaning=word.meaning)
