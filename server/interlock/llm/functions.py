"""A Python function as a tool."""

import inspect
from collections.abc import Callable
from typing import Any

import anthropic

from interlock.llm.tools import ToolForm


def form_of(name: str, function: Callable[..., Any]) -> ToolForm:
    """From its type hints and its docstring. Raises whatever pydantic does for a hint that has no schema."""
    describe = anthropic.beta_async_tool if inspect.iscoroutinefunction(function) else anthropic.beta_tool
    tool = describe(function)
    return ToolForm(name, tool.description, dict(tool.input_schema))
