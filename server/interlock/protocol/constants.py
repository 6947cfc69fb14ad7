"""Gives each constant its value, and each process its agents."""

from collections.abc import Mapping
from functools import cache

from interlock.core import MAX_NESTING, Code, Edit, Finding, Fix, Note
from interlock.pluscal import Config, Module, tree
from interlock.pluscal.config import MODEL_VALUE, Constant
from interlock.pluscal.expressions import Apply, Definition, Expr, Literal, Name
from interlock.protocol.findings import Findings
from interlock.protocol.standard import quoted
from interlock.topology import Topology


def bind_constants(
    topology: Topology, module: Module, config: Config | None, findings: Findings
) -> tuple[Constant, ...]:
    """The cfg's values, and each agent's id for its constant. With no cfg, those are all there is."""
    agents = {agent.constant: agent for agent in topology.agents}
    declared = {name.name: name for name in module.constant_names}
    defined = {definition.name.name for definition in module.all_definitions}
    values: dict[str, Constant] = {}
    misspelt = set()
    for constant in config.constants if config else ():
        name, value = constant.name.name, constant.value
        if name in values:
            findings.append(
                Finding(Code.DUPLICATE_NAME, f"{name} is given a value twice", constant.name.span)
            )
        elif name not in declared and name not in defined:
            if not (isinstance(value, Apply) and value.form == MODEL_VALUE):
                message = f"Protocol.tla has no constant {name}"
                detail = "add it to CONSTANTS there, or remove it here"
                findings.unknown(Code.IGNORED_SETTING, message, constant.name.span, declared, detail)
        elif isinstance(value, Name) and value.name not in defined:
            message = f"Protocol.tla does not define {value.name}"
            findings.unknown(Code.UNKNOWN_NAME, message, value.span, defined)
            misspelt.add(name)
        else:
            values[name] = constant
    for name, declaration in declared.items():
        agent, given = agents.get(name), values.get(name)
        if agent:
            identity = Literal(declaration.span, agent.id)
            values[name] = Constant(declaration.span, declaration, identity)
            if given and not (isinstance(given.value, Literal) and given.value.value == agent.id):
                findings.append(_wrong_identity(given, agent.id))
        if not given and name not in misspelt and (config or not agent):
            detail = f"add {name} = {quoted(agent.id) if agent else '...'} under CONSTANTS in Protocol.cfg"
            message = f"the constant {name} has no value" + ("" if agent else ", and is no agent of ir.json")
            findings.append(Finding(Code.DECLARATION_MISMATCH, message, declaration.span, detail))
    return tuple(values.values())


def _wrong_identity(constant: Constant, agent: str) -> Finding:
    name, text = constant.name.name, f"{constant.name.name} = {quoted(agent)}"
    fix = Fix(f"Change to {text}", (Edit(constant.span, text),))
    message = f"{name} stands for the agent {agent}, so its value must be {quoted(agent)}"
    return Finding(Code.DECLARATION_MISMATCH, message, constant.value.span, fixes=(fix,))


def definitions_of(module: Module, constants: tuple[Constant, ...]) -> dict[str, Definition]:
    written = {definition.name.name: definition for definition in module.all_definitions}
    return written | {
        constant.name.name: written[constant.value.name]
        if isinstance(constant.value, Name)
        else Definition(constant.span, constant.name, (), constant.value)
        for constant in constants
    }


def unfold(expr: Expr, definitions: Mapping[str, Definition]) -> Expr:
    """What a name stands for, through other names. A very long chain, or a circle, still gives a name."""
    for _ in range(MAX_NESTING):
        definition = definitions.get(expr.name) if isinstance(expr, Name) else None
        if definition is None or definition.parameters:
            break
        expr = definition.body
    return expr


def members(expr: Expr, definitions: Mapping[str, Definition]) -> dict[str, Expr] | None:
    """The strings in a set that is simple enough to read off, each with the expression that names it."""

    @cache  # Definitions can use one another so that a set is met exponentially often.
    def read(part: Expr, depth: int) -> dict[str, Expr] | None:
        match unfold(part, definitions):
            case Apply(form="finite_set_literal", arguments=items):
                values = [(unfold(item, definitions), item) for item in items]
                texts = [
                    (v.value, item)
                    for v, item in values
                    if isinstance(v, Literal) and isinstance(v.value, str)
                ]
                return dict(texts) if len(texts) == len(items) else None
            case Apply(form="cup" | "setminus" as form, arguments=(first, second)) if depth < MAX_NESTING:
                left, right = read(first, depth + 1), read(second, depth + 1)
                if left is not None and right is not None:
                    return (
                        left | right if form == "cup" else {k: v for k, v in left.items() if k not in right}
                    )
        return None

    return read(expr, 0)


def agents_of(
    process: tree.Process, topology: Topology, definitions: Mapping[str, Definition], findings: Findings
) -> tuple[str, ...]:
    identity = process.identity
    listing = identity if process.is_set else Apply(identity.span, "finite_set_literal", (identity,))
    named = members(listing, definitions)
    known = {agent.id for agent in topology.agents}
    strangers = [item for value, item in (named or {}).items() if value not in known]
    if named is None and isinstance(listing, Apply) and listing.form == "finite_set_literal":
        strangers = [item for item in listing.arguments if not isinstance(unfold(item, definitions), Literal)]
    constants = {agent.constant for agent in topology.agents} if strangers else set()
    for stranger in strangers:
        message = f"ir.json has no agent {stranger.span.text[:80]}"
        if stranger.span.text in constants:
            message, detail = f"{stranger.span.text} is not declared", "add it to CONSTANTS"
            findings.append(Finding(Code.DECLARATION_MISMATCH, message, stranger.span, detail))
        else:
            # A name that is declared is no slip of the finger, so only a new agent can be meant by it.
            meant = constants - definitions.keys() if stranger.span.text in definitions else constants
            detail = "add the agent to ir.json, or remove it here; after a rename, move its steps first"
            findings.unknown(Code.UNKNOWN_AGENT, message, stranger.span, meant, detail)
    if not named and not strangers:
        example = topology.agents[0]
        message = f"{process.name.name} must name the agents that run it"
        detail = f"list their constants, as in {process.name.name} \\in {{{example.constant}}}"
        note = Note(example.span, "the agents are declared here")
        findings.append(Finding(Code.UNKNOWN_AGENT, message, identity.span, detail, (note,)))
    return tuple(agent for agent in named or () if agent in known)
