"""Gets any string through the translator, which takes only ASCII and reads its own markers even in quotes."""

import re

from interlock.protocol.standard import quoted

_AWKWARD = re.compile(r"[^ -_a-}]|\*(?=\))|\((?=\*)|P(?=lusCal)|T(?=RANSLATION)|-(?=-)|=(?====)")
_ESCAPE = re.compile(r"~([0-9a-f]{1,5}|10[0-9a-f]{4});")


def encoded(value: str) -> str:
    """A TLA+ string that stands for `value`."""
    return quoted(_AWKWARD.sub(lambda found: f"~{ord(found.group()):x};", value))


def decoded(output: str) -> str:
    """TLC's text with the user's own characters in its strings."""
    return _ESCAPE.sub(lambda found: quoted(chr(int(found[1], 16)))[1:-1], output)
