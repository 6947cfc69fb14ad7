"""When a producer and a reader name one field differently, which of them is out of step."""

import re

from interlock.core import listed
from interlock.workflows.attribute.evidence import Evidence, Flaw, Hint
from interlock.workflows.attribute.names import is_misspelling
from interlock.workflows.attribute.scene import Reading
from interlock.workflows.causes import Cause
from interlock.workflows.model import Execution, FieldPath, Item, Node, Output
from interlock.workflows.model.values import fields_of, follow, spelt

_MAX_FOREBEARS = 10


def renamed(gap: Reading, item: Item, maker: Execution, meant: FieldPath | None) -> Evidence | None:
    """Blames the maker if a field of the user's naming, which nobody reads, holds what is wanted.

    `meant` is the path in the item that is most like the missing one.
    """
    node, wanted = gap.scene.node(maker), gap.reference.path[: len(gap.path) + 1]
    own = [each for each in node.outputs if each.path[:-1] == gap.path and each.span != node.span]
    if any(each.path == wanted for each in own) or gap.scene.is_input(maker):
        return None
    unread = [each for each in own if not _readers(gap, node, each.path)]
    wanting = _readers(gap, node, wanted) or [gap.reader.name]
    if not (output := _holding(gap, item, unread, meant, is_outvoted=len(wanting) > 1)):
        return None
    verb = "read" if len(wanting) > 1 else "reads"
    text = f"puts out {spelt(output.path)}, but {listed(wanting)} {verb} {spelt(wanted)}"
    hint = Hint(path=wanted, output=output)
    return gap.blame(maker, Flaw.RENAMED_FIELD, Cause.INTERFACE, text, output.span, hint)


def _holding(
    gap: Reading, item: Item, unread: list[Output], meant: FieldPath | None, *, is_outvoted: bool
) -> Output | None:
    wanted = gap.reference.path[len(gap.path)]
    earlier = gap.scene.forebears(item)[1:_MAX_FOREBEARS]
    known = [(path[-1], value) for each in earlier for path, value in fields_of(each.value) if path]
    present = [
        (each, reach.value) for each in unread for reach in follow(item.value, each.path) if reach.is_whole
    ]
    for output, value in present:
        if (wanted, value) in known:
            return output
        if meant and meant[: len(output.path)] == output.path:
            name = str(output.path[-1])
            is_its_slip = is_misspelling(name, str(wanted)) and _uses(gap, str(wanted)) > _uses(gap, name)
            return output if is_outvoted or (is_its_slip and name not in dict(known)) else None
    return present[0][0] if len(present) == 1 and not meant and wanted not in dict(known) else None


def _readers(gap: Reading, producer: Node, path: FieldPath) -> list[str]:
    workflow = gap.scene.workflow
    later = workflow.downstream(producer.id)
    return [
        node.name
        for node in workflow.nodes.values()
        if node.id in later
        if any(
            each.path[: len(path)] == path and each.node in (None, producer.id) for each in node.references
        )
    ]


def _uses(gap: Reading, name: str) -> int:
    return len(re.findall(rf"(?<!\w){re.escape(name)}(?!\w)", gap.scene.workflow.document.source.text))
