"""What a script reads, as references to the nodes that its variables come from."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from interlock.core import Edit
from interlock.workflows.documents import Tree, locate
from interlock.workflows.documents.editing import respelt
from interlock.workflows.model import EVERY, FieldPath, Reference, Script, ValueType
from interlock.workflows.platforms.scripts import javascript, jinja, python
from interlock.workflows.platforms.scripts.read import Read


def as_used(variables: Sequence[Reference], script: Script, holder: str | None = None) -> Iterator[Reference]:
    """Each variable with what the script expects of it, and a further reference for each path read in it.

    `holder` is the field of the script's argument that has the variables, if one does.
    """
    by_name = defaultdict(list)
    for read in _reads(script, holder, [each.alias for each in variables]):
        by_name[read.path[:1]].append(read)
    for variable in variables:
        reads = by_name[variable.alias,]
        yield _whole(variable, reads)
        parts = {(each.path, each.parsed, each.guarded): each for each in reversed(reads) if _is_part(each)}
        yield from (_part(variable, each, script.text) for each in reversed(parts.values()))


def is_in_script(reference: Reference) -> bool:
    """Its keys are written in a script, and its node where the variable is declared."""
    return reference.node_span is not None and not reference.site.span.contains(reference.node_span)


def key_edits(reference: Reference, path: FieldPath) -> tuple[Edit, ...]:
    """Changes the keys that a script looks up. Empty if more than that would have to change."""
    if len(path) != len(reference.path):
        return ()
    edits: list[Edit] = []
    for span, old, new in zip(reference.path_spans, reference.path, path, strict=True):
        if old == new:
            continue
        before = span.source.text[span.start - 1]
        if isinstance(new, int):
            fits = before == "[" and new != EVERY
        elif before in "'\"":
            fits = new.isprintable() and not set(new) & set("'\"\\{}")
        else:
            fits = before == "." and new.isidentifier()
        if not (fits and reference.site.span.contains(span)):
            return ()
        edits += respelt(reference.site, span, str(new))
    return tuple(edits)


def _reads(script: Script, holder: str | None, names: list[str]) -> Iterable[Read]:
    if script.language == "jinja":
        return jinja.reads(script.text.value, names)
    reads = python.reads if script.language == "python" else javascript.reads
    return reads(script.text.value, holder)


def _whole(variable: Reference, reads: list[Read]) -> Reference:
    """It is guarded if the script tests it before it depends on it, or never reads it."""
    sure = [each for each in reads if not each.guarded]
    is_parsed = any(len(each.path) == 1 and each.parsed is not None for each in sure or reads)
    return replace(
        variable,
        guarded=variable.guarded or not sure,
        node_guarded=variable.node_guarded or not sure,
        expects=next(filter(None, map(_type_of_variable, sure)), None),
        parsed=() if is_parsed else None,
    )


def _type_of_variable(read: Read) -> ValueType | None:
    if len(read.path) > 1:
        return ValueType.OBJECT if isinstance(read.path[1], str) else None
    return read.expects if read.parsed is None else ValueType.STRING


def _is_part(read: Read) -> bool:
    """Only a key proves a shape: an index may be into a text, and a loop may be over an object."""
    if read.parsed and read.guarded:
        return False
    steps = (*read.path[1:], *(read.parsed or ()))
    last = next((step for step in reversed(steps) if isinstance(step, str) or step == EVERY), EVERY)
    return last != EVERY


def _part(variable: Reference, read: Read, code: Tree) -> Reference:
    return replace(
        variable,
        path=variable.path + read.path[1:],
        span=locate(code, *read.place),
        site=code,
        path_spans=variable.path_spans + tuple(locate(code, *step) for step in read.steps[1:]),
        guarded=read.guarded,
        node_guarded=variable.node_guarded or read.guarded,
        expects=None if read.parsed else read.expects,
        parsed=read.parsed,
        alias="",
    )
