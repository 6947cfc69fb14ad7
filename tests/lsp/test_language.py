"""The language features through a real server. tests/language has their details."""

from dataclasses import replace

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import client_capabilities

from tests.language.fixtures import sources, team
from tests.lsp.editor import started

LINT_ONLY = {"lintOnly": True}
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def written(folder, files):
    for source in sources(files):
        (folder / source.name).write_bytes(source.text.encode())
    return folder / "Protocol.tla"


def after(file, text, encoding="utf-16"):
    """The document, and the position at the end of the first `text` in it."""
    whole = file.read_bytes().decode()
    lines = whole[: whole.index(text) + len(text)].split("\n")
    codec, size = CODECS[encoding]
    position = types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // size)
    return {"text_document": types.TextDocumentIdentifier(file.as_uri()), "position": position}


@pytest.mark.parametrize("encoding", CODECS)
async def test_positions_are_in_the_negotiated_encoding(tmp_path, encoding):
    spec = written(tmp_path, team('\f\u2028(* é😀😀 *) a: send(drafts, "dr");'))
    capabilities = client_capabilities("visual-studio-code")
    capabilities.general.position_encodings = [encoding]
    async with started(LINT_ONLY, capabilities) as editor:
        editor.open(spec)
        start, end = (after(spec, text, encoding) for text in ('drafts, "', 'drafts, "dr'))
        for place in (start, end):
            (item,) = await editor.client.text_document_completion_async(types.CompletionParams(**place))
            assert item.text_edit == types.TextEdit(types.Range(start["position"], end["position"]), "draft")


async def test_reading_and_renaming(tmp_path):
    spec, topology = written(tmp_path, team()), (tmp_path / "ir.json").as_uri()
    async with started(LINT_ONLY) as editor:
        client, channel = editor.client, after(spec, "send(dra")
        editor.open(spec)

        hover = await client.text_document_hover_async(types.HoverParams(**channel))
        assert "From `writer` to `editor`" in hover.contents.value
        (target,) = await client.text_document_definition_async(types.DefinitionParams(**channel))
        assert target.uri == topology
        params = types.ReferenceParams(context=types.ReferenceContext(False), **channel)
        uses = await client.text_document_references_async(params)
        marks = await client.text_document_document_highlight_async(types.DocumentHighlightParams(**channel))
        assert len(marks) == len(uses) + 1
        params = types.SignatureHelpParams(**after(spec, "send(drafts,"))
        call = await client.text_document_signature_help_async(params)
        assert (call.signatures[0].label, call.active_parameter) == ("send(channel, message)", 1)
        document = channel["text_document"]
        symbols = await client.text_document_document_symbol_async(types.DocumentSymbolParams(document))
        assert "w_send" in [child.name for symbol in symbols for child in symbol.children]
        assert await client.text_document_folding_range_async(types.FoldingRangeParams(document))

        offer = await client.text_document_prepare_rename_async(types.PrepareRenameParams(**channel))
        assert offer.placeholder == "drafts"
        edit = await client.text_document_rename_async(types.RenameParams(new_name="inbox", **channel))
        versions = {each.text_document.uri: each.text_document.version for each in edit.document_changes}
        assert versions == {topology: None, spec.as_uri(): 1}
        with pytest.raises(JsonRpcException, match="reviews is taken"):
            await client.text_document_rename_async(types.RenameParams(new_name="reviews", **channel))


async def test_a_plain_client_on_unsaved_text(tmp_path):
    spec = written(tmp_path, team("a: goto a;\nb: skip;"))
    unsaved = spec.read_text().replace("b: skip", "c: skip")
    async with started(LINT_ONLY, types.ClientCapabilities()) as editor:
        editor.open(spec, unsaved)

        async def completions(text, trigger=None):
            context = trigger and types.CompletionContext(
                types.CompletionTriggerKind.TriggerCharacter, trigger
            )
            params = types.CompletionParams(context=context, **after(spec, text))
            return [
                item.text_edit.new_text for item in await editor.client.text_document_completion_async(params)
            ]

        assert await completions("goto ", " ") == ["a", "c", "Done"]
        assert await completions("b: ", " ") == []
        assert "send" in await completions("b: ")
        params = types.DocumentSymbolParams(types.TextDocumentIdentifier(spec.as_uri()))
        symbols = await editor.client.text_document_document_symbol_async(params)
        assert ("c", "writer_proc") in [(each.name, each.container_name) for each in symbols]

        other = tmp_path / "other" / "ir.json"
        other.parent.mkdir()
        other.write_text('{"nodes": []}')
        editor.open(other)
        assert (
            await editor.client.text_document_completion_async(types.CompletionParams(**after(other, "{")))
            is None
        )


async def test_a_fix_creates_the_missing_files(tmp_path):
    written(tmp_path, replace(team(), spec=None, config=None))
    topology, start = tmp_path / "ir.json", types.Position(0, 0)
    async with started(LINT_ONLY) as editor:
        editor.open(topology)
        (action,) = await editor.fixes(topology, types.Range(start, start), [types.CodeActionKind.QuickFix])
    *created, spec, config = action.edit.document_changes
    uris = [(tmp_path / name).as_uri() for name in ("Protocol.tla", "Protocol.cfg")]
    assert [each.uri for each in created] == [spec.text_document.uri, config.text_document.uri] == uris
    assert "MODULE Protocol" in spec.edits[0].new_text
