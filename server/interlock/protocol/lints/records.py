"""A protocol leaves the bookkeeping of stores and tools to their macros, and looks only at what is public."""

from collections.abc import Iterator, Mapping

from interlock.core import Code, Edit, Finding, Fix, listed
from interlock.pluscal import tree
from interlock.pluscal.expressions import Apply, Call, Expr, Literal, Name, children, root_variable
from interlock.pluscal.plain import without_strings
from interlock.protocol.acts import ACTS, HEARD, operands_of, outputs_of
from interlock.protocol.bookkeeping import MESSAGE, PUBLIC_FIELDS
from interlock.protocol.findings import Findings
from interlock.protocol.model import Protocol
from interlock.protocol.standard import noun_of
from interlock.protocol.vocabulary import PRIVATE_NAME, called_by, is_generated
from interlock.topology import Store, Tool

_CHANGED_BY = {
    "store": "use commit",
    "tool": "use call_tool, issue, change_tool or remove_tool",
    "channel": "use send or receive: with a retractable store, each message carries what it rests on",
}


def record_findings(protocol: Protocol, bodies: Mapping[tree.Owner, tree.Block]) -> list[Finding]:
    if not protocol.records:
        return []
    uses, algorithm = _Uses(protocol), protocol.algorithm
    for statement in (each for body in bodies.values() for each in tree.statements(body)):
        uses.statement(statement)
    own = (variable for owner in algorithm.owners for variable in owner.variables)
    for value in (variable.value for variable in (*algorithm.variables, *own) if variable.value):
        uses.expression(value)
    for definition in protocol.module.all_definitions:
        # One above the algorithm sees no variables, and may give a parameter the name of one.
        if definition.span.start > algorithm.span.start:
            uses.expression(definition.body)
    return [
        *uses.findings,
        *_private_names(protocol),
        *_captured_names(algorithm, {*uses.records, *uses.channels}),
    ]


def _captured_names(algorithm: tree.Algorithm, kept: set[str]) -> Iterator[Finding]:
    """The translator replaces a macro's parameter also where a standard macro inside it uses that name."""
    naming: set[str] = set()
    for macro in algorithm.macros:
        if is_generated(macro) or called_by(macro) & naming:
            naming.add(macro.name.name)
            for parameter in (each for each in macro.parameters if each.name in kept):
                message = f"{parameter.name} is in ir.json, and the standard macros called here use that name"
                yield Finding(Code.DUPLICATE_NAME, message, parameter.span, "rename this parameter")


def _private_names(protocol: Protocol) -> Iterator[Finding]:
    module, algorithm = protocol.module, protocol.algorithm
    generated = [macro.span for macro in algorithm.macros if is_generated(macro)]
    generated += (variable.span for variable in algorithm.variables if variable.name.name == HEARD)
    end, reported = module.footer.start if module.footer else len(module.source.text), set()
    for found in PRIVATE_NAME.finditer(without_strings(module.plain.text), 0, end):
        span = module.source.span(*found.span())
        if found[0] not in reported and not any(each.contains(span) for each in generated):
            reported.add(found[0])
            message = "names that begin with _ are kept for the macros of stores and tools"
            yield Finding(Code.DUPLICATE_NAME, message, span, f"choose another name for {found[0]}")


class _Uses:
    def __init__(self, protocol: Protocol) -> None:
        topology = protocol.topology
        self.findings = Findings()
        self.records = protocol.records
        self.macros = ACTS.keys() - protocol.definitions.keys()
        self.channels = {channel.variable for channel in topology.channels if topology.has_retractions}

    def statement(self, statement: tree.Statement) -> None:
        values = tree.expressions(statement)
        targets = statement.targets if isinstance(statement, tree.Assign) else ()
        if isinstance(statement, tree.MacroCall):
            values, targets = operands_of(statement), outputs_of(statement)
        for value in values:
            root = root_variable(value) if value in targets else None
            if root and (root.name in self.records or root.name in self.channels):
                record = self.records.get(root.name)
                noun = noun_of(record) if record else "channel"
                message = f"{root.name} is a {noun}, and cannot be assigned"
                self.findings.append(Finding(Code.WRONG_ARGUMENTS, message, value.span, _CHANGED_BY[noun]))
            else:
                self.expression(value)

    def expression(self, expr: Expr) -> None:
        pending = [expr]
        while pending:
            match part := pending.pop():
                case Apply(form="index", arguments=(Name(name=name), Literal() as field)) if (
                    name in self.records
                ):
                    self._field(self.records[name], field)
                case Name(name=name) if name in self.records:
                    self._bare(self.records[name], part)
                case Apply(form="index", arguments=(entry, Literal(value=value))) if (
                    value == MESSAGE and self._is_entry(entry)
                ):
                    pending += children(entry)
                case Call(operator=Name(name=name)) if name in self.macros:
                    pass  # A macro that is used as a value is reported as that.
                case Apply(form="eq" | "neq", arguments=sides) if self._spells_out_queue(sides):
                    message = "with a retractable store, a channel holds more than its messages"
                    detail = f"compare its Len, and each message as in Head(channel).{MESSAGE}"
                    self.findings.append(Finding(Code.WRONG_ARGUMENTS, message, part.span, detail))
                case _ if self._is_entry(part):
                    message = (
                        f"with a retractable store, the message itself is {part.span.text[:80]}.{MESSAGE}"
                    )
                    self._incomplete(part, message, MESSAGE)
                case _:
                    pending += children(part)

    def _spells_out_queue(self, sides: tuple[Expr, ...]) -> bool:
        """As in `jobs = <<"go">>`."""
        return any(isinstance(side, Name) and side.name in self.channels for side in sides) and any(
            isinstance(side, Apply) and side.form == "tuple_literal" and side.arguments for side in sides
        )

    def _is_entry(self, expr: Expr) -> bool:
        match expr:
            case (
                Call(operator=Name(name="Head"), arguments=(Name(name=name),))
                | Apply(form="index", arguments=(Name(name=name), _))
            ):
                return name in self.channels
        return False

    def _field(self, record: Store | Tool, field: Literal) -> None:
        public = PUBLIC_FIELDS[type(record)]
        if field.value not in public:
            message = f"{record.variable} has no field {field.span.text[:80]} for you to use"
            known = public if field.span.text.isidentifier() else ()
            self.findings.unknown(Code.UNKNOWN_NAME, message, field.span, known, _fields(record))

    def _bare(self, record: Store | Tool, name: Expr) -> None:
        message = f"{record.variable} is a {noun_of(record)}, not a value: {_fields(record)}"
        self._incomplete(name, message, PUBLIC_FIELDS[type(record)][0])

    def _incomplete(self, expr: Expr, message: str, field: str) -> None:
        fix = Fix(f"Add .{field}", (Edit(expr.span.after, f".{field}"),))
        self.findings.append(Finding(Code.WRONG_ARGUMENTS, message, expr.span, fixes=(fix,)))


def _fields(record: Store | Tool) -> str:
    return f"write {listed((f'{record.variable}.{field}' for field in PUBLIC_FIELDS[type(record)]), 'or')}"
