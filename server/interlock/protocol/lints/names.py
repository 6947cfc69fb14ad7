"""The names that a module declares. Each stands for one thing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum, auto

from interlock.core import Code, Finding, Note, Span
from interlock.pluscal import Module, tree
from interlock.pluscal.expressions import Binder, Definition, Name

STANDARD_MODULES: Mapping[str, Mapping[str, int]] = {
    "Naturals": {},
    "Integers": {},
    "Sequences": {"Seq": 1, "Len": 1, "Append": 2, "Head": 1, "Tail": 1, "SubSeq": 3, "SelectSeq": 2},
    "FiniteSets": {"Cardinality": 1, "IsFiniteSet": 1},
    "TLC": {
        "Print": 2, "PrintT": 1, "Assert": 2, "JavaTime": 0, "TLCGet": 1, "TLCSet": 2, "Permutations": 1,
        "SortSeq": 2, "RandomElement": 1, "Any": 0, "ToString": 1, "TLCEval": 1,
    },
    "Bags": {
        "IsABag": 1, "BagToSet": 1, "SetToBag": 1, "BagIn": 2, "EmptyBag": 0, "BagUnion": 1, "SubBag": 1,
        "BagOfAll": 2, "BagCardinality": 1, "CopiesIn": 2, "(+)": 2, "(-)": 2, "\\sqsubseteq": 2,
    },
}  # fmt: skip
ALWAYS_EXTENDED = ("Integers", "Sequences", "TLC")
"""The copy that TLC checks extends these, whatever the user's file does."""

_BUILT_IN_INFIX = ("~>", "-+->", "\\cdot")
_GENERATED = ("vars", "ProcSet", "Init", "Next", "Spec", "Terminating", "Termination")

Rank = tuple[int, ...]
"""The order in which TLA+ sees things: the text's, with the algorithm's parts where its translation goes."""


class Stage(IntEnum):
    """The parts of a translation, in order."""

    GLOBALS = auto()
    DEFINE = auto()
    LOCALS = auto()
    BODIES = auto()
    STEPS = auto()


class Kind(Enum):
    """Each value is how a message calls it."""

    OPERATOR = "a standard operator"
    GENERATED = "a name of PlusCal's own"
    CONSTANT = "a constant"
    DEFINITION = "a definition"
    GLOBAL = "a variable"
    LOCAL = "a process's or procedure's own variable"
    STEP = "a label, process or procedure"
    MACRO = "a macro"
    BOUND = "a name for a value"


@dataclass(frozen=True, slots=True)
class Symbol:
    kind: Kind
    span: Span | None = None
    rank: Rank = ()
    arity: int | None = 0
    """None where it is not known."""
    owner: tree.Owner | None = None

    def __str__(self) -> str:
        return f"a variable of {self.owner.name.name}" if self.owner else self.kind.value


def clash(name: Name, first: Symbol) -> Finding:
    notes = (Note(first.span, "declared here"),) if first.span else ()
    return Finding(
        Code.DUPLICATE_NAME, f"{name.name} is already {first}", name.span, "choose another name", notes
    )


def own_variables(owner: tree.Owner) -> tuple[tree.Variable, ...]:
    return (*owner.parameters, *owner.variables) if isinstance(owner, tree.Procedure) else owner.variables


def defines_function(definition: Definition) -> bool:
    """Whether it has the form `f[x \\in S] == ...`, which may use its own name."""
    return isinstance(definition.body, Binder) and definition.body.span == definition.span


class SymbolTable:
    def __init__(self, module: Module, algorithm: tree.Algorithm) -> None:
        self.symbols: dict[str, Symbol] = {}
        self.shared: set[str] = set()
        """The variables that several processes or procedures each have."""
        self.findings: list[Finding] = []
        self._translation = (module.plain.translation or algorithm.span.after).start
        self._declare_given(module, algorithm)
        self._declare_module(module, algorithm)
        self._declare_algorithm(algorithm)

    def rank(self, stage: Stage) -> Rank:
        return self._translation, stage

    def _declare_given(self, module: Module, algorithm: tree.Algorithm) -> None:
        extended = (*(module.extends.names if module.extends else ()), *module.instances)
        for home in (*ALWAYS_EXTENDED, *(name.name for name in extended)):
            for operator, arity in STANDARD_MODULES.get(home, {}).items():
                self.symbols[operator] = Symbol(Kind.OPERATOR, arity=arity)
        self.symbols |= dict.fromkeys(_BUILT_IN_INFIX, Symbol(Kind.OPERATOR, arity=2))
        variables = ("pc", "defaultInitValue", *(("stack",) if algorithm.procedures else ()))
        for names, stage in ((variables, Stage.GLOBALS), (_GENERATED, Stage.LOCALS)):
            self.symbols |= dict.fromkeys(names, Symbol(Kind.GENERATED, rank=self.rank(stage)))

    def _declare_module(self, module: Module, algorithm: tree.Algorithm) -> None:
        for constant in module.constant_names:
            self._declare(constant, Symbol(Kind.CONSTANT, constant.span, (constant.span.start,), None))
        recursive = {name.name for name in module.recursive}
        for place, definitions in (
            ((), module.definitions),
            (self.rank(Stage.DEFINE), algorithm.definitions),
        ):
            for definition in definitions:
                name, span = definition.name, definition.span
                known_from = span.start if defines_function(definition) else span.end
                rank = (*place, 0 if name.name in recursive else known_from)
                self._declare(name, Symbol(Kind.DEFINITION, name.span, rank, len(definition.parameters)))

    def _declare_algorithm(self, algorithm: tree.Algorithm) -> None:
        for variable in algorithm.variables:
            self._declare(variable.name, Symbol(Kind.GLOBAL, variable.name.span, self.rank(Stage.GLOBALS)))
        # The translator renames what two processes both declare, and a label that is also a variable.
        for owner in algorithm.owners:
            names = [variable.name for variable in own_variables(owner)]
            self._require_distinct(names, Kind.LOCAL)
            self.shared |= {name.name for name in names if name.name in self.symbols}
            for name in names:
                symbol = Symbol(Kind.LOCAL, name.span, self.rank(Stage.LOCALS), owner=owner)
                self._declare(name, symbol, may_share=(Kind.LOCAL,))
        for owner in algorithm.owners:
            labels = (Name(s.span, s.name) for s in tree.statements(owner.body) if isinstance(s, tree.Label))
            for name in (owner.name, *labels):
                symbol = Symbol(Kind.STEP, name.span, self.rank(Stage.STEPS), None)
                self._declare(name, symbol, may_share=(Kind.GLOBAL, Kind.LOCAL, Kind.STEP))
        self._require_distinct((owner.name for owner in algorithm.owners), Kind.STEP)
        self._require_distinct((macro.name for macro in algorithm.macros), Kind.MACRO)

    def _declare(self, name: Name, symbol: Symbol, may_share: tuple[Kind, ...] = ()) -> None:
        if name.name == "self" and symbol.kind in (Kind.CONSTANT, Kind.GLOBAL, Kind.LOCAL):
            self.findings.append(clash(name, Symbol(Kind.GENERATED)))
        elif (
            first := self.symbols.setdefault(name.name, symbol)
        ) is not symbol and first.kind not in may_share:
            self.findings.append(clash(name, first))

    def _require_distinct(self, names: Iterable[Name], kind: Kind) -> None:
        seen: dict[str, Name] = {}
        for name in names:
            if (first := seen.setdefault(name.name, name)) is not name:
                self.findings.append(clash(name, Symbol(kind, first.span)))
