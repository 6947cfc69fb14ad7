"""From a file to a `Document`."""

import codecs
import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from interlock.core import MAX_BYTES, Code, Finding, FindingError, Source
from interlock.topology.jsontree import parse_json
from interlock.workflows.documents.document import Document, Syntax, syntax_of
from interlock.workflows.documents.masking import masked_source, without_values
from interlock.workflows.documents.secrets import Secrets
from interlock.workflows.documents.tree import Tree, members_at
from interlock.workflows.documents.yamltree import parse_yaml

MAX_RUN_BYTES = 250_000_000
CUT_SHORT = "it was probably cut short: export or save it again"

_FENCE = re.compile(r"[\ufeff\s]*```")
_BROKEN_OFF = re.compile(r"(?:[a-z]{0,4}|[-.eE+]*|\\?u[\da-fA-F]{0,4}\\?)\s*\Z")


def load(path: Path) -> Source:
    """A workflow's or a run's file, named as the path ends. A byte order mark stays. Raises FindingError."""
    try:
        if path.stat().st_size > MAX_RUN_BYTES:
            raise refusal(Code.TOO_LARGE, path.name, f"is larger than {MAX_RUN_BYTES // 10**6} MB")
        data = path.read_bytes()
        return Source(path.name, data.decode(encoding_of(data)))
    except OSError as error:
        raise refusal(Code.UNREADABLE, path.name, f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        if error.end == len(error.object):
            raise refusal(Code.SYNTAX, path.name, "ends in the middle of a character", CUT_SHORT) from None
        raise refusal(Code.UNREADABLE, path.name, "is not UTF-8 text", "save it as UTF-8") from None


def encoding_of(data: bytes) -> str:
    """What gives the same bytes back from the text that `load` read. PowerShell's `>` writes UTF-16."""
    return {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(data[:2], "utf-8")


def refusal(code: Code, name: str, problem: str, detail: str = "") -> FindingError:
    """An error about a whole file, which shows none of its text."""
    return FindingError(Finding(code, f"{name} {problem}", Source(name, "").span(), detail))


def is_cut_short(error: json.JSONDecodeError) -> bool:
    if error.msg.startswith("Invalid control"):
        return not error.doc[error.pos :].strip()
    return error.msg.startswith("Unterminated") or _BROKEN_OFF.match(error.doc, error.pos) is not None


def parse_document(source: Source, part: tuple[int, int] | None = None) -> Document:
    """Given `part`, only that range is read, and the rest of the text is blanked. Raises FindingError."""
    start, end = part or (0, len(source.text))
    text = source.text[start:end]
    if not text.strip("\ufeff \t\r\n"):
        raise refusal(Code.SYNTAX, source.name, "is empty")
    if len(text) > MAX_BYTES:
        raise refusal(
            Code.TOO_LARGE, source.name, f"is larger than {MAX_BYTES // 10**6} MB, the limit for a workflow"
        )
    if _FENCE.match(text):
        raise refusal(Code.SYNTAX, source.name, "is inside a Markdown code fence", "remove the ``` lines")
    syntax = syntax_of(text)
    parse: Callable[[Source], Tree] = _json if syntax is Syntax.JSON else parse_yaml
    secrets = Secrets()
    try:
        root = parse(Source(source.name, text))
        hidden = masked_source(root, secrets)
        if hidden.text != text:
            root = parse(hidden)
    except FindingError as error:
        raise FindingError(without_values(error.finding)) from None
    if part:
        whole = Source(source.name, _blank(source.text[:start]) + hidden.text + _blank(source.text[end:]))
        root = _moved(root, whole, start)
    return Document(root.span.source, root, syntax, source, frozenset(secrets.known))


def _json(source: Source) -> Tree:
    try:
        return _without_repeats(parse_json(source))
    except FindingError as error:
        if error.finding.code is Code.SYNTAX and _ends_early(source.text):
            message = f"{source.name} ends in the middle of its JSON"
            end = source.span(len(source.text.rstrip()))
            raise FindingError(replace(error.finding, message=message, span=end, detail=CUT_SHORT)) from None
        raise


def _without_repeats(tree: Tree) -> Tree:
    """Of two members with one key, the platforms read the later."""
    if not tree.children:
        return tree
    children = sorted(members_at(tree).values(), key=lambda each: each.span.start) or tree.children
    return Tree(tree.span, tree.value, tuple(map(_without_repeats, children)), tree.key)


def _ends_early(text: str) -> bool:
    try:
        json.loads(text.removeprefix("\ufeff"), parse_int=float)
    except json.JSONDecodeError as error:
        return is_cut_short(error)
    except RecursionError:
        pass
    return False


def _blank(text: str) -> str:
    table = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))
    return text.encode("ascii", "replace").translate(table).decode()


def _moved(tree: Tree, source: Source, offset: int) -> Tree:
    span = source.span(tree.span.start + offset, tree.span.end + offset)
    children = tuple(_moved(child, source, offset) for child in tree.children)
    return Tree(span, tree.value, children, tree.key and _moved(tree.key, source, offset))
