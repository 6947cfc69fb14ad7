"""An n8n execution: from the API, from `n8n execute`, or from the database."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from interlock.workflows.model import Execution, Item, Node, Place, Ports, Role, Run, Status, Workflow
from interlock.workflows.platforms.n8n.catalogue import MAIN
from interlock.workflows.platforms.n8n.failures import passed_on, thrown
from interlock.workflows.platforms.n8n.flatted import is_flatted
from interlock.workflows.platforms.reader import Records, match_nodes, wrong_run
from interlock.workflows.platforms.steps import decoded, fields, unusable, whole, word

Json = dict[str, Any]

_STATUS = {"success": Status.SUCCEEDED, "error": Status.FAILED, "crashed": Status.FAILED}
_OUT_OF_TOKENS = frozenset({"length", "max_tokens", "max_output_tokens"})
_BEHAVIOUR = (
    "type",
    "disabled",
    "retryOnFail",
    "onError",
    "continueOnFail",
    "alwaysOutputData",
    "executeOnce",
)


@dataclass(frozen=True, slots=True)
class _Task:
    node: Node
    number: int
    """Among the runs of its node."""
    record: Json
    is_called: bool
    """It is a model, a tool or the like."""

    @property
    def previous(self) -> str:
        return word(fields(next(iter(_listed(self.record.get("source"))), None)).get("previousNode"))


def owns_run(records: Records) -> bool:
    return any(_executions(records))


def read_run(records: Records, workflow: Workflow, name: str) -> Run:
    execution, *others = _executions(records)
    if others:
        raise unusable(name, f"holds {len(others) + 1} executions", "keep one of them")
    data = fields(execution.get("data")) or execution
    result, ran = fields(data.get("resultData")), fields(execution.get("workflowData"))
    if not isinstance(result.get("runData"), dict):
        raise unusable(name, "has no node's results", "fetch the execution with ?includeData=true")
    removed = match_nodes(workflow, name, {node: node for node in result["runData"]})
    # A copy or an import has another id, but the same nodes.
    if removed and workflow.id and word(execution.get("workflowId")) not in {"", workflow.id}:
        raise wrong_run(name, f"it ran the workflow with the id {word(execution['workflowId'])}")
    executions = _Linker(workflow, result["runData"]).executions
    error = result.get("error")
    status = _status(execution, has_failed=bool(error))
    if status is Status.SUCCEEDED and not executions:
        raise unusable(name, "has no node's results", "run the workflow, and save that execution")
    target = fields(data.get("startData")).get("destinationNode")
    return Run(
        name,
        status,
        tuple(executions),
        thrown(error) if error else None,
        edited=frozenset(_edited(workflow, ran)),
        removed=removed,
        stops_at=word(fields(target).get("nodeName") or target) or None,
    )


def _status(execution: Json, *, has_failed: bool) -> Status:
    if has_failed:
        return Status.FAILED
    if "status" in execution:
        return _STATUS.get(word(execution["status"]), Status.UNFINISHED)
    return Status.UNFINISHED if execution.get("finished") is False else Status.SUCCEEDED


def _executions(records: Records) -> Iterator[Json]:
    """Also those in a list, or in the API's envelope."""
    for record in records:
        data = decoded(record.get("data")) if isinstance(record, dict) else None
        if is_flatted(record) or is_flatted(data):
            yield record
        elif isinstance(record, list):
            yield from _executions([each for each in record if isinstance(each, dict)])
        elif not isinstance(record, dict):
            continue
        elif (
            "resultData" in record or "resultData" in fields(data) or {"workflowId", "mode"} <= record.keys()
        ):
            yield record
        else:
            yield from _executions([data])


def _edited(workflow: Workflow, ran: Json) -> Iterator[str]:
    """n8n records each node with its defaults filled in, so only what the file spells out is compared."""
    if not isinstance(ran.get("nodes"), list):
        return
    before = {word(each.get("name")): each for each in map(fields, ran["nodes"])}
    now, then = (fields(each.get("connections")) for each in (workflow.tree.value, ran))
    for name, node in workflow.nodes.items():
        old, new = before.get(name), node.tree.value
        if (
            old is None
            or any((old.get(key) or None) != (new.get(key) or None) for key in _BEHAVIOUR)
            or not _is_within(new.get("parameters"), old.get("parameters"))
            or now.get(name) != then.get(name)
        ):
            yield name


def _is_within(part: Any, whole_: Any) -> bool:
    if isinstance(part, dict) and isinstance(whole_, dict):
        return all(_is_within(each, whole_[key]) for key, each in part.items() if key in whole_)
    if isinstance(part, list) and isinstance(whole_, list):
        return len(part) == len(whole_) and all(map(_is_within, part, whole_))
    return bool(part == whole_)


def _in_order(workflow: Workflow, run_data: Json) -> list[_Task]:
    """As they started. An agent, which is resumed after each tool, is recorded with its last start."""
    tasks = [
        _Task(
            node,
            number,
            record,
            bool(workflow.edges_from(name, capability=True)) and not workflow.edges_into(name),
        )
        for name, records in run_data.items()
        if (node := workflow.nodes.get(name))
        for number, record in enumerate(_listed(records))
        if isinstance(record, dict)
    ]
    key = "executionIndex" if all("executionIndex" in task.record for task in tasks) else "startTime"
    ordered: list[_Task] = []
    for task in sorted(tasks, key=lambda task: whole(task.record.get(key)) or 0):
        at = len(ordered)
        while at and ordered[at - 1].is_called and _is_under(workflow, ordered[at - 1], task.node):
            at -= 1
        is_its_own = at > 0 and ordered[at - 1].node is task.node
        ordered.insert(len(ordered) if is_its_own else at, task)
    return ordered


def _is_under(workflow: Workflow, task: _Task, node: Node) -> bool:
    return task.previous == node.id or node.id in workflow.callers(task.previous)


class _Linker:
    """n8n keeps only what each node put out. What came in is found through `source` and `pairedItem`."""

    def __init__(self, workflow: Workflow, run_data: Json) -> None:
        self._workflow = workflow
        self.executions: list[Execution] = []
        self._latest: dict[str, int] = {}
        tasks = _in_order(workflow, run_data)
        self._indices = {(task.node.id, task.number): index for index, task in enumerate(tasks)}
        for task in tasks:
            self.executions.append(self._execution(task))
            self._latest[task.node.id] = len(self.executions) - 1

    def _execution(self, task: _Task) -> Execution:
        node, record, index = task.node, task.record, len(self.executions)
        sources = dict(self._sources(record))
        kinds = fields(record.get("data"))
        is_called = task.is_called
        if is_called:
            given = fields(record.get("inputOverride"))
            inputs = {
                kind: tuple(Item(each.get("json")) for each in _flat(slots)) for kind, slots in given.items()
            }
        else:
            inputs = {
                port: self.executions[at].outputs.get(output, ()) for port, (at, output) in sources.items()
            }
        error = record.get("error")
        marked: dict[Item, Any] = {}
        outputs = {} if error else dict(self._outputs(kinds, inputs, index, marked))
        status = (
            Status.FAILED
            if error
            else _STATUS.get(word(record.get("executionStatus")) or "success", Status.UNFINISHED)
        )
        reply, cut_off = _reply(outputs) if node.role is Role.MODEL and is_called else (None, False)
        seconds = whole(record.get("executionTime"))
        return Execution(
            index,
            node.id,
            status,
            inputs,
            outputs,
            sources=() if is_called else tuple(dict.fromkeys(at for at, _ in sources.values())),
            caller=self._caller(task) if is_called else None,
            failure=thrown(error) if error else passed_on(node, inputs, outputs, marked),
            seconds=None if seconds is None else seconds / 1000,
            reply=reply,
            cut_off=cut_off,
        )

    def _sources(self, record: Json) -> Iterator[tuple[str, tuple[int, str]]]:
        for port, source in enumerate(map(fields, _listed(record.get("source")))):
            at = self._indices.get(
                (word(source.get("previousNode")), whole(source.get("previousNodeRun")) or 0)
            )
            if at is not None and at < len(self.executions):
                yield str(port), (at, str(whole(source.get("previousNodeOutput")) or 0))

    def _caller(self, task: _Task) -> int | None:
        """Its `previousNodeRun` cannot be trusted: for a tool, that counts the tool's own runs."""
        callers = [task.previous] if task.previous else self._workflow.callers(task.node.id)
        return max((self._latest[each] for each in callers if each in self._latest), default=None)

    def _outputs(
        self, kinds: Json, inputs: Ports, index: int, marked: dict[Item, Any]
    ) -> Iterator[tuple[str, tuple[Item, ...]]]:
        for kind, slots in kinds.items():
            for number, slot in enumerate(_listed(slots)):
                port, items = str(number) if kind == MAIN else kind, []
                for position, raw in enumerate(each for each in _listed(slot) if isinstance(each, dict)):
                    parents = tuple(self._parents(raw.get("pairedItem"), inputs))
                    files = tuple(fields(raw.get("binary")))
                    items.append(Item(raw.get("json", {}), Place(index, port, position), parents, files))
                    if raw.get("error"):
                        marked[items[-1]] = raw["error"]
                yield port, tuple(items)

    def _parents(self, paired: Any, inputs: Ports) -> Iterator[Place]:
        for pair in paired if isinstance(paired, list) else [paired]:
            pair = pair if isinstance(pair, dict) else {"item": pair}
            items = inputs.get(str(whole(pair.get("input")) or 0), ())
            # A loop hands out items that came in at its first round.
            for _, (at, output) in self._sources({"source": [pair.get("sourceOverwrite")]}):
                items = self.executions[at].outputs.get(output, ())
            position = whole(pair.get("item"))
            if position is not None and 0 <= position < len(items) and (place := items[position].place):
                yield place


def _reply(outputs: Ports) -> tuple[str | None, bool]:
    for items in outputs.values():
        for item in items:
            for generation in _flat(fields(fields(item.value).get("response")).get("generations")):
                about = fields(generation.get("generationInfo"))
                reason = about.get("finish_reason") or about.get("stop_reason") or about.get("finishReason")
                return word(generation.get("text")), word(reason).lower() in _OUT_OF_TOKENS
    return None, False


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _flat(slots: Any) -> list[Json]:
    return [each for slot in _listed(slots) for each in _listed(slot) if isinstance(each, dict)]
