"""What a name is, in Markdown."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from textwrap import dedent

from interlock.contracts import Variable
from interlock.contracts.tokens import tokens_of
from interlock.core import Span, counted, listed
from interlock.language.context import operations
from interlock.language.index import Index, index_of
from interlock.language.records import expected_values, fields_after
from interlock.language.rules import formula_in
from interlock.language.schema import choices_of, keys_of, slot_at, value_schema
from interlock.language.symbols import Kind, Symbol
from interlock.language.text.json import loose_json
from interlock.language.vocabulary import EFFECTS, MACROS, SETTINGS, WORDS
from interlock.protocol import CONFIG_FILE, TOPOLOGY_FILE, Workspace
from interlock.protocol.acts import Act
from interlock.protocol.standard import Op, quoted
from interlock.topology import Formula

_MOST_LINES = 15
_VERBS = {Act.RECEIVE_OR_TIMEOUT: "receives or times out", Act.TRY_LOCK: "tries to acquire"}
"""Any other macro's name begins with its verb."""


@dataclass(frozen=True, slots=True)
class Hover:
    span: Span
    markdown: str


def hover(workspace: Workspace, file: str, offset: int) -> Hover | None:
    index = index_of(workspace)
    if here := index.at(file, offset):
        cards = ("\n\n".join(filter(None, _card(index, symbol))) for symbol in here.symbols)
        return Hover(here.span, "\n\n---\n\n".join(cards))
    return {TOPOLOGY_FILE: _in_topology, CONFIG_FILE: _in_config}.get(file, _in_protocol)(index, offset)


def _in_topology(index: Index, offset: int) -> Hover | None:
    slot = slot_at(loose_json(index.workspace.topology), offset + 1)
    if not slot or not slot.item or offset >= slot.span.end:
        return None
    if inside := formula_in(slot.item):
        return _in_formula(*inside, offset)
    if slot.takes_key:
        meaning = keys_of(slot.container).get(slot.item.text, {}).get("description")
    else:
        meaning = choices_of(value_schema(slot.container, slot.key)).get(slot.item.text)
    return Hover(slot.item.span, meaning) if meaning else None


def _in_formula(formula: Formula, variables: tuple[Variable, ...], offset: int) -> Hover | None:
    at, fields = formula.index(offset), {each.name: each for each in variables}
    for kind, text, start, end in tokens_of(formula.text):
        if kind == "name" and start <= at < end and (field := fields.get(text)):
            return Hover(formula.part(start, end), f"`{field.name}`: `{field.type}`\n\n{field.meaning}")
    return None


def _in_config(index: Index, offset: int) -> Hover | None:
    for section in index.config.sections:
        span = section.span.source.span(section.span.start, section.span.start + len(section.keyword))
        word = SETTINGS.get(section.keyword) or SETTINGS.get(f"{section.keyword}S")
        if word and span.start <= offset <= span.end:
            return Hover(span, word.meaning)
    return None


def _in_protocol(index: Index, offset: int) -> Hover | None:
    names, token, unit = index.names, index.outline.token_before(offset + 1), index.outline.unit_at(offset)
    if unit is None or offset >= token.end:
        return None
    if token.is_closed_string:
        meaning = expected_values(names, unit, token.before).get(token.text[1:-1])
    elif macro := names.standard_call(token, unit):  # One that the scaffold has yet to add.
        meaning = MACROS[macro].meaning
    else:
        word = (fields_after(names, unit, token.before) if token.is_field else WORDS).get(token.text)
        meaning = word.meaning if word else None
    return Hover(token.span(index.outline.source), meaning) if meaning else None


def _card(index: Index, symbol: Symbol) -> Iterator[str]:
    yield f"{symbol.kind} {_code(symbol.name)}" + (f" of {_code(symbol.owner)}" if symbol.owner else "")
    declared = index.declared
    if agent := declared.agents.get(symbol):
        channels = declared.channels.values()
        yield "A service: a run may end while it waits for a message." if agent.service else ""
        yield _sentence("Sends on", (each.id for each in channels if agent.id in each.senders))
        yield _sentence("Receives from", (each.id for each in channels if agent.id in each.receivers))
        yield _sentence("May call", agent.tools)
        yield from _doings(index, agent.id)
    elif channel := declared.channels.get(symbol):
        yield f"From {_codes(channel.senders) or 'nobody'} to {_codes(channel.receivers) or 'nobody'}."
        yield _sentence("Carries", map(quoted, channel.labels))
        yield _uses(index, symbol)
    elif resource := declared.resources.get(symbol):
        units = f"Starts with {counted(resource.initial, 'free unit')}."
        yield "One agent holds it at a time." if symbol.kind is Kind.LOCK else units
        yield "A run may use units up." if resource.consumable else ""
        yield _uses(index, symbol)
    elif symbol.kind is Kind.STORE:
        yield from _store(index, symbol)
    elif tool := declared.tools.get(symbol):
        yield EFFECTS[tool.effect]
        yield "A call may time out, whether or not it took effect." if tool.may_time_out else ""
        yield _uses(index, symbol)
    elif symbol.kind is Kind.TOOL:
        yield _sentence(
            "Listed by", (each.id for each in declared.agents.values() if symbol.name in each.tools)
        )
        yield "The protocol does not follow it, so it may be called at any time."
    elif contract := index.rules.contracts.get(symbol):
        yield _codes(filter(None, [contract.first("description")]))
        yield "Runs and audits judge it. Checking does not."
    elif symbol.kind is Kind.MESSAGE:
        yield _lines(
            "Used", [each.span for each in index.of(symbol) if each.span.source == index.outline.source]
        )
    elif symbol.kind is Kind.STEP:
        yield "One step: no other agent moves between this label and the next."
        tasks = (tasks.first(symbol.name) for tasks in declared.root.entries("state_tasks"))
        yield _sentence("Its task is", filter(None, tasks))
    elif symbol.kind is Kind.MACRO and (macro := index.names.standard.macros.get(symbol.name)):
        yield _code(f"{macro}({', '.join(MACROS[macro].parameters)})")
        yield MACROS[macro].meaning
    elif index.names.is_generated(symbol.span):
        yield "A part of the standard macros, which `interlock scaffold` writes. You need not read it."
    elif symbol.kind is Kind.CONSTANT:
        yield from (_block(each.span) for each in index.config.constants if each.name.name == symbol.name)
    elif symbol.kind is Kind.PROCESS:
        yield _sentence("Run by", index.names.agents_of(index.names.units[symbol]))
    elif unit := index.names.units.get(symbol):
        yield _block(unit.span)
    else:
        yield _block(symbol.span.source.line(symbol.span.line))


def _store(index: Index, store: Symbol) -> Iterator[str]:
    for item in index.declared.entries[store].children:
        if item.key and item.key.text == "initial":
            written = quoted(item.text) if item.opener == '"' else " ".join(item.span.text.split())
            yield f"Starts as {_code(written[:200])}."
    if store in index.declared.retractable:
        yield "A write stays open until its writer confirms or retracts it."
    yield _uses(index, store)


def _verb(macro: Op | Act) -> str:
    return _VERBS[macro] if isinstance(macro, Act) and macro.attempts else f"{macro.partition('_')[0]}s"


def _uses(index: Index, target: Symbol) -> str:
    sites = defaultdict(list)
    for unit in index.outline.units:
        for op, name, symbol in operations(index.names, unit):
            if symbol is target:
                who = _codes(index.names.agents_of(unit)) or _code(unit.name.text)
                sites[f"- {who} {_verb(op)}"].append(name.span(index.outline.source))
    return "\n".join(_lines(use, spans) for use, spans in sites.items())


def _doings(index: Index, agent: str) -> Iterator[str]:
    """What an agent does with stores and tools."""
    targets = defaultdict[str, dict[str, None]](dict)
    for unit in (unit for unit in index.outline.units if agent in index.names.agents_of(unit)):
        for op, _, symbol in operations(index.names, unit):
            if symbol in index.declared.records:
                targets[_verb(op).capitalize() + " to" * (op is Act.COMMIT)][symbol.name] = None
    yield " ".join(_sentence(verb, names) for verb, names in targets.items())


def _lines(lead: str, spans: list[Span]) -> str:
    lines = list(dict.fromkeys(str(span.line) for span in spans))
    return f"{lead} at line{'s' * (len(lines) > 1)} {listed(lines)}." if lines else ""


def _sentence(lead: str, texts: Iterable[str]) -> str:
    return f"{lead} {codes}." if (codes := _codes(texts)) else ""


def _codes(texts: Iterable[str]) -> str:
    return listed(map(_code, texts))


def _code(text: str) -> str:
    """The user's text, which no Markdown in it can escape from."""
    line = "".join(character if character.isprintable() else " " for character in text)
    return f"{_fence(line, 1)} {line} {_fence(line, 1)}" if "`" in line else f"`{line or ' '}`"


def _block(span: Span) -> str:
    lines = dedent(" " * (span.column - 1) + "\n".join(span.text.splitlines())).splitlines()
    text = "\n".join(line[:200] for line in lines[:_MOST_LINES]) + "\n..." * (len(lines) > _MOST_LINES)
    return f"{_fence(text, 3)}interlock-protocol\n{text}\n{_fence(text, 3)}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
