"""Every name in an expression stands for one thing, which is defined before it is used."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from interlock.core import Code, Edit, Finding, Fix, Note, Span, counted, unknown_name
from interlock.pluscal import Module, tree
from interlock.pluscal.expressions import (
    Apply,
    Binder,
    Call,
    Definition,
    Expr,
    Let,
    Literal,
    Name,
    children,
    root_variable,
)
from interlock.protocol.standard import Op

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

_GENERATED = ("vars", "ProcSet", "Init", "Next", "Spec", "Terminating", "Termination")
_PYTHONISMS = {"&&": "/\\", "||": "\\/", "&": "/\\", "|": "\\/", "/": "\\div", "//": "\\div", "**": "^"}

# The order in which TLA+ sees things: the text's, with the algorithm's parts where its translation goes.
_Rank = tuple[int, ...]
_GLOBALS, _DEFINE, _LOCALS, _BODIES, _STEPS = range(5)


@dataclass(frozen=True, slots=True)
class _Symbol:
    kind: str
    rank: _Rank = ()
    span: Span | None = None
    arity: int | None = 0
    """None where it is not known."""


_Scope = Mapping[str, _Symbol]
_Owner = tree.Process | tree.Procedure


def name_findings(
    module: Module, algorithm: tree.Algorithm, bodies: Mapping[_Owner, tree.Block]
) -> list[Finding]:
    names = _Names(module, algorithm)
    for definition in module.definitions:
        names.definition(definition, {}, (definition.span.start,))
    for assumption in module.assumptions:
        names.expression(assumption, {}, (assumption.span.start,))
    for definition in algorithm.definitions:
        names.definition(definition, {}, (names.translation, _DEFINE, definition.span.start))
    names.initial_values(algorithm.variables, {})
    for owner, body in bodies.items():
        names.body(owner, body)
    return names.findings


class _Names:
    def __init__(self, module: Module, algorithm: tree.Algorithm) -> None:
        self.module = module
        self.algorithm = algorithm
        self.findings: list[Finding] = []
        self.translation = (module.plain.translation or algorithm.span.after).start
        self.in_bodies = (self.translation, _BODIES)
        self.symbols: dict[str, _Symbol] = {}
        self._declare_module()
        self._declare_algorithm()

    def _declare_module(self) -> None:
        module = self.module
        extended = [
            name.name for name in (*(module.extends.names if module.extends else ()), *module.instances)
        ]
        for home in (*ALWAYS_EXTENDED, *extended):
            for operator, arity in STANDARD_MODULES.get(home, {}).items():
                self.symbols[operator] = _Symbol(f"an operator of {home}", arity=arity)
        for generated in ("pc", "stack") if self.algorithm.procedures else ("pc",):
            self.symbols[generated] = _Symbol(
                "a name that PlusCal keeps for itself", (self.translation, _GLOBALS)
            )
        for generated in _GENERATED:
            self.symbols[generated] = _Symbol(
                "a name that PlusCal keeps for itself", (self.translation, _LOCALS)
            )
        self.symbols["defaultInitValue"] = _Symbol(
            "a name that PlusCal keeps for itself", (self.translation,)
        )
        for constant in module.constant_names:
            self._declare(constant, _Symbol("a constant", (constant.span.start,), constant.span, None))
        recursive = {name.name for name in module.recursive}
        for definition in module.all_definitions:
            place = (self.translation, _DEFINE) if definition in self.algorithm.definitions else ()
            name, span = definition.name, definition.span
            is_function = isinstance(definition.body, Binder) and definition.body.span == span
            rank = () if name.name in recursive else (*place, span.start if is_function else span.end)
            self._declare(name, _Symbol("a definition", rank, name.span, len(definition.parameters)))

    def _declare_algorithm(self) -> None:
        algorithm = self.algorithm
        for variable in algorithm.variables:
            self._declare(
                variable.name, _Symbol("a variable", (self.translation, _GLOBALS), variable.name.span)
            )
        owners: tuple[_Owner, ...] = (*algorithm.procedures, *algorithm.processes)
        # The translator renames those of these that clash with a variable or with one another.
        for owner in owners:
            mine = _Symbol(f"a variable of {owner.name.name}", (self.translation, _LOCALS))
            for name in _own_variables(owner):
                self._declare(name, mine, may_share=("a variable of",))
        step = _Symbol("a label or process", (self.translation, _STEPS), arity=None)
        for owner in owners:
            labels = [Name(s.span, s.name) for s in tree.statements(owner.body) if isinstance(s, tree.Label)]
            for name in (owner.name, *labels):
                self._declare(name, step, may_share=("a variable", "a label"))
        for names in ([macro.name for macro in algorithm.macros], [owner.name for owner in owners]):
            self._require_distinct(names)
        for owner in owners:
            self._require_distinct(_own_variables(owner))

    def _declare(self, name: Name, symbol: _Symbol, may_share: tuple[str, ...] = ()) -> None:
        first = self.symbols.setdefault(name.name, symbol)
        if first is not symbol and not first.kind.startswith(may_share):
            self._clash(name, first)

    def _require_distinct(self, names: Iterable[Name]) -> None:
        seen: dict[str, Name] = {}
        for name in names:
            if (first := seen.setdefault(name.name, name)) is not name:
                self._clash(name, _Symbol("declared", span=first.span))

    def _clash(self, name: Name, first: _Symbol) -> None:
        notes = (Note(first.span, "declared here"),) if first.span else ()
        message = f"{name.name} is already {first.kind}"
        self.findings.append(Finding(Code.DUPLICATE_NAME, message, name.span, "choose another name", notes))

    def initial_values(self, variables: Iterable[tree.Variable], scope: _Scope) -> None:
        for variable in variables:
            if variable.value:
                self.expression(variable.value, scope, self.in_bodies)

    def body(self, owner: _Owner, block: tree.Block) -> None:
        own = {name.name: _Symbol("a variable", span=name.span) for name in _own_variables(owner)}
        scope = {**own, "self": _Symbol("the agent itself")}
        self.initial_values(owner.variables, scope)
        self._block(block, scope)

    def _block(self, block: tree.Block, scope: _Scope) -> None:
        for statement in block:
            inner, values = scope, tree.expressions(statement)
            targets: tuple[Expr, ...] = ()
            match statement:
                case tree.With():
                    values = ()
                    for variable in statement.variables:
                        self.initial_values([variable], inner)
                        inner = self._binding([variable.name], inner, self.in_bodies)
                case tree.Assign():
                    targets = statement.targets
                case tree.MacroCall():  # the first argument is bound to the topology, not here
                    values = statement.arguments[1:]
                    targets = values if statement.macro.name == Op.RECEIVE else ()
                case tree.ProcedureCall():
                    self._procedure_call(statement)
            known = len(self.findings)
            for value in values:
                self.expression(value, scope, self.in_bodies)
            for target in targets if known == len(self.findings) else ():
                self._assignable(target, scope)
            for nested in tree.blocks(statement):
                self._block(nested, inner)

    def _assignable(self, target: Expr, scope: _Scope) -> None:
        root = root_variable(target)
        symbol = root and (scope.get(root.name) or self.symbols.get(root.name))
        if not symbol or symbol.kind != "a variable":
            message = f"{target.span.text[:80]} cannot be assigned" + (
                f": it is {symbol.kind}" if symbol else ""
            )
            self.findings.append(
                Finding(Code.WRONG_ARGUMENTS, message, target.span, "a variable is needed here")
            )

    def _procedure_call(self, call: tree.ProcedureCall) -> None:
        procedures = {procedure.name.name: procedure for procedure in self.algorithm.procedures}
        name = call.procedure
        if name.name in procedures:
            self._require_arity(name, len(procedures[name.name].parameters), len(call.arguments))
        else:
            message = f"there is no procedure {name.name}"
            self.findings.append(unknown_name(Code.UNKNOWN_NAME, message, name.span, procedures))

    def definition(self, definition: Definition, scope: _Scope, here: _Rank) -> None:
        self.expression(definition.body, self._binding(definition.parameters, scope, here), here)

    def expression(self, expr: Expr, scope: _Scope, here: _Rank) -> None:
        match expr:
            case Name():
                self._use(expr, scope, here, whole=True)
            case Literal():
                pass
            case Apply(form="index", arguments=(Name() as table, key)):
                self._use(table, scope, here, whole=isinstance(key, Literal) and key.span.text.isidentifier())
                self.expression(key, scope, here)
            case Call():
                if (
                    symbol := self._use(expr.operator, scope, here, whole=False)
                ) and symbol.arity is not None:
                    self._require_arity(expr.operator, symbol.arity, len(expr.arguments))
                for argument in expr.arguments:
                    self.expression(argument, scope, here)
            case Binder():
                for domain in children(expr)[:-1]:
                    self.expression(domain, scope, here)
                names = [name for bound in expr.bounds for name in bound.names]
                self.expression(expr.body, self._binding(names, scope, here), here)
            case Let():
                for definition in expr.definitions:
                    scope = self._binding([definition.name], scope, here)
                    self.definition(definition, scope, here)
                self.expression(expr.body, scope, here)
            case Apply():
                for argument in expr.arguments:
                    self.expression(argument, scope, here)

    def _binding(self, names: Iterable[Name], scope: _Scope, here: _Rank) -> _Scope:
        """TLA+ lets no name hide another."""
        inner = dict(scope)
        for name in names:
            outer = inner.get(name.name) or self.symbols.get(name.name)
            if outer and outer.rank <= here:
                self._clash(name, outer)
            inner[name.name] = _Symbol("a name for a value", span=name.span, arity=None)
        return inner

    def _use(self, name: Name, scope: _Scope, here: _Rank, whole: bool) -> _Symbol | None:
        symbol = scope.get(name.name) or self.symbols.get(name.name)
        if symbol is None:
            if not self._may_be_renamed(name.name, here):
                self.findings.append(self._unknown(name, scope))
        elif symbol.rank > here:
            message = f"{name.name} is {symbol.kind} that is not yet known here"
            detail = (
                "move what uses it further down: a definition that reads variables goes below the algorithm"
            )
            self.findings.append(Finding(Code.UNKNOWN_NAME, message, name.span, detail))
        elif whole and here == self.in_bodies and symbol.kind.startswith("a variable of"):
            message = f"{name.name} is {symbol.kind}, not of this process"
            self.findings.append(Finding(Code.UNKNOWN_NAME, message, name.span, _DECLARE.format(name.name)))
        return symbol

    def _may_be_renamed(self, name: str, here: _Rank) -> bool:
        """Below the algorithm, the second `msg` is known by the translator's name for it, such as `msg_e`."""
        stems = (self.symbols.get(name[:end]) for end, character in enumerate(name) if character == "_")
        return here > self.in_bodies and any(stem and stem.kind.startswith("a variable of") for stem in stems)

    def _unknown(self, name: Name, scope: _Scope) -> Finding:
        if meant := _PYTHONISMS.get(name.name):
            fix = Fix(f"Change to {meant}", (Edit(name.span, meant),))
            return Finding(Code.UNKNOWN_NAME, f"{name.name} is written {meant}", name.span, fixes=(fix,))
        home = next(
            (module for module, operators in STANDARD_MODULES.items() if name.name in operators), None
        )
        if home and (extends := self.module.extends):
            fix = Fix(f"Add {home} to EXTENDS", (Edit(extends.span.after, f", {home}"),))
            return Finding(Code.UNKNOWN_NAME, f"{name.name} needs {home} in EXTENDS", name.span, fixes=(fix,))
        values = [known for known, symbol in self.symbols.items() if not symbol.kind.startswith("a label")]
        detail = _DECLARE.format(name.name) if "self" in scope and name.name.islower() else ""
        candidates = [*values, *scope, "TRUE", "FALSE"]
        return unknown_name(
            Code.UNKNOWN_NAME, f"{name.name} is not declared", name.span, candidates, detail=detail
        )

    def _require_arity(self, name: Name, wanted: int, given: int) -> None:
        if wanted != given:
            message = f"{name.name} takes {counted(wanted, 'argument')}, not {given}"
            self.findings.append(Finding(Code.WRONG_ARGUMENTS, message, name.span))


_DECLARE = 'a process declares its own variables under its first line: variables {} = "";'


def _own_variables(owner: _Owner) -> list[Name]:
    parameters = owner.parameters if isinstance(owner, tree.Procedure) else ()
    return [variable.name for variable in (*parameters, *owner.variables)]
