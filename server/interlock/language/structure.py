"""A file's outline, and the parts of it that fold."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from interlock.core import Span, listed
from interlock.language.index import Index, index_of
from interlock.language.symbols import Kind
from interlock.language.text.json import loose_json
from interlock.language.text.outline import Unit
from interlock.language.text.tokens import Token
from interlock.protocol import CONFIG_FILE, TOPOLOGY_FILE, Workspace
from interlock.protocol.bookkeeping import HEADING


@dataclass(frozen=True, slots=True)
class Entry:
    kind: Kind
    name: str
    span: Span
    whole: Span
    """All of the declaration, where `span` is only its name."""
    detail: str = ""
    children: tuple["Entry", ...] = ()


@dataclass(frozen=True, slots=True)
class Fold:
    """Lines count from 1. The first stays in view."""

    first: int
    last: int
    is_comment: bool = False
    is_bookkeeping: bool = False
    """The macros of stores and tools, which are long, and which nobody needs to read."""


def document_symbols(workspace: Workspace, file: str) -> list[Entry]:
    index = index_of(workspace)
    entries = {TOPOLOGY_FILE: _topology, CONFIG_FILE: _config}.get(file, _protocol)(index)
    return sorted(entries, key=lambda entry: entry.span.start)


def folds(workspace: Workspace, file: str) -> list[Fold]:
    index = index_of(workspace)
    if file == TOPOLOGY_FILE:
        document = loose_json(workspace.topology)
        found = [_bracket_fold(item.span) for item in document.root.walk() if item.children and item.parent]
        found += _comment_folds(document.comments)
    elif file == CONFIG_FILE:
        found = [_fold(section.span) for section in index.config.sections]
    else:
        source = index.outline.source
        found = [_fold(unit.span) for unit in index.outline.units if unit.kind]
        found += (_fold(_step_span(label, unit)) for unit in index.outline.units for label in unit.labels)
        blocks = (token for token in index.outline.tokens if token.is_block)
        found += (_bracket_fold(source.span(block.start, block.closer.end)) for block in blocks)
        found += _comment_folds(list(index.outline.comments))
        for run in _standard_runs(index):
            found.append(
                Fold(_heading_line(run), run.after.line, is_bookkeeping=bool(index.declared.records))
            )
    # An editor has one marker a line, so the longest fold wins.
    by_line = {
        fold.first: fold for fold in sorted(found, key=lambda fold: fold.last) if fold.last > fold.first
    }
    return sorted(by_line.values(), key=lambda fold: fold.first)


def _topology(index: Index) -> Iterator[Entry]:
    declared = index.declared
    for symbol, item in declared.entries.items():
        channel = declared.channels.get(symbol)
        detail = f"{listed(channel.senders)} to {listed(channel.receivers)}" if channel else symbol.kind.value
        labels = declared.labels.get(symbol, {}).values()
        children = tuple(Entry(label.kind, label.name, label.span, label.span) for label in labels)
        yield Entry(symbol.kind, symbol.name, symbol.span, item.span, detail, children)
    for symbol, item in index.rules.contracts.items():
        yield Entry(symbol.kind, symbol.name, symbol.span, item.span, symbol.kind.value)


def _config(index: Index) -> Iterator[Entry]:
    for section in index.config.sections:
        for constant in section.constants:
            yield Entry(Kind.CONSTANT, constant.name.name, constant.name.span, constant.span)
        for name in section.names:
            yield Entry(Kind.DEFINITION, name.name, name.span, name.span, section.keyword.lower())


def _protocol(index: Index) -> Iterator[Entry]:
    source = index.outline.source
    for token, symbol in index.names.declarations.items():
        unit = index.outline.unit_at(token.start)
        if unit and not unit.kind and not symbol.scope and not index.names.standard.covers(token.start):
            yield Entry(symbol.kind, token.text, token.span(source), token.span(source), symbol.kind.value)
    yield from (Entry(Kind.MACRO, "standard macros", run.before, run) for run in _standard_runs(index))
    for unit in index.outline.units:
        if unit.kind and unit.name and unit not in index.names.standard.units:
            own = [Entry(Kind.VARIABLE, v.text, v.span(source), v.span(source)) for v in unit.variables]
            own += (Entry(Kind.STEP, s.text, s.span(source), _step_span(s, unit)) for s in unit.labels)
            detail = listed(index.names.agents_of(unit)) if unit.kind is Kind.PROCESS else ""
            yield Entry(unit.kind, unit.name.text, unit.name.span(source), unit.span, detail, tuple(own))


def _standard_runs(index: Index) -> Iterator[Span]:
    """Each stretch of standard macros that nothing of the user's interrupts."""
    for is_standard, run in groupby(index.outline.units, index.names.standard.units.__contains__):
        if is_standard:
            units = list(run)
            yield index.outline.source.span(units[0].span.start, units[-1].span.end)


def _heading_line(run: Span) -> int:
    """That of the scaffold's heading, if it stands above; else the first."""
    above = run.source.text[: run.start].rstrip()
    return run.source.span(len(above), len(above)).line if above.endswith(HEADING) else run.line


def _step_span(label: Token, unit: Unit) -> Span:
    """From a label to the next one in its block, or to the block's end."""
    last = label
    for token in label.onwards():
        if token.is_label or token.closer.end > unit.span.end:
            break
        last = token.closer
    return unit.span.source.span(label.start, last.end)


def _fold(span: Span) -> Fold:
    return Fold(span.line, span.after.line)


def _bracket_fold(span: Span) -> Fold:
    """The closing line stays in view, since it may open the next block."""
    return Fold(span.line, span.after.line - 1)


def _comment_folds(comments: list[Span]) -> Iterator[Fold]:
    """Comments on lines of their own fold with their neighbours."""
    alone = [each for each in comments if not each.source.line(each.line).text[: each.column - 1].strip()]
    first = alone[0].line if alone else 0
    for comment, following in pairwise([*alone, None]):
        if comment and not (following and following.line <= comment.after.line + 1):
            yield Fold(first, comment.after.line, is_comment=True)
            first = following.line if following else 0
