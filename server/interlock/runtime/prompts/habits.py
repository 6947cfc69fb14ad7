"""What one agent reads, changes and uses, which decides how much its prompt has to say."""

from collections.abc import Iterator
from functools import cached_property

from interlock.pluscal import tree
from interlock.pluscal.expressions import Apply, Expr, Name, root_variable, walk
from interlock.protocol import Protocol
from interlock.protocol.acts import Act, Target
from interlock.protocol.model import Role
from interlock.protocol.standard import Op
from interlock.runtime.prompts.outline import Do, Fork, Item, Outline, Pick, every


class Habits:
    def __init__(self, protocol: Protocol, role: Role, outline: Outline) -> None:
        self.protocol, self.role, self.outline = protocol, role, outline
        self.items = [item for items in outline.values() for item in every(items)]
        self.calls = [item for item in self.items if isinstance(item, Do)]
        self.own = {variable.name.name: variable for variable in role.process.variables}
        others = (each.process.variables for each in protocol.roles if each is not role)
        foreign = {variable.name.name for variables in others for variable in variables} - self.own.keys()
        self.shared = {variable.name.name for variable in protocol.algorithm.variables} | foreign | {"pc"}

    def targets(self, *macros: Op | Act) -> set[Target]:
        return {call.target for call in self.calls if call.target and (call.macro in macros or not macros)}

    @cached_property
    def read(self) -> set[str]:
        """The names whose values matter to some step."""
        return {name for item in self.items for expr in _inputs(item) for name in self._names(expr)}

    @cached_property
    def unknown(self) -> set[str]:
        """The names whose values the agent cannot work out: shared ones, and its own that come from those."""
        unknown = self.shared | {name for name, variable in self.own.items() if variable.chosen}
        flows = [(name, each.value) for name, each in self.own.items() if each.value]
        flows += [
            (item.name, item.value) for item in self.items if isinstance(item, Pick) and not item.chosen
        ]
        for item in self.items:
            if isinstance(item, tree.Assign):
                flows += [(name, expr) for name in assigned(item) for expr in _inputs(item)]
        while more := {name for name, expr in flows if name not in unknown and self._names(expr) & unknown}:
            unknown |= more
        return unknown

    def knows(self, expr: Expr) -> bool:
        return self._names(expr).isdisjoint(self.unknown)

    def is_public(self, item: Item) -> bool:
        """For one that is no call: whether it changes, or depends on, what the agent cannot see."""
        if isinstance(item, tree.Assign) and not self.shared.isdisjoint(assigned(item)):
            return True
        return not isinstance(item, Do | tree.Assert) and not all(map(self.knows, _inputs(item)))

    @cached_property
    def has_records(self) -> bool:
        """Whether a message may be more than a label."""
        owners: tuple[tree.Process | tree.Macro, ...] = (
            *self.protocol.algorithm.processes,
            *self.protocol.algorithm.macros,
        )
        statements = (each for owner in owners for each in tree.statements(owner.body))
        sent = (
            each.arguments[-1] for each in statements if isinstance(each, tree.MacroCall) and each.arguments
        )
        is_record = any(isinstance(each, Apply) and each.form == "record_literal" for each in sent)
        return is_record or any(self._is_indexed(call) for call in self.calls if call.macro is Op.RECEIVE)

    def _is_indexed(self, receive: Do) -> bool:
        parts = (part for item in self.items for expr in _inputs(item) for part in walk(expr))
        bases = (each.arguments[0] for each in parts if isinstance(each, Apply) and each.form == "index")
        into = receive.operands[0]
        return isinstance(into, Name) and any(isinstance(b, Name) and b.name == into.name for b in bases)

    def _names(self, expr: Expr) -> set[str]:
        """Through definitions too."""
        names, pending = set(), [expr]
        while pending:
            for part in walk(pending.pop()):
                if isinstance(part, Name) and part.name not in names:
                    names.add(part.name)
                    pending += [each.body] if (each := self.protocol.definitions.get(part.name)) else []
        return names


def assigned(assignment: tree.Assign) -> list[str]:
    return [root.name for target in assignment.targets if (root := root_variable(target))]


def _inputs(item: Item) -> Iterator[Expr]:
    match item:
        case Do(macro=Op.SEND | Act.COMMIT | Act.CALL_TOOL | Act.ISSUE):
            yield item.operands[0]
        case Pick():
            yield item.value
        case Fork() | tree.Await() | tree.Assert():
            yield item.condition
        case tree.Assign():
            yield from item.values
            yield from (target for target in item.targets if not isinstance(target, Name))
