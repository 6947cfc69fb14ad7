import asyncio
import shutil

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.cli.samples import REVIEW, changed
from tests.lsp.editor import started, until


@pytest.fixture
def spec(tmp_path):
    return shutil.copytree(REVIEW.with_name("hedged-search"), tmp_path / "team") / "Protocol.tla"


def stress(editor, spec, message_id=None, **params):
    sent = editor.client.protocol.send_request(
        "interlock/stress", {"uri": spec.as_uri(), **params}, None, message_id
    )
    return asyncio.wrap_future(sent)


async def test_it_answers_with_traces_and_stops_at_a_cancel(spec):
    async with started() as editor:
        editor.client.progress_reports["first"] = events = []
        answer = await stress(editor, spec, workDoneToken="first")
        assert (answer.verdict, answer.cost, answer.notes) == ("violated", 2, [])
        assert [step.fault and step.fault.kind for step in answer.trace.steps] == [None, "drop", "drop"]
        assert [(each.target, each.code) for each in answer.single_faults if each.trace] == [
            ("picker", "deadlock")
        ]
        assert (events[0].kind, events[-1].kind) == ("begin", "end")
        assert "a crash of picker" in [event.message for event in events]

        for budget in (0, True, "2"):
            with pytest.raises(JsonRpcException, match="budget must"):
                await stress(editor, spec, budget=budget)

        # Only a third hit sets off the count, which is unsaved text.
        counting = "n := n + 1; p_count: while (n > 1 /\\ n < 2000000000) { n := n + 1; };"
        text = changed(spec.read_text(), "      receive(results, msg);", f"receive(results, msg); {counting}")
        editor.open(spec, changed(text, "  answers = <<>>;", "  answers = <<>>; n = 0;"))
        editor.client.progress_reports["slow"] = events = []
        slow = stress(editor, spec, "slow", workDoneToken="slow")
        await until(lambda: any("duplicated on to_web, " in (event.message or "") for event in events))
        await editor.settle()
        editor.client.cancel_request(types.CancelParams("slow"))
        with pytest.raises(JsonRpcException, match="cancel"):
            await slow
        await until(lambda: events[-1].kind == "end")


async def test_nothing_is_run_when_only_linting(spec):
    async with started({"lintOnly": True}) as editor:
        assert "only linted" in (await stress(editor, spec)).problem
        assert not editor.workers()
