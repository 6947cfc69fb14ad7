import asyncio
import sys

import pytest
from lsprotocol import types

from tests.cli.processes import is_alive
from tests.cli.samples import DEADLOCKED, ENDLESS, MISLABELLED, MISSPELT, SOUND, lay_out, line_of
from tests.lsp.editor import PATIENCE, started, until

BOTH = ["explorer", "tlc"]
# The real server, for which any answer counts as quick, however busy the machine is.
PATIENT_SERVER = """
from interlock.lsp import create_server, progress, session

progress.DELAY = session.HOLD = 600
create_server().start_io()
"""


def engines(status):
    return [engine.name for engine in status.engines]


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
        status = await editor.reaches(folder, "verified")
        assert editor.diagnostics(spec) == []
        assert (engines(status), editor.jvms()) == (["explorer"], [])
        assert "tlc runs when you save" in status.detail

        editor.save(spec, SOUND)
        status = await editor.reaches(folder, "verified", running=["tlc"])
        assert "tlc is still running" in status.detail
        status = await editor.reaches(folder, "verified")
        assert engines(status) == BOTH
        assert all(engine.verdict == "verified" and engine.states > 1 for engine in status.engines)

        editor.save(spec)
        editor.open(folder / "Protocol.cfg")
        await editor.settle()
        assert editor.statuses[-1] == status

        editor.type(spec, DEADLOCKED)
        await editor.reaches(folder, "violated")
        editor.type(spec, SOUND)
        assert await editor.reaches(folder, "verified") == status

        await editor.check(folder)
        assert list(editor.statuses[-1].running) == ["tlc"]


async def test_a_quick_answer_comes_without_a_flicker_or_a_progress_bar(tmp_path):
    spec = lay_out(tmp_path, MISSPELT) / "Protocol.tla"
    capabilities = types.ClientCapabilities(
        window=types.WindowClientCapabilities(work_done_progress=True),
        workspace=types.WorkspaceClientCapabilities(
            code_lens=types.CodeLensWorkspaceClientCapabilities(True)
        ),
    )
    async with started(capabilities=capabilities, command=[sys.executable, "-c", PATIENT_SERVER]) as editor:
        editor.open(spec)
        await editor.reaches(tmp_path, "invalid")
        for text, state in ((DEADLOCKED, "violated"), (SOUND, "verified")):
            editor.type(spec, text)
            await editor.reaches(tmp_path, state)
        await editor.settle()
        assert editor.states(tmp_path) == ["invalid", "violated", "verified"]
        assert len(editor.lens_refreshes) == 3
        assert bars(editor) == []


async def test_an_edit_or_the_cancel_button_stops_the_run(tmp_path):
    spec = lay_out(tmp_path, ENDLESS) / "Protocol.tla"
    async with started() as editor:
        editor.open(spec)
        await until(lambda: bars(editor) and editor.jvms())
        editor.type(spec, ENDLESS + "\n")
        status = await editor.reaches(tmp_path, "inconclusive")
        assert "time limit of 3 s" in status.detail
        assert "save for the full check" in status.detail
        await until(lambda: not editor.jvms())

        editor.save(spec)
        await until(lambda: len(bars(editor)) == 3 and editor.jvms())
        *_, (token, events) = editor.client.progress_reports.items()
        await until(lambda: "states; tlc: " in events[-1].message)
        editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))
        await editor.reaches(tmp_path, "unchecked")
        await until(lambda: not editor.jvms())
        assert bars(editor) == [("begin", "end")] * 3


async def test_a_result_for_text_that_changed_unseen_is_dropped(tmp_path):
    lay_out(tmp_path, SOUND)
    async with started(capabilities=types.ClientCapabilities()) as editor:
        editor.open(tmp_path / "ir.json")
        await editor.reaches(tmp_path, "verified", running=["tlc"])
        lay_out(tmp_path, MISLABELLED)
        await editor.reaches(tmp_path, "violated")
        assert BOTH not in map(engines, editor.statuses)
        assert editor.client.progress_reports == {}


async def test_a_run_without_a_verdict_is_tried_again_on_save(tmp_path):
    spec = lay_out(tmp_path, ENDLESS) / "Protocol.tla"
    async with started({"timeout": 0.05, "java": 17}) as editor:
        editor.open(spec)
        await editor.reaches(tmp_path, "inconclusive")
        editor.save(spec)
        await until(lambda: editor.states(tmp_path).count("inconclusive") == 2)
        assert editor.states(tmp_path)[-2:] == ["checking", "inconclusive"]
        [warning] = editor.client.messages
        assert "java must be a path, not 17" in warning.message


async def test_a_broken_toolchain_is_a_diagnostic(tmp_path):
    spec = lay_out(tmp_path, SOUND) / "Protocol.tla"
    async with started({"java": str(tmp_path / "no-java")}) as editor:
        editor.open(spec)
        await editor.reaches(tmp_path, "invalid")
        assert [error.code for error in editor.errors(spec)] == ["toolchain"]


async def test_endless_checks_do_not_keep_another_workspace_waiting(tmp_path):
    async with started() as editor:
        for name in "ab":
            editor.open(lay_out(tmp_path / name, ENDLESS) / "Protocol.tla")
        await editor.reaches(tmp_path / "b", "checking", running=BOTH)
        editor.open(lay_out(tmp_path / "c", DEADLOCKED) / "Protocol.tla")
        await editor.reaches(tmp_path / "c", "violated", running=["tlc"])
        assert "inconclusive" not in editor.states(tmp_path / "a")


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["shutdown", "exit", "end of input", "kill"])
async def test_at_most_two_jvms_run_and_nothing_outlives_the_server(tmp_path, ending):
    async with started() as editor:
        for name in "abc":
            editor.open(lay_out(tmp_path / name, ENDLESS) / "Protocol.tla")
        await editor.reaches(tmp_path / "c", "checking", running=BOTH)
        running = await until(lambda: len(found := editor.jvms()) >= 2 and found)
        assert len(running) == 2
        running += editor.workers()

        if ending == "shutdown":
            await editor.client.shutdown_session()
        elif ending == "exit":
            editor.client.exit(None)
        elif ending == "end of input":
            editor.process.stdin.close()
        else:
            editor.process.kill()
            await until(lambda: not any(map(is_alive, running)))
        await asyncio.wait_for(editor.process.wait(), PATIENCE)
        assert not any(map(is_alive, running))
