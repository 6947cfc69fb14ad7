"""Stops a process at a chosen point of its writing. An audit hook counts its changes to a folder."""

import errno
import os
import resource
import signal
import sys
from enum import StrEnum
from typing import NamedTuple

_CHANGES = "os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.chmod", "os.truncate", "os.link"
_NEEDS_ROOM = "open", "os.mkdir", "os.rename", "os.link"


class Mishap(StrEnum):
    CTRL_C = "Ctrl-C"
    KILL = "kill"
    FULL_DISK = "full disk"


class Point(NamedTuple):
    change: int
    """Counted from 0."""
    size: int | None = None
    """None is just before that change. Otherwise it is when a file would then grow beyond this."""


def watch(folder, on_change):
    """For good: an audit hook cannot be removed."""

    def hook(event, arguments):
        if event in _CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            path = arguments[0]
            if not isinstance(path, int) and os.path.realpath(path).startswith(os.path.realpath(folder)):
                on_change(event)

    sys.dont_write_bytecode = True
    sys.addaudithook(hook)


def ways_to_stop(changes):
    """Before each change, and in the midst of each file, where Ctrl-C does not break in."""
    for at, change in enumerate(changes):
        yield from ((mishap, Point(at)) for mishap in Mishap)
        if change == "open":
            yield from ((mishap, Point(at, size=40)) for mishap in (Mishap.KILL, Mishap.FULL_DISK))


def arm(folder, mishap, point):
    seen = []

    def on_change(event):
        seen.append(event)
        if len(seen) != point.change + 1:
            return
        if point.size is not None:
            # The system's own handling of the signal ends the process at once, as a kill does.
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL if mishap is Mishap.KILL else signal.SIG_IGN)
            _limit_files_to(point.size)
        elif mishap is not Mishap.FULL_DISK:
            signal.raise_signal(signal.SIGKILL if mishap is Mishap.KILL else signal.SIGINT)
        elif event in _NEEDS_ROOM:
            _limit_files_to(0)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # A shell's background jobs inherit an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    watch(folder, on_change)


def _limit_files_to(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
