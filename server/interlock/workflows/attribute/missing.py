"""Why a field that a node reads is not there."""

from dataclasses import replace

from interlock.core import listed
from interlock.workflows.attribute import replies
from interlock.workflows.attribute.evidence import Evidence, Flaw, Hint
from interlock.workflows.attribute.names import meant_path
from interlock.workflows.attribute.provenance import mistyped_output, model_behind
from interlock.workflows.attribute.renaming import renamed
from interlock.workflows.attribute.scene import MODELS, OWN_WORK, Reading
from interlock.workflows.causes import Cause
from interlock.workflows.model import Execution, Item, Node, Role, Surfaced, ValueType
from interlock.workflows.model.values import as_json, has_path, is_empty, shown, spelt, type_of

_MAX_SHOWN = 6
_MAX_SEARCHED = 1_000


def missing(gap: Reading, *, is_sometimes_there: bool) -> Evidence:
    if evidence := _failed_maker(gap) or _empty(gap) or _text_for_an_object(gap):
        return replace(evidence, is_minor=is_sometimes_there and evidence.node is gap.reader)
    if is_sometimes_there:
        text = f"reads {gap.field}, which some items of {gap.source} lack"
        return replace(gap.blame_reader(Flaw.MISSING_FIELD, Cause.UNCHECKED_INPUT, text), is_minor=True)
    return (
        _elsewhere(gap) or _from_a_model(gap) or replace(_never_made(gap), is_minor=_tells_events_apart(gap))
    )


def _tells_events_apart(gap: Reading) -> bool:
    """A branch looks into a part that only some kinds of the trigger's events have."""
    is_a_part = len(gap.reference.path) - len(gap.path) > 1
    is_an_event = any(gap.scene.is_input(maker) for _, maker in _carriers(gap)[-1:])
    return gap.reader.role is Role.BRANCH and is_a_part and is_an_event


def _carriers(gap: Reading) -> list[tuple[Item, Execution]]:
    """The item as each node passed it on, back to the one that gave it its shape."""
    scene, item = gap.scene, gap.item
    chain: list[tuple[Item, Execution]] = []
    while maker := scene.maker(item):
        chain.append((item, maker))
        node, parent = scene.node(maker), next(iter(scene.parents(item)), None)
        is_kept = parent and isinstance(parent.value, dict) and isinstance(item.value, dict) and parent.value
        copies = (
            is_kept
            and parent
            and node.role in {*OWN_WORK, Role.MERGE}
            and parent.value.keys() <= item.value.keys()
        )
        if not parent or not (node.passes_input or node.disabled or (copies and not node.closed)):
            break
        item = parent
    return chain


def _failed_maker(gap: Reading) -> Evidence | None:
    for item, maker in _carriers(gap):
        node, failure = gap.scene.node(maker), maker.failure
        if node.disabled and not node.passes_input:
            text = f"is disabled, so {gap.reader.name} does not get {gap.field}"
            return gap.blame(maker, Flaw.DISABLED, Cause.DEPENDENCY, text)
        if (
            failure
            and item.place
            and (failure.surfaced is not Surfaced.ROUTED or _rejoins(gap, node, item.place.port))
        ):
            text = f"passes on an error in place of {gap.field}: {failure.message}"
            return gap.blame(maker, Flaw.FAILED, Cause.UNCHECKED_INPUT, text)
    return None


def _rejoins(gap: Reading, node: Node, port: str) -> bool:
    """The error branch leads to the node that takes the results."""
    regular = (edge for edge in gap.scene.workflow.edges_from(node.id) if edge.source_port != port)
    return port == node.handling.error_port and any(edge.target == gap.reader.id for edge in regular)


def _empty(gap: Reading) -> Evidence | None:
    if not is_empty(gap.value) or (gap.path and gap.value == {}):
        return None
    what = spelt(gap.path) if gap.path else "the item"
    text = f"reads {gap.field} with no check, and {what} from {gap.source} is empty"
    evidence = gap.blame_reader(Flaw.UNCHECKED_EMPTY, Cause.UNCHECKED_INPUT, text, Hint(path=gap.path))
    if gap.path or not (carriers := _carriers(gap)):
        return evidence
    maker = carriers[-1][1]
    if gap.scene.node(maker).role not in OWN_WORK:
        return evidence
    if lack := next((each for each in gap.scene.readings(maker) if each.value == []), None):
        text = f"reads {lack.field} with no check, and {spelt(lack.path)} from {lack.source} is empty"
        return lack.blame_reader(Flaw.UNCHECKED_EMPTY, Cause.UNCHECKED_INPUT, text, Hint(path=lack.path))
    return None


def _text_for_an_object(gap: Reading) -> Evidence | None:
    if not isinstance(gap.value, str):
        return None
    if has_path(as_json(gap.value), gap.reference.path[len(gap.path) :]):
        text = (
            f"reads {gap.field}, but {spelt(gap.path)} from {gap.source} is JSON text that nothing has parsed"
        )
        return mistyped_output(gap, ValueType.OBJECT) or gap.blame_reader(
            Flaw.UNPARSED, Cause.INTERFACE, text, Hint(path=gap.path)
        )
    model = model_behind(gap)
    return replies.not_json(gap, model) if model and replies.is_fenced(gap.value) else None


def _elsewhere(gap: Reading) -> Evidence | None:
    """The value is in the run, under another name or at another node."""
    path = gap.reference.path
    meant = meant_path(gap.item.value, path)
    if evidence := next(filter(None, (renamed(gap, *each, meant) for each in _carriers(gap))), None):
        return evidence
    holder = next((each for each in gap.scene.forebears(gap.item) if has_path(each.value, path)), None)
    if meant and (not holder or meant[-1] == path[-1] or meant_path(gap.item.value, path, only_slips=True)):
        text = f"reads {gap.field}, but {gap.source} puts out {spelt(meant)}"
        return gap.blame_reader(Flaw.WRONG_REFERENCE, Cause.INTERFACE, text, Hint(path=meant))
    had = gap.scene.maker(holder) if holder else _any_holder(gap)
    return _left_behind(gap, gap.scene.node(had)) if had else None


def _left_behind(gap: Reading, other: Node) -> Evidence:
    path = gap.reference.path
    for _, dropper in _carriers(gap)[-1:]:
        came_in = any(has_path(each.value, path) for each in dropper.items_in[:1])
        if came_in and gap.scene.node(dropper).role in OWN_WORK and gap.scene.node(dropper).outputs:
            text = f"does not pass on {gap.field}, which {gap.reader.name} reads"
            return gap.blame(dropper, Flaw.DROPPED_FIELD, Cause.INTERFACE, text, hint=Hint(other=other))
    text = f"reads {gap.field} from {gap.source}, but it is {other.name} that puts it out"
    return gap.blame_reader(Flaw.WRONG_REFERENCE, Cause.DEPENDENCY, text, Hint(other=other, path=path))


def _any_holder(gap: Reading) -> Execution | None:
    scene = gap.scene
    earlier = scene.run.executions[: scene.host(gap.execution).index][-_MAX_SEARCHED:]
    in_flow = (each for each in reversed(earlier) if scene.host(each) is each and each.items_out)
    return next((each for each in in_flow if has_path(each.items_out[0].value, gap.reference.path)), None)


def _from_a_model(gap: Reading) -> Evidence | None:
    """The object is one that a model wrote, and that a parser or the user's code read."""
    carriers = _carriers(gap)
    if not (carriers and isinstance(gap.value, dict)):
        return None
    is_envelope = not gap.path and gap.scene.node(carriers[-1][1]).role in MODELS
    if is_envelope and len(gap.value) == 1:
        [(only, value)] = gap.value.items()
        text = f"reads {gap.field}, but {gap.source} puts out only {only}"
        if has_path(as_json(value), gap.reference.path):
            return gap.blame_reader(
                Flaw.UNPARSED, Cause.INTERFACE, f"{text}, which is JSON text", Hint(path=(only,))
            )
        hint = Hint(path=(only,)) if len(gap.reference.path) == 1 and isinstance(value, str) else Hint()
        return gap.blame_reader(Flaw.WRONG_REFERENCE, Cause.INTERFACE, text, hint)
    model = None if is_envelope else model_behind(gap)
    spelt_out = not gap.path and gap.scene.node(carriers[-1][1]).outputs
    if not model or spelt_out:
        return None
    return replies.lacks_key(gap, model, str(gap.reference.path[len(gap.path)]), list(gap.value))


def _never_made(gap: Reading) -> Evidence:
    carriers = _carriers(gap)
    maker = next((each for _, each in carriers if gap.scene.node(each).outputs), None)
    if maker and not gap.path and gap.scene.node(maker).role in OWN_WORK and not gap.scene.is_input(maker):
        text = f"does not put out {gap.field}, which {gap.reader.name} reads"
        return gap.blame(maker, Flaw.MISSING_FIELD, Cause.INTERFACE, text)
    for _, last in carriers[-1:]:
        if gap.scene.node(last).handling.ignores_status and not gap.path and gap.reference.node is None:
            text = f"takes any reply for a result, and this one has no {gap.field}: {shown(gap.value)}"
            return gap.blame(last, Flaw.FAILED, Cause.TOOL, text)
    kind = type_of(gap.value)
    if isinstance(gap.value, dict):
        has = (
            f"has only {listed(list(gap.value)[:_MAX_SHOWN])}"
            if len(gap.value) <= _MAX_SHOWN
            else "has no such field"
        )
    else:
        has = f"is {kind.words if kind else 'null'}"
    text = f"reads {gap.field}, but {spelt(gap.path)} from {gap.source} {has}"
    return gap.blame_reader(Flaw.MISSING_FIELD, Cause.INTERFACE, text)
