"""Standard output, for a reader that may leave early."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress


def choose_encoding() -> None:
    """On Windows a pipe or a file would get a legacy code page, where its readers expect UTF-8."""
    is_legacy = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            errors = "backslashreplace" if stream.errors == "strict" else stream.errors
            stream.reconfigure(encoding="utf-8" if is_legacy else None, errors=errors)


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
    except OSError as error:
        if not is_closed_pipe(error):
            raise
        discard_output()


def is_closed_pipe(error: OSError) -> bool:
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)


def discard_output() -> None:
    """Carry on unheard, so that the exit status is still the verdict's."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
