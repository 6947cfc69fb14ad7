"""Reads a workspace as a whole: parses its files, binds their names, and runs the lints."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from interlock.core import Code, Finding, FindingError, Severity, Source
from interlock.pluscal import Config, Module, parse_config, parse_module
from interlock.protocol.binding import Binding, bind
from interlock.protocol.files import SPEC_FILE, Workspace
from interlock.protocol.findings import tidied
from interlock.protocol.lints import declarations, operations
from interlock.protocol.lints.fixes import with_fixes
from interlock.protocol.lints.labels import label_findings
from interlock.protocol.lints.records import record_findings
from interlock.protocol.lints.results import result_findings
from interlock.protocol.lints.rules import user_rule_findings
from interlock.protocol.lints.safety import safety_findings
from interlock.protocol.lints.services import service_findings
from interlock.protocol.lints.unheeded import message_findings, trailing_findings, unnamed_rule_findings
from interlock.protocol.lints.uses import name_findings
from interlock.protocol.macros import macro_findings
from interlock.protocol.model import Protocol
from interlock.topology import Topology, read_topology
from interlock.topology.reader import MAX_FINDINGS

__all__ = ["Analysis", "analyse", "read_whole_topology", "tidied"]


def read_whole_topology(source: Source) -> tuple[Topology | None, tuple[Finding, ...]]:
    """With the findings in its expressions too, which leave the topology readable."""
    topology, findings = read_topology(source)
    if topology and (topology.contracts or topology.policies or '"policies"' in source.text):
        from interlock.contracts import expression_findings  # Most workspaces have none.

        findings += tuple(islice(expression_findings(topology), MAX_FINDINGS))
    return topology, findings


# An edit changes one file; the other two need not be read again.
_read_topology = lru_cache(maxsize=4)(read_whole_topology)
_parse_module = lru_cache(maxsize=4)(parse_module)
_parse_config = lru_cache(maxsize=4)(parse_config)


@dataclass(frozen=True, slots=True)
class Analysis:
    findings: tuple[Finding, ...]
    protocol: Protocol | None
    """None when any finding is an error."""
    topology: Topology | None = None
    module: Module | None = None


def analyse(workspace: Workspace) -> Analysis:
    topology, found = _read_topology(workspace.topology)
    findings = list(found)
    if workspace.spec is None:
        message, detail = f"there is no {SPEC_FILE} beside this file", "`interlock scaffold` writes one"
        findings.append(Finding(Code.UNREADABLE, message, workspace.topology.span(), detail))
        return Analysis(with_fixes(tidied(findings), workspace), None, topology)
    module, syntax = _parse_module(workspace.spec)
    config, config_syntax = _parse_config(workspace.config) if workspace.config else (None, ())
    findings += (*syntax, *config_syntax, *(safety_findings(module) if module.sound else ()))
    protocol = None
    try:
        if topology and module.algorithm:
            binding = bind(topology, module, module.algorithm, config)
            findings += _local_findings(binding)
            findings += _overall_findings(binding, config) if module.whole and not config_syntax else ()
            protocol = binding.protocol
        elif module.whole and not module.algorithm:
            message = "there is no algorithm in this module"
            detail = "it goes in a comment that begins (* --algorithm Protocol {"
            findings.append(Finding(Code.SYNTAX, message, module.header or workspace.spec.span(), detail))
    except FindingError as error:
        findings.append(error.finding)
    has_error = any(finding.severity is Severity.ERROR for finding in findings)
    return Analysis(
        with_fixes(tidied(findings), workspace), None if has_error else protocol, topology, module
    )


def _local_findings(binding: Binding) -> Iterator[Finding]:
    """What holds even if some other part did not parse."""
    protocol = binding.protocol
    module, algorithm = protocol.module, protocol.algorithm
    yield from binding.of_operations
    yield from macro_findings(binding.vocabulary)
    yield from declarations.module_findings(module)
    yield from declarations.todo_findings(protocol)
    yield from label_findings(protocol.topology, module, binding.bodies)
    yield from operations.step_findings(protocol)
    yield from operations.unreachable_findings(protocol)
    if module.sound:
        yield from binding.of_macro_calls
        yield from name_findings(protocol.topology, module, algorithm, binding.bodies)
        yield from record_findings(protocol, binding.bodies)
        yield from result_findings(protocol, binding.bodies)
        yield from message_findings(protocol, binding.bodies)


def _overall_findings(binding: Binding, config: Config | None) -> Iterator[Finding]:
    """What can be said only when everything has parsed."""
    protocol = binding.protocol
    yield from binding.of_settings
    yield from declarations.variable_findings(protocol.topology, protocol.algorithm, protocol.definitions)
    yield from declarations.process_findings(protocol)
    yield from service_findings(protocol)
    yield from unnamed_rule_findings(protocol, config)
    yield from trailing_findings(protocol.module)
    yield from user_rule_findings(protocol)
    # An operation that is misspelt, or still to be written, may be the missing use.
    if not (binding.of_operations or binding.of_macro_calls or any(declarations.todo_findings(protocol))):
        yield from operations.unused_findings(protocol, binding.bodies)
