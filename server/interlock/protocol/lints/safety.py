"""Checking a file must not run code from it, or let it steer the checker.

These read the text rather than the tree, so they also cover what only TLC understands.
"""

import re

from interlock.core import Code, Finding, listed
from interlock.pluscal import Module
from interlock.pluscal.plain import without_strings
from interlock.protocol.findings import Findings
from interlock.protocol.lints.names import STANDARD_MODULES

PRIVATE_PREFIX = "Interlock_"
"""Begins each name that is added to the copy that TLC checks."""

# A word also ends where a token such as \o17 does, so INSTANCE can follow one without a space.
_MODULES = re.compile(r"(?:\b|(?<=[\\.>\]])\w*?)(EXTENDS|INSTANCE)\b\s*+(\w*(?:\s*+,\s*+\w+)*)")
_NAME = re.compile(r"\w+")
_WHY_FORBIDDEN = {
    "TLCSet": "it can end the search early, or pause it",
    "TLCGet": "the result would depend on the order of the search",
    "JavaTime": "the result would depend on the clock",
    "RandomElement": "the result would depend on chance; `with (x \\in S)` tries every element",
    "PlusCal": "the translator would take it for a list of options, some of which start programs",
    PRIVATE_PREFIX: "names that begin so are kept for the built-in checks",
}
_FORBIDDEN = re.compile(rf"TLC[SG]et|JavaTime|RandomElement|PlusCal(?=\W*options)|\b{PRIVATE_PREFIX}")
# TraceFix's optional DepthBound. With one worker, a state's level is the length of its shortest run.
_DEPTH = re.compile(r'TLCGet\s*\(\s*"level"\s*\)')


def safety_findings(module: Module) -> list[Finding]:
    code, source, findings = without_strings(module.plain.text), module.source, Findings()
    detail = f"other modules can read files or run code; use only {listed(STANDARD_MODULES)}"
    for found in _MODULES.finditer(code):
        keyword = source.span(*found.span(1))
        # A macro's argument could stand in for the module's name.
        if module.plain.algorithm and module.plain.algorithm.contains(keyword):
            findings.append(
                Finding(Code.UNSAFE_SPEC, f"{keyword.text} cannot be used inside the algorithm", keyword)
            )
        for name in _NAME.finditer(code, *found.span(2)):
            if name[0] not in STANDARD_MODULES:
                message, span = f"the module {name[0]} cannot be used", source.span(*name.span())
                findings.unknown(Code.UNSAFE_SPEC, message, span, STANDARD_MODULES, detail)
    for found in _FORBIDDEN.finditer(code):
        if _DEPTH.match(module.plain.text, found.start()):
            continue
        span = source.span(*found.span())
        findings.append(
            Finding(Code.UNSAFE_SPEC, f"{found[0]} cannot be used", span, _WHY_FORBIDDEN[found[0]])
        )
    return findings
