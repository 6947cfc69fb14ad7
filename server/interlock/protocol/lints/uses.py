"""Every name in an expression is known where it is used, and is used as what it is."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from interlock.core import Code, Edit, Finding, Fix, counted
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
from interlock.protocol.acts import ACTS, operands_of, outputs_of
from interlock.protocol.findings import MOST_FINDINGS, Findings
from interlock.protocol.lints.names import (
    STANDARD_MODULES,
    Kind,
    Rank,
    Stage,
    Symbol,
    SymbolTable,
    clash,
    defines_function,
    own_variables,
)
from interlock.protocol.lints.undeclared import DECLARE, undeclared
from interlock.protocol.standard import OPS
from interlock.topology import Topology

_PYTHONISMS = {
    "not": "~", "&&": "/\\", "||": "\\/", "&": "/\\", "|": "\\/", "/": "\\div", "//": "\\div", "**": "^",
}  # fmt: skip
_MOVE_UP = "a process sees only the definitions above the line (* --algorithm, so move it there"
_MOVE_DOWN = "move what uses it further down: a definition that reads variables goes below the algorithm"


def name_findings(
    topology: Topology, module: Module, algorithm: tree.Algorithm, bodies: Mapping[tree.Owner, tree.Block]
) -> list[Finding]:
    table = SymbolTable(module, algorithm)
    uses = _Uses(module, algorithm, table, {label for each in topology.channels for label in each.labels})
    # A definition may speak of a process that did not parse.
    for definition in module.definitions if module.whole else ():
        uses.here = (definition.span.start,)
        uses.definition(definition)
    for assumption in module.assumptions if module.whole else ():
        uses.here = (assumption.span.start,)
        uses.expression(assumption)
    for definition in algorithm.definitions:
        uses.here = (*table.rank(Stage.DEFINE), definition.span.start)
        uses.definition(definition)
    uses.here = table.rank(Stage.BODIES)
    uses.initial_values(algorithm.variables)
    for owner, body in bodies.items():
        uses.body(owner, body)
    return table.findings + uses.findings


def _macro_as_value(name: Name, macro: tree.Macro | None) -> Finding:
    """As in `x := read(doc)`, which is how Python would have it."""
    parameters = [each.name.lstrip("_") for each in macro.parameters] if macro else ["..."]
    if (act := ACTS.get(name.name)) and (not macro or len(parameters) == len(act.parameters)):
        parameters = list(act.parameters)
    message = f"{name.name} is a macro, which has no value: any answer goes into a variable that it is given"
    detail = f"make it a statement of its own: {name.name}({', '.join(parameters)});"
    return Finding(Code.UNKNOWN_NAME, message, name.span, detail)


class _Uses:
    def __init__(
        self, module: Module, algorithm: tree.Algorithm, table: SymbolTable, labels: set[str]
    ) -> None:
        self.findings = Findings()
        self.here: Rank = ()
        self.scope: dict[str, Symbol] = {}
        self.symbols = table.symbols
        self.in_bodies = table.rank(Stage.BODIES)
        self.extends = module.extends
        self.procedures = {procedure.name.name: procedure for procedure in algorithm.procedures}
        self.macros = {macro.name.name: macro for macro in algorithm.macros}
        self.in_procedure = False
        self.owner: tree.Owner | None = None
        self.shared = table.shared
        self.labels = labels
        self.hidden: set[Symbol] = set()

    def body(self, owner: tree.Owner, block: tree.Block) -> None:
        self.scope = {v.name.name: Symbol(Kind.LOCAL, v.name.span, owner=owner) for v in own_variables(owner)}
        self.in_procedure = isinstance(owner, tree.Procedure)
        self.owner = owner
        self.scope["self"] = Symbol(Kind.GENERATED)
        self.initial_values(own_variables(owner))
        self._block(block)

    def initial_values(self, variables: Iterable[tree.Variable]) -> None:
        for variable in variables:
            if variable.value:
                self.expression(variable.value)

    def definition(self, definition: Definition) -> None:
        with self._nested():
            for parameter in definition.parameters:
                self._bind(parameter)
            self.expression(definition.body)

    def expression(self, expr: Expr) -> None:
        match expr:
            case Name():
                self._require_arity(expr, self._use(expr), 0)
            case Apply(form="index", arguments=(Name() as table, key)):
                # `msg[Other]` reads another process's variable; `msg.label` cannot.
                is_field = isinstance(key, Literal) and key.span.text.isidentifier()
                self._require_arity(table, self._use(table, may_be_foreign=not is_field), 0)
                self.expression(key)
            case Apply():
                if expr.form in ("record_literal", "set_of_records"):
                    self._require_distinct_fields(expr.arguments[::2])
                for argument in expr.arguments:
                    self.expression(argument)
            case Call():
                self._call(expr)
            case Binder():
                for domain in dict.fromkeys(children(expr)[:-1]):
                    self.expression(domain)
                with self._nested():
                    for name in (name for bound in expr.bounds for name in bound.names):
                        self._bind(name)
                    self.expression(expr.body)
            case Let():
                self._let(expr)

    def _call(self, call: Call) -> None:
        name = call.operator.name
        if (name in self.macros or name in ACTS or name in OPS) and not self._lookup(call.operator):
            self.findings.append(_macro_as_value(call.operator, self.macros.get(name)))
            return
        self._require_arity(call.operator, self._use(call.operator), len(call.arguments))
        for argument in call.arguments:
            if isinstance(argument, Name):  # It may be an operator, as in `SelectSeq(queue, IsUrgent)`.
                self._use(argument)
            else:
                self.expression(argument)

    def _let(self, let: Let) -> None:
        with self._nested():
            for definition in let.definitions:
                if not (is_function := defines_function(definition)):
                    self.definition(definition)
                self._bind(definition.name, len(definition.parameters))
                if is_function:
                    self.definition(definition)
            self.expression(let.body)

    def _block(self, block: tree.Block) -> None:
        for statement in block:
            if isinstance(statement, tree.With):
                with self._nested():
                    for variable in statement.variables:
                        self.initial_values([variable])
                        self._bind(variable.name)
                    self._block(statement.body)
            elif not isinstance(statement, tree.Label):
                self._statement(statement)
                for nested in tree.blocks(statement):
                    self._block(nested)

    def _statement(self, statement: tree.Statement) -> None:
        values = tree.expressions(statement)
        targets = statement.targets if isinstance(statement, tree.Assign) else ()
        if isinstance(statement, tree.MacroCall):
            # Its target is bound to the topology, not here.
            values, targets = operands_of(statement), outputs_of(statement)
        elif isinstance(statement, tree.ProcedureCall):
            self._procedure_call(statement)
        known = len(self.findings)
        for value in values:
            self.expression(value)
        for target in targets if known == len(self.findings) else ():
            self._require_variable(target)

    def _procedure_call(self, call: tree.ProcedureCall) -> None:
        name = call.procedure
        if procedure := self.procedures.get(name.name):
            self._require_arity(name, Symbol(Kind.STEP, arity=len(procedure.parameters)), len(call.arguments))
        else:
            self.findings.unknown(
                Code.UNKNOWN_NAME, f"there is no procedure {name.name}", name.span, self.procedures
            )

    @contextmanager
    def _nested(self) -> Iterator[None]:
        outer = len(self.scope)
        yield
        while len(self.scope) > outer:
            self.scope.popitem()

    def _bind(self, name: Name, arity: int | None = None) -> None:
        """TLA+ lets no name hide another. One name that is hidden all over is one mistake."""
        outer = self._lookup(name)
        if outer and outer.rank <= self.here and outer not in self.hidden:
            self.hidden.add(outer)
            self.findings.append(clash(name, outer))
        self.scope.setdefault(name.name, Symbol(Kind.BOUND, name.span, arity=arity))

    def _lookup(self, name: Name) -> Symbol | None:
        return self.scope.get(name.name) or self.symbols.get(name.name)

    def _use(self, name: Name, may_be_foreign: bool = False) -> Symbol | None:
        symbol = self._lookup(name)
        if symbol is None:
            if not self._may_be_renamed(name.name) and len(self.findings) < MOST_FINDINGS:
                self._unknown(name)
        elif symbol.rank > self.here:
            message = f"{name.name} is {symbol}, which is not yet known here"
            is_for_a_process = self.here == self.in_bodies and symbol.kind is Kind.DEFINITION
            detail = _MOVE_UP if is_for_a_process else _MOVE_DOWN
            self.findings.append(Finding(Code.UNKNOWN_NAME, message, name.span, detail))
        elif not may_be_foreign and self._is_foreign(name, symbol):
            message = f"{name.name} is {symbol}, and is not known here"
            self.findings.append(Finding(Code.UNKNOWN_NAME, message, name.span, DECLARE.format(name.name)))
        return symbol

    def _is_foreign(self, name: Name, symbol: Symbol) -> bool:
        """A procedure may use its caller's variable, unless the translator has to rename that."""
        if symbol.owner is None or name.name in self.scope or self.here != self.in_bodies:
            return False
        return not self.in_procedure or name.name in self.shared

    def _may_be_renamed(self, name: str) -> bool:
        """Below the algorithm, the second `msg` is known by the translator's name for it, such as `msg_e`."""
        stems = (self.symbols.get(name[:end]) for end, character in enumerate(name[:200]) if character == "_")
        return self.here > self.in_bodies and any(stem and stem.kind is Kind.LOCAL for stem in stems)

    def _unknown(self, name: Name) -> None:
        home = next((home for home, operators in STANDARD_MODULES.items() if name.name in operators), None)
        if meant := _PYTHONISMS.get(name.name):
            message, fix = (
                f"{name.name} is written {meant}",
                Fix(f"Change to {meant}", (Edit(name.span, meant),)),
            )
            self.findings.append(Finding(Code.UNKNOWN_NAME, message, name.span, fixes=(fix,)))
        elif home and self.extends:
            fix = Fix(f"Add {home} to EXTENDS", (Edit(self.extends.span.after, f", {home}"),))
            message = f"{name.name} needs {home} in EXTENDS"
            self.findings.append(Finding(Code.UNKNOWN_NAME, message, name.span, fixes=(fix,)))
        else:
            visible = ChainMap(self.scope, self.symbols)
            self.findings.append(undeclared(name, visible, self.owner, self.labels))

    def _require_arity(self, name: Name, symbol: Symbol | None, given: int) -> None:
        if symbol and symbol.arity is not None and symbol.arity != given:
            message = f"{name.name} takes {counted(symbol.arity, 'argument')}, not {given}"
            self.findings.append(Finding(Code.WRONG_ARGUMENTS, message, name.span))

    def _require_variable(self, target: Expr) -> None:
        root = root_variable(target)
        symbol = root and self._lookup(root)
        if not (root and symbol and symbol.kind in (Kind.GLOBAL, Kind.LOCAL)) or self._is_foreign(
            root, symbol
        ):
            message = f"{target.span.text[:80]} cannot be assigned" + (f": it is {symbol}" if symbol else "")
            detail = "a variable is needed here"
            if isinstance(target, Literal):
                detail += ", such as msg; test its value afterwards, with if"
            self.findings.append(Finding(Code.WRONG_ARGUMENTS, message, target.span, detail))

    def _require_distinct_fields(self, fields: Iterable[Expr]) -> None:
        seen = set()
        for field in fields:
            if field.span.text in seen:
                message = f"this record has two fields called {field.span.text}"
                self.findings.append(Finding(Code.DUPLICATE_NAME, message, field.span))
            seen.add(field.span.text)
