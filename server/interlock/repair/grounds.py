"""What a commit or an effect goes by, as far as the text tells: the reads, choices and messages before it."""

from collections.abc import Callable, Iterable

from interlock.core import Code
from interlock.pluscal import tree
from interlock.protocol.acts import Act
from interlock.protocol.standard import Op
from interlock.repair.flow import Flow, Point, act_of, operation_of
from interlock.topology.model import ANOMALIES

HAZARDS = (*ANOMALIES, Code.DUPLICATE_EFFECT)
EFFECTS = (Act.CALL_TOOL, Act.ISSUE)
USES = (Act.COMMIT, *EFFECTS)
"""Those that count as generated from the agent's context."""
CHOICES = (Act.CHOOSE_TOOL, Act.PIN_TOOL)
TOOL_CHANGES = (Act.CHANGE_TOOL, Act.REMOVE_TOOL)
SETTLEMENTS = (Act.CONFIRM, Act.RETRACT)


def does(*acts: Act, to: str | None = None) -> Callable[[Point], bool]:
    """A test for these acts, on any target or on one."""

    def test(point: Point) -> bool:
        found = act_of(point)
        return found is not None and found[0] in acts and to in (None, found[1])

    return test


def is_receive(point: Point) -> bool:
    operation = operation_of(point)
    return operation[0] is Op.RECEIVE if operation else does(Act.RECEIVE_OR_TIMEOUT)(point)


def unasked_receives(flow: Flow, starts: Iterable[Point]) -> set[Point]:
    """Those ahead that answer no send on the way. To run one again takes a new task in place of the last."""

    def is_send(point: Point) -> bool:
        operation = operation_of(point)
        return operation is not None and operation[0] is Op.SEND

    return set(filter(is_receive, flow.reached(starts, lambda p: is_send(p) or does(Act.COMMIT)(p))))


def in_context(flow: Flow, use: tree.Statement, store: str) -> set[Point]:
    """On each path to a statement, what last brought the store into the context or took it out."""
    uses_store, forgets = does(Act.READ, Act.COMMIT, to=store), does(Act.FORGET)
    return flow.latest(use, lambda point: uses_store(point) or forgets(point))


def reads_behind(flow: Flow, use: tree.Statement, store: str) -> list[tree.Statement]:
    return [each for each in in_context(flow, use, store) if each and does(Act.READ)(each)]


def known_tool(flow: Flow, effect: tree.Statement, tool: str) -> set[Point]:
    """On each path to a statement, where the agent last learnt what the tool is like."""
    return flow.latest(effect, does(*CHOICES, *TOOL_CHANGES, to=tool))


def last_writes(flow: Flow, statement: tree.Statement, store: str) -> set[Point]:
    """On each path to a statement, what last opened or settled a write to the store."""
    return flow.latest(statement, does(Act.COMMIT, *SETTLEMENTS, to=store))
