"""One streamed request through the Anthropic SDK."""

import asyncio
import re
from collections.abc import Sequence
from typing import Generic

import anthropic
from anthropic.types import Message, MessageParam
from pydantic import ValidationError

from interlock.core import Control
from interlock.llm.errors import Failure, ModelError
from interlock.llm.model import ModelSettings, Reply, Tokens

_MAX_TOKENS = 32_000
_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.05
_MAX_DETAIL = 300
_SHORTEST_SECRET = 12

_BY_STATUS = {
    401: Failure.BAD_KEY,
    408: Failure.TIMEOUT,
    413: Failure.TRUNCATED,
    429: Failure.RATE_LIMIT,
    503: Failure.OVERLOADED,
    504: Failure.TIMEOUT,
    529: Failure.OVERLOADED,
}
# An error in mid-stream comes under status 200, so only its type tells what it is.
_BY_TYPE = {"overloaded_error": Failure.OVERLOADED, "rate_limit_error": Failure.RATE_LIMIT}
_BY_STOP_REASON = {
    None: Failure.CUT_STREAM,
    "refusal": Failure.REFUSAL,
    "max_tokens": Failure.TRUNCATED,
    "model_context_window_exceeded": Failure.TRUNCATED,
}


class Request(Generic[Reply]):
    def __init__(
        self, settings: ModelSettings, instructions: str, turns: Sequence[str], form: type[Reply]
    ) -> None:
        self.was_sent = False
        self._settings = settings
        self._instructions = instructions
        self._turns = turns
        self._form = form
        self._key = (settings.api_key or "").strip()
        self._message: Message | None = None

    @property
    def tokens(self) -> Tokens:
        if self._message is None:
            return Tokens()
        usage = self._message.usage
        cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
        return Tokens((usage.input_tokens or 0) + cached, usage.output_tokens or 0)

    def reply(self, control: Control) -> Reply:
        if error := asyncio.run(self._watch(control)):
            raise error
        if self._message is None:
            raise ModelError(Failure.OTHER, "the answer was not a stream of the Messages API")
        # The SDK's own parsing would report a refusal or a truncation as bad JSON.
        if self._message.stop_reason != "end_turn":
            raise ModelError(_BY_STOP_REASON.get(self._message.stop_reason, Failure.OFF_SCHEMA))
        text = "".join(block.text for block in self._message.content if block.type == "text")
        if len(self._key) >= _SHORTEST_SECRET:  # A shorter one is a placeholder, and may be any word.
            text = self._without_key(text)
        try:
            return self._form.model_validate_json(text)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the reply"
            raise ModelError(Failure.OFF_SCHEMA, self._safe(f"{place}: {first['msg']}")) from None

    async def _watch(self, control: Control) -> ModelError | None:
        """`asyncio.run` cancels whatever this leaves running, which closes the connection."""
        control.raise_if_cancelled()
        sending = asyncio.create_task(self._send())
        while not sending.done():
            await asyncio.wait([sending], timeout=_POLL_SECONDS)
            control.raise_if_cancelled()
        return sending.result()

    async def _send(self) -> ModelError | None:
        """The error is returned, not raised, to leave the SDK's behind: that one holds the key."""
        timeout = anthropic.Timeout(self._settings.timeout, connect=_CONNECT_SECONDS)
        try:
            async with anthropic.AsyncAnthropic(
                api_key=self._key or None, base_url=self._settings.base_url or None, timeout=timeout
            ) as client:
                self._key = client.api_key or client.auth_token or ""
                if not (self._key or client.credentials):
                    return ModelError(Failure.NO_KEY)
                # The HTTP library would refuse such a key, and quote it in the SDK's log.
                if re.search(r"[^!-~]", self._key):
                    return ModelError(Failure.BAD_KEY, "it has a space or a character that no key has")
                await self._stream(client)
        except Exception as error:  # A stream that is not well formed raises anything at all.
            return self._explained(error)
        return None

    async def _stream(self, client: anthropic.AsyncAnthropic) -> None:
        self.was_sent = True
        async with client.messages.stream(
            model=self._settings.model_name,
            max_tokens=_MAX_TOKENS,
            system=self._instructions,
            messages=[_turn(index, text) for index, text in enumerate(self._turns)],
            cache_control={"type": "ephemeral"},
            output_config={
                "format": {"type": "json_schema", "schema": anthropic.transform_schema(self._form)}
            },
        ) as stream:
            async for _ in stream:
                self._message = stream.current_message_snapshot

    def _explained(self, error: Exception) -> ModelError:
        match error:
            case anthropic.APIStatusError(status_code=status):
                kind, said = _service_error(error)
                failure = _BY_STATUS.get(status) or _BY_TYPE.get(kind, Failure.OTHER)
                parts = ("" if status == 200 else f"HTTP {status}", self._safe(said))
                return ModelError(failure, ": ".join(filter(None, parts)))
            case anthropic.APITimeoutError():
                return ModelError(Failure.TIMEOUT)
            case anthropic.APIConnectionError() if self._message:
                return ModelError(Failure.CUT_STREAM)
            case anthropic.APIConnectionError():
                return ModelError(Failure.UNREACHABLE, self._safe(str(error.__cause__ or "")))
            case anthropic.CredentialsError():
                return ModelError(Failure.NO_KEY, self._safe(str(error)))
        return ModelError(Failure.OTHER, self._safe(f"{type(error).__name__}: {error}"))

    def _safe(self, text: str) -> str:
        """One short line."""
        return " ".join(self._without_key(text).split())[:_MAX_DETAIL].rstrip(".")

    def _without_key(self, text: str) -> str:
        """A gateway may quote the key back."""
        return text.replace(self._key, "[key]") if self._key else text


def _turn(index: int, text: str) -> MessageParam:
    text = text.encode(errors="replace").decode()  # An editor's text can hold half of a character.
    if index % 2:
        return {"role": "assistant", "content": text}
    return {"role": "user", "content": text}


def _service_error(error: anthropic.APIStatusError) -> tuple[str, str]:
    """The type and the message in the service's answer, where that has the usual form."""
    match error.body:
        case {"error": {"type": str(kind), "message": str(message)}}:
            return kind, message
    return "", ""
