"""The difference between two versions of a workspace."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import accumulate

from interlock import core
from interlock.core import Edit, Source, apply_edits
from interlock.protocol import CONFIG_FILE, SPEC_FILE, Workspace


def patched(workspace: Workspace, edits: Iterable[Edit]) -> Workspace:
    """Raises `ValueError` for edits that overlap, or that were made for another text or file."""
    edits = list(edits)
    sources = {source.name: source for source in _sources(workspace)}
    for edit in edits:
        if edit.span.source.name not in sources:
            raise ValueError(f"{edit.span.source.name} is not a file of the workspace")
    topology, spec, config = (apply_edits(source, edits) for source in sources.values())
    return Workspace(topology, spec, config if workspace.config or config.text else None)


def edits_between(old: Workspace, new: Workspace) -> tuple[Edit, ...]:
    """Whole lines."""
    edits = []
    for before, after in zip(_sources(old), _sources(new), strict=True):
        old_lines, new_lines = before.lines, after.lines
        starts = [0, *accumulate(map(len, old_lines))]
        for kind, i, j, k, m in SequenceMatcher(None, old_lines, new_lines, autojunk=False).get_opcodes():
            if kind != "equal":
                edits.append(Edit(before.span(starts[i], starts[j]), "".join(new_lines[k:m])))
    return tuple(edits)


def diff(old: Workspace, new: Workspace) -> str:
    pairs = zip(_sources(old), _sources(new), strict=True)
    return "".join(f"{line}\n" for pair in pairs for line in core.diff(*pair))


def _sources(workspace: Workspace) -> Iterator[Source]:
    yield workspace.topology
    yield workspace.spec or Source(SPEC_FILE, "")
    yield workspace.config or Source(CONFIG_FILE, "")
