"""What passes between the tool-use loop and whoever runs its tools."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class ToolForm:
    """A tool as the model is told of it."""

    name: str
    description: str
    schema: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class ToolResult:
    content: Mapping[str, Any]
    failed: bool = False
    """Then the later calls of the same reply are not made."""
    final: bool = False
    """Then the loop ends, and the model hears the result only if it is asked again."""


UseTool = Callable[[str, dict[str, Any]], Awaitable[ToolResult]]


@dataclass(frozen=True, slots=True)
class Limits:
    """For a whole conversation."""

    turns: int = 100
    tokens: int = 2_000_000
    """In and out together, cached ones included."""


class LimitError(Exception):
    """Its text says which of the `Limits` was reached."""
