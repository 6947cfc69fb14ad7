"""Breaks a sound protocol in the small ways that people do, and tells whether a repair has undone that."""

from collections.abc import Hashable, Iterator
from itertools import pairwise

from interlock.core import Edit
from interlock.pluscal import tree
from interlock.pluscal.expressions import operands
from interlock.protocol import Protocol, Workspace, analyse, steps
from interlock.protocol.acts import Act
from interlock.protocol.model import Role, written_label
from interlock.protocol.standard import Op
from interlock.repair.changes import patched
from interlock.repair.flow import act_of, operation_of
from interlock.repair.search.outline import Place, Side, places, segment_lists
from interlock.repair.search.rewriting import Rewriter

_Nodes = frozenset[steps.Node]
_DELETED = (Act.CONFIRM, Act.AWAIT_EFFECTS)


def mutants(workspace: Workspace) -> Iterator[tuple[str, Workspace]]:
    """Each with the kind of its mutation. Some are invalid, and some harmless."""
    protocol = analyse(workspace).protocol
    for role in protocol.roles if protocol else ():
        assert protocol
        for kind, edits in _mutations(Rewriter(protocol.module), role):
            yield kind, patched(workspace, edits)


def _mutations(rewriter: Rewriter, role: Role) -> Iterator[tuple[str, list[Edit]]]:
    for place in places(role):
        if place.side is Side.AFTER and (operation := operation_of(place.statement)):
            event = operation[0].event
            yield f"{event} deleted", rewriter.remove(place.statement, place.neighbours)
            if event == "release":
                again = f"{rewriter.fresh_name(place.label)}: {place.statement.span.text}"
                yield "release repeated", rewriter.insert(place, again)
        elif place.side is Side.AFTER and any(step.actions for step in role.steps.values()):
            yield from _without_prevention(rewriter, place)
    for segments in segment_lists(role.process.body):
        for first, second in pairwise(segments):
            is_plain = not any(isinstance(each, tree.Goto) for each in first.everything + second.everything)
            if is_plain and first.operations and second.operations:
                yield "steps swapped", rewriter.swap([first], [second], role.process.body)


def _without_prevention(rewriter: Rewriter, place: Place) -> Iterator[tuple[str, list[Edit]]]:
    statement = place.statement
    act, target = act_of(statement) or (None, "")
    if act in _DELETED:
        yield f"{act} deleted", rewriter.remove(statement, place.neighbours)
    elif act is Act.PIN_TOOL:
        yield "pin dropped", [Edit(statement.span, f"choose_tool({target})")]
    elif act and act.only_asks and isinstance(statement, tree.MacroCall):
        yield f"{act} deleted", _unasked(rewriter, place, statement.arguments[-1].span.text)
    elif isinstance(statement, tree.If):
        rest = [part for part in operands(statement.condition, "land") if ".ran" not in part.span.text]
        if rest and ".ran" in statement.condition.span.text:
            yield "look deleted", [Edit(statement.condition.span, " /\\ ".join(e.span.text for e in rest))]


def _unasked(rewriter: Rewriter, place: Place, flag: str) -> list[Edit]:
    """Without a question, and with the test that follows it written as if the answer were always yes."""
    after = place.neighbours[place.neighbours.index(place.statement) + 1 :]
    if not (after and isinstance(test := after[0], tree.If) and test.then):
        return rewriter.remove(place.statement, place.neighbours)
    rest = [part.span.text for part in operands(test.condition, "land") if part.span.text != flag]
    body = test.then[0].span.to(test.then[-1].span).text
    condition = " /\\ ".join(rest)
    return [Edit(place.statement.span.to(test.span), f"if ({condition}) {{ {body}; }}" if rest else body)]


def behaves_alike(one: Protocol, other: Protocol) -> bool:
    """Whether each agent's code allows the same sequences of operations and of the other standard macros."""
    return all(_same_language(role, other.role_of[agent]) for agent, role in one.role_of.items())


def _same_language(one: Role, other: Role) -> bool:
    start = frozenset([steps.Jump(one.first)]), frozenset([steps.Jump(other.first)])
    pairs: list[tuple[_Nodes, _Nodes]] = [start]
    for left, right in pairs:
        moves = _next_operations(one, left), _next_operations(other, right)
        if moves[0].keys() != moves[1].keys():
            return False
        following = ((frozenset(moves[0][key]), frozenset(moves[1][key])) for key in moves[0])
        pairs += (pair for pair in dict.fromkeys(following) if pair not in pairs)
    return True


def _next_operations(role: Role, nodes: _Nodes) -> dict[Hashable, set[steps.Node]]:
    found: dict[Hashable, set[steps.Node]] = {}
    seen, pending = set(), list(nodes)
    while pending:
        if (node := pending.pop()) in seen:
            continue
        seen.add(node)
        if isinstance(node, steps.Operation):
            label = written_label(node.argument) if node.op is Op.SEND and node.argument else None
            found.setdefault((node.op, node.target.id, label and label.value), set()).add(node.next)
        elif isinstance(node, steps.Action):
            found.setdefault((node.act, node.target and node.target.id), set()).add(node.next)
        elif not isinstance(node, steps.Jump):
            pending += steps.successors(node)
        elif node.label in role.steps:
            pending.append(role.steps[node.label].start)
        else:
            found["finishes"] = set()
    return found
