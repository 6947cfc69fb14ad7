"""Standard output, for a reader that may leave early."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress


@contextmanager
def output_to_stderr() -> Iterator[None]:
    """Keeps the user's code, and the programs that it starts, out of the command's own output."""
    with ExitStack() as stack:
        with suppress(OSError):  # One of them is closed.
            saved = os.dup(1)
            stack.callback(os.close, saved)
            os.dup2(2, 1)
            stack.callback(os.dup2, saved, 1)
        stack.enter_context(redirect_stdout(sys.stderr))
        yield


def print_plain(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:
        discard_output()


def discard_output() -> None:
    """Carry on unheard, so that the exit status is still the verdict's."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
