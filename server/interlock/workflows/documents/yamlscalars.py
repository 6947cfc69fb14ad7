"""The value of a YAML scalar, by the rules of YAML 1.1, which Dify reads and writes."""

import re

_BREAK = re.compile(r"\r\n?")
_FOLDS = re.compile(r"(?<![ \t])[ \t]*\n[ \t\n]*")
_ESCAPE_OR_FOLD = re.compile(rf"\\\n[ \t\n]*|\\(?:x\w{{2}}|u\w{{4}}|U\w{{8}}|.)|{_FOLDS.pattern}|\n[ \t\n]*")
_ESCAPES = dict(zip("0abtnvfreN_LP", "\0\a\b\t\n\v\f\r\x1b\x85\xa0\u2028\u2029", strict=True))
_BETWEEN_PROSE = re.compile(r"^([^ \t\n].*)\n(\n*)(?=[^ \t\n])", re.MULTILINE)
_INTEGER = re.compile(r"[-+]?(?:0|[1-9]\d{0,17})")
_FLOAT = re.compile(r"[-+]?(?:\d+\.\d*|\.\d+)(?:[eE][-+]\d+)?")
_WORDS: dict[str, bool | None] = {
    spelling: value
    for words, value in (("true yes on", True), ("false no off", False), ("null ~", None))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}


def plain(written: str) -> str | float | bool | None:
    if _INTEGER.fullmatch(written):
        return int(written)
    return float(written) if _FLOAT.fullmatch(written) else _WORDS.get(written, unfolded(written))


def unfolded(written: str) -> str:
    return _FOLDS.sub(_fold, _BREAK.sub("\n", written))


def single_quoted(written: str) -> str:
    return unfolded(written[1:-1]).replace("''", "'")


def double_quoted(written: str) -> str:
    text = _ESCAPE_OR_FOLD.sub(_unescape, _BREAK.sub("\n", written[1:-1]))
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def block(written: str, parent_indent: int) -> str:
    """`written` runs from the `|` or `>` to the end of the blank lines that follow the text."""
    header, _, body = _BREAK.sub("\n", written).partition("\n")
    header = header.split()[0]
    lines = body.split("\n")
    if stated := header.strip("|>+-"):
        indent = parent_indent + int(stated)
    else:
        indent = next((len(line) - len(line.lstrip(" ")) for line in lines if line.strip(" ")), len(body))
    whole = "\n".join(line[indent:] for line in lines)
    text = whole.rstrip("\n")
    ending = whole[len(text) :]
    if header[0] == ">":
        text = _BETWEEN_PROSE.sub(lambda found: found[1] + (found[2] or " "), text)
    return text + (ending if "+" in header else ending[:1] if text and "-" not in header else "")


def _fold(found: re.Match[str]) -> str:
    return "\n" * (found[0].count("\n") - 1) or " "


def _unescape(found: re.Match[str]) -> str:
    written = found[0]
    if written[0] != "\\":
        return _fold(found)
    if written[1] == "\n":
        return "\n" * (written.count("\n") - 1)
    if len(written) == 2:
        return _ESCAPES.get(written[1], written[1])
    code = int(written[2:], 16)
    return chr(code) if code <= 0x10FFFF else "\ufffd"
