"""Finds the declarations that were generated for what has since left the topology."""

import re
from collections import Counter
from collections.abc import Iterable

from interlock.pluscal import Config, Module
from interlock.pluscal.expressions import Literal
from interlock.pluscal.plain import without_strings
from interlock.protocol import bookkeeping
from interlock.protocol.model import shared_variables
from interlock.protocol.scaffold.conjuncts import Part
from interlock.protocol.vocabulary import is_generated
from interlock.topology import Agent, Topology

_WORD = re.compile(r"\w+")


def leftovers(topology: Topology, module: Module, config: Config, parts: Iterable[Part]) -> set[str]:
    """The variables and constants that only their declarations and the generated parts still mention."""
    code = without_strings(module.plain.text)
    generated = [part for part in parts if part.subject]
    everywhere = Counter(_WORD.findall(code))

    def mentions(some: Iterable[Part]) -> Counter[str]:
        return Counter(word for part in some for word in _WORD.findall(code, part.span.start, part.span.end))

    current = {"pc", *shared_variables(topology)}
    in_generated = mentions(generated)
    subjects = {part.subject for part in generated} - current
    variables = {name for name in subjects if everywhere[name] - in_generated[name] <= 1}

    variables |= _unused_records(topology, module, code)

    # The parts about a variable that stays, though not in the topology, stay too, with the agents in them.
    rewritten = mentions(part for part in generated if part.subject in current or part.subject in variables)
    agents = _agent_constants(module, config, in_generated) - {agent.constant for agent in topology.agents}
    return variables | {name for name in agents if everywhere[name] - rewritten[name] <= 1}


def _unused_records(topology: Topology, module: Module, code: str) -> set[str]:
    """The variables that were declared for stores and tools, and that only generated macros still mention."""
    assert module.algorithm
    macros = [macro.span for macro in module.algorithm.macros if is_generated(macro)]
    if not macros:
        return set()
    mentions = Counter(_WORD.findall(code))
    mentions.subtract(word for span in macros for word in _WORD.findall(code, span.start, span.end))
    former = (each for each in module.algorithm.variables if bookkeeping.is_declared_so(each))
    current = {*bookkeeping.declarations(topology), *shared_variables(topology)}
    return {variable.name.name for variable in former if mentions[variable.name.name] <= 1} - current


def _agent_constants(module: Module, config: Config, in_generated: Counter[str]) -> set[str]:
    """The constants that have an agent's kind of value or, with no value, an agent's place."""
    values = {constant.name.name: constant.value for constant in config.constants}
    return {
        name.name
        for name in module.constant_names
        if (
            isinstance(value, Literal) and Agent(str(value.value), name.span).constant == name.name
            if (value := values.get(name.name))
            else name.name in in_generated
        )
    }
