"""Renames one thing in all three files, or says why that would change what the protocol does."""

import json
import re
from collections import Counter

from interlock.contracts.mentions import is_plain
from interlock.core import Code, Edit, Span, apply_edits
from interlock.language.index import Index, index_of
from interlock.language.symbols import Kind, Occurrence, Spelling, Symbol
from interlock.protocol import Workspace, analyse
from interlock.protocol.scaffold import templates
from interlock.protocol.standard import quoted
from interlock.protocol.vocabulary import PRIVATE_NAME
from interlock.topology import Agent, tla_name
from interlock.topology.reserved import why_reserved

_NAME = re.compile(r"\d*_*[A-Za-z]\w*", re.ASCII)
_LINE_COMMENT = r"(?:\\\*|//)[^\r\n]*"
_AS_VARIABLES = (Kind.CHANNEL, Kind.LOCK, Kind.COUNTER, Kind.STORE, Kind.TOOL)
_IN_TOPOLOGY = (Kind.AGENT, Kind.MESSAGE, Kind.CONTRACT, *_AS_VARIABLES)
_TEXTS = (Spelling.STRING, Spelling.JSON, Spelling.CEL)
_AS_STRINGS = (Kind.AGENT, Kind.MESSAGE, Kind.STEP)
# Kept from ids so that the scaffold can use them; the user's own names may be these.
_SCAFFOLD_NAMES = ("msg", "p", templates.ALL_DONE, templates.TYPES, templates.BOUND, *templates.AT_END)


class RenameError(Exception):
    """Its text is the reason, for the user."""


def prepare_rename(workspace: Workspace, file: str, offset: int) -> tuple[Span, str]:
    """The text that the user is to type over, and what it reads without escapes. Raises RenameError."""
    here, _ = _subject(index_of(workspace), file, offset)
    return here.span, here.symbols[0].name if here.spelling in _TEXTS else here.span.text


def rename(workspace: Workspace, file: str, offset: int, typed: str) -> tuple[Edit, ...]:
    """`typed` replaces the text at the offset, so on the constant Writer, Author gives the id author."""
    index = index_of(workspace)
    here, symbols = _subject(index, file, offset)
    name = _name_from(typed.strip(), here)
    if name == symbols[0].name:
        return ()
    for symbol in symbols:
        _require_valid(symbol, name)
    _require_free(index, symbols, name)
    _require_followed(index, symbols, name)
    edits = tuple(Edit(each.span, _spelt(name, each)) for each in index.of(*symbols))
    sources = (workspace.spec, workspace.config)
    spec, config = (source and apply_edits(source, edits) for source in sources)
    renamed = Index(Workspace(apply_edits(workspace.topology, edits), spec, config))
    _require_same_findings(index, renamed, name)
    _require_same_meaning(index, renamed, name)
    return edits


def _subject(index: Index, file: str, offset: int) -> tuple[Occurrence, list[Symbol]]:
    here = index.at(file, offset)
    if here is None:
        raise RenameError("There is nothing here that the workspace declares, so nothing to rename.")
    symbols = index.groups.of(here.symbols[0])
    _require_not_standard(index, symbols)
    _require_none_missed(index, symbols)
    _require_followed(index, symbols, symbols[0].name)
    _require_no_loose_string(index, symbols[0])
    return here, symbols


def _require_not_standard(index: Index, symbols: list[Symbol]) -> None:
    first, standard = symbols[0], index.names.standard
    if first.kind is Kind.MACRO and first.name in standard.macros:
        raise RenameError(f"{first.name} is a standard macro, which the checks know by its name.")
    if index.names.is_generated(first.span) and PRIVATE_NAME.match(first.name):
        raise RenameError(
            f"{first.name} is a part of the standard macros, which `interlock scaffold` writes."
        )
    for each in (each for each in index.of(*symbols) if each.spelling is Spelling.STRING):
        if macro := next((unit for unit in standard.units if unit.span.contains(each.span)), None):
            raise RenameError(f"{quoted(first.name)} also comes from {macro.name.text}, a standard macro.")


def _require_none_missed(index: Index, symbols: list[Symbol]) -> None:
    """In a file that does not parse, a use may go unrecognised. So there, each like spelling must be one."""
    uses = index.of(*symbols)
    spellings = {symbols[0].name, *(each.span.text for each in uses)}
    pattern = re.compile(rf"{_LINE_COMMENT}|(?<!\w)({'|'.join(map(re.escape, spellings))})(?!\w)")
    for finding in analyse(index.workspace).findings:
        source = finding.span.source
        is_misshapen = finding.code is Code.SCHEMA and source == index.workspace.topology
        if finding.code not in (Code.SYNTAX, Code.TOO_LARGE) and not is_misshapen:
            continue
        spelt = {source.span(*found.span(1)) for found in pattern.finditer(source.text) if found[1]}
        if finding.code is Code.TOO_LARGE or not spelt <= {each.span for each in uses}:
            where = _where(finding.span)
            raise RenameError(f"A use could be missed until {where} is mended: {finding.message}.")


def _require_no_loose_string(index: Index, symbol: Symbol) -> None:
    """A contract that is left with the old name would never match, and so would pass."""
    is_seen_by_rules = symbol.kind in _IN_TOPOLOGY and symbol.kind is not Kind.CONTRACT
    if is_seen_by_rules and (span := next(index.rules.loose_strings(symbol.name), None)):
        raise RenameError(f"A use could be missed: {span.text} at {_where(span)} may or may not name it.")


def _name_from(typed: str, here: Occurrence) -> str:
    if here.spelling is Spelling.PROCESS:
        return typed.removesuffix("_proc")
    if here.spelling is Spelling.CONSTANT and here.symbols[0].name[:1].islower():
        return typed[:1].lower() + typed[1:]
    return typed


def _spelt(name: str, occurrence: Occurrence) -> str:
    match occurrence.spelling:
        case Spelling.JSON:
            return json.dumps(name, ensure_ascii=False)[1:-1]
        case Spelling.CEL if not is_plain(name):
            raise RenameError(
                f"The expression at {_where(occurrence.span)} needs a name with no quote or \\."
            )
        case Spelling.CEL:
            return name
        case Spelling.STRING:
            return quoted(name)[1:-1]
        case Spelling.CONSTANT:
            return Agent(name, occurrence.span).constant
        case Spelling.PROCESS:
            return Agent(name, occurrence.span).process
    return tla_name(name) if occurrence.symbols[0].kind in _AS_VARIABLES else name


def _require_valid(symbol: Symbol, name: str) -> None:
    """The rules for an id are those of `ir.json`, whose findings will tell."""
    if not name or not name.isprintable():
        raise RenameError("The new name must be one line of visible text.")
    if symbol.kind in _IN_TOPOLOGY:
        return
    if not _NAME.fullmatch(name):
        raise RenameError(f"A {symbol.kind} is named with A-Z, a-z, 0-9 and _, and at least one letter.")
    why = why_reserved(name, constant=symbol.kind in (Kind.CONSTANT, Kind.DEFINITION))
    if why and name not in _SCAFFOLD_NAMES:
        raise RenameError(f"{name} {why}.")


def _require_followed(index: Index, symbols: list[Symbol], name: str) -> None:
    if any(symbol.kind in _AS_STRINGS for symbol in symbols):
        for text, span in index.meetings.lost.items():
            if text in name:
                reason = f"{_where(span)} computes with strings in a way that cannot be followed"
                raise RenameError(f"A use of {quoted(name)} could be missed: {reason}.")
    # The translator tells apart what several processes call alike, as in msg_ and msg_e.
    if any(symbol.kind in (Kind.VARIABLE, Kind.STEP) and symbol.owner for symbol in symbols):
        named = {each.span.start for each in index.occurrences if each.span.source == index.outline.source}
        for token in index.outline.tokens:
            is_known = token.start + token.is_string in named or token.is_field
            if token.text.strip('"').startswith(f"{name}_") and not is_known:
                where = _where(token.span(index.outline.source))
                raise RenameError(f"{token.text} at {where} may be the translator's name for a {name}.")


def _require_same_findings(index: Index, renamed: Index, name: str) -> None:
    before, after = analyse(index.workspace).findings, analyse(renamed.workspace).findings
    new = Counter(finding.code for finding in after) - Counter(finding.code for finding in before)
    known = {finding.message for finding in before}
    if faults := sorted((each for each in after if each.code in new), key=lambda each: each.message in known):
        raise RenameError(f"{quoted(name)} cannot be the name: {faults[0].message}.")


def _require_same_meaning(index: Index, renamed: Index, name: str) -> None:
    """Each place must still name what it did, and no other place may have come to name it."""
    before, after = _numbered(index), _numbered(renamed)
    if before != after:
        pairs = zip(before, after, strict=False)
        first = next((i for i, (old, new) in enumerate(pairs) if old != new), len(after) - 1)
        where = _where(renamed.occurrences[first].span)
        raise RenameError(f"{quoted(name)} is already in use, and {where} would change its meaning.")


def _numbered(index: Index) -> list[tuple[int, int]]:
    numbers: dict[Symbol, int] = {}
    return [
        (each.span.line, numbers.setdefault(index.groups.of(each.symbols[0])[0], len(numbers)))
        for each in index.occurrences
    ]


def _require_free(index: Index, symbols: list[Symbol], name: str) -> None:
    """Also where the translator would keep the two apart, since it does so by renaming one of them."""
    spelt = {_spelt(name, each) for each in index.of(*symbols) if each.spelling not in _TEXTS}
    for token, other in index.names.declarations.items():
        if token.text in spelt and other not in symbols and any(_collide(each, other) for each in symbols):
            raise RenameError(f"{token.text} is taken by {other}, at {_where(other.span)}.")


def _collide(first: Symbol, second: Symbol) -> bool:
    if first.scope and second.scope:
        return first.scope.contains(second.scope) or second.scope.contains(first.scope)
    # A parameter may share a name with something global, if it hides no use of it.
    return Kind.PARAMETER not in (first.kind, second.kind) and Kind.MESSAGE is not first.kind


def _where(span: Span) -> str:
    return f"line {span.line} of {span.source.name}"
