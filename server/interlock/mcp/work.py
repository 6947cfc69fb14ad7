"""Runs a tool's work off the event loop, with progress and cancel."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from itertools import count
from threading import Event
from typing import TypeVar

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

from interlock.core import Control, FindingError, Progress
from interlock.report import describe_failure, full_message, progress_line

_REPORT_SECONDS = 0.25
_PLACES = 2

_T = TypeVar("_T")


class Queue(Enum):
    """A search may take gigabytes, so only a few run at once. Quick work never waits for slow work."""

    EXPLORER = auto()
    TLC = auto()
    REPAIR = auto()


_THREADS = {queue: ThreadPoolExecutor(_PLACES, thread_name_prefix=queue.name) for queue in Queue}


async def in_thread(work: Callable[[Control], _T], context: Context, queue: Queue | None = None) -> _T:
    """Only a ToolError's text reaches the caller, so every failure becomes one."""
    latest: dict[str, Progress] = {}
    stop = Event()
    control = Control(stop.is_set, lambda progress: latest.update({progress.engine: progress}))
    running = asyncio.get_running_loop().run_in_executor(_THREADS[queue] if queue else None, work, control)
    try:
        for beat in count():
            await context.report_progress(beat, message=progress_line(latest.copy().values()) or "working")
            await asyncio.wait([running], timeout=_REPORT_SECONDS)
            if running.done():
                break
        return running.result()
    except FindingError as error:
        span = error.finding.span
        place = f"{span.source.name}:{span.line}: " if span.end else ""
        raise ToolError(place + full_message(error.finding)) from error
    except Exception as error:
        raise ToolError(f"Interlock failed with {describe_failure(error)}") from error
    finally:
        stop.set()
        running.cancel()
