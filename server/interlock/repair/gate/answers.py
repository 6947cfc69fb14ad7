"""Which conditions only test what a standard macro has answered, and so are a part of a prevention."""

from collections.abc import Iterator

from interlock.pluscal import tree
from interlock.pluscal.expressions import Apply, Expr, Literal, Name, shape
from interlock.protocol.acts import Act
from interlock.repair.flow import Flow, act_of
from interlock.repair.grounds import EFFECTS, does


def holding_back(flow: Flow) -> set[tree.Statement]:
    """The tests that may rightly keep an effect from starting.

    Its grounds are retracted, its tool is not the one that was chosen, or it has run already.
    """
    found: set[tree.Statement] = set()
    for effect in filter(does(*EFFECTS), flow.label_of):
        assert isinstance(effect, tree.MacroCall)
        deciders = (decider for layer in flow.deciders([effect]) for decider in layer)
        found.update(each for each in deciders if _holds_back(flow, each, effect))
    return found


def only_tests(flow: Flow, test: tree.Statement, act: Act, target: str = "") -> bool:
    """Whether it is an `if` with nothing but that act's `ok` in its condition."""
    return isinstance(test, tree.If) and all(
        _is_answer(flow, test, atom, act, target) for atom in atoms(test.condition)
    )


def _holds_back(flow: Flow, test: tree.Statement, effect: tree.MacroCall) -> bool:
    tool, key = effect.arguments[0].span.text, shape(effect.arguments[1])

    def is_reason(atom: Expr) -> bool:
        match atom:
            case Apply(form="in" | "notin", arguments=(member, keys)):
                return shape(member) == key and _is_field(keys, tool, "ran")
        return (
            _is_field(atom, tool, "listed")
            or _is_answer(flow, test, atom, Act.CHECK_TOOL, tool)
            or _is_answer(flow, test, atom, Act.AWAIT_FINAL, "")
        )

    return isinstance(test, tree.If) and all(map(is_reason, atoms(test.condition)))


def _is_answer(flow: Flow, test: tree.Statement, atom: Expr, act: Act, target: str) -> bool:
    setters = flow.setters(test, atom.name) if isinstance(atom, Name) else set()
    return {act_of(each) for each in setters if each} == {(act, target)}


def _is_field(expr: Expr, tool: str, field: str) -> bool:
    match expr:
        case Apply(form="index", arguments=(Name(name=name), Literal(value=value))):
            return (name, value) == (tool, field)
    return False


def atoms(condition: Expr) -> Iterator[Expr]:
    """What it joins with "and", "or" and "not"."""
    match condition:
        case Apply(form="land" | "lor" | "lnot", arguments=parts):
            yield from (atom for part in parts for atom in atoms(part))
        case Apply(form="eq" | "neq", arguments=(flag, Literal(value=bool()))):
            yield flag
        case _:
            yield condition
