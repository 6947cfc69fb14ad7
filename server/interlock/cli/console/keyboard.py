"""Reads a line from the terminal without a thread, which nothing could call off once it waits."""

import asyncio
import os
import sys
from contextlib import suppress

_POLL_SECONDS = 0.05


def is_attended() -> bool:
    """Whether somebody can both see a question and answer it."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr and sys.stderr.isatty()):
        return False
    if sys.platform != "win32":
        with suppress(OSError):  # A job in the background would be suspended as soon as it read.
            return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return True


async def next_line() -> str | None:
    """None at the end of input."""
    typed = ""
    while not typed.endswith("\n"):
        if (more := _read()) is None:
            await asyncio.sleep(_POLL_SECONDS)
        elif not more:
            return None
        else:
            typed = typed[:-1] if more == "\b" else typed + more
    return typed.partition("\n")[0]


if sys.platform == "win32":
    import msvcrt

    def drop_typed() -> None:
        while msvcrt.kbhit():
            msvcrt.getwch()

    def _read() -> str | None:
        if not msvcrt.kbhit():
            return None
        key = msvcrt.getwche()
        return {"\r": "\n", "\x1a": ""}.get(key, key)

else:
    import select
    import termios

    def drop_typed() -> None:
        termios.tcflush(sys.stdin, termios.TCIFLUSH)

    def _read() -> str | None:
        if not select.select([sys.stdin], [], [], 0)[0]:
            return None
        return os.read(sys.stdin.fileno(), 4096).decode(errors="replace")
