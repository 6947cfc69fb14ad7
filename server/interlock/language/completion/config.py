"""Completion in `Protocol.cfg`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from interlock.language.completion.item import Completion, Gap
from interlock.language.index import Index
from interlock.language.symbols import Kind
from interlock.language.vocabulary import SETTINGS
from interlock.protocol.standard import quoted

_TOKEN = re.compile(r'(?P<comment>\\\*[^\r\n]*|\(\*(?s:.*?)(?:\*\)|\Z))|"[^"\r\n]*"?|\w+|<-|\S')
_KEYWORD = re.compile(r"(CONSTANT|INVARIANT|CONSTRAINT|SPECIFICATION|PROPERT|INIT|NEXT|SYMMETRY)(?:S|Y|IES)?")


def complete_config(index: Index, offset: int) -> Iterator[Completion]:
    source = index.config.source
    tokens = [token for token in _TOKEN.finditer(source.text) if token.start() < offset]
    gap = Gap(source.span(offset))
    if tokens and offset <= (last := tokens[-1]).end() and (last["comment"] or re.match(r'[\w"]', last[0])):
        tokens.pop()
        is_opened = last[0].startswith('"')
        is_closed = is_opened and last[0].count('"') == 2
        gap = Gap(source.span(last.start() + is_opened, last.end() - is_closed), is_opened, is_closed)
        if last["comment"] or offset > gap.span.end:
            return
    before = ["", "", *(token[0] for token in tokens if not token["comment"])]
    section = next((found[1] for text in reversed(before) if (found := _KEYWORD.fullmatch(text))), "")
    if before[-1] == "=":
        agents = index.declared.agents.values()
        yield from (gap.string(quoted(each.id), Kind.AGENT) for each in agents if each.constant == before[-2])
    elif not gap.is_opened:
        yield from _names(index, gap, "INVARIANT" if before[-1] == "<-" else section, before[-1] == "<-")
        if before[-1] != "<-" and not _KEYWORD.fullmatch(before[-1]):
            yield from (gap.word(key, Kind.KEYWORD, meaning=word.meaning) for key, word in SETTINGS.items())


def _names(index: Index, gap: Gap, section: str, may_repeat: bool) -> Iterator[Completion]:
    named = [name for each in index.config.sections for name in each.names]
    named += [constant.name for constant in index.config.constants]
    used = {name.name for name in named if name.span != gap.span and not may_repeat}
    if section == "CONSTANT":
        has_value = gap.span.source.text[gap.span.end :].lstrip(" \t").startswith(("=", "<-"))
        for name, symbol in index.names.globals.items():
            if symbol.kind in (Kind.AGENT, Kind.CONSTANT) and name not in used:
                value = quoted(symbol.name) if symbol.kind is Kind.AGENT else ""
                completion = gap.word(name, symbol.kind, symbol.kind)
                yield completion if has_value else replace(completion, text=f"{name} = {value}")
    elif section == "SPECIFICATION":
        yield from [] if "Spec" in used else [gap.word("Spec", Kind.DEFINITION)]
    elif section:
        for unit in index.outline.named(Kind.DEFINITION):
            if not unit.parameters and unit.name.text not in used:
                yield gap.word(unit.name.text, Kind.DEFINITION, Kind.DEFINITION)
