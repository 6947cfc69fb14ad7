"""Runs the user's own tools."""

import asyncio
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from interlock.runtime.monitor.calls import ToolOutcome
from interlock.runtime.recording import as_recorded

Tools = Mapping[str, Callable[..., Any]]


class NoEffectError(TimeoutError):
    """A tool raises this when it has timed out and knows that nothing took effect."""


async def reply_of(tool: Callable[..., Any], arguments: Mapping[str, Any], key: object) -> dict[str, Any]:
    """A plain function runs in a thread. One with a parameter `key` is given the effect's key."""
    try:
        if key is not None and "key" in inspect.signature(tool).parameters:
            arguments = {**arguments, "key": key}
        if inspect.iscoroutinefunction(tool):
            value = tool(**arguments)
        else:
            value = await asyncio.to_thread(tool, **arguments)
        value = await value if inspect.isawaitable(value) else value
    except NoEffectError as error:
        return {"outcome": ToolOutcome.NO_EFFECT.value, "message": str(error)}
    except TimeoutError as error:
        return {"outcome": ToolOutcome.TIMEOUT.value, "message": str(error)}
    except (Exception, SystemExit) as error:
        return {"outcome": ToolOutcome.FAILED.value, "message": f"{type(error).__name__}: {error}"}
    try:
        return {"outcome": ToolOutcome.OK.value, "value": as_recorded(value)}
    except ValueError:  # The effect has taken place, so this is no failure.
        return {"outcome": ToolOutcome.OK.value, "value": str(value)}
