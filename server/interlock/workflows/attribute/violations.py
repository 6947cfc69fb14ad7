"""Who is at fault for each violated assertion."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from interlock.core import Note
from interlock.workflows.attribute import replies
from interlock.workflows.attribute.evidence import Evidence, Flaw, Hint
from interlock.workflows.attribute.missing import missing
from interlock.workflows.attribute.names import closest, meant_path
from interlock.workflows.attribute.provenance import mistyped_output, model_behind
from interlock.workflows.attribute.scene import Reading, Scene
from interlock.workflows.attribute.wiring import missing_connection
from interlock.workflows.causes import Cause
from interlock.workflows.model import Execution, Reference, Role, Status, Usage, ValueType
from interlock.workflows.model.values import as_json, follow, has_path, shown, spelt, type_of
from interlock.workflows.specify import Assertion, Author, Check, Claim, Violation

_MAX_VIOLATIONS = 20
_CAUSES = {
    Role.MODEL: Cause.DEVIATION,
    Role.AGENT: Cause.DEVIATION,
    Role.BRANCH: Cause.CONDITION,
    Role.HTTP: Cause.TOOL,
    Role.TOOL: Cause.TOOL,
    Role.LOOP: Cause.LOOP,
}


def violations(scene: Scene, checks: Sequence[Check]) -> Iterator[Evidence]:
    for check in checks:
        # The last is where a run that failed came to its end.
        for violation in dict.fromkeys((*check.violations[:_MAX_VIOLATIONS], *check.violations[-1:])):
            if evidence := _explained(scene, check, violation):
                yield evidence


def _explained(scene: Scene, check: Check, violation: Violation) -> Evidence | None:
    assertion, execution = check.assertion, violation.execution
    if not (reference := assertion.reference):
        return _written(scene, assertion, execution)
    if assertion.claim is Claim.RAN:
        return _not_run(scene, reference, violation)
    if assertion.claim is Claim.PAIRED:
        return _unpaired(scene, reference, violation) if execution.failure else None
    if not violation.read:
        text = f"reads {spelt(reference.path)} with no check, and there is no item to read it from"
        return _on_reader(scene, execution, reference, Flaw.UNCHECKED_EMPTY, Cause.UNCHECKED_INPUT, text)
    reaches = list(follow(violation.read.value, reference.path))
    readings = [Reading(scene, execution, reference, violation.read, *reach) for reach in reaches]
    if assertion.claim is Claim.PRESENT:
        gap = next((each for each in readings if not each.is_whole), None)
        is_sometimes_there = check.held or any(each.is_whole for each in readings)
        return missing(gap, is_sometimes_there=is_sometimes_there) if gap else None
    whole = [each for each in readings if each.is_whole]
    reading = next(
        (each for each in whole if type_of(each.value) is not reference.expects), next(iter(whole), None)
    )
    return _EXPLANATIONS[assertion.claim](reading) if reading and assertion.claim else None


def _written(scene: Scene, assertion: Assertion, execution: Execution) -> Evidence:
    whose = "your" if assertion.author is Author.USER else "Claude's"
    cause = assertion.cause or _CAUSES.get(scene.node(execution).role, Cause.INTERFACE)
    evidence = scene.blame(
        execution, Flaw.ASSERTION, cause, f"violates {whose} assertion: {assertion.meaning}"
    )
    return replace(evidence, notes=(Note(assertion.span, f"this is false: {assertion.text}"),))


def _not_run(scene: Scene, reference: Reference, violation: Violation) -> Evidence:
    workflow, execution, name = scene.workflow, violation.execution, reference.node or ""
    producer = workflow.nodes.get(name)
    if producer and (connection := missing_connection(scene, producer)):
        return replace(connection, seen_at=execution)
    earlier = (scene.run.executions[index] for index in sorted(scene.before(execution), reverse=True))
    holders = [
        each for each in earlier if any(has_path(item.value, reference.path) for item in each.items_out[:1])
    ]
    if producer:
        when = "runs only after it" if scene.run.of(name) else "did not run on this branch"
        other = scene.node(holders[0]) if holders and reference.path else None
        text = f"reads {spelt(reference.path)} from {producer.name}, which {when}"
        return _on_reader(
            scene, execution, reference, Flaw.NOT_RUN, Cause.DEPENDENCY, text, Hint(other, reference.path)
        )
    named = workflow.nodes.get(closest(name, [each.node for each in holders]) or "")
    other = named or (scene.node(holders[0]) if holders and reference.path else None)
    text = f"reads a node {shown(name)}, which the workflow does not have"
    return _on_reader(
        scene, execution, reference, Flaw.WRONG_REFERENCE, Cause.DEPENDENCY, text, Hint(other, reference.path)
    )


def _unpaired(scene: Scene, reference: Reference, violation: Violation) -> Evidence:
    execution, name = violation.execution, reference.node
    for item in scene.forebears(violation.item) if violation.item else ():
        maker = scene.maker(item)
        if maker and not item.parents and name in scene.workflow.upstream(maker.node):
            reader = scene.node(execution).name
            text = f"does not say where its items come from, so {reader} cannot find that of {name}"
            reading = Reading(scene, execution, reference, item, (), item.value, is_whole=False)
            return reading.blame(maker, Flaw.LOST_PAIRING, Cause.DEPENDENCY, text)
    text = f"reads the matching item of {name}, but its items do not come from there"
    return _on_reader(scene, execution, reference, Flaw.LOST_PAIRING, Cause.DEPENDENCY, text)


def _on_reader(
    scene: Scene,
    execution: Execution,
    reference: Reference,
    flaw: Flaw,
    cause: Cause,
    text: str,
    hint: Hint | None = None,
) -> Evidence:
    evidence = scene.blame(execution, flaw, cause, text, reference.span, hint or Hint())
    return replace(evidence, reader=evidence.node, reference=reference)


def _mistyped(reading: Reading) -> Evidence | None:
    wanted, found = reading.reference.expects or ValueType.NUMBER, type_of(reading.value)
    if reading.reference.parsed is not None and found is not ValueType.STRING:
        text = f"parses {reading.field} as JSON, but {reading.source} has parsed it already"
        return reading.blame_reader(Flaw.WRONG_TYPE, Cause.INTERFACE, text)
    model = model_behind(reading)
    if model and found is ValueType.STRING and type_of(as_json(reading.value)) is not wanted:
        return replies.unusable(reading, model, is_form=True)
    text = f"needs {reading.field} as {wanted.words}, but {reading.source} gives {shown(reading.value)}"
    cause = Cause.CONDITION if reading.reader.role is Role.BRANCH else Cause.INTERFACE
    return mistyped_output(reading, wanted) or reading.blame_reader(
        Flaw.WRONG_TYPE, cause, text, Hint(wanted=wanted)
    )


def not_json(reading: Reading) -> Evidence:
    if model := model_behind(reading):
        return replies.not_json(reading, model)
    text = f"parses {reading.field} as JSON, but {reading.source} gives {shown(reading.value)}"
    return reading.blame_reader(Flaw.BAD_VALUE, Cause.UNCHECKED_INPUT, text)


def _without_key(reading: Reading) -> Evidence | None:
    parsed, path = as_json(reading.value), reading.reference.parsed or ()
    gap = next((each for each in follow(parsed, path) if not each.is_whole), None)
    if parsed is None or gap is None:
        return None
    model, key = model_behind(reading), str(path[len(gap.path)])
    if model and isinstance(gap.value, dict):
        return replies.lacks_key(reading, model, key, list(gap.value))
    meant = meant_path(parsed, path)
    has = spelt(meant) if meant else "no such field"
    text = f"reads {spelt(path)} in the JSON of {reading.source}, which has {has}"
    if meant:
        return reading.blame_reader(Flaw.WRONG_REFERENCE, Cause.INTERFACE, text, Hint(path=meant))
    return reading.blame_reader(Flaw.MISSING_FIELD, Cause.UNCHECKED_INPUT, text)


def _misused(reading: Reading) -> Evidence | None:
    field, value = reading.field, shown(reading.value)
    match reading.reference.usage:
        case Usage.ADDED:
            text = (
                f"adds {field} with +, but {reading.source} gives the text {value}, so it is joined instead"
            )
            hint = Hint(wanted=ValueType.NUMBER)
            own = mistyped_output(reading, ValueType.NUMBER)
            return own or reading.blame_reader(Flaw.WRONG_TYPE, Cause.INTERFACE, text, hint)
        case Usage.PRINTED:
            text = f"puts the object {field} into text, where it reads [object Object]"
            return reading.blame_reader(
                Flaw.UNESCAPED, Cause.PROMPT if reading.reader.prompts else Cause.INTERFACE, text
            )
    text = f"puts {field} into JSON with no escaping, and it is {value}"
    is_harmless = reading.execution.status is Status.SUCCEEDED and not reading.execution.failure
    return None if is_harmless else reading.blame_reader(Flaw.UNESCAPED, Cause.UNCHECKED_INPUT, text)


def _one_for_all(reading: Reading) -> Evidence:
    text = f"uses the {reading.field} of the {reading.reference.pick} item of {reading.source} for every item"
    return reading.blame_reader(Flaw.WRONG_ITEM, Cause.CONTEXT, text)


_EXPLANATIONS = {
    Claim.TYPE: _mistyped,
    Claim.JSON: not_json,
    Claim.JSON_KEY: _without_key,
    Claim.USAGE: _misused,
    Claim.OWN_ITEM: _one_for_all,
}
