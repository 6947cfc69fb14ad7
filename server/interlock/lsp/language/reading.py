"""Hover, navigation, the outline and folding."""

from collections.abc import Iterable, Iterator

from lsprotocol import types

from interlock import language
from interlock.lsp.capabilities import client_supports
from interlock.lsp.folder import Folder
from interlock.lsp.language.document import document_of
from interlock.lsp.language.kinds import symbol_kind
from interlock.lsp.server import Server


async def hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    document = document_of(server, params.text_document)
    if document and (found := await document.ask(language.hover, document.offset(params.position))):
        contents = types.MarkupContent(types.MarkupKind.Markdown, found.markdown)
        return types.Hover(contents, document.folder.range(found.span))
    return None


async def definition(server: Server, params: types.DefinitionParams) -> list[types.Location] | None:
    if not (document := document_of(server, params.text_document)):
        return None
    spans = await document.ask(language.definitions, document.offset(params.position))
    return [document.folder.location(span) for span in spans]


async def references(server: Server, params: types.ReferenceParams) -> list[types.Location] | None:
    if not (document := document_of(server, params.text_document)):
        return None
    found = await document.ask(language.references, document.offset(params.position))
    wanted = (each for each in found if params.context.include_declaration or not each.declares)
    return [document.folder.location(each.span) for each in wanted]


async def highlights(
    server: Server, params: types.DocumentHighlightParams
) -> list[types.DocumentHighlight] | None:
    if not (document := document_of(server, params.text_document)):
        return None
    found = await document.ask(language.references, document.offset(params.position))
    spans = (each.span for each in found if each.span.source.name == document.name)
    return [types.DocumentHighlight(document.folder.range(span)) for span in spans]


async def symbols(
    server: Server, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation] | None:
    if not (document := document_of(server, params.text_document)):
        return None
    entries = await document.ask(language.document_symbols)
    if client_supports(server, "text_document.document_symbol.hierarchical_document_symbol_support"):
        return [_nested(entry, document.folder) for entry in entries]
    return list(_flat(entries, document.folder))


async def folding_ranges(server: Server, params: types.FoldingRangeParams) -> list[types.FoldingRange] | None:
    if not (document := document_of(server, params.text_document)):
        return None
    return [
        types.FoldingRange(fold.first - 1, fold.last - 1, kind=_fold_kind(fold))
        for fold in await document.ask(language.folds)
    ]


def _fold_kind(fold: language.Fold) -> types.FoldingRangeKind | None:
    # Of LSP's kinds, imports is the one that editors can collapse as a file opens.
    if fold.is_bookkeeping:
        return types.FoldingRangeKind.Imports
    return types.FoldingRangeKind.Comment if fold.is_comment else None


def _nested(entry: language.Entry, folder: Folder) -> types.DocumentSymbol:
    return types.DocumentSymbol(
        name=entry.name,
        kind=symbol_kind(entry.kind),
        range=folder.range(entry.whole),
        selection_range=folder.range(entry.span),
        detail=entry.detail,
        children=[_nested(child, folder) for child in entry.children],
    )


def _flat(
    entries: Iterable[language.Entry], folder: Folder, container: str | None = None
) -> Iterator[types.SymbolInformation]:
    for entry in entries:
        location, kind = folder.location(entry.whole), symbol_kind(entry.kind)
        yield types.SymbolInformation(location=location, name=entry.name, kind=kind, container_name=container)
        yield from _flat(entry.children, folder, entry.name)
