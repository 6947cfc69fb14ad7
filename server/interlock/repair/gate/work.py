"""Work keeps its locks, stays unavoidable where it was, and may still be repeated where it could."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from interlock.pluscal import tree
from interlock.protocol import steps
from interlock.protocol.model import Role
from interlock.protocol.standard import DONE, OPS, Op
from interlock.repair.gate.statements import identity
from interlock.repair.version import Version


@dataclass(frozen=True, slots=True)
class _Holding:
    """What an agent holds on every path to a statement."""

    held: frozenset[str] = frozenset()
    fresh: frozenset[str] = frozenset()
    """Those since whose acquire it has only worked or acquired more, with no bare `skip` as a break."""


@dataclass(frozen=True, slots=True)
class _Work:
    statement: tree.Statement
    identity: Hashable
    label: str
    holding: _Holding


def objections(old: Version, new: Version) -> Iterator[str]:
    pairs = {(role, new.protocol.role_of[agent]): agent for agent, role in old.protocol.role_of.items()}
    for (before, after), agent in pairs.items():
        if before.process.span.text != after.process.span.text:
            was, now = _work(old, before), _work(new, after)
            yield from _lost_locks(agent, before, was, now)
            yield from _made_optional(agent, before, after, was, now)
            if lost := sorted(_repeatable(before) - _repeatable(after)):
                yield f"cuts the loop through {lost[0]} in {agent}"


def _lost_locks(agent: str, role: Role, was: list[_Work], now: list[_Work]) -> Iterator[str]:
    known = {(work.label, work.identity) for work in was}
    for work in was:
        same = [each for each in now if each.identity == work.identity]
        heirs = [each for each in same if each.label == work.label]
        heirs = heirs or [each for each in same if (each.label, each.identity) not in known]
        for name in sorted(work.holding.held):
            # A lock that is held by oversight, long after the work that it was taken for, guards nothing.
            guards = name in work.holding.fresh or _is_released_later(role, work.label, name)
            if guards and heirs and not any(name in heir.holding.held for heir in heirs):
                yield f"lets {agent} do the work of {work.label} without holding {name}"


def _made_optional(
    agent: str, before: Role, after: Role, was: list[_Work], now: list[_Work]
) -> Iterator[str]:
    for work in was:
        labels = [{each.label for each in works if each.identity == work.identity} for works in (was, now)]
        if labels[1] and _is_unavoidable(before, labels[0]) and not _is_unavoidable(after, labels[1]):
            yield f"lets {agent} finish without the work of {work.label}"


def _is_unavoidable(role: Role, labels: set[str]) -> bool:
    return DONE in _reachable(role, [role.first], set()) - _reachable(role, [role.first], labels)


def _reachable(role: Role, starts: list[str], avoided: set[str]) -> set[str]:
    reached, pending = set(), list(starts)
    while pending:
        if (label := pending.pop()) not in reached and label not in avoided:
            reached.add(label)
            pending += role.steps[label].next_labels if label in role.steps else ()
    return reached


def _repeatable(role: Role) -> set[str]:
    return {
        label for label, step in role.steps.items() if label in _reachable(role, [*step.next_labels], set())
    }


def _is_released_later(role: Role, label: str, name: str) -> bool:
    def uses(node: steps.Node) -> bool:
        return isinstance(node, steps.Operation) and node.target.variable == name

    seen, pending = {label}, [label]
    while pending:
        for node in steps.reachable(role.steps[pending.pop()].start, uses):
            if uses(node) and not steps.can_block(node):
                return True
            if isinstance(node, steps.Jump) and node.label in role.steps and node.label not in seen:
                seen.add(node.label)
                pending.append(node.label)
    return False


def _work(version: Version, role: Role) -> list[_Work]:
    """Work is a `skip`, an assignment, or an operation that a `domain:` comment describes."""
    walk = _HoldingWalk(version, version.bodies[role.process])
    return [
        _Work(statement, identity(version, statement), label, holding)
        for statement, (label, holding) in walk.at_statement.items()
        if isinstance(statement, tree.Skip | tree.Assign)
        or (_op(statement) is Op.SEND and "domain:" in version.remark(statement.span))
    ]


def _op(statement: tree.Statement) -> Op | None:
    return OPS[statement.macro.name] if isinstance(statement, tree.MacroCall) else None


class _HoldingWalk:
    """On the tree rather than the step graph, which has no node for a `skip`. None stands for no path."""

    def __init__(self, version: Version, body: tree.Block) -> None:
        self.version = version
        self.at_statement: dict[tree.Statement, tuple[str, _Holding]] = {}
        self.at_label: dict[str, _Holding | None] = {}
        known = None
        while known != self.at_label:
            known = dict(self.at_label)
            self._block(body, "", _Holding())

    def _block(self, block: tree.Block, label: str, holding: _Holding | None) -> _Holding | None:
        for statement in block:
            if isinstance(statement, tree.Label):
                label, holding = statement.name, self._arrive(statement.name, holding)
                continue
            ends = [self._block(inner, label, holding) for inner in tree.blocks(statement)]
            if holding:
                self.at_statement[statement] = label, holding
            match statement:
                case tree.Goto():
                    self._arrive(statement.target.name, holding)
                    holding = None
                case tree.While():
                    self._arrive(label, ends[0])
                case _ if ends:
                    holding = _common(*ends)
                case tree.Skip() if holding and not self.version.remark(statement.span):
                    holding = _Holding(holding.held)
                case tree.MacroCall() if holding:
                    holding = _after(OPS[statement.macro.name], statement.arguments[0].span.text, holding)
        return holding

    def _arrive(self, label: str, holding: _Holding | None) -> _Holding | None:
        self.at_label[label] = _common(self.at_label.get(label), holding)
        return self.at_label[label]


def _after(op: Op, name: str, holding: _Holding) -> _Holding:
    if op in (Op.ACQUIRE_LOCK, Op.ACQUIRE_COUNTER):
        return _Holding(holding.held | {name}, holding.fresh | {name})
    return _Holding(holding.held - {name})


def _common(*holdings: _Holding | None) -> _Holding | None:
    known = [holding for holding in holdings if holding]
    if not known:
        return None
    return _Holding(
        frozenset.intersection(*(h.held for h in known)), frozenset.intersection(*(h.fresh for h in known))
    )
