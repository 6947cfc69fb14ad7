"""Standard output, for a reader that may leave early."""

import os
import sys


def print_plain(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:
        discard_output()


def discard_output() -> None:
    """Carry on unheard, so that the exit status is still the verdict's."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
