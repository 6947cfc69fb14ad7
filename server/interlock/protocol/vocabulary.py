"""Which of a workspace's macros are standard ones, and what each of those must look like."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from interlock.core import Code, Finding, FindingError, Source
from interlock.pluscal import parse_module, tree
from interlock.protocol import bookkeeping
from interlock.protocol.acts import ACTS, Act
from interlock.protocol.standard import OPS, Op, is_same_macro
from interlock.topology import Topology

PRIVATE_NAME = re.compile(r"(?<![\w\]>])_[A-Za-z]\w*")
"""As the generated macros bind them. The `_vars` of `[Next]_vars` is not one."""


@lru_cache(maxsize=64)
def parsed(macros: str) -> tree.Algorithm:
    """An algorithm that holds just these macros. Raises `ValueError` if they are past the parser's limits."""
    process = "process (p = 1) { l: skip }"
    text = f"---- MODULE M ----\n(* --algorithm M {{\n{macros}\n{process} }} *)\n===="
    module, findings = parse_module(Source("standard macros", text))
    if findings or not module.algorithm:
        raise ValueError(findings)
    return module.algorithm


def macro_texts(topology: Topology, called: Collection[str] = ()) -> dict[str, str]:
    """The macros that the scaffold writes. One that gives up is written only once it is `called`."""
    texts = {op.value: op.definition for op in Op if op.targets(topology)} | bookkeeping.macros(topology)
    giving_up = bookkeeping.GIVING_UP.items()
    return texts | {act.value: text for act, text in giving_up if act in called and act.targets(topology)}


def called_by(macro: tree.Macro | tree.Owner) -> set[str]:
    return {each.macro.name for each in tree.statements(macro.body) if isinstance(each, tree.MacroCall)}


def is_generated(macro: tree.Macro) -> bool:
    """Whether it was written for some topology, perhaps an earlier one, and is not the user's own."""
    name, parameters = macro.name.name, [parameter.name for parameter in macro.parameters]
    if name not in (*OPS, *ACTS, *bookkeeping.HELPERS) or name in bookkeeping.GIVING_UP:
        return False
    if not parameters:
        return bool(re.search(r"\b_[or]\.by\b", macro.span.text))
    return parameters[0] in ("_store", "_tool", "_ch", "_ok") and all(map(PRIVATE_NAME.match, parameters))


class Vocabulary:
    """A macro named after an act is the user's own, unless the topology has something for it to act on.

    One that gives up is the user's own unless it also has the standard body.
    """

    def __init__(self, topology: Topology, algorithm: tree.Algorithm) -> None:
        self.topology, self.algorithm = topology, algorithm
        self.generated = bookkeeping.macros(topology)
        self.texts = {op.value: op.definition for op in Op} | self.generated
        present = {macro.name.name: macro for macro in algorithm.macros}
        tried = {act.value: text for act, text in bookkeeping.GIVING_UP.items() if act in present}
        self.standard = self._parse(self.texts | tried)
        """Holds each standard macro as it must be."""
        self.macros = {macro.name.name: macro for macro in self.standard.macros}
        self.acts: Mapping[str, Act] = {
            name: act
            for name, act in ACTS.items()
            if name in self.generated or (name in tried and self.is_intact(present[name]))
        }

    def _parse(self, texts: Mapping[str, str]) -> tree.Algorithm:
        try:
            return parsed("\n".join(texts.values()))
        except ValueError:
            message = "there are too many stores and tools, or their ids are too long"
            raise FindingError(Finding(Code.TOO_LARGE, message, self.topology.source.span())) from None

    def is_intact(self, macro: tree.Macro) -> bool:
        """Whether a macro with a standard name has the standard body, and those that it calls above it."""
        above = {each.name.name for each in self.algorithm.macros if each.span.end <= macro.span.start}
        return is_same_macro(macro, self.macros[macro.name.name]) and called_by(macro) <= above

    def is_outdated(self, macro: tree.Macro) -> bool:
        """For one that is not intact: whether the scaffold wrote it, and so may write it again."""
        name = macro.name.name
        plain = parsed(OPS[name].definition) if name in OPS else None
        return is_generated(macro) or bool(plain and is_same_macro(macro, plain.macros[0]))
