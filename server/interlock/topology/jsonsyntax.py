"""Which texts count as JSON: the standard's, plus comments and trailing commas.

tree-sitter-json cannot be the judge. It accepts `1.`, a short `\\u` escape and two values in a row, refuses
`1e+5`, and puts a missing comma's error on the wrong element. So the standard library decides.
"""

import json
import re
import unicodedata

from interlock.core import MAX_NESTING, Code, Edit, Finding, FindingError, Fix, Source, Span

# Enough for about 10,000 channels, and few enough that any file is answered quickly.
MAX_TOKENS = 200_000

_STRING = r'"[^"\\\r\n]*(?:\\.[^"\\\r\n]*)*"?'
_TOKEN = re.compile(rf"{_STRING}|(?P<comment>\A\ufeff|//[^\r\n]*|/\*(?s:.*?)(?P<closed>\*/|\Z))|[\[\]{{}},]")
_QUIRK = re.compile(
    rf"{_STRING}|[\[{{,]\s*,|(?P<trailing>,(?=\s*[\]}}]))|(?P<plus>(?<=\d[eE])\+(?=\d))|(?P<word>NaN|Infinity)"
)
_WORD = re.compile(r"[\w.+-]{1,40}|.?", re.DOTALL)
_VALUE_START = re.compile(r'["\[{]')


def strict_json(source: Source) -> str:
    """The text as plain JSON that tree-sitter can read, with every offset unchanged. Raises FindingError."""
    text, obstacle = _without_comments(source)
    text = _QUIRK.sub(_without_quirk, text)
    try:
        json.loads(text, parse_int=float)  # `int` refuses very long numbers.
    except json.JSONDecodeError as error:
        if obstacle is None or error.pos < len(text):
            raise FindingError(_explain(error, source)) from None
    if obstacle:
        raise FindingError(obstacle)
    return text


def quoted(text: str) -> str:
    """The user's text, made short and safe enough for a message."""
    literal = json.dumps(text if len(text) <= 60 else f"{text[:57]}...", ensure_ascii=False)
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in literal)


def _without_comments(source: Source) -> tuple[str, Finding | None]:
    """The text with its comments blanked, up to the first obstacle to reading on, and that obstacle."""
    pieces, done, depth = [], 0, 0
    for count, token in enumerate(_TOKEN.finditer(source.text)):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token["closed"] == "":
            code, message = Code.SYNTAX, "this comment is never closed with */"
        elif depth > MAX_NESTING:
            code, message = Code.TOO_LARGE, f"{source.name} is nested more than {MAX_NESTING} levels deep"
        elif count >= MAX_TOKENS:
            code, message = Code.TOO_LARGE, f"{source.name} has too many entries to be checked"
        else:
            if token["comment"]:
                pieces += [source.text[done : token.start()], " " * len(token[0])]
                done = token.end()
            continue
        obstacle = Finding(code, message, source.span(token.start(), token.start() + 1))
        return "".join(pieces) + source.text[done : token.start()], obstacle
    return "".join(pieces) + source.text[done:], None


def _without_quirk(match: re.Match[str]) -> str:
    # 1e+5 becomes 1e05. NaN and Infinity, which Python would let through, become something that it refuses.
    filler = {"trailing": " ", "plus": "0", "word": "?"}.get(match.lastgroup or "")
    return filler * len(match[0]) if filler else match[0]


def _explain(error: json.JSONDecodeError, source: Source) -> Finding:
    text, at = error.doc, error.pos
    previous = source.span(len(text[:at].rstrip(" \t\r\n")))
    word = _WORD.match(source.text, at)
    found = source.span(at, word.end() if word else at)
    if not text.strip(" \t\r\n"):
        example = '{"agents": [{"id": "writer"}], "resources": [], "channels": []}'
        return Finding(Code.SYNTAX, f"{source.name} is empty", source.span(), f"start from {example}")
    if error.msg.startswith("Unterminated") or (
        error.msg.startswith("Invalid control") and text[at] in "\r\n"
    ):
        return Finding(Code.SYNTAX, 'this string has no closing " on its line', found.before)
    if error.msg.startswith("Invalid control"):
        detail = f"remove it, or write it as {json.dumps(text[at])[1:-1]}"
        return Finding(Code.SYNTAX, "a string cannot hold a control character", found, detail)
    if error.msg.startswith("Invalid"):
        start = text.rfind("\\", 0, at + 1)
        detail = r"write \\ for a backslash; \u takes four hex digits"
        return Finding(Code.SYNTAX, "JSON has no such escape", source.span(start, start + 2), detail)
    if at == len(text):
        return Finding(Code.SYNTAX, f"{source.name} ends before every {{ and [ is closed", previous)
    if "','" in error.msg and _VALUE_START.match(text, at):
        fix = Fix("Add a comma", (Edit(previous, ","),))
        return Finding(Code.SYNTAX, "a comma is missing here", previous, fixes=(fix,))
    return Finding(
        Code.SYNTAX, f"expected {_expected(error)}, but found {_named(found)}", found, _hint(found)
    )


def _expected(error: json.JSONDecodeError) -> str:
    if "','" in error.msg:
        unclosed: list[str] = []
        for bracket in (token[0] for token in _TOKEN.finditer(error.doc, 0, error.pos)):
            if bracket in ("[", "{"):
                unclosed.append(bracket)
            elif bracket in ("]", "}"):
                unclosed.pop()
        return f"a comma or {']' if unclosed[-1] == '[' else '}'}"
    if "':'" in error.msg:
        return "a colon"
    if "property name" in error.msg:
        return "a key in double quotes"
    return "the end of the file" if "Extra" in error.msg else "a value"


def _named(found: Span) -> str:
    if len(found.text) > 1 or "!" <= found.text <= "~":
        return found.text
    return f"the character U+{ord(found.text):04X} {unicodedata.name(found.text, '')}".rstrip()


def _hint(found: Span) -> str:
    if found.text in ("True", "False", "None"):
        return "JSON spells these true, false and null"
    if found.text == "(":
        return "a list goes between [ and ]"
    if found.text == "=":
        return 'write "key": value'
    if not found.source.text[: found.start].strip():
        return "the file is one JSON object, so it begins with {"
    if found.text == "#":
        return "a comment starts with //"
    if found.text in "'\u2018\u2019\u201c\u201d" or found.text.isidentifier():
        return 'text goes between straight double quotes, "like this"'
    return ""
