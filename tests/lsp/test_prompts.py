import asyncio
import shutil

import pytest
from pygls.exceptions import JsonRpcException

from tests.cli.samples import REVIEW, changed
from tests.lsp.editor import started


async def test_it_writes_the_prompts_of_the_present_text_if_that_is_verified_or_forced(tmp_path):
    spec = shutil.copytree(REVIEW.with_name("hedged-search"), tmp_path / "spec") / "Protocol.tla"
    picker = tmp_path / "prompts" / "picker.md"
    async with started() as editor:

        def ask(**params):
            sent = editor.client.protocol.send_request("interlock/prompts", {"uri": spec.as_uri(), **params})
            return asyncio.wrap_future(sent)

        answer = await ask()
        assert (answer.unverified, answer.warnings) == (None, [])
        assert tuple(answer.files[1]) == ("picker", picker.as_uri(), "missing")

        editor.open(spec, changed(spec.read_text(), 'send(answers, "answer");', "skip;"))
        answer = await ask()
        assert "planner waits forever" in answer.unverified
        assert (answer.files, "send_message" in picker.read_text()) == ([], True)

        answer = await ask(force=True)
        assert (answer.files[1].was, "send_message" in picker.read_text()) == ("outdated", False)

        with pytest.raises(JsonRpcException, match="force must"):
            await ask(force="yes")

        editor.open(spec, changed(spec.read_text(), "send(answers,", "send(nowhere,"))
        assert "no channel nowhere" in (await ask(force=True)).problem
