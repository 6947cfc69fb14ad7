"""`Protocol.tla` declares what `ir.json` does, and every agent has one finished process."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from interlock.core import Code, Edit, Finding, Fix, Note, listed
from interlock.pluscal import Module, parse_expression, tree
from interlock.pluscal.expressions import Apply, Definition, Literal, shape
from interlock.protocol import bookkeeping
from interlock.protocol.acts import records_of
from interlock.protocol.constants import unfold
from interlock.protocol.model import Protocol, Role, shared_variables
from interlock.protocol.standard import initial_text, quoted
from interlock.topology import Topology

_RUN_SCAFFOLD = "`interlock scaffold` brings the declarations up to date, and keeps your text"


def module_findings(module: Module) -> Iterator[Finding]:
    if module.name and module.name.name != "Protocol":
        fix = Fix("Change to Protocol", (Edit(module.name.span, "Protocol"),))
        message = "the module must have its file's name, Protocol"
        yield Finding(Code.DECLARATION_MISMATCH, message, module.name.span, fixes=(fix,))
    for statement in module.variables:
        message = "variables are declared inside the algorithm"
        detail = "if this is a generated translation, delete it: it is made anew for every check"
        yield Finding(Code.DECLARATION_MISMATCH, message, statement.span, detail)


def variable_findings(
    topology: Topology, algorithm: tree.Algorithm, definitions: Mapping[str, Definition]
) -> Iterator[Finding]:
    declared = {variable.name.name: variable for variable in algorithm.variables}
    for name, target in shared_variables(topology).items():
        variable, wanted = declared.get(name), initial_text(target)
        notes = (Note(target.span, f"{target.id} is in ir.json"),)
        if variable is None:
            message = f"{name} is in ir.json, but the algorithm does not declare it"
            yield Finding(Code.DECLARATION_MISMATCH, message, algorithm.header, _RUN_SCAFFOLD, notes)
        elif _initial_text(variable, definitions) != wanted:
            fix = Fix(f"Change to {name} = {wanted}", (Edit(variable.span, f"{name} = {wanted}"),))
            message = f"{name} must start as {wanted}, to agree with ir.json"
            yield Finding(Code.DECLARATION_MISMATCH, message, variable.span, notes=notes, fixes=(fix,))
    for name, wanted in bookkeeping.declarations(topology).items():
        record = records_of(topology).get(name)
        variable, subject = declared.get(name), name if record else "a retractable store"
        remarks = (Note(record.span, f"{record.id} is in ir.json"),) if record else ()
        if variable is None:
            message = (
                f"{subject} is in ir.json, but the algorithm does not declare {'it' if record else name}"
            )
            yield Finding(Code.DECLARATION_MISMATCH, message, algorithm.header, _RUN_SCAFFOLD, remarks)
        elif variable.chosen or not variable.value or shape(variable.value) != _shape_of(wanted):
            text = f"{name} = {wanted}".replace("\n", variable.span.source.newline)
            fix = Fix(f"Declare {name} as ir.json does", (Edit(variable.span, text),))
            message = f"the declaration of {name} does not agree with ir.json"
            yield Finding(
                Code.DECLARATION_MISMATCH, message, variable.name.span, _RUN_SCAFFOLD, remarks, (fix,)
            )


@lru_cache(maxsize=256)
def _shape_of(text: str) -> object:
    expr = parse_expression(text)
    return expr and shape(expr)


def _initial_text(variable: tree.Variable, definitions: Mapping[str, Definition]) -> str | None:
    match variable.value and not variable.chosen and unfold(variable.value, definitions):
        case Apply(form="tuple_literal", arguments=()):
            return "<<>>"
        case Literal(value=value):
            return quoted(value) if isinstance(value, str) else str(value)
    return None


def process_findings(protocol: Protocol) -> Iterator[Finding]:
    topology, algorithm, roles = protocol.topology, protocol.algorithm, protocol.roles
    runs: dict[str, Role] = {}
    for role in roles:
        for agent in role.agents:
            if (first := runs.setdefault(agent, role)) is not role:
                note = Note(first.process.name.span, "its first process")
                span = role.process.identity.span
                yield Finding(Code.DUPLICATE_NAME, f"{agent} has two processes", span, notes=(note,))
    # A process that names no agent is reported already, and may be the missing one.
    for idle in topology.agents if all(role.agents for role in roles) else ():
        if idle.id not in runs:
            note = Note(idle.span, f"{idle.id} is in ir.json")
            message, detail = f"the agent {idle.id} has no process", "`interlock scaffold` adds one"
            yield Finding(Code.MISSING_PROCESS, message, algorithm.header, detail, (note,))


def todo_findings(protocol: Protocol) -> Iterator[Finding]:
    for role in protocol.roles:
        process = role.process
        if all(isinstance(statement, tree.Label | tree.Skip) for statement in process.body):
            comments = protocol.module.plain.comments_in(process.span)
            if todo := next((comment for comment in comments if "TODO" in comment.text), None):
                message = f"what {listed(role.agents) or process.name.name} does is still a TODO"
                detail = "write the steps here; if the agent really does nothing, delete this comment"
                yield Finding(Code.UNFINISHED_BODY, message, todo, detail)
