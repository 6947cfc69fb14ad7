"""Streamed requests through the Anthropic SDK, and what their failures mean."""

import re
from collections.abc import Sequence
from typing import Any, Self

import anthropic
from anthropic.types import Message, MessageParam

from interlock.llm.errors import Failure, ModelError
from interlock.llm.model import ModelSettings, Tokens

LONGEST_REPLY = 32_000
"""In tokens."""

_CONNECT_SECONDS = 10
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


class Client:
    """Makes one request at a time. `rounds` and `tokens` count failed requests too."""

    def __init__(self, settings: ModelSettings) -> None:
        self.rounds = 0
        self.tokens = Tokens()
        self._settings = settings
        self._key = (settings.api_key or "").strip()
        self._sdk: anthropic.AsyncAnthropic | None = None
        self._message: Message | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._sdk:
            await self._sdk.close()

    def connect(self) -> anthropic.AsyncAnthropic:
        """Finds the key, and sends nothing. Raises ModelError."""
        if self._sdk is None:
            timeout = anthropic.Timeout(self._settings.timeout, connect=_CONNECT_SECONDS)
            try:
                self._sdk = anthropic.AsyncAnthropic(
                    api_key=self._key or None, base_url=self._settings.base_url or None, timeout=timeout
                )
            except Exception as error:
                failure = self._explained(error)
            if self._sdk is None:
                raise failure
        self._key = self._sdk.api_key or self._sdk.auth_token or ""
        if not (self._key or self._sdk.credentials):
            raise ModelError(Failure.NO_KEY)
        # The HTTP library would refuse such a key, and quote it in the SDK's log.
        if re.search(r"[^!-~]", self._key):
            raise ModelError(Failure.BAD_KEY, "it has a space or a character that no key has")
        return self._sdk

    async def reply(
        self, instructions: str, messages: Sequence[MessageParam], most: int = LONGEST_REPLY, **options: Any
    ) -> Message:
        """A reply that ends its turn, or that calls one of the `tools` in `options`. Raises ModelError."""
        sdk, failure = self.connect(), None
        self._message = None
        self.rounds += 1
        try:
            async with sdk.messages.stream(
                model=self._settings.model_name,
                max_tokens=most,
                system=instructions,
                messages=messages,
                cache_control={"type": "ephemeral"},
                **options,
            ) as stream:
                async for _ in stream:
                    self._message = stream.current_message_snapshot
        except Exception as error:  # A stream that is not well formed raises anything at all.
            failure = self._explained(error)
        finally:
            self.tokens += _tokens_of(self._message)
        if failure:  # Raised out here to leave the SDK's error behind: that one holds the key.
            raise failure
        if self._message is None:
            raise ModelError(Failure.OTHER, "the answer was not a stream of the Messages API")
        # The SDK's own parsing would report a refusal or a truncation as bad JSON.
        stop = self._message.stop_reason
        if stop != "end_turn" and not (stop == "tool_use" and "tools" in options):
            raise ModelError(_BY_STOP_REASON.get(stop, Failure.OFF_SCHEMA))
        return self._message

    def text_of(self, message: Message) -> str:
        return self.without_key("".join(block.text for block in message.content if block.type == "text"))

    def without_key(self, said: str) -> str:
        """A short key is a placeholder, and may be any word of a reply."""
        return self._masked(said) if len(self._key) >= _SHORTEST_SECRET else said

    def _explained(self, error: Exception) -> ModelError:
        match error:
            case anthropic.APIStatusError(status_code=status):
                kind, said = _service_error(error)
                failure = _BY_STATUS.get(status) or _BY_TYPE.get(kind, Failure.OTHER)
                parts = ("" if status == 200 else f"HTTP {status}", self.safe(said))
                return ModelError(failure, ": ".join(filter(None, parts)))
            case anthropic.APITimeoutError():
                return ModelError(Failure.TIMEOUT)
            case anthropic.APIConnectionError() if self._message:
                return ModelError(Failure.CUT_STREAM)
            case anthropic.APIConnectionError():
                return ModelError(Failure.UNREACHABLE, self.safe(str(error.__cause__ or "")))
            case anthropic.CredentialsError():
                return ModelError(Failure.NO_KEY, self.safe(str(error)))
        return ModelError(Failure.OTHER, self.safe(f"{type(error).__name__}: {error}"))

    def safe(self, text: str) -> str:
        """One short line."""
        return " ".join(self._masked(text).split())[:_MAX_DETAIL].rstrip(".")

    def _masked(self, text: str) -> str:
        """A gateway may quote the key back."""
        return text.replace(self._key, "[key]") if self._key else text


def whole(text: str) -> str:
    """An editor's text, or a command's argument, can hold half of a character."""
    return text.encode(errors="replace").decode()


def _tokens_of(message: Message | None) -> Tokens:
    if message is None:
        return Tokens()
    usage = message.usage
    cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
    return Tokens((usage.input_tokens or 0) + cached, usage.output_tokens or 0)


def _service_error(error: anthropic.APIStatusError) -> tuple[str, str]:
    """The type and the message in the service's answer, where that has the usual form."""
    match error.body:
        case {"error": {"type": str(kind), "message": str(message)}}:
            return kind, message
    return "", ""
