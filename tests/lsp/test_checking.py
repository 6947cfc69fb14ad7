import asyncio

import pytest
from lsprotocol import types

from tests.cli.processes import is_alive
from tests.cli.samples import DEADLOCKED, ENDLESS, SOUND, lay_out, line_of
from tests.lsp.editor import PATIENCE, started, until


def bars(editor):
    """The first and last event of each progress bar."""
    return [(events[0].kind, events[-1].kind) for events in editor.client.progress_reports.values() if events]


async def test_a_deadlock_is_shown_mended_and_verified(tmp_path):
    folder = lay_out(tmp_path / "my team" / "spec")
    spec = folder / "Protocol.tla"
    async with started() as editor:
        editor.open(spec)
        editor.open(folder / "ir.json")
        await editor.reaches(folder, "violated")
        [error] = editor.errors(spec)
        steps = [each for each in editor.diagnostics(spec) if each is not error]
        assert error.code == "deadlock"
        assert "acquire_lock" in DEADLOCKED.split("\n")[error.range.start.line]
        assert {step.severity for step in steps} == {types.DiagnosticSeverity.Information}
        assert [step.message[:3] for step in steps] == ["1. ", "2. "]
        [writer] = [step for step in steps if step.message.endswith(" writer acquires page")]
        assert writer.range.start.line + 1 == line_of(DEADLOCKED, "acquire_lock(page)")
        *related_steps, other_wait = [each.message for each in error.related_information]
        assert related_steps == [step.message for step in steps]
        assert "waits" in other_wait

        editor.type(spec, SOUND)
        await editor.reaches(folder, "unchecked")
        assert editor.diagnostics(spec) == []
        editor.save(spec, SOUND)
        status = await editor.reaches(folder, "verified")
        assert all(engine.verdict == "verified" and engine.states > 10 for engine in status.engines)
        assert "tlc" in status.detail

        editor.save(spec)
        editor.open(folder / "Protocol.cfg")
        await editor.settle()
        assert editor.states(folder)[-1] == "verified"
        assert bars(editor) == [("begin", "end")] * 2

        await editor.check(folder)
        assert editor.states(folder)[-1] == "checking"


async def test_an_edit_or_the_cancel_button_stops_the_run(tmp_path):
    spec = lay_out(tmp_path, ENDLESS) / "Protocol.tla"
    async with started() as editor:
        editor.open(spec)
        await until(editor.jvms)
        editor.type(spec, ENDLESS + "\n")
        await editor.reaches(tmp_path, "unchecked")
        await until(lambda: not editor.jvms())

        editor.save(spec)
        await until(lambda: len(bars(editor)) == 2 and editor.jvms())
        *_, token = editor.client.progress_reports
        editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))
        await editor.reaches(tmp_path, "unchecked")
        await until(lambda: not editor.jvms())
        assert bars(editor) == [("begin", "end")] * 2


async def test_a_result_for_text_that_changed_unseen_is_dropped(tmp_path):
    lay_out(tmp_path, SOUND)
    async with started(capabilities=types.ClientCapabilities()) as editor:
        editor.open(tmp_path / "ir.json")
        await editor.reaches(tmp_path, "checking")
        lay_out(tmp_path, DEADLOCKED)
        await editor.reaches(tmp_path, "violated")
        assert "verified" not in editor.states(tmp_path)
        assert editor.client.progress_reports == {}


async def test_a_run_without_a_verdict_is_tried_again_on_save(tmp_path):
    spec = lay_out(tmp_path, ENDLESS) / "Protocol.tla"
    async with started({"timeout": 0.05, "java": 17}) as editor:
        editor.open(spec)
        await editor.reaches(tmp_path, "inconclusive")
        editor.save(spec)
        await until(lambda: editor.states(tmp_path).count("inconclusive") == 2)
        assert editor.states(tmp_path) == ["checking", "inconclusive"] * 2
        [warning] = editor.client.messages
        assert "java must be a path, not 17" in warning.message


async def test_a_broken_toolchain_is_a_diagnostic(tmp_path):
    spec = lay_out(tmp_path, SOUND) / "Protocol.tla"
    async with started({"java": str(tmp_path / "no-java")}) as editor:
        editor.open(spec)
        await editor.reaches(tmp_path, "invalid")
        assert [error.code for error in editor.errors(spec)] == ["toolchain"]


@pytest.mark.parametrize("ending", ["shutdown", "exit", "end of input"])
async def test_at_most_two_jvms_run_and_none_outlives_the_server(tmp_path, ending):
    async with started() as editor:
        for name in "abc":
            editor.open(lay_out(tmp_path / name, ENDLESS) / "Protocol.tla")
        await editor.reaches(tmp_path / "c", "checking")
        running = await until(lambda: len(found := editor.jvms()) >= 2 and found)
        assert len(running) == 2

        if ending == "shutdown":
            await editor.client.shutdown_session()
        elif ending == "exit":
            editor.client.exit(None)
        else:
            editor.process.stdin.close()
        await asyncio.wait_for(editor.process.wait(), PATIENCE)
        assert not any(map(is_alive, running))
