"""Where a value came from."""

import json
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from interlock.workflows.attribute.evidence import Evidence, Flaw, Hint
from interlock.workflows.attribute.scene import MODELS, OWN_WORK, Reading, Scene
from interlock.workflows.causes import Cause
from interlock.workflows.model import Execution, FieldPath, Item, Node, Output, Role, ValueType
from interlock.workflows.model.values import follow, spelt, type_of

_MAX_HOPS = 100
_MAX_TEXT = 20_000


@dataclass(frozen=True, slots=True)
class Hop:
    """A node that made a value, or made it from another."""

    node: Node
    execution: Execution
    path: FieldPath
    value: Any

    @property
    def output(self) -> Output | None:
        own = (each for each in self.node.outputs if each.path == self.path[: len(each.path)])
        return max(own, key=lambda each: len(each.path), default=None)


def hops_of(reading: Reading) -> list[Hop]:
    """From the reader upstream. Nodes that merely pass the value on are left out."""
    scene, item, path, value = reading.scene, reading.item, reading.path, reading.value
    hops: list[Hop] = []
    for _ in range(_MAX_HOPS):
        if not (execution := scene.maker(item)):
            break
        node = scene.node(execution)
        is_passing = node.role in {*OWN_WORK, Role.BRANCH, Role.MERGE, Role.LOOP} or node.passes_input
        same = (each for each in scene.parents(item) if next(follow(each.value, path)) == (path, value, True))
        if is_passing and (parent := next(same, None)):
            item = parent
            continue
        hops.append(Hop(node, execution, path, value))
        if not (is_passing and (feed := _feed(scene, hops[-1], item))):
            break
        item, path, value = feed.item, feed.path, feed.value
    return hops


def model_behind(reading: Reading) -> Hop | None:
    """The model that wrote the value, or the text that it was taken from."""
    hops = hops_of(reading)
    return hops[-1] if hops and hops[-1].node.role in MODELS else None


def mistyped_output(reading: Reading, wanted: ValueType) -> Evidence | None:
    """A node of the user's own gave the value a type that it did not have before."""
    hops, found = hops_of(reading), type_of(reading.value)
    for hop, earlier in zip_longest(hops, hops[1:]):
        if hop.node.role not in OWN_WORK or not found:
            break
        if earlier and type_of(earlier.value) is found and earlier.value == hop.value:
            continue
        output = hop.output
        is_declared = bool(output and output.type is found)
        if is_declared or not reading.scene.is_input(hop.execution):
            needs = f"{reading.reader.name} needs {wanted.words}"
            text = f"puts out {spelt(hop.path)} as {found.words}, where {needs}"
            hint = Hint(output=output, wanted=wanted)
            return reading.blame(
                hop.execution, Flaw.WRONG_TYPE, Cause.INTERFACE, text, output.span if output else None, hint
            )
    return None


def _feed(scene: Scene, hop: Hop, item: Item) -> Reading | None:
    readings = [each for each in scene.readings(hop.execution, scene.parents(item)[:1]) if each.is_whole]
    if (output := hop.output) and output.value:
        readings = [each for each in readings if output.value.span.contains(each.reference.span)]
    made = _text(hop.value)
    alike = (each for each in readings if (text := _text(each.value)) and (made in text or text in made))
    is_only = len({(each.item, each.path) for each in readings}) == 1
    return readings[0] if is_only else next(alike, None) if made else None


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text[:_MAX_TEXT].strip().casefold()
