"""Runs the user's own tools."""

import asyncio
import inspect
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from threading import Thread
from typing import Any

from pydantic import TypeAdapter

from interlock.runtime.monitor.calls import ToolOutcome
from interlock.runtime.recording import as_recorded

Tools = Mapping[str, Callable[..., Any]]


class NoEffectError(TimeoutError):
    """A tool raises this when it has timed out and knows that nothing took effect."""


async def reply_of(tool: Callable[..., Any], arguments: Mapping[str, Any], key: object) -> dict[str, Any]:
    """One with a parameter `key` is given the effect's key."""
    try:
        if key is not None and "key" in inspect.signature(tool).parameters:
            arguments = {**arguments, "key": key}
        value = await value_of(tool, arguments)
    except NoEffectError as error:
        return {"outcome": ToolOutcome.NO_EFFECT.value, "message": str(error)}
    except TimeoutError as error:
        return {"outcome": ToolOutcome.TIMEOUT.value, "message": str(error)}
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        return {"outcome": ToolOutcome.FAILED.value, "message": f"{type(error).__name__}: {error}"}
    return {"outcome": ToolOutcome.OK.value, "value": _as_json(value)}


async def value_of(tool: Callable[..., Any], arguments: Mapping[str, Any]) -> Any:
    """A plain function runs in a thread, and goes on running if this is cancelled."""
    if inspect.iscoroutinefunction(tool):
        return await tool(**arguments)
    value = await asyncio.wrap_future(_in_a_thread(lambda: tool(**arguments)))
    return await value if inspect.isawaitable(value) else value


def _as_json(value: object) -> Any:
    """The effect has taken place, so a value that JSON cannot hold is no failure."""
    with suppress(ValueError):
        return as_recorded(value)
    with suppress(Exception):  # A generator or a serializer of the user's may raise anything.
        return as_recorded(TypeAdapter(Any).dump_python(value, mode="json", fallback=str))
    return str(value)


def _in_a_thread(work: Callable[[], Any]) -> Future[Any]:
    """Not in a pool, where tools would queue behind one that hangs, and it would outlast Ctrl-C."""
    future = Future[Any]()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except StopIteration:  # No asyncio future can hold it.
            future.set_exception(RuntimeError("it raised StopIteration"))
        except BaseException as error:
            future.set_exception(error)

    Thread(target=copy_context().run, args=[run], daemon=True).start()
    return future
