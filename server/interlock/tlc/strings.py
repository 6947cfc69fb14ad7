"""Gets any string through TLC, which tells states apart by only the low byte of each character.

Each character is written by itself, whatever its neighbours, so that joining strings still works.
"""

import re

from interlock.protocol.standard import quoted
from interlock.semantics.values import NOT_PLAIN

_ESCAPE = re.compile(r"~([0-9a-f]{1,5}|10[0-9a-f]{4});")


def encoded(value: str) -> str:
    """A TLA+ string that stands for `value`."""
    return quoted(NOT_PLAIN.sub(lambda found: f"~{ord(found.group()):x};", value))


def decoded(output: str) -> str:
    """TLC's text with the user's own characters in its strings."""
    return _ESCAPE.sub(lambda found: quoted(chr(int(found[1], 16)))[1:-1], output)
