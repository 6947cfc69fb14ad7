"""Checking a file must not run code from it, or let it steer the checker.

These read the text rather than the tree, so they also cover what only TLC understands.
"""

import re
from collections.abc import Iterator

from interlock.core import Code, Finding, listed, unknown_name
from interlock.pluscal import Module
from interlock.pluscal.plain import without_strings
from interlock.protocol.lints.names import STANDARD_MODULES

PRIVATE_PREFIX = "Interlock_"
"""Begins each name that is added to the copy that TLC checks."""

_MODULES = re.compile(r"\b(EXTENDS|INSTANCE)\b\s*(\w*(?:\s*,\s*\w+)*)")
_FORBIDDEN = {
    "TLCSet": "it can end the search early, or pause it",
    "JavaTime": "the result would depend on the clock",
    "RandomElement": "the result would depend on chance; `with (x \\in S)` tries every element",
    "PlusCal": "the translator would take it for a list of options, some of which start programs",
}


def safety_findings(module: Module) -> Iterator[Finding]:
    code, source = without_strings(module.plain.text), module.source
    for found in _MODULES.finditer(code):
        keyword = source.span(*found.span(1))
        # A macro's argument could stand in for the module's name.
        if module.plain.algorithm and module.plain.algorithm.contains(keyword):
            yield Finding(Code.UNSAFE_SPEC, f"{keyword.text} cannot be used inside the algorithm", keyword)
        for name in re.compile(r"\w+").finditer(code, *found.span(2)):
            if name.group() not in STANDARD_MODULES:
                yield unknown_name(
                    Code.UNSAFE_SPEC,
                    f"the module {name.group()} cannot be used",
                    source.span(*name.span()),
                    STANDARD_MODULES,
                    detail=f"other modules can read files or run code; use only {listed(STANDARD_MODULES)}",
                )
    for found in re.finditer(rf"{'|'.join(_FORBIDDEN)}|\b{PRIVATE_PREFIX}", code):
        why = _FORBIDDEN.get(found.group(), "names that begin so are kept for the built-in checks")
        yield Finding(Code.UNSAFE_SPEC, f"{found.group()} cannot be used", source.span(*found.span()), why)
