import json

import pytest

from interlock.llm import LimitError, Limits, ModelError, ModelSettings, ToolForm, ToolResult
from interlock.llm.client import Client
from interlock.llm.conversation import Conversation
from tests.model_server import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS

KEY = "dummy-secret-1234"
TURN = INPUT_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS
ECHO = ToolForm("echo", "Gives its arguments back.", {"type": "object"})


def echo(*arguments, **more):
    return {"calls": [["echo", each] for each in arguments], **more}


async def talk(*texts, **limits):
    """The arguments of each call that was made, and the last words after each text."""
    made = []

    async def use(_, arguments):
        made.append(arguments)
        return ToolResult(arguments, failed="fail" in arguments, final="last" in arguments)

    async with Client(ModelSettings(api_key=KEY)) as client:
        conversation = Conversation(client, "rules", [ECHO], Limits(**limits))
        return made, [await conversation.ask(text, use) for text in texts]


async def test_results_go_back_until_the_model_stops_and_the_cached_part_never_changes(claude):
    claude.replies += [echo({"n": "é"}, text="First."), echo({"n": 2}), {"text": "Done."}]

    assert await talk("go") == ([{"n": "é"}, {"n": 2}], ["Done."])

    first, second, third = claude.requests
    assert third["messages"][:3] == second["messages"]
    assert (third["system"], third["tools"]) == (first["system"], first["tools"])
    assert third["cache_control"] == {"type": "ephemeral"}
    assert [result["content"] for result in claude.prompt(1)] == ['{"n": "é"}']


async def test_no_call_is_made_after_one_that_fails(claude):
    claude.replies += [echo({"n": 1}, {"fail": 1}, {"n": 3}), {"text": "Oh."}]
    made, _ = await talk("go")
    assert made == [{"n": 1}, {"fail": 1}]
    assert [result["is_error"] for result in claude.prompt()] == [False, True, True]


async def test_it_can_go_on_after_a_final_result_or_an_empty_reply(claude):
    claude.replies += [echo({"last": 1}, {"n": 2}), {"text": ""}, {"text": "Here."}]
    assert await talk("one", "two", "half \ud800") == ([{"last": 1}], ["", "", "Here."])
    assert [block["type"] for block in claude.prompt(1)] == ["tool_result", "tool_result", "text"]


@pytest.mark.parametrize(
    ("limits", "last", "words"),
    [
        ({"turns": 2}, echo({}), "limit of 2 turns"),
        ({"tokens": 2 * TURN}, echo({}), "limit of 300 tokens"),
        ({"tokens": TURN + 1}, echo({}, stop="max_tokens"), "limit of 151 tokens"),
    ],
)
async def test_a_limit_ends_it(claude, limits, last, words):
    claude.replies += [echo({}), last, echo({})]
    with pytest.raises(LimitError, match=words):
        await talk("go", **limits)
    assert len(claude.requests) == 2
    assert claude.requests[1]["max_tokens"] <= limits.get("tokens", 10**9) - TURN


@pytest.mark.parametrize("reply", [echo({"n": 1}, stop="max_tokens"), echo({}, stop="refusal"), echo([1])])
async def test_a_call_from_a_faulty_reply_is_not_made(claude, reply):
    claude.replies += [reply, {"text": "Done."}]
    with pytest.raises(ModelError):
        await talk("go")
    assert len(claude.requests) == 1


async def test_a_key_that_comes_back_reaches_no_tool(claude):
    claude.replies += [echo({"note": [f"it is {KEY}"]}), {"text": KEY}]
    assert KEY not in json.dumps(await talk("go"))
