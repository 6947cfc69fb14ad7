"""The places in a process where a statement could go, and the steps that could be moved whole."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby

from interlock.core import listed
from interlock.pluscal import tree
from interlock.pluscal.expressions import Apply, Literal
from interlock.protocol.model import Role, written_label
from interlock.protocol.standard import Op
from interlock.repair.flow import operation_of
from interlock.topology import Resource

EMPTY_LABELS = ("none", "skipped")
"""For a message that says only that there is nothing to say."""


class Side(Enum):
    BEFORE = auto()
    AFTER = auto()
    ELSE = auto()
    """In the `else` that an `if` does not have yet."""


@dataclass(frozen=True, slots=True)
class Place:
    role: Role
    label: str
    statement: tree.Statement
    side: Side
    neighbours: tree.Block
    """The statements of the same block that belong to the same step."""
    rivals: tuple[tree.Block, ...] = ()
    """The other branches of the innermost `if` or `either`."""
    branch: str = ""
    """The name of its branch, such as `the else branch`, until a label begins a step of its own there."""
    path: str = ""
    """The same, or a better name from what the branch sends, such as `the reject path`."""

    @property
    def words(self) -> str:
        """Such as `on the reject path of e_decide in editor`."""
        if self.path:
            where = f"on {self.path} of"
        elif self.side is Side.BEFORE and self.statement is self.neighbours[0]:
            where = "at the start of"
        elif self.statement is self.neighbours[-1]:
            where = "at the end of"
        else:
            where = f"{self.side.name.lower()} line {self.statement.span.line}, in"
        return f"{where} {self.label} in {listed(self.role.agents)}"


@dataclass(frozen=True, slots=True)
class Segment:
    """A label, and the statements of its block up to the next label."""

    label: tree.Label
    statements: tree.Block

    @property
    def everything(self) -> list[tree.Statement]:
        return [self.label, *tree.statements(self.statements)]

    @property
    def operations(self) -> list[tuple[Op, str]]:
        return operations_in(self.statements)


def acquire_of(resource: Resource) -> Op:
    return Op(f"acquire_{resource.kind.lower()}")


def release_of(resource: Resource) -> Op:
    return Op(f"release_{resource.kind.lower()}")


def operations_in(block: tree.Block) -> list[tuple[Op, str]]:
    return [found for statement in tree.statements(block) if (found := operation_of(statement))]


def label_sent(statement: tree.Statement) -> str | None:
    if isinstance(statement, tree.MacroCall) and statement.macro.name == Op.SEND:
        label = written_label(statement.arguments[1])
        return label.value if label and isinstance(label.value, str) else None
    return None


def places(role: Role) -> list[Place]:
    """In the order of the text."""
    return list(_places(role, role.process.body, "", (), ("", "")))


def _places(
    role: Role, block: tree.Block, label: str, rivals: tuple[tree.Block, ...], names: tuple[str, str]
) -> Iterator[Place]:
    for is_label, group in groupby(block, lambda statement: isinstance(statement, tree.Label)):
        step = tuple(group)
        if is_label:
            label, names = step[-1].span.text, ("", "")
            continue
        yield Place(role, label, step[0], Side.BEFORE, step, rivals, *names)
        for statement in step:
            branches = tree.blocks(statement)
            for index, branch in enumerate(branches):
                if isinstance(statement, tree.While | tree.With):
                    yield from _places(role, branch, label, rivals, names)
                    continue
                others, own = branches[:index] + branches[index + 1 :], _names(statement, index)
                yield from _places(role, branch, label, others, own)
                if not branch:
                    yield Place(role, label, statement, Side.ELSE, (), others, *own)
            if not isinstance(statement, tree.Goto | tree.Return):
                yield Place(role, label, statement, Side.AFTER, step, rivals, *names)


def _names(statement: tree.Statement, index: int) -> tuple[str, str]:
    name = f"branch {index + 1}"
    if isinstance(statement, tree.If):
        name = f"the {'else' if index else 'if'} branch"
        match statement.condition:
            case Apply(form="eq" | "neq" as form, arguments=(_, Literal(value=str(value)))):
                name = f"the {value} path" if (form == "eq") == (index == 0) else name
    labels = {label for each in tree.blocks(statement)[index] if (label := label_sent(each))} - {
        *EMPTY_LABELS
    }
    return name, f"the {labels.pop()} path" if len(labels) == 1 and "branch" in name else name


def enclosing(block: tree.Block, wanted: Collection[tree.Statement]) -> tuple[tree.Block, int, int]:
    """The innermost block that has them all and may hold labels, and its first and last part with any."""
    having = [i for i, each in enumerate(block) if any(inner in wanted for inner in tree.statements((each,)))]
    if not isinstance(first := block[having[0]], tree.With):
        for inner in tree.blocks(first):
            if set(tree.statements(inner)).issuperset(wanted):
                return enclosing(inner, wanted)
    return block, having[0], having[-1]


def is_movable(run: Sequence[Segment]) -> bool:
    """No `goto` leaves it."""
    everything = [each for segment in run for each in segment.everything]
    inside = {each.name for each in everything if isinstance(each, tree.Label)}
    return all(segment.statements for segment in run) and all(
        each.target.name in inside for each in everything if isinstance(each, tree.Goto)
    )


def segment_lists(block: tree.Block) -> Iterator[list[Segment]]:
    """For this block and each block in it."""
    starts = [index for index, statement in enumerate(block) if isinstance(statement, tree.Label)]
    segments = []
    for start, end in zip(starts, [*starts[1:], len(block)], strict=False):
        label = block[start]
        assert isinstance(label, tree.Label)
        segments.append(Segment(label, block[start + 1 : end]))
    yield segments
    for statement in block:
        for inner in tree.blocks(statement):
            yield from segment_lists(inner)
