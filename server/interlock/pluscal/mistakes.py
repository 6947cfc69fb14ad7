"""Says what a syntax error is, by trying the usual corrections until the parser gets further."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from interlock.core import Code, Edit, Finding, Fix
from interlock.pluscal.grammar import ParserInput, first_error
from interlock.pluscal.pythonisms import python_form

_WORD = r'"[^"\n]*"|\\?\w+|[-+*/\\<>=|:#~&]{1,4}|\S'
_TOKEN = re.compile(rf"\s*({_WORD})")
_LAST_TOKEN = re.compile(rf"(?:{_WORD})\Z")
_DEFINITION_HEAD = re.compile(r"\w*(?:\([\w, ]*\))? *")
_NAME_LIST = re.compile(
    r"^(?:CONSTANTS?|EXTENDS)\s++\w++(?:, *+\w++)*+(?:(?P<gap> +)\w|(?P<comma>,) *\n)", re.MULTILINE
)
_FRESH_LINE = re.compile(rf"{_DEFINITION_HEAD.pattern}==| *(?:/\\|\\/)")
# Each trial parses the text up to the error again.
_MOST_REPARSED = 400_000
_MOST_TRIALS = 20

_SYMBOLS = {
    "∧": "/\\", "\u2228": "\\/", "¬": "~", "≠": "#", "≤": "<=", "≥": ">=", "∈": "\\in", "∉": "\\notin",
    "\u222a": "\\cup", "∩": "\\cap", "⊆": "\\subseteq", "∀": "\\A", "∃": "\\E", "⇒": "=>", "↦": "|->",
    "≜": "==", "≔": ":=", "⟨": "<<", "⟩": ">>", "\u00a0": " ",
}  # fmt: skip

_NO_PLUS_EQUALS = "there is no += or -=; write the whole assignment"
# Each is as long as the word that it stands for.
_CONNECTIVES = {"and": "/\\ ", "or": "\\/", "not": "~  ", "!=": "/=", "==": "= "}
_CONNECTIVE = re.compile(r"\b(?:and|not)\b|\bor\b(?! *\{)|[!=]=")

# What a Python user writes, what PlusCal wants there, and why.
_HABITS = [
    (re.compile(pattern), replacement, message)
    for pattern, replacement, message in [
        (r"==", "=", "comparison is written =, not =="),
        (r"!=", "#", "inequality is written #, not !="),
        (r"(\w+) *([+-])= *(\w+)(?= *(?:[;}]|\\\*|$))", r"\1 := \1 \2 \3", _NO_PLUS_EQUALS),
        (r"(\w+) *([+-])= *([^;}]*[^;}\s])", r"\1 := \1 \2 (\3)", _NO_PLUS_EQUALS),
        (r"(?<![:=<>/!])=(?![=>])", ":=", "assignment is written :=, not ="),
        (r":=", "=", "an initial value is given with =, not :="),
        (r"\band\b", r"/\\", "'and' is written /\\"),
        (r"\bor\b", r"\\/", "'or' in a condition is written \\/"),
        (r"\bnot +in\b", r"\\notin", "'not in' is written \\notin"),
        (r"\bnot\b|!", "~", "'not' is written ~"),
        (r"(?<!\\)\bin\b", r"\\in", "'in' is written \\in"),
        (r"\b(?:elif|elsif)\b", "else if", "write else if"),
        (r"\bpass\b", "skip", "doing nothing is written skip"),
        (r"'([^'\n]*)'|“([^”\n]*)”", r'"\1\2"', "text goes in straight double quotes"),
        (r"\[\]", "<<>>", "an empty sequence is written <<>>"),
        (r"(?:#|//)(?= )|(?<![^\s;])(?:#+|//)(?=[^\W\d])", r"\\*", "a comment begins with \\*"),
    ]
]


@dataclass(frozen=True, slots=True)
class _Correction:
    start: int
    end: int
    text: str
    message: str


def describe_error(text: ParserInput, code: str, position: int) -> Finding:
    """The finding for the error that follows `position` of `code`."""
    token = _TOKEN.match(code, position)
    start, end = token.span(1) if token else (position, position)
    # In the syntax without braces, `if x then` and `with x do` are right.
    is_braced = not re.search(r"\bend\s+algorithm\b", code)
    is_comment = code.startswith(("#", "//"), start)
    if is_braced and not is_comment and (form := python_form(text, code, position, start)):
        return form
    trials = min(_MOST_TRIALS, _MOST_REPARSED // (position + 1))
    for correction in islice(_corrections(text, code, position, start), trials):
        if _gets_further(code, correction, max(end, correction.end)):
            return _corrected(text, correction)
    # The parser may take the first words of the next definition or bullet for the missing part.
    line_start = code.rfind("\n", 0, start) + 1
    above = len(code[:line_start].rstrip())
    begins_anew = position <= line_start or _FRESH_LINE.match(code, line_start)
    is_operator = code[above - 1 : above] in tuple("+-*/\\<=|#~,") and not code.endswith("==", 0, above)
    if begins_anew and is_operator and not code.endswith("---", 0, above):
        return Finding(
            Code.SYNTAX, "something is missing after this", text.span(_token_before(code, above), above)
        )
    span = text.span(start, end)
    return Finding(
        Code.SYNTAX, f"{_shown(span.text)} was not expected here", span, _hint(code, position, start)
    )


def _shown(token: str) -> str:
    if len(token) == 1 and not token.isprintable():
        return f"an invisible character ({unicodedata.name(token, ascii(token)).lower()})"
    return f"'{token[:40]}'" if token.isprintable() else repr(token[:40])


def _token_before(code: str, position: int) -> int:
    """Where the token that ends at `position` begins."""
    found = _LAST_TOKEN.search(code, max(0, position - 80), position)
    return found.start() if found else max(0, position - 1)


def unbalanced_brace(text: ParserInput, start: int, end: int) -> Finding | None:
    """The finding for braces that do not pair up in a range. Indentation tells which one is at fault."""
    code = text.code
    surplus = code.count("{", start, end) - code.count("}", start, end)
    if not surplus:
        return None
    opened: list[int] = []
    suspects: list[int] = []
    for brace in re.compile(r"[{}]").finditer(code, start, end):
        here = brace.start()
        if brace.group() == "{":
            opened.append(here)
        elif not opened:
            suspects.append(here)
        elif _indentation(code, opener := opened.pop()) != _indentation(code, here):
            suspects.append(opener if surplus > 0 else here)
    culprit = (suspects + opened)[0]
    message = "this { is never closed" if surplus > 0 else "this } closes nothing"
    return Finding(Code.SYNTAX, message, text.span(culprit, culprit + 1))


def _indentation(code: str, position: int) -> int:
    line = code[code.rfind("\n", 0, position) + 1 : position + 1]
    return len(line) - len(line.lstrip())


def _corrections(text: ParserInput, code: str, position: int, token: int) -> Iterator[_Correction]:
    line_start = code.rfind("\n", 0, position) + 1
    line_end = (code + "\n").index("\n", token)
    offset = max(line_start, position - 200)
    # The user's own characters, at the columns that the parser saw.
    written = "".join(text.span(at, at + 1).text or " " for at in range(offset, min(line_end, offset + 2000)))
    symbol = text.span(token, token + 1).text
    if symbol in _SYMBOLS:
        yield _Correction(token, token + 1, _SYMBOLS[symbol], f"{symbol!r} is written {_SYMBOLS[symbol]!r}")
    for pattern, replacement, message in _HABITS:
        for found in pattern.finditer(written):
            start, end = offset + found.start(), offset + found.end()
            defines = found[0] == "==" and _DEFINITION_HEAD.fullmatch(
                code, code.rfind("\n", 0, start) + 1, start
            )
            if start <= token and end >= position - 12 and code[start : start + 1] != " " and not defines:
                yield _Correction(start, end, found.expand(replacement), message)
    if bare := re.search(r"\bpass$", code[offset:position]):
        yield _Correction(offset + bare.start(), position, "skip;", "doing nothing is written skip")
    before, after = code[position - 1 : position], code[token : token + 1]
    if before == ";" and after == ";":
        yield _Correction(token, token + 1, "", "one ; is enough")
    if before in ("{", ":") and after == "}":
        yield _Correction(position, position, " skip;", "a statement is needed here; skip does nothing")
    yield _Correction(position, position, ";", "a ; is missing after this")
    for closer in (")", "]", ">>"):
        yield _Correction(position, position, closer, f"a {closer} is missing after this")
    if code[line_start:position].strip().isidentifier():
        yield _Correction(position, position, ":", "a label ends with a colon")
    yield _Correction(position, position, ",", "a comma is missing after this")
    if _DEFINITION_HEAD.fullmatch(code, line_start, position):
        yield _Correction(position, position, " ==", "a definition has == after its name")
    # A name that was meant for such a list fits as the start of a definition, so the error shows later.
    for names in _NAME_LIST.finditer(code, 0, position + 200):
        if names["gap"]:
            yield _Correction(names.start("gap"), names.start("gap"), ",", "a comma is missing after this")
        elif names["comma"]:
            yield _Correction(*names.span("comma"), "", "a list cannot end with a comma")


def _gets_further(code: str, correction: _Correction, past: int) -> bool:
    code = _without_later_slips(code, past)
    corrected = code[: correction.start] + correction.text + code[correction.end :]
    if correction.text == "\\*":
        corrected = code[: correction.start] + re.sub(r".*", "", code[correction.start :], count=1)
        past = correction.end
    error = first_error(corrected)
    line_end = (corrected + "\n").index("\n", max(0, min(past + len(corrected) - len(code), len(corrected))))
    # A second slip may follow on the same line, so a few good tokens are proof enough.
    return error is None or error >= min(line_end, past + len(correction.text) + 6)


def _without_later_slips(code: str, position: int) -> str:
    """A condition in Python's words has several in a row, and each is to be judged alone."""
    if head := _FRESH_LINE.match(code, code.rfind("\n", 0, position) + 1):
        position = max(position, head.end())
    rest, newline, below = code[position:].partition("\n")
    return code[:position] + _CONNECTIVE.sub(lambda word: _CONNECTIVES[word[0]], rest) + newline + below


def _corrected(text: ParserInput, correction: _Correction) -> Finding:
    place = text.span(correction.start, correction.end)
    new = correction.text.strip()
    title = f"Insert {new}" if not place.text else f"Change to {new}" if new else f"Remove {place.text!r}"
    shown = place if place.text else text.span(_token_before(text.code, correction.start), correction.start)
    return Finding(
        Code.SYNTAX, correction.message, shown, fixes=(Fix(title, (Edit(place, correction.text),)),)
    )


def _hint(code: str, position: int, token: int) -> str:
    before = code[max(0, position - 200) : position]
    line = code[max(code.rfind("\n", 0, token) + 1, token - 200) : token + 200].partition("\n")[0]
    if re.search(r"\b(?:if|while|with)$", before):
        return "the condition goes in parentheses: if (x = 1) { ... };"
    if re.match(r"\w+(?:\([\w, ]*\))? *=(?!=)", line) and "*)" in code[:position]:
        return "a definition is written with ==, not ="
    if re.search(r"\bvariables?$", before) or re.search(r"\bprocess\s*\([^()]*\)$", before):
        return "variables are declared once, between the first line of a process and its {: variables n = 0;"
    if re.match(r" *\w+(?: \w+)+:", line):
        return "a label is one word, of letters, digits and _"
    if re.search(r"\w+\s*:\s*\w+$", before) and code[position:].lstrip().startswith(":"):
        return "a statement can have only one label; put skip; after the first"
    if re.search(r"\w\($", before) and code[position:].lstrip().startswith(")"):
        return "only a macro is called with (), as a statement of its own; it has no value"
    if "*)" in code[:position]:
        return "below the algorithm stand only definitions, such as AtMostTwo == count <= 2"
    return 'a step is a label and statements, each ended by a semicolon: ask: send(requests, "task"); n := 1;'
