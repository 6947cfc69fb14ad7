"""One request for a reply of a given form, from a thread with no event loop."""

import asyncio
from collections.abc import Sequence

import anthropic
from anthropic.types import Message, MessageParam
from pydantic import ValidationError

from interlock.core import Control
from interlock.llm.client import Client, whole
from interlock.llm.errors import Failure, ModelError
from interlock.llm.model import Reply

_POLL_SECONDS = 0.05


def request(
    client: Client, instructions: str, turns: Sequence[str], form: type[Reply], control: Control
) -> Reply:
    """Closes the client."""

    async def send() -> Message:
        shape = {"type": "json_schema", "schema": anthropic.transform_schema(form)}
        messages = [_turn(index, text) for index, text in enumerate(turns)]
        async with client:
            return await client.reply(instructions, messages, output_config={"format": shape})

    async def watch() -> Message:
        """`asyncio.run` cancels whatever this leaves running, which closes the connection."""
        sending = asyncio.create_task(send())
        while not sending.done():
            control.raise_if_cancelled()
            await asyncio.wait([sending], timeout=_POLL_SECONDS)
        return sending.result()

    try:
        return form.model_validate_json(client.text_of(asyncio.run(watch())))
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the reply"
        raise ModelError(Failure.OFF_SCHEMA, client.safe(f"{place}: {first['msg']}")) from None


def _turn(index: int, text: str) -> MessageParam:
    if index % 2:
        return {"role": "assistant", "content": whole(text)}
    return {"role": "user", "content": whole(text)}
