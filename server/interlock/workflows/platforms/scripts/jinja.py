"""Which variables a Jinja template depends on, by its idioms."""

import re
from collections.abc import Iterable, Iterator

from interlock.workflows.platforms.scripts.read import Read


def reads(text: str, names: Iterable[str]) -> Iterator[Read]:
    for name in names:
        named = rf"(?<![\w.]){re.escape(name)}(?!\w)"
        test = rf"\b(?:if|elif|not|or|and)\b[\s(]*+{named}|{named}\s*+(?:\|\s*+d(?:efault)?|or|is|if)\b"
        if found := re.search(named, text):
            yield Read((name,), (found.span(),), place=found.span(), guarded=bool(re.search(test, text)))
