import asyncio
import json
import sys
from contextlib import asynccontextmanager

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import client_capabilities

from interlock.core import Source
from tests.cli.samples import DEADLOCKED, SOUND, TOPOLOGY, changed, lay_out, line_of
from tests.lsp.editor import started, until

ASK = "Repair with Claude"
# The real server, whose light bulb waits for the search however busy the machine is.
PATIENT_SERVER = """
from interlock.lsp import create_server
from interlock.lsp.repairs import search

search.PATIENCE = 600
{}
create_server().start_io()
"""
LEAKING = changed(
    changed(
        SOUND,
        "macro send",
        "gpu = 1;\n\nmacro acquire_counter(counter) {\n"
        "  await counter > 0;\n  counter := counter - 1;\n}\n\nmacro release_counter(counter) {\n"
        "  counter := counter + 1;\n}\n\nmacro send",
    ),
    "  e_tidy:\n",
    "  e_gpu:\n    acquire_counter(gpu);\n  e_tidy:\n",
)
WITH_GPU = changed(
    TOPOLOGY, '"resources": [', '"resources": [{"id": "gpu", "type": "Counter", "config": {"initial": 1}},'
)


def patch(title, *edits):
    return {"cause": "Two lock orders.", "title": title, "edits": list(edits)}


def replacing(below, old, new):
    line = line_of(DEADLOCKED, below) + 1
    return {"file": "Protocol.tla", "op": "replace", "line": line, "expect": old, "text": new}


GOOD = patch("Take page first", replacing("e_index:", "index", "page"), replacing("e_page:", "page", "index"))
CHEAT = patch(
    "Do without page",
    replacing("e_page:", "acquire_lock(page)", "skip"),
    replacing("e_release:", "release_lock(page)", "skip"),
)


@asynccontextmanager
async def editing(spec, state="violated", *, options=None, with_claude=False, prelude=""):
    capabilities = client_capabilities("visual-studio-code")
    capabilities.experimental = {"interlockClaude": with_claude}
    command = sys.executable, "-c", PATIENT_SERVER.format(prelude)
    async with started(options, capabilities, command) as editor:
        # Text that is typed and not saved starts no JVM.
        editor.open(spec, "")
        editor.type(spec, spec.read_text() + "\n")
        await editor.reaches(spec.parent, state)
        yield editor


def applied(text, edits):
    source = Source("", text)
    for start, end, new in sorted(
        ((*_offsets(source, edit.range), _new(edit)) for edit in edits), reverse=True
    ):
        text = text[:start] + new + text[end:]
    return text


def _offsets(source, where):
    return (source.offset(each.line + 1, each.character + 1) for each in (where.start, where.end))


def _new(edit):
    """An answer to a custom request keeps the wire's names."""
    return edit.new_text if isinstance(edit, types.TextEdit) else edit.newText


def send(editor, method, params, message_id=None):
    """At once, and not only when it is awaited."""
    return asyncio.wrap_future(editor.client.protocol.send_request(method, params, msg_id=message_id))


def ask(editor, name, message_id=None, **params):
    return send(editor, f"interlock/{name}", params, message_id)


def repair(editor, spec, **params):
    return ask(editor, "repair", uri=spec.as_uri(), **params)


@pytest.fixture
def spec(tmp_path):
    return lay_out(tmp_path) / "Protocol.tla"


async def test_each_fix_under_the_bulb_verifies(spec):
    async with editing(spec) as editor:
        [error] = editor.errors(spec)
        best, *others = actions = await editor.fixes(spec, error.range)
        assert best.is_preferred
        assert not any(other.is_preferred for other in others)
        assert await editor.fixes(spec, types.Range(types.Position(0, 0), types.Position(0, 0))) == ()
        for action in actions:
            [change] = action.edit.document_changes
            assert action.title.endswith(" (verified)")
            assert (action.kind, action.diagnostics[0].code) == ("quickfix", "deadlock")
            assert change.text_document.version == 2
            editor.statuses.clear()
            editor.type(spec, applied(DEADLOCKED + "\n", change.edits))
            await editor.reaches(spec.parent, "verified")


async def test_a_repair_ranks_above_an_excuse(tmp_path):
    spec = lay_out(tmp_path, LEAKING, WITH_GPU) / "Protocol.tla"
    async with editing(spec, "verified") as editor:
        [warning] = editor.diagnostics(spec)
        best, *_, excuse = await editor.fixes(spec, warning.range)
        assert (excuse.title, excuse.is_preferred) == ("Mark gpu as consumable", False)
        assert best.title.startswith("Release gpu")
        assert best.is_preferred
        editor.type(spec, applied(LEAKING + "\n", best.edit.document_changes[0].edits))
        await until(lambda: not editor.diagnostics(spec))
        await editor.reaches(tmp_path, "verified")


async def test_a_waiting_bulb_yields_to_a_cancel_and_to_an_edit(spec):
    async with editing(spec, prelude="search.STANDING = 600") as editor:
        [error] = editor.errors(spec)
        document = types.TextDocumentIdentifier(spec.as_uri())
        params = types.CodeActionParams(document, error.range, types.CodeActionContext([]))
        cancelled, overtaken = (
            send(editor, types.TEXT_DOCUMENT_CODE_ACTION, params, name) for name in ("cancelled", "overtaken")
        )
        await editor.settle()
        editor.client.cancel_request(types.CancelParams("cancelled"))
        with pytest.raises(JsonRpcException, match="cancel"):
            await cancelled
        assert not overtaken.done()
        editor.type(spec, "\n" + DEADLOCKED)
        assert await overtaken == ()


async def test_claude_is_asked_only_on_request_and_a_cheat_is_refused(spec, claude, capsys):
    claude.will_say(CHEAT, GOOD)
    async with editing(spec, with_claude=True) as editor:
        [error] = editor.errors(spec)
        assert (await editor.fixes(spec, error.range))[-1].title == ASK
        assert claude.requests == []

        editor.client.progress_reports["asking"] = events = []
        answer = await repair(editor, spec, workDoneToken="asking")
        assert (answer.title, answer.failure, answer.rounds) == ("Take page first", None, 2)
        assert (answer.tokens.input, answer.tokens.output) == (240, 60)
        assert "That was refused" in claude.prompt()
        assert (events[0].kind, events[-1].kind) == ("begin", "end")
        assert events[-2].message == "checking a fix, round 2 of 4"
        assert spec.read_text() == DEADLOCKED
        [change] = answer.edit.documentChanges
        assert change.textDocument.version == 2

        claude.will_say(*[CHEAT] * 4)
        refused = await repair(editor, spec)
        assert (refused.edit, refused.failure, refused.rounds) == (None, None, 4)
        assert "Claude found no fix" in refused.message

        claude.replies.append({"status": 401, "message": "dummy-key is no key"})
        failed = await repair(editor, spec)
        assert (failed.edit, failed.failure) == (None, "bad-key")
        assert "dummy-key" not in json.dumps(failed) + capsys.readouterr().err

        editor.type(spec, applied(DEADLOCKED + "\n", change.edits))
        await editor.reaches(spec.parent, "verified")


async def test_a_cancel_hangs_up_and_an_edit_voids_the_fix(spec, claude):
    claude.replies += [{"json": GOOD, "then": "hang"}, {"json": GOOD}]
    async with editing(spec) as editor:
        asking = repair(editor, spec, message_id="slow")
        await until(claude.hanging.is_set)
        editor.client.cancel_request(types.CancelParams("slow"))
        with pytest.raises(JsonRpcException, match="cancel"):
            await asking
        await until(claude.hung_up.is_set)

        editor.client.progress_reports["asking"] = events = []
        asking = repair(editor, spec, workDoneToken="asking")
        await until(lambda: events)
        editor.open(spec.with_name("ir.json"), TOPOLOGY + " ")
        stale = await asking
        assert (stale.edit, stale.failure, stale.rounds) == (None, "changed", 1)


async def test_a_design_is_written_where_nothing_is_lost(spec, claude):
    topology = {"agents": [{"id": "a"}], "resources": [], "channels": []}
    text = "fair process (a_proc \\in {A})\n{\n  a_work:\n    skip; \\* domain: work\n}"
    claude.will_say(topology, {"processes": [{"agent": "a", "text": text}]})
    folder = spec.parent / "new team"
    async with started() as editor:
        for params, complaint in [
            ({"description": " ", "folder": folder.as_uri()}, "description must"),
            ({"description": "One agent works.", "folder": "team"}, "folder must"),
        ]:
            with pytest.raises(JsonRpcException, match=complaint):
                await ask(editor, "design", **params)
        taken = await ask(editor, "design", description="One agent works.", folder=spec.parent.as_uri())
        assert "already exists" in taken.problem
        made = await ask(editor, "design", description="One agent works.", folder=folder.as_uri())
    assert (made.finished, made.rounds, made.uri) == (True, 2, (folder / "Protocol.tla").as_uri())
    assert "a_work" in (folder / "Protocol.tla").read_text()


async def test_under_lint_only_nothing_is_repaired(spec, claude):
    async with editing(spec, "unchecked", options={"lintOnly": True}, with_claude=True) as editor:
        mislabelled = changed(DEADLOCKED, '"draft")', '"poem")')
        editor.type(spec, mislabelled)
        error, *_ = await until(lambda: editor.errors(spec))
        assert ASK not in [action.title for action in await editor.fixes(spec, error.range)]
        design = ask(editor, "design", description="Two agents talk.", folder=(spec.parent / "new").as_uri())
        for refused in await asyncio.gather(repair(editor, spec), design):
            assert "only linted" in refused.problem
        assert (editor.workers(), claude.requests) == ([], [])
