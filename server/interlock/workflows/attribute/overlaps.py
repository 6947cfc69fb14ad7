"""Items that get in each other's way: a call made twice, a shared memory, a field that a merge overwrites."""

import re
from collections import Counter
from collections.abc import Iterator

from interlock.core import counted
from interlock.workflows.attribute.evidence import Evidence, Flaw
from interlock.workflows.attribute.scene import Reading, Scene
from interlock.workflows.causes import Cause
from interlock.workflows.documents import content
from interlock.workflows.model import Execution, Node, Role, Setting
from interlock.workflows.model.values import follow, shown

_VARIES = re.compile(r"\$itemIndex|\$runIndex|\$position|Math\.random|randomUUID")
_MAX_CALLS = 200


def overlaps(scene: Scene) -> Iterator[Evidence]:
    for node in scene.workflow.nodes.values():
        if not node.disabled and (executions := scene.run.of(node.id)[:_MAX_CALLS]):
            yield from filter(
                None, (_repeated(scene, node, executions), _shared_memory(scene, node, executions))
            )
            yield from _overwritten(scene, executions[0])


def has_fixed_session(node: Node) -> bool:
    key = node.settings.get(Setting.SESSION)
    return key is not None and "{{" not in str(key.value)


def _repeated(scene: Scene, node: Node, executions: list[Execution]) -> Evidence | None:
    is_retried = node.id in scene.workflow.upstream(node.id) or any(each.failure for each in executions)
    if node.role is not Role.HTTP or not node.has_effect or node.parent or is_retried or not node.references:
        return None
    if node.config and _VARIES.search(node.config.span.text):
        return None
    calls = [(each, item) for each in executions for item in each.items_in[: 1 if node.once else _MAX_CALLS]][
        :_MAX_CALLS
    ]
    sent: Counter[str] = Counter()
    for execution, item in calls:
        readings = list(scene.readings(execution, [item]))
        if item.files or len(readings) < len(node.references):
            return None
        sent[repr([each.value for each in readings])] += 1
    if len(sent) != 1 or len(calls) < 2:
        return None
    why = "once for each branch that leads to it" if len(executions) > 1 else "once for each item"
    return scene.blame(
        executions[-1],
        Flaw.REPEATED_CALL,
        Cause.DECOMPOSITION,
        f"sends the same request {counted(len(calls), 'time')}, {why}",
    )


def _shared_memory(scene: Scene, node: Node, executions: list[Execution]) -> Evidence | None:
    if not has_fixed_session(node):
        return None
    items = {item for each in executions for item in scene.run.at_hand(each)}
    hosts = {scene.host(each).node for each in executions}
    if len(items) <= len(hosts):
        return None
    key = node.settings[Setting.SESSION]
    text = f"keeps {len(items):,} conversations under the one key {shown(key.value)}, so each sees the others"
    return scene.blame(executions[0], Flaw.SHARED_CONTEXT, Cause.CONTEXT, text, content(key))


def _overwritten(scene: Scene, execution: Execution) -> Iterator[Evidence]:
    if all(
        scene.workflow.nodes[each].role is not Role.MERGE
        for each in scene.workflow.upstream(execution.node)
        if each in scene.workflow.nodes
    ):
        return
    for reading in scene.readings(execution, scene.run.at_hand(execution)[:1]):
        if reading.is_whole and reading.path and (evidence := _clash(scene, reading)):
            yield evidence


def _clash(scene: Scene, reading: Reading) -> Evidence | None:
    item = reading.item
    while (maker := scene.maker(item)) and (parents := scene.parents(item)):
        node = scene.node(maker)
        reaches = [next(follow(each.value, reading.path)) for each in parents]
        values = [reach.value for reach in reaches if reach.is_whole]
        lost = [value for value in values if value != reading.value]
        if (
            node.role is Role.MERGE
            and lost
            and len(lost) < len(values)
            and Setting.CLASH not in node.settings
        ):
            text = f"gets {reading.field} twice, and keeps {shown(reading.value)} over {shown(lost[0])}"
            return reading.blame(maker, Flaw.SHARED_CONTEXT, Cause.CONTEXT, text)
        if lost or not values:
            break
        item = parents[[reach.is_whole for reach in reaches].index(True)]
    return None
