"""Binds a module to its topology and cfg: constants, expanded bodies, step graphs and properties."""

from collections.abc import Mapping
from dataclasses import dataclass

from interlock.pluscal import Config, Module, tree
from interlock.protocol.completions import with_completions
from interlock.protocol.constants import agents_of, bind_constants, definitions_of
from interlock.protocol.findings import Findings
from interlock.protocol.macros import Expander
from interlock.protocol.model import Protocol, Role, assigned_variables
from interlock.protocol.properties import PropertyReader
from interlock.protocol.step_builder import StepBuilder, first_label
from interlock.protocol.vocabulary import Vocabulary
from interlock.topology import Topology


@dataclass(frozen=True, slots=True)
class Binding:
    """After a syntax error, what seems to be missing may be in the part that did not parse.

    So the findings are kept apart by how much of the workspace must have parsed for them to hold.
    """

    protocol: Protocol
    vocabulary: Vocabulary
    bodies: Mapping[tree.Owner, tree.Block]
    """With the user's macros expanded."""
    of_operations: Findings
    of_macro_calls: Findings
    of_settings: Findings


def bind(topology: Topology, module: Module, algorithm: tree.Algorithm, config: Config | None) -> Binding:
    of_operations, of_macro_calls, of_settings = Findings(), Findings(), Findings()
    constants = bind_constants(topology, module, config, of_settings)
    definitions = definitions_of(module, constants)

    vocabulary = Vocabulary(topology, algorithm)
    expander = Expander(algorithm, of_macro_calls, vocabulary.acts)
    builder = StepBuilder(vocabulary, module, of_operations)
    bodies = {owner: expander.expand(owner.body) for owner in algorithm.owners}
    graphs = {owner: builder.build(body, owner.span) for owner, body in bodies.items()}
    callable_steps = {label: step for each in algorithm.procedures for label, step in graphs[each].items()}
    roles = tuple(
        Role(
            process,
            agents_of(process, topology, definitions, of_settings),
            first_label(process.body),
            {**graphs[process], **callable_steps},
        )
        for process in algorithm.processes
    )

    properties = PropertyReader(topology, definitions, assigned_variables(roles), of_settings).read(config)
    protocol = Protocol(topology, module, algorithm, constants, definitions, roles, properties)
    return Binding(with_completions(protocol), vocabulary, bodies, of_operations, of_macro_calls, of_settings)
