"""A workflow and its run, with the ways upstream that every explanation takes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from interlock.core import Note, Span
from interlock.workflows.attribute.evidence import Evidence, Flaw, Hint
from interlock.workflows.causes import Cause
from interlock.workflows.model import Execution, FieldPath, Item, Node, Reference, Role, Run, Workflow
from interlock.workflows.model.values import follow, spelt

MODELS = frozenset({Role.MODEL, Role.AGENT})
OWN_WORK = frozenset({Role.CODE, Role.TRANSFORM})
"""What these put out is the user's own making. The others' shape is given."""

_MAX_ITEMS = 200
_NO_HINT = Hint()


@dataclass(frozen=True)
class Scene:
    workflow: Workflow
    run: Run

    def node(self, execution: Execution) -> Node:
        return self.workflow.nodes[execution.node]

    def maker(self, item: Item) -> Execution | None:
        return self.run.executions[item.place.execution] if item.place else None

    def parents(self, item: Item) -> list[Item]:
        """Where the run does not say, the first item that came in stands for them."""
        maker = self.maker(item)
        return [self.run.item(place) for place in item.parents] or (maker.items_in[:1] if maker else [])

    def forebears(self, item: Item) -> list[Item]:
        """The item and those that it was made from, the nearest first."""
        found = {item: None}
        pending = [item]
        for each in islice(pending, _MAX_ITEMS):
            new = [parent for parent in self.parents(each)[:_MAX_ITEMS] if parent not in found]
            found.update(dict.fromkeys(new))
            pending += new
        return pending

    def host(self, execution: Execution) -> Execution:
        """For a model or a tool, the execution in the flow that called it."""
        while execution.caller is not None and not execution.sources:
            execution = self.run.executions[execution.caller]
        return execution

    def called_by(self, execution: Execution) -> list[Execution]:
        return self._called.get(execution.index, [])

    def before(self, execution: Execution) -> set[int]:
        """The executions in the flow from which data came to this one."""
        reached: set[int] = set()
        pending = [self.host(execution)]
        while pending:
            each = pending.pop()
            named = (self.run.latest(ref.node, each) for ref in self.node(each).references if ref.node)
            new = {*each.sources, *(self.host(one).index for one in named if one)} - reached
            reached |= new
            pending += (self.run.executions[index] for index in new)
        return reached

    def readings(self, execution: Execution, items: Iterable[Item | None] | None = None) -> Iterator[Reading]:
        """What each of its references stood for, with each of these items, or of its own, at hand."""
        node = self.node(execution)
        at_hand = self.run.at_hand(execution)[: 1 if node.once else _MAX_ITEMS] if items is None else items
        for item in at_hand or [None]:
            for reference in node.references:
                for read in (self.run.read(reference, execution, item) or ())[:_MAX_ITEMS]:
                    for reach in islice(follow(read.value, reference.path), _MAX_ITEMS):
                        yield Reading(self, execution, reference, read, *reach)

    def is_input(self, execution: Execution) -> bool:
        """A trigger, or fixed values right after one, which stand for what a real call would bring."""
        node = self.node(execution)
        is_first = all(self.node(self.run.executions[at]).role is Role.TRIGGER for at in execution.sources)
        return node.role is Role.TRIGGER or (node.role in OWN_WORK and is_first and not node.references)

    def blame(
        self,
        execution: Execution,
        flaw: Flaw,
        cause: Cause,
        text: str,
        span: Span | None = None,
        hint: Hint = _NO_HINT,
    ) -> Evidence:
        node = self.node(execution)
        return Evidence(node, flaw, cause, text, span or node.span, execution, execution, hint=hint)

    @cached_property
    def _called(self) -> dict[int, list[Execution]]:
        groups: dict[int, list[Execution]] = {}
        for execution in self.run.executions:
            if execution.caller is not None and not execution.sources:
                groups.setdefault(execution.caller, []).append(execution)
        return groups


@dataclass(frozen=True, slots=True)
class Reading:
    """One reference, on one item."""

    scene: Scene
    execution: Execution
    reference: Reference
    item: Item
    path: FieldPath
    """As far as the reference's path leads."""
    value: Any
    is_whole: bool

    @property
    def reader(self) -> Node:
        return self.scene.node(self.execution)

    @property
    def field(self) -> str:
        return spelt(self.reference.path)

    @property
    def source(self) -> str:
        maker = self.scene.maker(self.item)
        return self.scene.node(maker).name if maker else "its input"

    def blame_reader(self, flaw: Flaw, cause: Cause, text: str, hint: Hint = _NO_HINT) -> Evidence:
        reader, at, reference = self.reader, self.execution, self.reference
        return Evidence(reader, flaw, cause, text, reference.span, at, at, reader, reference, hint)

    def blame(
        self,
        maker: Execution,
        flaw: Flaw,
        cause: Cause,
        text: str,
        span: Span | None = None,
        hint: Hint = _NO_HINT,
    ) -> Evidence:
        node, reader, reference = self.scene.node(maker), self.reader, self.reference
        note = Note(reference.span, f"{reader.name} reads {self.field}")
        return Evidence(
            node,
            flaw,
            cause,
            text,
            span or node.span,
            maker,
            self.execution,
            reader,
            reference,
            hint,
            (note,),
        )
