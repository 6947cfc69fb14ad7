"""Decides which finding gets which fix."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice

from interlock.core import Code, Edit, Finding, FindingError, Fix, Span
from interlock.pluscal import Module, parse_config, parse_module
from interlock.pluscal.expressions import Literal
from interlock.protocol.acts import ACTS
from interlock.protocol.binding import Binding, bind
from interlock.protocol.files import CONFIG_FILE, SPEC_FILE, TOPOLOGY_FILE, Workspace
from interlock.protocol.lints.fixes.declaring import declaration
from interlock.protocol.lints.fixes.operations import Operations, Proposal
from interlock.protocol.scaffold import scaffold, scaffold_edits
from interlock.protocol.standard import OPS
from interlock.protocol.vocabulary import macro_texts
from interlock.topology import Agent, read_topology

# Each costs about as much as the analysis itself. The rest are offered once these are dealt with.
_MOST_DECLARATIONS = 8
_MOST_CHOICES = 4


def with_fixes(findings: Iterable[Finding], workspace: Workspace) -> tuple[Finding, ...]:
    offers = _Offers(workspace)
    return tuple(
        replace(finding, fixes=(*finding.fixes, *more)) if (more := offers.of(finding)) else finding
        for finding in findings
    )


class _Offers:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.declared: dict[str, list[Fix]] = {}

    def of(self, finding: Finding) -> list[Fix]:
        span, spec = finding.span, self.workspace.spec
        match finding.code:
            case Code.UNDECLARED_LABEL if self._operations:
                return self._operations.label_fixes(span)
            case Code.UNKNOWN_CHANNEL | Code.UNKNOWN_RESOURCE | Code.UNKNOWN_STORE | Code.UNKNOWN_TOOL:
                return self._declare_target(span)
            case Code.UNKNOWN_AGENT:
                return self._declare(self._agent(span))
            case Code.UNREADABLE if spec is None:
                files = SPEC_FILE if self.workspace.config else f"{SPEC_FILE} and {CONFIG_FILE}"
                return self._update(f"Create {files} from {TOPOLOGY_FILE}")
            case Code.SYNTAX if spec and span.source == spec and not spec.text.strip():
                return self._update(f"Write the protocol's scaffold from {TOPOLOGY_FILE}")
            case Code.UNKNOWN_NAME if span.text not in OPS and span.text not in ACTS:
                pass
            case Code.ALTERED_MACRO if not finding.fixes:
                return self._update(f"Update the protocol from {TOPOLOGY_FILE}")
            case Code.DECLARATION_MISMATCH | Code.MISSING_PROCESS | Code.UNKNOWN_NAME if self._lags(span):
                return self._update(f"Update the protocol from {TOPOLOGY_FILE}")
            case Code.UNKNOWN_NAME:
                return self._declare_target(span)
        return []

    @cached_property
    def module(self) -> Module | None:
        return parse_module(self.workspace.spec)[0] if self.workspace.spec else None

    @cached_property
    def binding(self) -> Binding | None:
        topology, _ = read_topology(self.workspace.topology)
        config = parse_config(self.workspace.config)[0] if self.workspace.config else None
        with suppress(FindingError):
            if topology and self.module and self.module.algorithm:
                return bind(topology, self.module, self.module.algorithm, config)
        return None

    @cached_property
    def _operations(self) -> Operations | None:
        return Operations(self.binding) if self.binding else None

    def _declare_target(self, span: Span) -> list[Fix]:
        return (
            self._declare(islice(self._operations.proposals(span), _MOST_CHOICES)) if self._operations else []
        )

    def _declare(self, proposals: Iterable[Proposal]) -> list[Fix]:
        fixes: list[Fix] = []
        for title, section, entry in proposals:
            if title not in self.declared and len(self.declared) < _MOST_DECLARATIONS:
                self.declared[title] = declaration(self.workspace, self.module, title, section, entry)
            fixes += self.declared.get(title, ())
        return fixes

    def _agent(self, span: Span) -> Iterator[Proposal]:
        """The span is an end of a channel, or a constant or string in a process's first line."""
        name = span.text
        if span.source == self.workspace.spec and self.binding:
            definition = self.binding.protocol.definitions.get(name)
            if name.startswith('"'):
                name = name[1:-1]
            elif definition is None:
                name = name[:1].lower() + name[1:]
            else:
                name = str(definition.body.value) if isinstance(definition.body, Literal) else ""
            if span.text not in (f'"{name}"', Agent(name, span).constant):
                return
        yield f"Declare the agent {name}", "agents", {"id": name}

    def _lags(self, span: Span) -> bool:
        """Whether a finding at this span is about something that the scaffold adds."""
        if not self.binding:
            return False
        protocol = self.binding.protocol
        generated = [agent.constant for agent in protocol.topology.agents]
        generated += macro_texts(protocol.topology, ACTS)
        return span == protocol.algorithm.header or span.text in generated

    def _update(self, title: str) -> list[Fix]:
        return [Fix(title, self._scaffold_edits)] if self._scaffold_edits else []

    @cached_property
    def _scaffold_edits(self) -> tuple[Edit, ...]:
        try:
            scaffold(self.workspace)  # It refuses edits whose result would not parse.
            return tuple(scaffold_edits(self.workspace))
        except FindingError:
            return ()
