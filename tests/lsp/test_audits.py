import asyncio
import json
import os
from dataclasses import replace

import pytest
from lsprotocol import types
from pytest_lsp import client_capabilities

from interlock.core import Control, Source
from interlock.lsp.audits.home import holds_runs, home_of
from interlock.lsp.audits.work import audit_file
from tests.lsp.editor import started, until
from tests.lsp.test_views import ask
from tests.runtime.recording.runs import SALE, lay_out, recorded, shop
from tests.workspaces import workspace


def capped(most):
    """The sale is of 250 cents. Its ir.json also repeats a label, for lint to mark."""
    team = shop()
    fields = json.loads(team.topology.text)
    fields["channels"][0]["labels"].append("buy")
    fields["contracts"] = [{"id": "cap", "when": "tool == 'pay'", "require": f"args.cents <= {most}"}]
    return replace(team, topology=Source("ir.json", json.dumps(fields, indent=2)))


def span(number, operation, **attributes):
    attributes = {"operation.name": operation, "agent.name": "cashier", **attributes}
    return {
        "traceId": "ab" * 16,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{1:016x}" if number > 1 else "",
        "name": operation,
        "startTimeUnixNano": str(number),
        "endTimeUnixNano": str(number + 1 if number > 1 else 99),
        "attributes": [
            {"key": f"gen_ai.{key}", "value": {"stringValue": attributes[key]}} for key in attributes
        ],
    }


PAYMENT = span(2, "execute_tool", **{"tool.name": "pay", "tool.call.arguments": '{"cents": 250}'})
SPANS = json.dumps(
    {"resourceSpans": [{"scopeSpans": [{"spans": [span(1, "invoke_agent"), PAYMENT]}]}]}, indent=1
)


def with_views():
    capabilities = client_capabilities("visual-studio-code")
    capabilities.experimental = {"interlockViews": True}
    return capabilities


def declare(editor, *files):
    editor.client.protocol.notify("interlock/runs", {"uris": [file.as_uri() for file in files]})


def broken(editor, file):
    return [each for each in editor.diagnostics(file) if each.code == "contract-violated"]


def line_at(file, diagnostic):
    return file.read_text().splitlines()[diagnostic.range.start.line]


def links(diagnostic):
    return [(each.location.uri, each.location.range) for each in diagnostic.related_information]


async def lenses(editor, file):
    params = types.CodeLensParams(types.TextDocumentIdentifier(file.as_uri()))
    return {each.command.title: each for each in await editor.client.text_document_code_lens_async(params)}


async def test_a_violation_is_marked_on_both_files_and_follows_edits(tmp_path):
    rules = lay_out(tmp_path, capped(100)) / "ir.json"
    file = recorded(tmp_path / "run.jsonl", SALE, capped(100))
    async with started(capabilities=with_views()) as editor:
        editor.open(rules)
        declare(editor, file)
        (step,) = await until(lambda: broken(editor, file))
        (rule,) = await until(lambda: broken(editor, rules))
        record = json.loads(line_at(file, step))
        assert (record["operation"], record["result"]["status"]) == ("call_tool", "ok")
        assert "args.cents <= 100" in line_at(rules, rule)
        assert (rules.as_uri(), rule.range) in links(step)
        assert links(rule) == [(file.as_uri(), step.range)]
        await until(lambda: any("buy" in each.message for each in editor.diagnostics(rules)))
        assert broken(editor, rules) == [rule]

        assert f"Audit: violated, first at step {record['step']} by cashier" in await lenses(editor, file)
        (action,) = await editor.fixes(file, step.range)
        lens = (await lenses(editor, rules))[f"Show step {record['step']} of run.jsonl ({step.code})"]
        key = lens.command.arguments[1]
        assert key in str(action)
        shown = await ask(editor, "audit", file, violation=key)
        assert (shown.workspace, shown.trace.fatal) == (tmp_path.as_uri(), record["step"])
        assert shown.trace.caption.at.line == rule.range.start.line + 1

        editor.type(rules, capped(300).topology.text)
        await until(lambda: not editor.diagnostics(file))
        assert not broken(editor, rules)
        assert "no longer" in (await ask(editor, "audit", file, violation=key)).problem
        assert (await ask(editor, "audit", file)).verdict == "clean"

        editor.type(rules, "\n" + capped(200).topology.text)
        (moved,) = await until(lambda: broken(editor, rules))
        assert moved.range.start.line == rule.range.start.line + 1

        declare(editor)
        await until(lambda: not editor.diagnostics(file) and not broken(editor, rules))
        await until(lambda: editor.diagnostics(rules))


async def test_an_opened_file_is_audited_as_it_changes_and_others_are_left_alone(tmp_path):
    rules = lay_out(tmp_path, capped(100)) / "ir.json"
    (tmp_path / "traces").mkdir()
    spans, chat, file = tmp_path / "traces" / "spans.json", tmp_path / "chat.jsonl", tmp_path / "run.jsonl"
    spans.write_text(SPANS)
    chat.write_text('{"role": "user"}\n')
    recorded(file, SALE[:2], capped(100))
    async with started() as editor:
        for each in (chat, spans, file):
            editor.open(each)
        (step,) = await until(lambda: broken(editor, spans))
        assert "execute_tool" in line_at(spans, step)
        shown = await ask(editor, "audit", spans)
        assert (shown.trace.steps[shown.trace.fatal - 1].agent, shown.workspace) == ("cashier", None)
        editor.close(spans)
        await until(lambda: not editor.diagnostics(spans) and not editor.diagnostics(rules))

        (unended,) = await until(lambda: editor.diagnostics(file))
        assert (unended.code, unended.severity.name) == ("partial-run", "Information")
        file.write_bytes(file.read_bytes() + b"[]\n")
        await until(
            lambda: any("line 4 is not a JSON object" in each.message for each in editor.errors(file))
        )
        assert "is damaged" in (await ask(editor, "audit", file)).problem
        assert chat.as_uri() not in editor.client.diagnostics


async def test_a_long_audit_holds_up_nothing_and_can_be_cancelled(tmp_path):
    file = recorded(tmp_path / "run.jsonl", [])
    line = (
        '{"step":%d,"agent":"clerk","operation":"forget","arguments":{},"result":{},"decision":"accepted"}\n'
    )
    with file.open("a") as lines:
        lines.writelines(line % step for step in range(1, 300_000))
    async with started(capabilities=with_views()) as editor:
        declare(editor, file)
        asked = asyncio.ensure_future(ask(editor, "audit", file))
        (token,) = await until(lambda: [key for key, sent in editor.client.progress_reports.items() if sent])
        assert list(await lenses(editor, file)) == ["Auditing…"]
        editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))
        assert "was cancelled" in (await asked).problem
        assert list(await lenses(editor, file)) == ["Audit: cancelled"]

        recorded(file, SALE)
        assert (await ask(editor, "audit", file)).verdict == "clean"


def test_a_half_typed_ir_json_gives_way_to_the_recorded_one(tmp_path):
    file = recorded(tmp_path / "run.jsonl", SALE, capped(100))
    for text in ('{"agents": [', capped("").topology.text):
        audited = audit_file(file, Source("ir.json", text), Control())
        assert audited.verdict == "violated"
        assert "ir.json has errors" in audited.summary


def test_a_recording_is_not_held_to_another_teams_rules(tmp_path):
    file = recorded(lay_out(tmp_path, shop()) / "run.jsonl", SALE)
    assert home_of(file, Control()) == tmp_path
    lay_out(tmp_path, workspace({"poet": "rest: skip;"}))
    assert home_of(file, Control()) is None


@pytest.mark.skipif(os.name == "nt", reason="making a link takes a privilege")
def test_a_workspace_keeps_the_spelling_that_the_editor_has_for_it(tmp_path):
    recorded(lay_out(tmp_path / "real", shop()) / "run.jsonl", SALE)
    (tmp_path / "link").symlink_to("real")
    (tmp_path / "latest.jsonl").symlink_to("real/run.jsonl")
    assert home_of(tmp_path / "link" / "run.jsonl", Control()) == tmp_path / "link"
    assert home_of(tmp_path / "latest.jsonl", Control()) == tmp_path / "real"


def test_only_runs_of_agents_are_taken_up():
    assert holds_runs(SPANS)
    assert not holds_runs(SPANS.replace("gen_ai.", "http."))
    assert not holds_runs('{"note": {"format": "interlock-recording"}, "about": "gen_ai.tool.name"}')
