"""Asks Claude for replies of a given form, and counts what they cost."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from interlock.core import Control

if TYPE_CHECKING:
    from pydantic import BaseModel

DEFAULT_MODEL = "claude-opus-5-6"

Reply = TypeVar("Reply", bound="BaseModel")


@dataclass(frozen=True, slots=True)
class ModelSettings:
    """What is absent or empty comes from the environment. None of it may come from a workspace's files."""

    model: str | None = None
    base_url: str | None = field(default=None, repr=False)  # A URL can hold a password.
    api_key: str | None = field(default=None, repr=False)
    timeout: float = 300
    """The seconds of silence after which a request is given up."""

    @property
    def model_name(self) -> str:
        return self.model or os.environ.get("INTERLOCK_MODEL") or DEFAULT_MODEL


@dataclass(frozen=True, slots=True)
class Tokens:
    input: int = 0
    """Cached tokens included."""
    output: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(self.input + other.input, self.output + other.output)

    def __str__(self) -> str:
        return f"{self.input:,} tokens in, {self.output:,} out"


class Model:
    """One job's use of Claude. `rounds` and `tokens` count failed requests too."""

    def __init__(self, settings: ModelSettings, control: Control) -> None:
        self.control = control
        self.rounds = 0
        self.tokens = Tokens()
        self._settings = settings

    def ask(self, instructions: str, turns: Sequence[str], form: type[Reply]) -> Reply:
        """`turns` alternate, ours first and last. Raises ModelError or CancelledError.

        It blocks, and runs an event loop of its own, so call it from a thread that has none.
        """
        # The SDK takes seconds to import.
        from interlock.llm.client import Client
        from interlock.llm.request import request

        client = Client(self._settings)
        try:
            return request(client, instructions, turns, form, self.control)
        finally:
            self.rounds += client.rounds
            self.tokens += client.tokens
