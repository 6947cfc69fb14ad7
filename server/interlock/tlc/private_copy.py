"""The module that TLC is given, and the way from a place in it back to the user's text."""

import re
import secrets
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import accumulate, count
from typing import NamedTuple

from interlock.core import Source, Span
from interlock.pluscal import tree
from interlock.pluscal.config import MODEL_VALUE
from interlock.pluscal.expression_reader import unquote
from interlock.pluscal.expressions import Apply, Expr, Literal, Name, walk
from interlock.pluscal.plain import STRING, blank
from interlock.protocol import Protocol
from interlock.protocol.lints.names import ALWAYS_EXTENDED
from interlock.protocol.lints.safety import PRIVATE_PREFIX
from interlock.protocol.standard import Op
from interlock.semantics.values import UNSET
from interlock.tlc import checks
from interlock.tlc.renames import Renames
from interlock.tlc.strings import encoded

_BEGIN, _END = "\\* BEGIN TRANSLATION", "\\* END TRANSLATION"
_TRANSLATION = re.compile(rf"^{re.escape(_BEGIN)}.*?^{re.escape(_END)}[^\n]*", re.DOTALL | re.MULTILINE)
# The translator takes only ASCII, and reads its own markers even within quotes.
_AWKWARD = re.compile(r'[^\w ".,:/-]|--|PlusCal|TRANSLATION', re.ASCII)


class _Piece(NamedTuple):
    text: str
    origin: int | None = None
    """Where it begins in the user's text, if it is from there."""


_Change = tuple[Span, list[_Piece]]


class PrivateCopy:
    """Holds code only: no comment of the user's, so no PlusCal option either, and no old translation.

    All code stays in its column, since the columns of bulleted lists carry meaning.
    """

    def __init__(self, protocol: Protocol) -> None:
        module = protocol.module
        assert module.plain.algorithm
        assert module.footer
        self.protocol = protocol
        self.secret = secrets.token_hex(8)
        """Marks our own output, which the protocol's `print` then cannot imitate."""
        self.renames = Renames(protocol, "")
        self.aliases = _aliases(module.plain.text)
        """For each string that would upset the translator, the constant that stands in for it."""
        self._changes = [(span, [_Piece(text, span.start)]) for span, text in _edits(protocol, self.aliases)]
        self._changes += [self._definition(*each) for each in checks.formulas(protocol).items()]
        split = (module.plain.translation or module.plain.algorithm.after).start
        self._before = [*self._copied(0, split), _Piece(f"\n{checks.prelude(self.secret)}")]
        self._after = [*self._copied(split, module.footer.start)]
        self._assemble(f"{_BEGIN}\n{_END}", "")

    def text(self, stop_at: int = 0) -> str:
        """With `stop_at`, TLC stops when it has found so many states, and prints the way to the last."""
        return f"{self.source.text.expandtabs(8)}{checks.stop(stop_at)}\n====\n"

    def add_translation(self, translated: str) -> bool:
        """Take the translation out of the translator's output, and add the checks. False if there is none."""
        found = _TRANSLATION.search(translated.replace("\r\n", "\n"))
        if not found:
            return False
        self.renames = Renames(self.protocol, found.group())
        values = "".join(f"{_value_name(name)} == {text}\n" for name, text in self._values().items())
        added = checks.definitions(self.protocol, self.renames, self.secret)
        self._assemble(self._with_self(self.renames.with_labels_restored(found.group())), values + added)
        return True

    @property
    def config(self) -> str:
        values = self._values()
        constants = [f"{name} <- {_value_name(name)}" for name in values]
        for constant in self.protocol.constants:
            if (name := constant.name.name) not in values:
                sign = "<-" if isinstance(constant.value, Name) else "="
                constants.append(f"{name} {sign} {_written(constant.value)}")
        if re.search(rf"^CONSTANT {UNSET.name}", self.source.text, re.MULTILINE):
            constants.append(f"{UNSET.name} = {UNSET.name}")
        return "\n".join(["CONSTANTS", *constants, checks.settings(self.protocol)])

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

    def _with_self(self, translation: str) -> str:
        """The translator leaves a macro's `self` undefined in a `process (name = Agent)`."""
        singles = [role for role in self.protocol.roles if not role.process.is_set]
        agents = {self.renames.step(role, label): role.agents[0] for role in singles for label in role.steps}

        def bound(head: re.Match[str]) -> str:
            agent = agents.get(head[1])
            return f"{head[0]} LET self == {encoded(agent)} IN\n{' ' * len(head[0])}" if agent else head[0]

        return re.sub(r"^(\w+) ==", bound, translation, flags=re.MULTILINE)

    def _values(self) -> dict[str, str]:
        """The constants that a definition can give their value. TLC's cfg knows no negative numbers."""
        values = {alias: encoded(unquote(string)) for string, alias in self.aliases.items()}
        return values | {c.name.name: _written(c.value) for c in self.protocol.constants if _is_data(c.value)}

    def _assemble(self, translation: str, added: str) -> None:
        self._pieces = [*self._before, _Piece(f"{translation}\n"), *self._after, _Piece(f"\n{added}")]
        self._starts = [0, *accumulate(len(piece.text) for piece in self._pieces[:-1])]
        self.source = Source("private copy", "".join(piece.text for piece in self._pieces))

    def _copied(self, start: int, end: int) -> Iterator[_Piece]:
        plain = self.protocol.module.plain.text
        for span, pieces in sorted(self._changes, key=lambda change: (change[0].start, change[0].end)):
            if start <= span.start and span.end <= end:
                yield _Piece(plain[start : span.start], start)
                yield from pieces
                start = span.end
        yield _Piece(plain[start:end], start)

    def _definition(self, name: str, formula: Expr) -> _Change:
        """Right after the definition that holds it: further down, a name that it binds might be taken."""
        module, span = self.protocol.module, formula.span
        assert module.footer
        home = next((each.span for each in module.all_definitions if each.span.contains(span)), None)
        if home is None:  # the cfg gave it its value
            return module.footer.before, [_Piece(f"\n{name} == {_written(formula)}\n")]
        head, tail = _Piece(f"\n{name} ==\n{_indent(span)}"), _Piece(f"\n{_indent(home.after)}")
        return home.after, [head, *self._copied(span.start, span.end), tail]


def _indent(span: Span) -> str:
    return " " * len(span.source.text[span.source.offset(span.line) : span.start].expandtabs(8))


def _value_name(constant: str) -> str:
    return f"{PRIVATE_PREFIX}Value_{constant}"


def _is_data(value: Expr) -> bool:
    parts = (part for part in walk(value) if not isinstance(part, Literal))
    return all(isinstance(part, Apply) and part.form != MODEL_VALUE for part in parts)


def _written(value: Expr) -> str:
    """A value from the cfg."""
    match value:
        case Literal(value=str(text)):
            return encoded(text)
        case Apply(form="finite_set_literal"):
            return f"{{{', '.join(map(_written, value.arguments))}}}"
    return value.span.text


def _aliases(code: str) -> dict[str, str]:
    """The shortest strings get the shortest names, so that each name fits in its string's place."""
    strings = sorted(dict.fromkeys(filter(_AWKWARD.search, STRING.findall(code))), key=len)
    taken = set(re.findall(r"\w+", code))
    return dict(zip(strings, (name for n in count() if (name := f"Z{n:x}") not in taken), strict=False))


def _edits(protocol: Protocol, aliases: Mapping[str, str]) -> Iterator[tuple[Span, str]]:
    module, algorithm = protocol.module, protocol.algorithm
    source, plain = module.source, module.plain
    assert module.header
    assert plain.algorithm
    extended = [name.name for name in module.extends.names] if module.extends else []
    missing = "".join(f", {name}" for name in ALWAYS_EXTENDED if name not in extended)
    added = missing if extended else f" EXTENDS{missing.removeprefix(',')}"
    added += f" CONSTANTS {', '.join(aliases.values())}" if aliases else ""
    place = (module.extends.span if module.extends else module.header).after
    yield place, f"{added}\n{_indent(place)}"
    remarks = source.span(algorithm.span.end, max(algorithm.span.end, plain.algorithm.end - len("*)")))
    yield remarks, blank(plain.text[remarks.start : remarks.end])
    for string in STRING.finditer(plain.text):
        if string[0] in aliases and not remarks.contains(span := source.span(*string.span())):
            yield span, aliases[string[0]].center(len(string[0]))
    for macro in algorithm.macros:
        if macro.name.name == Op.RELEASE_LOCK:
            yield tree.expressions(macro.body[0])[-1].span, checks.release(macro.parameters[0].name)
    for role in (role for role in protocol.roles if not role.process.is_set):
        parts = (part for each in role.process.variables if each.value for part in walk(each.value))
        yield from (
            (part.span, encoded(role.agents[0]))
            for part in parts
            if isinstance(part, Name) and part.name == "self"
        )
    # If every process is one endless loop, the translator leaves `pc` out, and the checks need it.
    for statement in (statement for process in algorithm.processes for statement in process.body):
        if isinstance(statement, tree.While) and statement.condition.span.text == "TRUE":
            yield statement.condition.span, "1= 1"
