"""Where an n8n node reads data: in `{{ expressions }}`, in its code, and in settings that name a field."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from interlock.core import Span
from interlock.workflows.documents import Tree, find, list_at, locate, text_at, walk
from interlock.workflows.documents.editing import offsets
from interlock.workflows.model import Output, Pick, Reference, Script, Usage, ValueType
from interlock.workflows.platforms.n8n.catalogue import PRESENCE_TESTS
from interlock.workflows.platforms.n8n.handles import Handle, Level
from interlock.workflows.platforms.n8n.javascript import read_script
from interlock.workflows.platforms.variables import dotted, plain_at, string_at

_LOOKS_LIKE_A_REFERENCE = re.compile(r"\s*\$(?:json|input|node|\()")
_OBJECT_KEY = re.compile(r"""[{,]\s*["']?([\w-]+)["']?\s*:[^,:{]*$""")
_JSON_KEY = re.compile(r'"([^"]+)"\s*:\s*"?[^"]*$')
_NEAR = 200
_JSON_TEXTS = frozenset({"jsonBody", "jsonOutput", "jsonQuery", "jsonHeaders", "responseBody"})
_FIELD_LISTS = {
    "aggregate": ("fieldsToAggregate", "fieldToAggregate", "fieldToAggregate"),
    "summarize": ("fieldsToSummarize", "values", "field"),
    "sort": ("sortFieldsUi", "sortField", "fieldName"),
}
_FIELDS = {
    "splitOut": "fieldToSplitOut",
    "summarize": "fieldsToSplitBy",
    "removeDuplicates": "fieldsToCompare",
}


@dataclass
class Reads:
    references: list[Reference] = field(default_factory=list)
    outputs: list[Output] = field(default_factory=list)
    unevaluated: list[Span] = field(default_factory=list)
    syntax_error: Span | None = None


def reads_of(kind: str, parameters: Tree | None, script: Script | None, *, has_item: bool) -> Reads:
    reads = Reads(list(_named_fields(kind, parameters)))
    for owner in walk(parameters):
        for string in owner.children:
            if script and string is script.text:
                _add_script(reads, script, has_item=has_item)
            elif isinstance(string.value, str):
                _add_expressions(reads, string, owner, has_item=has_item, is_strict=_is_strict(parameters))
    return reads


def expressions(text: str) -> Iterator[tuple[int, int]]:
    """What stands between the braces. As in n8n, the first `}}` ends an expression."""
    end = 0
    while (start := text.find("{{", end)) >= 0 and (end := text.find("}}", start)) >= 0:
        yield start + 2, end


def _add_script(reads: Reads, script: Script, *, has_item: bool) -> None:
    if script.language != "javascript":
        return
    code = script.text
    reading = read_script(code.value, has_item=has_item)
    reads.references += _references(reading.reads, code, 0)
    reads.outputs += (Output((name,), locate(code, *at)) for name, at in reading.keys)
    reads.syntax_error = reading.error and locate(code, *reading.error)


def _add_expressions(reads: Reads, string: Tree, owner: Tree, *, has_item: bool, is_strict: bool) -> None:
    text = string.value
    for start, end in expressions(text):
        if not text.startswith("="):
            if _LOOKS_LIKE_A_REFERENCE.match(text, start):
                reads.unevaluated.append(locate(string, start - 2, end + 2))
            continue
        # In brackets, so that an object is not taken for a block.
        code = text[start:end].rstrip().removesuffix(";")
        reading = read_script(f"({code}\n)", has_item=has_item)
        if reading.error and code.strip() and read_script(code, has_item=has_item).error:
            reads.syntax_error = reads.syntax_error or locate(string, start - 2, end + 2)
        for found in _references(reading.reads, string, start - 1):
            reference = replace(found, alias=text_at(owner, "name") or _key_before(found, start))
            if reference.span != locate(string, start + len(code) - len(code.lstrip()), start + len(code)):
                reads.references.append(_tested(reference, owner))
            elif text[1 : start - 2].strip() or text[end + 2 :].strip():
                reads.references.append(replace(reference, usage=_usage(string, start - 2)))
            else:
                reads.references.append(_compared(_tested(reference, owner), owner, is_strict=is_strict))


def _key_before(reference: Reference, expression_start: int) -> str:
    """Its key in an object within the expression, or else in the JSON text around that."""
    text, start = reference.site.value, offsets(reference.site, reference.span)[0]
    inside = text[max(start - _NEAR, expression_start) : start]
    around = text[max(expression_start - _NEAR, 0) : expression_start - 2]
    key = _OBJECT_KEY.search(inside) or _JSON_KEY.search(around)
    return key[1] if key else ""


def _references(reads: list[Handle], string: Tree, offset: int) -> Iterator[Reference]:
    def at(range_: tuple[int, int]) -> Span:
        return locate(string, *(min(max(each + offset, 0), len(string.value)) for each in range_))

    for read in reads:
        is_data = read.level is Level.DATA
        if read.node is not None or is_data:
            yield Reference(
                read.node,
                read.path,
                at(read.parsed_range if read.parsed == () and read.parsed_range else read.range),
                string,
                pick=read.pick,
                node_span=read.node_range and at(read.node_range),
                path_spans=tuple(map(at, read.steps)),
                guarded=read.is_tested
                or read.is_unsure
                or (read.is_bound and read.parsed != ())
                or not is_data,
                node_guarded=read.is_unsure or (read.is_tested and read.level is Level.NODE),
                expects=read.expects if not read.parsed else None,
                usage=read.usage if read.parsed is None else None,
                parsed=read.parsed,
            )


def _usage(string: Tree, start: int) -> Usage:
    if not (string.key and string.key.value in _JSON_TEXTS):
        return Usage.PRINTED
    before = re.sub(r"\{\{.*?\}\}|\\.", "", string.value[:start], flags=re.DOTALL)
    return Usage.QUOTED if before.count('"') % 2 else Usage.PRINTED


def _tested(reference: Reference, condition: Tree) -> Reference:
    operation = text_at(condition, "operator", "operation") or text_at(condition, "operation")
    is_left = reference.site is (condition.get("leftValue") or condition.get("value1"))
    return replace(reference, guarded=True) if is_left and operation in PRESENCE_TESTS else reference


def _compared(reference: Reference, condition: Tree, *, is_strict: bool) -> Reference:
    type_ = text_at(condition, "operator", "type")
    is_checked = is_strict and type_ in tuple(ValueType) and reference.parsed is None
    return replace(reference, expects=ValueType(type_)) if is_checked else reference


def _is_strict(parameters: Tree | None) -> bool:
    return not (
        plain_at(parameters, "looseTypeValidation") or plain_at(parameters, "options", "looseTypeValidation")
    )


def _named_fields(kind: str, parameters: Tree | None) -> Iterator[Reference]:
    if kind in _FIELDS:
        yield from _fields(string_at(parameters, _FIELDS[kind]), parameters)
    if kind in _FIELD_LISTS:
        *where, key = _FIELD_LISTS[kind]
        for entry in list_at(parameters, *where):
            yield from _fields(string_at(entry, key), parameters)
    if kind == "merge" and text_at(parameters, "mode") == "combine":
        pairs = list_at(parameters, "mergeByFields", "values")
        for port in (0, 1):
            names = [
                string_at(parameters, "fieldsToMatchString"),
                *(string_at(each, f"field{port + 1}") for each in pairs),
            ]
            yield from (replace(each, port=str(port)) for name in names for each in _fields(name, parameters))


def _fields(names: Tree | None, parameters: Tree | None) -> Iterator[Reference]:
    """A list with commas, each with dots."""
    if not names or names.value.startswith("="):
        return
    is_flat = find(parameters, "options", "disableDotNotation")
    for name in re.finditer(r"[^,\s](?:[^,]*[^,\s])?", names.value):
        span = locate(names, *name.span())
        path, spans = ((name[0],), (span,)) if is_flat and is_flat.value else dotted(names, *name.span())
        if path and not name[0].startswith("$"):
            yield Reference(None, path, span, names, Pick.ALL, path_spans=spans)
