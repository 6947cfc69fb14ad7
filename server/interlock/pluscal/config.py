"""Parses `Protocol.cfg`. After an error it goes on at the next keyword."""

import re
from dataclasses import dataclass

from interlock.core import MAX_NESTING, Code, Edit, Finding, FindingError, Fix, Source, Span, unknown_name
from interlock.pluscal.expression_reader import unquote
from interlock.pluscal.expressions import Apply, Expr, Literal, Name
from interlock.pluscal.limits import too_deep
from interlock.pluscal.plain import STRING

MODEL_VALUE = "model_value"
"""The form of a bare name as a constant's value: a value that equals only itself."""

_TOKEN = re.compile(r'(?:\\\*|#|//)[^\r\n]*|\(\*|"(?:[^"\\\r\n]|\\.)*"?|<-|-?\w+(?:-CONSTRAINTS?)?|\S')
_FOREIGN_COMMENT = re.compile("#+|//+")
_COMMENT_MARK = re.compile(r"\(\*|\*\)")
_NAME = re.compile(r"\d*_*[A-Za-z]\w*", re.ASCII)
_SINGULAR = ["CONSTANT", "INVARIANT", "CONSTRAINT", "ACTION_CONSTRAINT", "ACTION-CONSTRAINT", "POSTCONDITION"]
_KEYWORDS = {
    **{
        word: word
        for word in ["SPECIFICATION", "INIT", "NEXT", "VIEW", "SYMMETRY", "ALIAS", "CHECK_DEADLOCK"]
    },
    **{word + ending: word for word in _SINGULAR for ending in ("", "S")},
    **dict.fromkeys(["PROPERTY", "PROPERTIES"], "PROPERTY"),
}
_MOST_ERRORS = 20
_MOST_TOKENS = 20_000


@dataclass(frozen=True, slots=True)
class Constant:
    """`name = value`; for `name <- other`, the value is a `Name`."""

    span: Span
    name: Name
    value: Expr


@dataclass(frozen=True, slots=True)
class Section:
    span: Span
    keyword: str
    """In the singular."""
    names: tuple[Name, ...] = ()
    constants: tuple[Constant, ...] = ()


@dataclass(frozen=True, slots=True)
class Config:
    source: Source
    sections: tuple[Section, ...]

    @property
    def constants(self) -> tuple[Constant, ...]:
        return tuple(constant for section in self.sections for constant in section.constants)

    def names(self, keyword: str) -> tuple[Name, ...]:
        return tuple(
            name for section in self.sections if section.keyword == keyword for name in section.names
        )


def parse_config(source: Source) -> tuple[Config, tuple[Finding, ...]]:
    try:
        tokens = _tokens(source)
    except FindingError as error:
        return Config(source, ()), (error.finding,)
    sections = []
    findings = list(filter(None, map(_foreign_comment, tokens)))
    for group in _grouped([token for token in tokens if not _FOREIGN_COMMENT.match(token.text)]):
        try:
            sections.append(_SectionReader(group).read())
        except FindingError as error:
            findings.append(error.finding)
            if len(findings) >= _MOST_ERRORS:
                break
    return Config(source, tuple(sections)), tuple(findings[:_MOST_ERRORS])


def _tokens(source: Source) -> list[Span]:
    tokens: list[Span] = []
    position = 0
    while token := _TOKEN.search(source.text, position):
        span, position = source.span(*token.span()), token.end()
        if token[0] == "(*":
            position = _comment_end(span)
        elif not token[0].startswith("\\*"):
            tokens.append(span)
        if len(tokens) > _MOST_TOKENS:
            message = f"{source.name} has more than {_MOST_TOKENS:,} words"
            raise FindingError(Finding(Code.TOO_LARGE, message, span, "define large values in Protocol.tla"))
    return tokens


def _comment_end(opened: Span) -> int:
    depth = 0
    for mark in _COMMENT_MARK.finditer(opened.source.text, opened.start):
        depth += 1 if mark[0] == "(*" else -1
        if depth == 0:
            return mark.end()
    raise FindingError(Finding(Code.SYNTAX, "this comment is never closed", opened, "end it with *)"))


def _foreign_comment(token: Span) -> Finding | None:
    """A comment in the style of Python or JSON, which TLC would not read as one."""
    if not (found := _FOREIGN_COMMENT.match(token.text)):
        return None
    mark = token.source.span(token.start, token.start + found.end())
    message = f"a comment in {token.source.name} starts with \\*, not {mark.text[:2]}"
    return Finding(Code.SYNTAX, message, mark, fixes=(Fix("Start it with \\*", (Edit(mark, "\\*"),)),))


def _grouped(tokens: list[Span]) -> list[list[Span]]:
    groups: list[list[Span]] = []
    for token in tokens:
        if token.text in _KEYWORDS or not groups:
            groups.append([])
        groups[-1].append(token)
    return groups


def misspelt_keyword(word: Span) -> Finding:
    message = f"{word.text[:40]!r} is not a keyword of {word.source.name}"
    return unknown_name(Code.SYNTAX, message, word, _KEYWORDS)


class _SectionReader:
    def __init__(self, tokens: list[Span]) -> None:
        self.first = self.last = tokens[0]
        self.pending = tokens[:0:-1]

    def read(self) -> Section:
        keyword = _KEYWORDS.get(self.first.text)
        if keyword is None:
            raise FindingError(misspelt_keyword(self.first))
        names, constants = [], []
        while self.pending:
            if keyword == "CONSTANT":
                constants.append(self._constant())
            else:
                names.append(self._name())
            self._accept(",")
        return Section(self.first.to(self.last), keyword, tuple(names), tuple(constants))

    def _constant(self) -> Constant:
        name = self._name()
        if self._accept("<-"):
            value: Expr = self._name()
        elif self._accept("="):
            value = self._value(0)
        else:
            typo = misspelt_keyword(name.span)
            missing = Finding(Code.SYNTAX, f"{name.name} has no value", name.span, f"write {name.name} = ...")
            raise FindingError(typo if typo.fixes and name.name.isupper() else missing)
        return Constant(name.span.to(self.last), name, value)

    def _value(self, depth: int) -> Expr:
        token = self._take("a value")
        text = token.text
        if text == "{":
            if depth >= MAX_NESTING:
                raise too_deep(token)
            members = []
            while not self._accept("}"):
                members.append(self._value(depth + 1))
                self._accept(",")
            return Apply(token.to(self.last), "finite_set_literal", tuple(members))
        if STRING.fullmatch(text):
            return Literal(token, unquote(text))
        if re.fullmatch(r"-?[0-9]{1,10}", text) and abs(int(text)) < 2**31:
            return Literal(token, int(text))
        if text in ("TRUE", "FALSE"):
            return Literal(token, text == "TRUE")
        if _NAME.fullmatch(text):
            return Apply(token, MODEL_VALUE, (Literal(token, text),))
        raise self._expected('a number, a "string", TRUE, FALSE or a {set}')

    def _name(self) -> Name:
        token = self._take("a name")
        if not _NAME.fullmatch(token.text):
            raise self._expected("a name")
        return Name(token, token.text)

    def _take(self, wanted: str) -> Span:
        if not self.pending:
            raise FindingError(Finding(Code.SYNTAX, f"{wanted} is missing after this", self.last))
        self.last = self.pending.pop()
        return self.last

    def _accept(self, text: str) -> bool:
        return bool(self.pending) and self.pending[-1].text == text and bool(self._take(text))

    def _expected(self, wanted: str) -> FindingError:
        is_rule = _KEYWORDS.get(self.first.text) in ("INVARIANT", "CONSTRAINT")
        detail = "define the rule in Protocol.tla, as in AtMostTwo == n <= 2, and give only its name here"
        message = f"expected {wanted}, not {self.last.text[:40]!r}"
        return FindingError(Finding(Code.SYNTAX, message, self.last, detail if is_rule else ""))
