import pytest
import pytest_asyncio
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from tests.cli.samples import MISLABELLED, MISSPELT, SOUND, TOPOLOGY, changed, lay_out, line_of
from tests.lsp.editor import started, until

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def editor():
    async with started({"lintOnly": True}) as editor:
        yield editor


@pytest.fixture
def folder(tmp_path):
    return lay_out(tmp_path / "my team é#%20", SOUND)


async def test_lints_unsaved_text_as_it_is_typed(editor, folder):
    spec = folder / "Protocol.tla"
    editor.open(spec)
    status = await editor.reaches(folder, "unchecked")
    assert "Lint only" in status.detail

    editor.type(spec, MISSPELT)
    status = await editor.reaches(folder, "invalid")
    [error] = editor.errors(spec)
    assert (error.source, error.code) == ("interlock", "unknown-channel")
    assert error.range.start.line + 1 == line_of(MISSPELT, "draffts")
    assert "draffts" in status.detail

    editor.type(spec, MISLABELLED)
    await editor.reaches(folder, "violated")
    editor.type(spec, SOUND)
    await editor.reaches(folder, "unchecked")
    assert editor.diagnostics(spec) == []


async def test_lint_only_starts_no_engine_even_when_asked(editor, folder):
    editor.open(folder / "Protocol.tla")
    editor.save(folder / "Protocol.tla")
    assert await editor.check(folder / "Protocol.tla") is None
    await editor.reaches(folder, "unchecked")
    assert not any(status.running or status.engines for status in editor.statuses)
    assert editor.workers() == editor.jvms() == []


async def test_an_unsaved_topology_marks_the_closed_protocol_until_it_is_closed(editor, folder):
    topology, spec = folder / "ir.json", folder / "Protocol.tla"
    editor.open(topology, changed(TOPOLOGY, '["draft"]', '["sketch"]'))
    await editor.reaches(folder, "violated")
    assert [error.code for error in editor.errors(spec)] == ["undeclared-label"]

    editor.close(topology)
    await editor.settle()
    assert editor.diagnostics(spec) == []


async def test_closing_one_file_drops_only_its_unsaved_text(editor, folder):
    editor.open(folder / "Protocol.tla")
    editor.open(folder / "Protocol.cfg", "INVARIANT NoSuchThing")
    await editor.reaches(folder, "invalid")
    assert editor.errors(folder / "Protocol.cfg")

    editor.close(folder / "Protocol.cfg")
    await editor.reaches(folder, "unchecked")
    assert editor.diagnostics(folder / "Protocol.cfg") == []


async def test_follows_changes_on_disk(editor, folder):
    assert [each.method for each in editor.registrations] == [types.WORKSPACE_DID_CHANGE_WATCHED_FILES]
    spec = folder / "Protocol.tla"
    editor.open(folder / "ir.json")
    await editor.reaches(folder, "unchecked")

    spec.write_bytes(b"\0\1\2\3\4")
    editor.notice(spec)
    await editor.reaches(folder, "invalid")
    assert [error.code for error in editor.errors(spec)] == ["unreadable"]

    lay_out(folder, SOUND)
    editor.save(folder / "ir.json")
    await editor.reaches(folder, "unchecked")


async def test_a_verdict_does_not_outlive_its_topology(editor, folder):
    editor.open(folder / "Protocol.tla", MISLABELLED)
    await editor.reaches(folder, "violated")
    (folder / "ir.json").unlink()
    editor.notice(folder / "ir.json")
    await editor.reaches(folder, "unchecked")
    assert editor.diagnostics(folder / "Protocol.tla") == []


async def test_a_topology_with_no_protocol_yet_is_validated(editor, tmp_path):
    topology = lay_out(tmp_path, None, changed(TOPOLOGY, '"to": "editor"', '"to": "editer"')) / "ir.json"
    editor.open(topology)
    await editor.reaches(tmp_path, "invalid")
    assert "unknown-agent" in [error.code for error in editor.errors(topology)]


async def test_says_nothing_of_other_tools_files(editor, folder, tmp_path):
    await editor.settle()
    before = dict(editor.client.diagnostics), len(editor.statuses)
    editor.open(folder / "Other.tla", "nonsense")
    editor.open(tmp_path / "alone" / "Protocol.tla", "nonsense")
    editor.open(tmp_path / "compiler" / "ir.json", '{"functions": [], "blocks": []}')
    editor.open(
        folder / "Protocol.tla", "nonsense", uri=f"git:{(folder / 'Protocol.tla').as_posix()}?ref=HEAD"
    )
    editor.save(tmp_path / "alone" / "Protocol.tla")
    editor.close(tmp_path / "compiler" / "ir.json")
    await editor.settle()
    assert (editor.client.diagnostics, len(editor.statuses)) == before
    assert editor.client.messages == []


async def test_two_spellings_of_a_uri_are_one_file(editor, folder):
    spec = lay_out(folder, MISSPELT) / "Protocol.tla"
    editor.open(folder / "ir.json")
    await until(lambda: editor.errors(spec))

    respelt = spec.as_uri().replace("Protocol.tla", "%50rotocol.tla").replace("%C3%A9", "é")
    editor.open(spec, MISLABELLED, uri=respelt)
    await editor.reaches(folder, "violated")
    assert editor.diagnostics(spec) == []
    assert "undeclared-label" in [each.code for each in editor.client.diagnostics[respelt]]


async def test_a_quick_fix_edits_the_version_it_was_made_for(editor, folder):
    spec = folder / "Protocol.tla"
    editor.open(spec, MISSPELT)
    [error] = await until(lambda: editor.errors(spec))

    editor.type(spec, "\n" + MISSPELT)
    assert await editor.fixes(spec, error.range) == ()
    below = types.Position(error.range.start.line + 1, 0)
    assert await editor.fixes(spec, types.Range(below, below), only=["refactor"]) == ()
    [action] = await editor.fixes(spec, types.Range(below, below))
    [change] = action.edit.document_changes
    [edit] = change.edits
    assert (action.kind, change.text_document.version) == ("quickfix", 2)
    line = ("\n" + MISSPELT).split("\n")[edit.range.start.line]
    mended = line[: edit.range.start.character] + edit.new_text + line[edit.range.end.character :]
    assert mended.strip() == 'send(drafts, "draft");'


async def test_a_check_request_needs_a_uri(editor):
    with pytest.raises(JsonRpcInvalidParams, match="uri"):
        await editor.client.protocol.send_request_async("interlock/check", {})
