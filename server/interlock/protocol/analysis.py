"""Reads a workspace as a whole: parses its files, binds their names, and runs the lints."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from interlock.core import Code, Finding, FindingError, Severity, Span
from interlock.pluscal import Config, Module, parse_config, parse_module, tree
from interlock.protocol.constants import agents_of, bind_constants, definitions_of
from interlock.protocol.files import SPEC_FILE, Workspace
from interlock.protocol.lints import declarations, operations
from interlock.protocol.lints.labels import label_findings
from interlock.protocol.lints.names import name_findings
from interlock.protocol.lints.safety import safety_findings
from interlock.protocol.macros import Expander, macro_findings
from interlock.protocol.model import Protocol, Role, assigned_variables
from interlock.protocol.properties import PropertyReader
from interlock.protocol.step_builder import StepBuilder, first_label
from interlock.topology import Topology, read_topology

_MOST_FINDINGS = 100
_IGNORE = re.compile(r"(?:\\\*|//).*\binterlock:\s*ignore\[([\w, -]+)\]")

# An edit changes one file; the other two need not be read again.
_read_topology = lru_cache(maxsize=4)(read_topology)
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
        return Analysis(tidied(findings), None, topology)
    module, syntax = _parse_module(workspace.spec)
    config, config_syntax = _parse_config(workspace.config) if workspace.config else (None, ())
    findings += (*syntax, *config_syntax, *safety_findings(module))
    protocol = None
    try:
        if topology and module.algorithm:
            protocol = _bind(topology, module, module.algorithm, None if config_syntax else config, findings)
        elif module.whole and not module.algorithm:
            message = "there is no algorithm in this module"
            detail = "it goes in a comment that begins (* --algorithm Protocol {"
            findings.append(Finding(Code.SYNTAX, message, module.header or workspace.spec.span(), detail))
    except FindingError as error:
        findings.append(error.finding)
    except RecursionError:
        message = "the macros or definitions are nested too deeply, or define one another in a circle"
        findings.append(Finding(Code.TOO_LARGE, message, module.header or workspace.spec.span()))
    has_error = any(finding.severity is Severity.ERROR for finding in findings)
    return Analysis(tidied(findings), None if has_error else protocol, topology, module)


def _bind(
    topology: Topology,
    module: Module,
    algorithm: tree.Algorithm,
    config: Config | None,
    findings: list[Finding],
) -> Protocol:
    # After a syntax error, what seems to be missing may be in the part that did not parse.
    if_whole: list[Finding] = []
    constants = bind_constants(topology, module, config, if_whole)
    definitions = definitions_of(module, constants)

    owners: tuple[tree.Process | tree.Procedure, ...] = (*algorithm.procedures, *algorithm.processes)
    expander = Expander(algorithm, if_whole)
    bodies = {owner: expander.expand(owner.body) for owner in owners}
    builder = StepBuilder(topology, module, findings)
    graphs = {owner: builder.build(body, owner.span) for owner, body in bodies.items()}
    callable_steps = {
        label: step for procedure in algorithm.procedures for label, step in graphs[procedure].items()
    }
    roles = tuple(
        Role(
            process,
            agents_of(process, topology, definitions, if_whole),
            first_label(process.body),
            {**graphs[process], **callable_steps},
        )
        for process in algorithm.processes
    )
    properties = PropertyReader(topology, definitions, assigned_variables(roles), if_whole).read(config)

    findings += macro_findings(algorithm)
    findings += declarations.module_findings(module)
    taken = set(re.findall(r"\w+", module.plain.text))
    for owner, body in bodies.items():
        findings += label_findings(body, owner.name.name, taken)
    for step in callable_steps.values():
        findings += operations.step_findings(step, ())
    for role in roles:
        findings += declarations.todo_findings(module, role)
        findings += operations.unreachable_findings(role)
        for step in graphs[role.process].values():
            findings += operations.step_findings(step, role.agents)
    if module.whole:
        findings += if_whole
        findings += name_findings(module, algorithm, bodies)
        findings += declarations.variable_findings(topology, algorithm, definitions)
        findings += declarations.process_findings(topology, algorithm, roles)
        if not any(finding.code is Code.UNFINISHED_BODY for finding in findings):
            findings += operations.unused_findings(topology, module, bodies)
    return Protocol(topology, module, algorithm, constants, definitions, roles, properties)


def tidied(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Errors first and in the order of the text, without repeats or the warnings that the user silenced."""
    distinct = {(finding.code, finding.span, finding.message): finding for finding in findings}
    kept = (finding for finding in distinct.values() if not _is_silenced(finding))
    order = list(Severity)
    ranked = sorted(kept, key=lambda f: (order.index(f.severity), f.span.source.name.lower(), f.span.start))
    return tuple(ranked[:_MOST_FINDINGS])


def _is_silenced(finding: Finding) -> bool:
    if finding.severity is not Severity.WARNING:
        return False
    comments = (_IGNORE.search(line) for line in _lines_about(finding.span))
    return any(comment and finding.code in re.split(r"[, ]+", comment[1]) for comment in comments)


def _lines_about(span: Span) -> list[str]:
    """The span's first line, and the one above it if that is only a comment."""
    own, above = span.source.line(span.line).text, span.source.line(span.line - 1).text
    return [own, above] if above.lstrip().startswith(("\\*", "//")) else [own]
