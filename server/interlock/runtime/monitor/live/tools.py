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

from interlock.protocol import Protocol
from interlock.runtime.monitor.calls import ToolOutcome
from interlock.runtime.recording import as_recorded

Tools = Mapping[str, Callable[..., Any]]

OWN_CHECK = "_interlock_problem"
"""The attribute of a tool's function, if it has one, that says what is wrong with some arguments."""


class NoEffectError(TimeoutError):
    """A tool raises this when it has timed out and knows that nothing took effect."""


def check_tools(tools: object) -> None:
    if not (isinstance(tools, Mapping) and all(isinstance(k, str) and callable(v) for k, v in tools.items())):
        raise TypeError("tools must map each tool's name to its function")


def problem_with(protocol: Protocol, tools: Tools, name: str, arguments: object) -> str:
    """Once a tool has started it counts as having taken effect, so a call that cannot start is rejected."""
    if name not in tools or not isinstance(arguments, Mapping):
        return ""  # The referee deals with those.
    if check := getattr(tools[name], OWN_CHECK, None):
        problem = check(arguments)
    else:
        has_key = any(tool.id == name for tool in protocol.topology.tools)
        problem = _misfit(tools[name], arguments, has_key=has_key)
    return f"the arguments of {name} are wrong: {problem}" if problem else ""


def _misfit(tool: Callable[..., Any], arguments: Mapping[str, Any], *, has_key: bool) -> str:
    try:
        signature = inspect.signature(tool, follow_wrapped=False)  # A wrapper may supply some itself.
    except ValueError:
        return ""
    try:
        signature.bind(**_with_key(tool, arguments, "" if has_key else None))
    except TypeError as error:
        return str(error)
    return ""


def is_cancellation(error: BaseException) -> bool:
    """Tells a cancellation of this task from one that the user's code let out of a task of its own."""
    task = asyncio.current_task()
    return isinstance(error, asyncio.CancelledError) and bool(task and task.cancelling())


async def reply_of(tool: Callable[..., Any], arguments: Mapping[str, Any], key: object) -> dict[str, Any]:
    """One with a parameter `key` is given the effect's key."""
    try:
        arguments = _with_key(tool, arguments, key)
        value = await value_of(tool, arguments)
    except NoEffectError as error:
        return {"outcome": ToolOutcome.NO_EFFECT.value, "message": str(error)}
    except TimeoutError as error:
        return {"outcome": ToolOutcome.TIMEOUT.value, "message": str(error)}
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if is_cancellation(error):
            raise
        return {"outcome": ToolOutcome.FAILED.value, "message": f"{type(error).__name__}: {error}"}
    return {"outcome": ToolOutcome.OK.value, "value": _as_json(value)}


async def value_of(tool: Callable[..., Any], arguments: Mapping[str, Any]) -> Any:
    """A plain function runs in a thread, and goes on running if this is cancelled."""
    if inspect.iscoroutinefunction(tool):
        return await tool(**arguments)
    value = await asyncio.wrap_future(_in_a_thread(lambda: tool(**arguments)))
    return await value if inspect.isawaitable(value) else value


def _with_key(tool: Callable[..., Any], arguments: Mapping[str, Any], key: object) -> Mapping[str, Any]:
    with suppress(ValueError):  # Some built-in functions have no signature.
        if key is not None and "key" in inspect.signature(tool).parameters:
            return {**arguments, "key": key}
    return arguments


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
