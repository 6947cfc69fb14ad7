"""Completion, signature help and rename."""

from collections.abc import Iterator
from contextlib import contextmanager

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from interlock import language
from interlock.language import Kind
from interlock.lsp.actions import workspace_edit
from interlock.lsp.capabilities import client_supports
from interlock.lsp.folder import Folder
from interlock.lsp.language.document import document_of
from interlock.lsp.language.kinds import completion_kind
from interlock.lsp.server import Server
from interlock.protocol import SPEC_FILE

_TARGETS = (Kind.CHANNEL, Kind.LOCK, Kind.COUNTER, Kind.STORE, Kind.TOOL)
_NARROW = (*_TARGETS, Kind.AGENT, Kind.MESSAGE, Kind.STEP, Kind.CONTRACT, Kind.VALUE)


async def completion(server: Server, params: types.CompletionParams) -> list[types.CompletionItem] | None:
    if not (document := document_of(server, params.text_document)):
        return None
    found = await document.ask(language.complete, document.offset(params.position))
    # An open list takes the next Enter, so a space or comma opens one only where the choice is narrow.
    trigger = params.context and params.context.trigger_character
    if trigger in (" ", ",", "'") and not all(each.kind in _NARROW for each in found):
        return []
    if trigger == "." and not (document.name == SPEC_FILE and all(each.kind is Kind.KEY for each in found)):
        return []
    snippets = client_supports(server, "text_document.completion.completion_item.snippet_support")
    return [_item(each, rank, document.folder, snippets) for rank, each in enumerate(found)]


def _item(found: language.Completion, rank: int, folder: Folder, snippets: bool) -> types.CompletionItem:
    snippet = found.snippet if snippets else ""
    return types.CompletionItem(
        label=found.label,
        kind=completion_kind(found.kind),
        detail=found.detail or None,
        documentation=_markdown(found.meaning),
        sort_text=f"{rank:05}",
        insert_text_format=types.InsertTextFormat.Snippet if snippet else types.InsertTextFormat.PlainText,
        text_edit=types.TextEdit(folder.range(found.span), snippet or found.text),
    )


def _markdown(text: str) -> types.MarkupContent | None:
    return types.MarkupContent(types.MarkupKind.Markdown, text) if text else None


async def signature_help(server: Server, params: types.SignatureHelpParams) -> types.SignatureHelp | None:
    document = document_of(server, params.text_document)
    if not document or not (
        found := await document.ask(language.signature, document.offset(params.position))
    ):
        return None
    start, parameters = len(found.name) + 1, []
    by_offsets = (
        "text_document.signature_help.signature_information.parameter_information.label_offset_support"
    )
    for name in found.parameters:
        place = start, start + len(name)
        parameters.append(types.ParameterInformation(place if client_supports(server, by_offsets) else name))
        start += len(name) + 2
    label = f"{found.name}({', '.join(found.parameters)})"
    return types.SignatureHelp(
        [types.SignatureInformation(label, _markdown(found.meaning), parameters)], 0, found.active
    )


async def prepare_rename(
    server: Server, params: types.PrepareRenameParams
) -> types.PrepareRenamePlaceholder | None:
    if not (document := document_of(server, params.text_document)):
        return None
    with _refusals():
        span, text = await document.ask(language.prepare_rename, document.offset(params.position))
    return types.PrepareRenamePlaceholder(document.folder.range(span), text)


async def rename(server: Server, params: types.RenameParams) -> types.WorkspaceEdit | None:
    if not (document := document_of(server, params.text_document)):
        return None
    with _refusals():
        edits = await document.ask(language.rename, document.offset(params.position), params.new_name)
        now = document_of(server, params.text_document)
        if not now or now.workspace != document.workspace:
            raise language.RenameError("The text changed during the rename. Try again.")
    versioned = client_supports(server, "workspace.workspace_edit.document_changes")
    return workspace_edit(edits, now.folder, versioned=versioned)


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except language.RenameError as error:
        raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None
