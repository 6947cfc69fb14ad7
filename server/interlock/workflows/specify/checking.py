"""Evaluates an assertion at each execution of its node."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from interlock.contracts import UNKNOWN, Expression, ExpressionError
from interlock.core import Control
from interlock.workflows.model import EVERY, Execution, FieldPath, Item, Pick, Reference, Run, Workflow
from interlock.workflows.specify.assertion import Assertion, Check, Claim, Violation
from interlock.workflows.specify.derived import source_name
from interlock.workflows.specify.scope import compiled, is_per_item, values_at

Case = tuple[Violation, dict[str, Any]]
"""Where it would be violated, and the values of its variables there."""

_MAX_ELEMENTS = 1_000
"""CEL gives up on a loop over 10,000."""


def checked(assertion: Assertion, workflow: Workflow, run: Run | None, task: str, control: Control) -> Check:
    executions = run.of(assertion.node) if run else []
    if not (run and executions):
        return Check(assertion)
    try:
        expression = compiled(assertion.text)
    except ExpressionError as problem:
        return Check(assertion, error=str(problem))
    holds = _judge(assertion, expression)
    violations, held, error = [], False, ""
    for execution in executions:
        control.raise_if_cancelled()
        found = None
        for place, values in _cases(assertion, expression, workflow, run, execution, task):
            try:
                verdict = holds(values)
            except ExpressionError as problem:
                error = error or str(problem)
                continue
            held = held or verdict
            if not verdict and (found is None or _is_where_it_failed(place, run)):
                found = place
        violations += [found] if found else []
    return Check(assertion, tuple(violations), held, error)


def _judge(assertion: Assertion, expression: Expression) -> Callable[[dict[str, Any]], bool]:
    if assertion.claim is None:
        return expression.holds
    known: dict[str, bool] = {}

    def holds(values: dict[str, Any]) -> bool:
        if (key := repr(values)) not in known:
            try:
                known[key] = expression.holds(dict.fromkeys(expression.reads, UNKNOWN) | values)
            except ExpressionError:
                # The path leads through something that has no fields. One assertion says so, and not all.
                known[key] = assertion.claim is not Claim.PRESENT
        return known[key]

    return holds


def _is_where_it_failed(place: Violation, run: Run) -> bool:
    failure = place.execution.failure
    index = failure.item if failure else None
    return index is not None and run.at_hand(place.execution)[index : index + 1] == [place.item]


def _cases(
    assertion: Assertion,
    expression: Expression,
    workflow: Workflow,
    run: Run,
    execution: Execution,
    task: str,
) -> Iterator[Case]:
    items: Sequence[Item | None] = run.at_hand(execution) if is_per_item(expression) else [None]
    for item in items[:1] if workflow.nodes[execution.node].once and assertion.reference else items:
        if assertion.reference:
            yield from _derived_cases(
                assertion, assertion.reference, workflow, run, Violation(execution, item)
            )
        else:
            yield Violation(execution, item), values_at(expression, workflow, run, execution, item, task)


def _derived_cases(
    assertion: Assertion, reference: Reference, workflow: Workflow, run: Run, at: Violation
) -> Iterator[Case]:
    """One item at a time, cut down to the path that is read, so that a large run takes linear time."""
    name = source_name(workflow, reference) or ""
    producer = run.latest(reference.node, at.execution) if reference.node else None
    read = run.read(reference, at.execution, at.item)
    if assertion.claim is Claim.RAN:
        if reference.node not in run.edited:
            yield at, {"nodes": {name: []} if producer else {}}
    elif assertion.claim is Claim.PAIRED:
        if producer:
            yield at, {"paired": {} if read is None else {name: None}}
    elif read is not None and not (producer and producer.partial):
        if not read and reference.pick is not Pick.ALL and assertion.claim is Claim.PRESENT:
            yield at, {"input": [], "nodes": {name: []}, "paired": {}, "item": None}
        for item in read:
            value = _pruned(item.value, reference.path, whole=assertion.claim is not Claim.PRESENT)
            own = value
            if assertion.claim is Claim.OWN_ITEM and at.item:
                paired = run.ancestor(at.item, reference.node) if reference.node else at.item
                own = _pruned(paired.value, reference.path, whole=True) if paired else value
            values = {"input": [value], "nodes": {name: [value]}, "paired": {name: own}, "item": own}
            yield Violation(at.execution, at.item, item), values


def _pruned(value: Any, path: FieldPath, *, whole: bool) -> Any:
    if not path:
        return None if not whole else type(value)() if isinstance(value, dict | list) else value
    step, rest = path[0], path[1:]
    if isinstance(value, dict):
        return {step: _pruned(value[step], rest, whole=whole)} if step in value else {}
    if isinstance(value, str) and isinstance(step, int):
        value = list(value[: step + 1 if step != EVERY else 1])
    if isinstance(value, list):
        count = 0 if isinstance(step, str) else _MAX_ELEMENTS if step == EVERY else step + 1
        return [_pruned(each, rest, whole=whole) for each in value[:count]]
    return value
