"""The typed tree of a module and its PlusCal algorithm."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from interlock.core import Source, Span
from interlock.pluscal.expressions import Definition, Expr, Name
from interlock.pluscal.plain import PlainText


@dataclass(frozen=True, slots=True, eq=False)
class Label:
    """Stands in a block just before the statement that it labels."""

    span: Span
    name: str


@dataclass(frozen=True, slots=True, eq=False)
class Assign:
    """Each target is a variable, or an `index` of a target. Several are joined by `||`."""

    span: Span
    targets: tuple[Expr, ...]
    values: tuple[Expr, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Await:
    span: Span
    condition: Expr


@dataclass(frozen=True, slots=True, eq=False)
class Assert:
    span: Span
    condition: Expr


@dataclass(frozen=True, slots=True, eq=False)
class Print:
    span: Span
    value: Expr


@dataclass(frozen=True, slots=True, eq=False)
class Skip:
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class If:
    span: Span
    condition: Expr
    then: Block
    otherwise: Block


@dataclass(frozen=True, slots=True, eq=False)
class While:
    span: Span
    condition: Expr
    body: Block


@dataclass(frozen=True, slots=True, eq=False)
class Either:
    span: Span
    branches: tuple[Block, ...]


@dataclass(frozen=True, slots=True, eq=False)
class With:
    span: Span
    variables: tuple[Variable, ...]
    body: Block


@dataclass(frozen=True, slots=True, eq=False)
class Goto:
    span: Span
    target: Name


@dataclass(frozen=True, slots=True, eq=False)
class MacroCall:
    span: Span
    macro: Name
    arguments: tuple[Expr, ...]


@dataclass(frozen=True, slots=True, eq=False)
class ProcedureCall:
    span: Span
    procedure: Name
    arguments: tuple[Expr, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Return:
    span: Span


Statement = (
    Label
    | Assign
    | Await
    | Assert
    | Print
    | Skip
    | If
    | While
    | Either
    | With
    | Goto
    | MacroCall
    | ProcedureCall
    | Return
)
Block = tuple[Statement, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Variable:
    """`name = value`, or `name \\in value` when `chosen`; a bare `name` has no value."""

    span: Span
    name: Name
    value: Expr | None
    chosen: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Macro:
    span: Span
    name: Name
    parameters: tuple[Name, ...]
    body: Block


@dataclass(frozen=True, slots=True, eq=False)
class Procedure:
    span: Span
    name: Name
    parameters: tuple[Variable, ...]
    variables: tuple[Variable, ...]
    body: Block


@dataclass(frozen=True, slots=True, eq=False)
class Process:
    """`process (name \\in identity)` when `is_set`, else `process (name = identity)`."""

    span: Span
    name: Name
    identity: Expr
    is_set: bool
    variables: tuple[Variable, ...]
    body: Block


Owner = Process | Procedure
"""What has a body and variables of its own."""


@dataclass(frozen=True, slots=True, eq=False)
class Algorithm:
    span: Span
    header: Span
    """From `--algorithm` to where the declarations may begin."""
    braced: bool
    """Whether it is in the syntax with braces, not the one with `begin` and `end`."""
    declarations: Span | None
    """The whole `variables` section."""
    variables: tuple[Variable, ...]
    definitions: tuple[Definition, ...]
    macros: tuple[Macro, ...]
    procedures: tuple[Procedure, ...]
    processes: tuple[Process, ...]

    @property
    def owners(self) -> tuple[Owner, ...]:
        return (*self.procedures, *self.processes)


@dataclass(frozen=True, slots=True, eq=False)
class NameList:
    """An `EXTENDS`, `CONSTANTS` or `VARIABLES` statement."""

    span: Span
    names: tuple[Name, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Module:
    source: Source
    plain: PlainText
    whole: bool = False
    """False after a syntax error: then the tree holds only the parts that parse."""
    name: Name | None = None
    header: Span | None = None
    extends: NameList | None = None
    constants: tuple[NameList, ...] = ()
    variables: tuple[NameList, ...] = ()
    recursive: tuple[Name, ...] = ()
    definitions: tuple[Definition, ...] = ()
    assumptions: tuple[Expr, ...] = ()
    instances: tuple[Name, ...] = ()
    """The modules whose names an unnamed `INSTANCE` brings in."""
    algorithm: Algorithm | None = None
    footer: Span | None = None
    sound: bool = False
    """Whether each syntax error cost only its own process, or only what is below the algorithm."""

    @property
    def constant_names(self) -> tuple[Name, ...]:
        return tuple(name for statement in self.constants for name in statement.names)

    @property
    def all_definitions(self) -> tuple[Definition, ...]:
        return self.definitions + (self.algorithm.definitions if self.algorithm else ())


def blocks(statement: Statement) -> tuple[Block, ...]:
    match statement:
        case If():
            return statement.then, statement.otherwise
        case While() | With():
            return (statement.body,)
        case Either():
            return statement.branches
    return ()


def statements(block: Block) -> Iterator[Statement]:
    """Every statement of a block, nested ones too, in the order of the text."""
    for statement in block:
        yield statement
        for inner in blocks(statement):
            yield from statements(inner)


def expressions(statement: Statement) -> tuple[Expr, ...]:
    """The statement's own expressions, without those of its blocks."""
    match statement:
        case Assign():
            return statement.targets + statement.values
        case Await() | Assert() | If() | While():
            return (statement.condition,)
        case Print():
            return (statement.value,)
        case With():
            return tuple(variable.value for variable in statement.variables if variable.value)
        case MacroCall() | ProcedureCall():
            return statement.arguments
    return ()
