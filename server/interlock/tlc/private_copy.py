"""The module that TLC is given, and the way from a place in it back to the user's text."""

import re
import secrets
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from interlock.core import Edit, Source, Span
from interlock.pluscal import tree
from interlock.pluscal.expression_reader import unquote
from interlock.pluscal.expressions import Expr, Literal, Name
from interlock.pluscal.plain import STRING, blank
from interlock.protocol import Protocol
from interlock.protocol.lints.names import ALWAYS_EXTENDED
from interlock.protocol.standard import Op, quoted
from interlock.semantics.values import UNSET
from interlock.tlc import checks
from interlock.tlc.renames import Renames
from interlock.tlc.strings import encoded

_BEGIN, _END = "\\* BEGIN TRANSLATION", "\\* END TRANSLATION"
_TRANSLATION = re.compile(rf"^{re.escape(_BEGIN)}.*?^{re.escape(_END)}[^\n]*", re.DOTALL | re.MULTILINE)


class _Piece(NamedTuple):
    text: str
    origin: int | None = None
    """Where it begins in the user's text, if it is from there."""


class PrivateCopy:
    """Holds code only: no comment of the user's, so no PlusCal option either, and no old translation."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.secret = secrets.token_hex(8)
        """Marks our own output, which the protocol's `print` then cannot imitate."""
        self.renames = Renames("")
        module = protocol.module
        assert module.plain.algorithm
        assert module.footer
        self._edits = sorted(_edits(protocol), key=lambda edit: edit.span.start)
        split = (module.plain.translation or module.plain.algorithm.after).start
        self._before = [*self._copied(0, split), _Piece(f"\n{checks.prelude(self.secret)}")]
        self._after = [*self._copied(split, module.footer.start)]
        self._assemble(f"{_BEGIN}\n{_END}", [])

    @property
    def text(self) -> str:
        return self.source.text.expandtabs(8)

    def add_translation(self, translated: str) -> bool:
        """Take the translation out of the translator's output, and add the checks. False if there is none."""
        found = _TRANSLATION.search(translated.replace("\r\n", "\n"))
        if not found:
            return False
        self.renames = Renames(found.group())
        properties = self.protocol.properties
        formulas = [(checks.invariant_name(i), each.formula) for i, each in enumerate(properties.invariants)]
        formulas += [(checks.constraint_name(i), each) for i, each in enumerate(properties.constraints)]
        added = [piece for name, formula in formulas for piece in self._definition(name, formula)]
        added.append(_Piece(checks.definitions(self.protocol, self.renames, self.secret)))
        self._assemble(found.group(), added)
        return True

    @property
    def config(self) -> str:
        protocol = self.protocol
        constants = [_encode_strings(_assignment(c.name.name, c.value)) for c in protocol.constants]
        if re.search(rf"^CONSTANT {UNSET.name}", self.source.text, re.MULTILINE):
            constants.append(f"{UNSET.name} = {UNSET.name}")
        own = map(checks.invariant_name, range(len(protocol.properties.invariants)))
        return "\n".join(
            [
                *("CONSTANTS", *constants, f"Assert <- {checks.ASSERT}"),
                *("INIT Init", f"NEXT {checks.NEXT}", f"CONSTRAINT {checks.BOUND}"),
                *("INVARIANTS", *checks.AT_END, *own, checks.FINISHES, ""),
            ]
        )

    def offset(self, line: int, column: int) -> int:
        """Of a place as the tools count it, with tabs expanded."""
        whole = self.source.line(line)
        text = whole.text
        if "\t" in text:
            column = 1 + bisect_right(
                range(1, len(text) + 1), column - 1, key=lambda n: len(text[:n].expandtabs(8))
            )
        return self.source.offset(line, column)

    def in_source(self, start: int, end: int) -> Span | None:
        """The user's text at a range of `source`; None if it was generated."""
        index = bisect_right(self._starts, start) - 1
        origin = self._pieces[index].origin
        if origin is None:
            return None
        source = self.protocol.module.source
        begin = min(origin + start - self._starts[index], len(source.text))
        return source.span(begin, min(begin + end - start, len(source.text)))

    def _assemble(self, translation: str, added: list[_Piece]) -> None:
        self._pieces = [
            *self._before,
            _Piece(f"{translation}\n"),
            *self._after,
            _Piece("\n"),
            *added,
            _Piece("====\n"),
        ]
        self._starts = [0, *accumulate(len(piece.text) for piece in self._pieces[:-1])]
        self.source = Source("private copy", "".join(piece.text for piece in self._pieces))

    def _copied(self, start: int, end: int) -> Iterator[_Piece]:
        plain = self.protocol.module.plain.text
        for edit in self._edits:
            if start <= edit.span.start and edit.span.end <= end:
                yield _Piece(plain[start : edit.span.start], start)
                yield _Piece(edit.text, edit.span.start)
                start = edit.span.end
        yield _Piece(plain[start:end], start)

    def _definition(self, name: str, formula: Expr) -> Iterator[_Piece]:
        span = formula.span
        yield _Piece(f"{name} ==\n")
        if span.source == self.protocol.module.source:
            # In the same column as before, for the sake of any bulleted list in it.
            indent = span.source.text[span.source.offset(span.line) : span.start]
            yield _Piece(" " * len(indent.expandtabs(8)))
            yield from self._copied(span.start, span.end)
        else:
            yield _Piece(_encode_strings(span.text))
        yield _Piece("\n")


def _assignment(name: str, value: Expr) -> str:
    if isinstance(value, Literal) and isinstance(value.value, str):
        return f"{name} = {quoted(value.value)}"
    return f"{name} {'<-' if isinstance(value, Name) else '='} {value.span.text}"


def _encode_strings(text: str) -> str:
    return STRING.sub(lambda string: encoded(unquote(string.group())), text)


def _edits(protocol: Protocol) -> Iterator[Edit]:
    module, algorithm = protocol.module, protocol.algorithm
    source, plain = module.source, module.plain
    assert module.header
    assert plain.algorithm
    extended = [name.name for name in module.extends.names] if module.extends else []
    if missing := ", ".join(name for name in ALWAYS_EXTENDED if name not in extended):
        place = module.extends.span if module.extends else module.header
        yield Edit(place.after, f", {missing}" if extended else f" EXTENDS {missing}")
    remarks = source.span(algorithm.span.end, max(algorithm.span.end, plain.algorithm.end - len("*)")))
    yield Edit(remarks, blank(plain.text[remarks.start : remarks.end]))
    for string in STRING.finditer(plain.text):
        span = source.span(*string.span())
        if (text := _encode_strings(string.group())) != string.group() and not remarks.contains(span):
            yield Edit(span, text)
    for macro in algorithm.macros:
        if macro.name.name == Op.RELEASE_LOCK:
            yield Edit(tree.expressions(macro.body[0])[-1].span, checks.release(macro.parameters[0].name))
    # If every process is one endless loop, the translator leaves `pc` out, and the checks need it.
    for statement in (statement for process in algorithm.processes for statement in process.body):
        if isinstance(statement, tree.While) and statement.condition.span.text == "TRUE":
            yield Edit(statement.condition.span, "1= 1")
