import json
from contextlib import asynccontextmanager
from threading import Event

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import client_capabilities

from tests.lsp.editor import PATIENCE, started, until
from tests.lsp.flows import DIFY, MENDED, SECRET, SLIP, definition, dify_execution, execution, lay_out
from tests.lsp.test_repairs import send
from tests.lsp.test_views import ask

TOP = types.Range(types.Position(0, 0), types.Position(0, 0))
EXPLOSION = f"{DIFY}a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@asynccontextmanager
async def editing(*files, options=None):
    capabilities = client_capabilities("visual-studio-code")
    capabilities.experimental = {"interlockViews": True, "interlockClaude": True}
    async with started(options, capabilities) as editor:
        for file in files:
            editor.open(file)
        yield editor


async def marks(editor, flow, file=None):
    """A trace is answered only once the present text has been diagnosed."""
    await ask(editor, "trace", flow)
    return editor.diagnostics(file or flow)


async def codes(editor, flow, file=None):
    return [each.code for each in await marks(editor, flow, file)]


async def lenses(editor, file):
    params = types.CodeLensParams(types.TextDocumentIdentifier(file.as_uri()))
    return [each.command.title for each in await editor.client.text_document_code_lens_async(params)]


async def hover(editor, flow, name):
    lines = flow.read_text(encoding="utf-8").splitlines()
    line = next(number for number, text in enumerate(lines) if f'"name": "{name}"' in text)
    where = types.Position(line, lines[line].index(name))
    params = types.HoverParams(types.TextDocumentIdentifier(flow.as_uri()), where)
    return (await editor.client.text_document_hover_async(params)).contents.value


def around(text, where):
    """The text before, in and after a range, counted in UTF-16 as an editor does."""
    lines = [line.encode("utf-16-le") for line in text.splitlines(keepends=True)]
    start, end = (sum(map(len, lines[: at.line])) + 2 * at.character for at in (where.start, where.end))
    whole = b"".join(lines)
    return [part.decode("utf-16-le") for part in (whole[:start], whole[start:end], whole[end:])]


def applied(text, action):
    [change] = action.edit.document_changes
    for edit in sorted(change.edits, key=lambda edit: edit.range.start, reverse=True):
        before, _, after = around(text, edit.range)
        text = before + edit.new_text + after
    return text


def asserting(*entries):
    rows = [{"node": node, "assert": text, "meaning": "see [this](http://x.test)"} for node, text in entries]
    return json.dumps({"version": 1, "assertions": rows}, indent=2)


@pytest.mark.parametrize("indent", [2, None])
async def test_a_run_is_diagnosed_stepped_through_fixed_and_cleared(tmp_path, indent):
    text = definition(indent=indent)
    flow, run = lay_out(tmp_path, text)
    async with editing(flow) as editor:
        assert (await codes(editor, flow), await lenses(editor, flow)) == ([], ["Diagnose a run…"])
        answer = await ask(editor, "diagnose", flow, run=run.as_uri())
        assert (answer.message, answer.edited) == ("run.json: Address is at fault.", False)
        [error] = editor.errors(flow)
        assert SLIP in around(text, error.range)[1]
        assert "cause 2.7" in error.message
        assert "Send" in error.related_information[-1].message

        trace = (await ask(editor, "trace", flow)).trace
        assert (trace.fatal, trace.of_workflow) == (3, True)
        assert [around(text, step.at.range)[1] for step in trace.steps] == [s.agent for s in trace.steps]
        assert "ada@shop.test" in dict(trace.steps[2].changes)["input"]
        fix, *_, show = await editor.fixes(flow, error.range)
        assert fix.title.endswith("(assessed, not run)")
        assert (fix.edit.document_changes[0].text_document.version, show.title) == (
            1,
            "Show this step of the run",
        )
        assert "hunter2" not in repr((error, trace, fix))
        assert applied(text, fix) == text.replace(SLIP, MENDED)

        editor.type(flow, "\n" + applied(text, fix))
        [stale] = await marks(editor, flow)
        assert (stale.code, stale.severity) == ("stale-run", types.DiagnosticSeverity.Warning)
        assert around("\n" + applied(text, fix), stale.range)[1] == "Address"
        verdict = "run.json: Address was at fault; 1 node changed since, so run it again"
        assert await lenses(editor, flow) == [verdict, "Another run…", "Clear"]
        assert (await ask(editor, "diagnose", flow, run=run.as_uri())).edited
        assert await codes(editor, flow) == ["stale-run"]

        editor.type(flow, text.replace("shop.test/1", "shop.test/2"))
        assert await codes(editor, flow) == ["faulty-node"]
        assert "Address is at fault; 1 node changed" in (await lenses(editor, flow))[0]
        await ask(editor, "diagnose", flow, run=None)
        assert await codes(editor, flow) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
async def test_a_dify_export_is_mended_in_place_and_its_run_is_read_again(tmp_path, newline):
    flow, run, text = tmp_path / "prices.yml", tmp_path / "run.json", DIFY.replace("\n", newline)
    flow.write_bytes(text.encode())
    run.write_text(dify_execution())
    async with editing(flow) as editor:
        await ask(editor, "diagnose", flow, run=run.as_uri())
        [error] = editor.errors(flow)
        assert around(text, error.range)[1] == "Get Rates"
        trace = (await ask(editor, "trace", flow)).trace
        assert [around(text, step.at.range)[1] for step in trace.steps] == ["Start", "Get Rates", "Convert"]
        assert "Too busy for •" in dict(trace.steps[1].changes)["output"]
        fix, *_ = await editor.fixes(flow, error.range)
        assert "hunter2" not in repr((error, trace, fix))
        mended = applied(text, fix)
        assert "retry_enabled" in mended
        assert set(text.split(newline)) < set(mended.split(newline))
        assert mended.count("\n") == mended.count(newline)

        run.write_text(dify_execution()[:200])
        editor.type(flow, mended)
        await until(lambda: "cut short" in editor.diagnostics(flow)[-1].message)
        assert editor.diagnostics(flow)[-1].range == TOP
        assert (await lenses(editor, flow))[0] == "run.json: it cannot be used"
        editor.close(flow)
        editor.open(flow)
        assert (await codes(editor, flow), await lenses(editor, flow)) == ([], ["Diagnose a run…"])


async def test_a_fix_beside_a_secret_leaves_the_secret(tmp_path):
    url = "=http://mail.test/{{ $('Adress').item.json.to }}?api_key=hunter2-of-the-mail"
    flow, _ = lay_out(tmp_path, text := definition(MENDED).replace("=http://mail.test/{{ $json.to }}", url))
    async with editing(flow) as editor:
        [warning] = await marks(editor, flow)
        fix, *_ = await editor.fixes(flow, warning.range)
        assert "hunter2" not in repr((warning, fix, await hover(editor, flow, "Send")))
        assert applied(text, fix) == text.replace("Adress", "Address")


@pytest.mark.parametrize("options", [None, {"lintOnly": True}])
async def test_the_definition_alone_gets_advice_and_fixes(tmp_path, options):
    text = definition("$('Get Ordr').item.json.email")
    flow, run = lay_out(tmp_path, text)
    (own := tmp_path / "order mail.assertions.json").write_text(asserting(("Nobody", "true")))
    async with editing(flow, options=options) as editor:
        [warning] = await marks(editor, flow)
        assert len(editor.errors(own)) == (0 if options else 1)
        assert (warning.code, warning.severity) == ("broken-node", types.DiagnosticSeverity.Warning)
        fix, *_ = await editor.fixes(flow, warning.range)
        assert applied(text, fix) == text.replace("Ordr", "Order")
        if options:
            assert "only linted" in (await ask(editor, "diagnose", flow, run=run.as_uri())).problem
            assert (await lenses(editor, flow), editor.workers()) == ([], [])
            assert "only linted" in (await ask(editor, "repair", flow)).problem
        editor.close(flow)
        await until(lambda: not editor.diagnostics(flow))


async def test_other_files_are_left_alone_and_bad_ones_get_a_clear_message(tmp_path):
    flow, run = lay_out(tmp_path)
    others = {"package.json": '{"name": "n8n-nodes-x"', "ci.yml": "app: [", "graph.json": '{"nodes": []}'}
    for name, text in {**others, "bomb.yml": EXPLOSION, "other.json": execution(A={}, B={})}.items():
        (tmp_path / name).write_text(text)
    strangers, bomb = [run, *(tmp_path / name for name in others)], tmp_path / "bomb.yml"
    async with editing(*strangers, flow, bomb) as editor:
        assert "alias" in (await marks(editor, bomb))[0].message
        await ask(editor, "diagnose", flow, run=run.as_uri())
        (tmp_path / "cut.json").write_text(execution()[:200])
        for name, words in {
            "other.json": "another workflow",
            "cut.json": "cut short",
            "no.json": "read",
        }.items():
            assert words in (await ask(editor, "diagnose", flow, run=(tmp_path / name).as_uri())).problem
        assert await codes(editor, flow) == ["faulty-node"]
        assert "alias" in (await ask(editor, "diagnose", bomb, run=run.as_uri())).problem

        editor.type(flow, definition()[: definition().index(SECRET) + 12])
        [cut] = await marks(editor, flow)
        assert "cut short" in cut.message
        assert "cut short" in (await ask(editor, "trace", flow)).problem
        editor.type(flow, definition())
        assert await codes(editor, flow) == ["faulty-node"]

        for file in strangers:
            assert (await lenses(editor, file), list(await editor.fixes(file, TOP))) == ([], [])
            assert file.as_uri() not in editor.client.diagnostics
        with pytest.raises(JsonRpcException, match="open workflow"):
            await ask(editor, "diagnose", tmp_path / "cut.json", run=run.as_uri())


async def test_assertions_are_read_on_a_hover_and_followed_as_they_are_typed(tmp_path):
    flow, run = lay_out(tmp_path)
    own = tmp_path / "order mail.assertions.json"
    async with editing(flow) as editor:
        assert "Not tested" in await hover(editor, flow, "Address")
        await ask(editor, "diagnose", flow, run=run.as_uri())
        assert "**Violated** at step 3" in await hover(editor, flow, "Address")

        own.write_text(asserting(("Get Order", "size(output) == 1")))
        editor.notice(own)
        card = await hover(editor, flow, "Get Order")
        assert r"**Holds** (causal, yours): see \[this\](http\://x.test)" in card

        editor.open(own, text := asserting(("Get Ordr", "size(output) == 2")))
        [error] = await marks(editor, flow, own)
        assert around(text, error.range)[1] == "Get Ordr"
        assert await codes(editor, flow) == ["faulty-node"]
        [fix] = await editor.fixes(own, error.range)
        editor.type(own, applied(text, fix))
        assert await codes(editor, flow, own) == []
        assert any(each.message.startswith("Get Order") for each in editor.errors(flow))
        editor.close(own)
        assert await hover(editor, flow, "Get Order") == card


async def test_claude_adds_assertions_and_mends_what_no_rule_can(tmp_path, claude):
    flow, run = lay_out(tmp_path, text := definition(MENDED))
    run.write_text(execution(**{"Start": {}, "Get Order": {"email": "nobody", "echo": SECRET}}))
    claim = {"node": "Get Order", "assert": "output[0].email.contains('@')", "meaning": "it finds an address"}
    line = text[: text.index("shop.test/1")].count("\n") + 1
    edit = {"file": flow.name, "op": "replace", "line": line, "expect": "shop.test/1", "text": "shop.test/2"}
    async with editing(flow) as editor:
        assert (await ask(editor, "diagnose", flow, run=run.as_uri())).message == "run.json: clean."
        assert (await ask(editor, "trace", flow)).trace.caption.message == "run.json: clean"

        claude.replies.append({"status": 401})
        assert (await ask(editor, "diagnose", flow, run=run.as_uri(), claude=True)).failure == "bad-key"
        claude.will_say({"assertions": [claim]})
        answer = await ask(editor, "diagnose", flow, run=run.as_uri(), claude=True, task="Mail the buyer")
        assert answer.message == "run.json: Get Order is at fault. Claude added 1 assertion."
        assert "Mail the buyer" in claude.prompt()

        editor.type(flow, text + "\n")
        [error] = await marks(editor, flow)
        assert "Claude's" in await hover(editor, flow, "Get Order")
        assert (await editor.fixes(flow, error.range))[0].title == "Fix with Claude"
        assert len(claude.requests) == 2

        claude.will_say(
            {"cause": "The wrong order.", "title": "Get order 2", "edits": [edit]}, {"guesses": []}
        )
        answer = await ask(editor, "repair", flow, finding=0)
        assert (answer.title, answer.failure) == ("Get order 2", None), answer.message
        assert "assessed, not run" in answer.message
        assert answer.edit.documentChanges[0].textDocument.version == 2
        assert "hunter2" not in json.dumps(claude.requests) + repr(answer)


async def test_a_cancel_keeps_the_earlier_run_and_an_edit_voids_claudes_fix(tmp_path, claude):
    flow, run = lay_out(tmp_path, text := definition())
    (other := tmp_path / "other.json").write_text(execution(Start={}))
    claude.replies.append({"json": {"assertions": []}, "then": "hang"})
    async with editing(flow) as editor:
        await ask(editor, "diagnose", flow, run=run.as_uri())
        params = {"uri": flow.as_uri(), "run": other.as_uri(), "claude": True}
        asking = send(editor, "interlock/diagnose", params, "slow")
        await until(claude.hanging.is_set)
        editor.client.cancel_request(types.CancelParams("slow"))
        with pytest.raises(JsonRpcException, match="cancel"):
            await asking
        await until(claude.hung_up.is_set)
        assert (await lenses(editor, flow))[0] == "run.json: Address is at fault"

        typed = Event()
        claude.reply_to = lambda _: typed.wait(PATIENCE) and {"json": {"guesses": []}}
        asking = send(editor, "interlock/repair", {"uri": flow.as_uri()})
        await until(lambda: len(claude.requests) == 2)
        editor.type(flow, "\n" + text)
        await editor.settle()
        typed.set()
        stale = await asking
        assert (stale.edit, stale.failure) == (None, "changed")
