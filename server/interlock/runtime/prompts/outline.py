"""A process as a list of steps, one for each label, in which every way ends by naming the next step."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile

from interlock.pluscal import tree
from interlock.pluscal.expressions import Expr, Name, substitute
from interlock.protocol import Protocol
from interlock.protocol.acts import ACTS, Act, Target, operands_of
from interlock.protocol.standard import DONE, OPS, Op
from interlock.protocol.vocabulary import Vocabulary
from interlock.runtime.prompts.phrases import Phrases
from interlock.runtime.prompts.remarks import Remarks


@dataclass(frozen=True, slots=True)
class Work:
    text: str


@dataclass(frozen=True, slots=True)
class Do:
    """A call of a standard macro."""

    macro: Op | Act
    target: Target | None
    operands: tuple[Expr, ...]

    @property
    def takes(self) -> bool:
        """Whether the agent gets something here that its work may need."""
        if isinstance(self.macro, Op):
            return self.macro.can_block
        return self.macro.waits or self.macro.only_asks or self.macro in (Act.READ, Act.TRY_LOCK)


@dataclass(frozen=True, slots=True)
class Pick:
    """One variable of a `with`."""

    name: str
    value: Expr
    chosen: bool


@dataclass(frozen=True, slots=True)
class GoTo:
    label: str


@dataclass(frozen=True, slots=True)
class Fork:
    condition: Expr
    then: Items
    otherwise: Items
    loops: bool = False


@dataclass(frozen=True, slots=True)
class Option:
    title: str
    items: Items


@dataclass(frozen=True, slots=True)
class Options:
    options: tuple[Option, ...]


Item = Work | Do | Pick | GoTo | Fork | Options | tree.Assign | tree.Await | tree.Assert
Items = tuple[Item, ...]
Outline = Mapping[str, Items]
"""By label, in the order of the text."""


def every(items: Items) -> Iterator[Item]:
    """Nested ones too."""
    for item in items:
        yield item
        if isinstance(item, Fork):
            yield from every(item.then + item.otherwise)
        elif isinstance(item, Options):
            for option in item.options:
                yield from every(option.items)


class Outliner:
    """Reads the text and not the step graphs, which keep neither comments nor a `skip` to hang them on."""

    def __init__(self, protocol: Protocol) -> None:
        self._protocol = protocol
        self._tasks = protocol.topology.state_tasks
        self._targets: Mapping[str, Target] = {**protocol.shared, **protocol.records}
        self._standard: Mapping[str, Op | Act] = {
            **OPS,
            **Vocabulary(protocol.topology, protocol.algorithm).acts,
        }
        self._macros = {macro.name.name: macro for macro in protocol.algorithm.macros}
        self._remarks = Remarks(protocol.module)
        self._steps: dict[str, Items] = {}

    def outline(self, agent: str) -> Outline:
        """Less the branches and steps that this agent can never come to."""
        role = self._protocol.role_of[agent]
        self._steps, self._phrases = {}, Phrases(self._protocol, agent)
        self._block(role.process.body, {}, DONE)
        reached, pending = set(), [role.first]
        while pending:
            if (label := pending.pop()) not in reached and label != DONE:
                reached.add(label)
                pending += (item.label for item in every(self._steps[label]) if isinstance(item, GoTo))
        return {label: self._steps[label] for label in role.steps if label in reached}

    def _fork(self, fork: Fork) -> Items:
        always = self._phrases.constant(fork.condition)
        return (fork,) if always is None else fork.then if always else fork.otherwise

    def _block(self, block: tree.Block, values: Mapping[str, Expr], then: str | None) -> Items:
        """`values` are a macro's arguments. `then` is the step that follows, or None if this one goes on."""
        items: Items = (GoTo(then),) if then else ()
        for index in reversed(range(len(block))):
            statement = block[index]
            above = self._work(self._remarks.above, statement)
            if isinstance(statement, tree.Label):
                self._steps[statement.name] = self._step(statement, items)
                items, then = (*above, GoTo(statement.name)), statement.name
                continue
            if isinstance(statement, tree.While):
                label = block[index - 1]
                assert isinstance(label, tree.Label)
                body = self._block(statement.body, values, label.name)
                items = (*above, *self._fork(Fork(statement.condition, body, items, loops=True)))
                continue
            leaves = self._leaves(statement)
            own = tuple(self._items(statement, values, then if leaves else None))
            beside = self._work(self._remarks.beside, statement)
            own = with_work(own, beside)
            below = self._work(self._remarks.below, statement)
            if leaves:  # PlusCal wants a label next, so all that follows is the way to it, and maybe work.
                left = tuple(item for item in (*below, *items) if isinstance(item, Work))
                if isinstance(statement, tree.Goto) or then not in self._steps:
                    own = (*left, *own)
                else:
                    self._steps[then] = (*left, *self._steps[then])
                items = (*above, *own)
            else:
                items = (*above, *own, *below, *items)
        return items

    def _step(self, label: tree.Label, items: Items) -> Items:
        """With the work that belongs to the step as a whole. That of a loop belongs to each round."""
        if items and isinstance(loop := items[0], Fork) and loop.loops:
            return (replace(loop, then=self._step(label, loop.then)),)
        if task := self._tasks.get(label.name):
            rest = tuple(item for item in items if not isinstance(item, Work))
            return with_work(rest, (Work(" ".join(task.split())),))
        remarks = self._remarks
        return with_work(items, self._work(remarks.beside, label) + self._work(remarks.below, label))

    def _items(
        self, statement: tree.Statement, values: Mapping[str, Expr], then: str | None
    ) -> Iterator[Item]:
        def filled(*expressions: Expr) -> tuple[Expr, ...]:
            return tuple(substitute(expr, values) for expr in expressions)

        match statement:
            case tree.MacroCall(macro=Name(name=name)) if name in self._standard:
                call = tree.MacroCall(statement.span, statement.macro, filled(*statement.arguments))
                first = call.arguments[0] if name in OPS or ACTS[name].noun else None
                target = self._targets[first.name] if isinstance(first, Name) else None
                yield Do(self._standard[name], target, operands_of(call))
            case tree.MacroCall(macro=Name(name=name)):
                names = (parameter.name for parameter in self._macros[name].parameters)
                arguments = dict(zip(names, filled(*statement.arguments), strict=True))
                yield from self._block(self._macros[name].body, arguments, then)
            case tree.Assign():
                yield tree.Assign(statement.span, filled(*statement.targets), filled(*statement.values))
            case tree.Await() | tree.Assert():
                yield type(statement)(statement.span, *filled(statement.condition))
            case tree.If():
                branches = [self._block(block, values, then) for block in tree.blocks(statement)]
                yield from self._fork(Fork(filled(statement.condition)[0], branches[0], branches[1]))
            case tree.Either():
                titles = (self._remarks.titles.get(block[0], "") for block in statement.branches)
                blocks = (self._block(block, values, then) for block in statement.branches)
                yield Options(tuple(map(Option, titles, blocks)))
            case tree.With():
                for each in statement.variables:
                    assert each.value
                    yield Pick(each.name.name, filled(each.value)[0], each.chosen)
                yield from self._block(statement.body, values, then)
            case tree.Goto():
                yield GoTo(statement.target.name)

    def _leaves(self, statement: tree.Statement) -> bool:
        """Whether some way through it ends the step."""
        return any(
            isinstance(each, tree.Label | tree.Goto)
            or (
                isinstance(each, tree.MacroCall)
                and each.macro.name not in self._standard
                and any(map(self._leaves, self._macros[each.macro.name].body))
            )
            for each in tree.statements((statement,))
        )

    @staticmethod
    def _work(remarks: Mapping[tree.Statement, list[str]], statement: tree.Statement) -> Items:
        return tuple(map(Work, remarks.get(statement, ())))


def with_work(items: Items, work: Items) -> Items:
    """Work comes after what the agent takes, such as a lock, and before what it gives, such as a message."""
    waits = (isinstance(item, tree.Await) or (isinstance(item, Do) and item.takes) for item in items)
    index = len(list(takewhile(bool, waits)))
    return (*items[:index], *work, *items[index:])
