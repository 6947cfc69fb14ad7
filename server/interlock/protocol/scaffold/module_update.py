"""The edits that bring `Protocol.tla` up to date."""

import re
from collections.abc import Iterator

from interlock.core import Code, Edit, Finding, FindingError
from interlock.pluscal import Config, Module
from interlock.protocol.constants import agents_of, bind_constants, definitions_of
from interlock.protocol.findings import Findings
from interlock.protocol.lints.declarations import variable_findings
from interlock.protocol.properties import PropertyReader
from interlock.protocol.scaffold import conjuncts, templates
from interlock.protocol.scaffold.layout import above_comments, item_removal, past_comments, removal
from interlock.protocol.scaffold.leftovers import leftovers
from interlock.protocol.scaffold.macro_update import macro_edits
from interlock.topology import Topology

_EMPTY_SECTION = re.compile(r"\s*variables?\b")


class ModuleUpdate:
    def __init__(self, topology: Topology, module: Module, config: Config) -> None:
        if not (module.algorithm and module.algorithm.braced and module.algorithm.processes):
            message = "only an algorithm that has processes, written with braces, can be updated"
            detail = f"edit the declarations by hand, or move {module.source.name} away to get a new one"
            raise FindingError(Finding(Code.SYNTAX, message, module.header or module.source.span(), detail))
        self.topology, self.module, self.algorithm, self.plain = (
            topology,
            module,
            module.algorithm,
            module.plain,
        )
        self.definitions = definitions_of(module, bind_constants(topology, module, config, Findings()))
        self.declarations = templates.declarations(topology)
        self.parts = conjuncts.generated_parts(module)
        self.wanted = self._wanted(config)
        self.added = [name for name, parts in self.wanted.items() if parts and name not in self.definitions]
        """The definitions that the module gains."""
        self.stale = leftovers(topology, module, config, (p for parts in self.parts.values() for p in parts))
        """The variables and constants that it loses."""

    def edits(self) -> Iterator[Edit]:
        yield from self._constants()
        yield from self._variables()
        yield from macro_edits(self.topology, self.algorithm, self.plain)
        yield from self._processes()
        yield from self._definitions()

    def _wanted(self, config: Config) -> dict[str, templates.Conjuncts]:
        """A channel that the user has bounded in a constraint of their own gets no second, lower bound."""
        bounds = PropertyReader(self.topology, self.definitions, set(), Findings()).read(config).bounds
        usual = max((bound.most for bound in bounds.values()), default=None)
        wanted = templates.definitions(self.topology, usual or conjuncts.usual_bound(self.parts))
        ours = self.definitions.get(templates.BOUND)
        written = {part.subject for part in self.parts.get(ours, ())} if ours else set()
        elsewhere = bounds.keys() - written
        return wanted | {
            templates.BOUND: {c: t for c, t in wanted[templates.BOUND].items() if c not in elsewhere}
        }

    def _constants(self) -> Iterator[Edit]:
        module = self.module
        missing = [agent.constant for agent in self.topology.agents if agent.constant not in self.definitions]
        for statement in module.constants:
            kept = [name for name in statement.names if name.name not in self.stale]
            if not kept:
                yield removal(self.plain, statement.span)
                continue
            for name in statement.names:
                if name.name in self.stale:
                    yield item_removal(self.plain, name.span, is_last=name.span.start > kept[-1].span.start)
            if missing and statement.span.end < self.algorithm.span.start:
                yield Edit(statement.span.after, "".join(f", {name}" for name in missing))
                missing = []
        if missing:
            above = module.extends.span if module.extends else module.header
            assert above
            yield Edit(past_comments(self.plain, above), f"\n\nCONSTANTS {', '.join(missing)}")

    def _variables(self) -> Iterator[Edit]:
        algorithm, section = self.algorithm, self.algorithm.declarations
        for finding in variable_findings(self.topology, algorithm, self.definitions):
            yield from (edit for fix in finding.fixes for edit in fix.edits)
        declared = {variable.name.name for variable in algorithm.variables}
        lines = "".join(f"\n  {text};" for name, text in self.declarations.items() if name not in declared)
        if section and declared <= self.stale and not lines:
            yield removal(self.plain, section)
            return
        for variable in algorithm.variables:
            if variable.name.name in self.stale:
                yield item_removal(self.plain, variable.span)
        if not lines:
            return
        if section and section.text[-1] not in ";," and algorithm.variables[-1].name.name not in self.stale:
            yield Edit(section.after, ";")
        if not section and (empty := _EMPTY_SECTION.match(self.plain.text, algorithm.header.end)):
            section = self.module.source.span(*empty.span())
        yield Edit(
            past_comments(self.plain, section or algorithm.header),
            lines if section else f"\nvariables{lines}",
        )

    def _processes(self) -> Iterator[Edit]:
        topology, processes = self.topology, self.algorithm.processes
        running = {
            a for process in processes for a in agents_of(process, topology, self.definitions, Findings())
        }
        # A process with the agent's name is the agent's, even while its constant is missing.
        named = {process.name.name for process in processes}
        place = past_comments(self.plain, processes[-1].span)
        for agent in topology.agents:
            if agent.id not in running and agent.process not in named:
                yield Edit(place, f"\n\n{templates.process(agent, templates.stub(agent, topology))}")

    def _definitions(self) -> Iterator[Edit]:
        module, managed = self.module, {"pc", *self.declarations, *self.stale}
        for definition, parts in self.parts.items():
            yield from conjuncts.definition_edits(
                module, definition, parts, self.wanted[definition.name.name], managed
            )
        assert module.footer
        for name in self.added:
            text = f"{templates.definition(name, self.wanted[name].values())}\n\n"
            # The others may use AllDone, and a definition must come before its uses.
            users = (d for d in self.parts if name == templates.ALL_DONE and d.name.name in templates.AT_END)
            first = next(users, None)
            yield Edit(above_comments(self.plain, first.span) if first else module.footer.before, text)
