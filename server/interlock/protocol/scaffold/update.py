"""Brings existing files up to date by the smallest edits. No process, comment or definition is lost."""

import re
from dataclasses import replace

from interlock.core import Code, Edit, Finding, FindingError, Severity, Source, apply_edits
from interlock.pluscal import parse_config, parse_module
from interlock.protocol.files import CONFIG_FILE, SPEC_FILE, Workspace
from interlock.protocol.scaffold import templates
from interlock.protocol.scaffold.config_update import config_edits
from interlock.protocol.scaffold.module_update import ModuleUpdate
from interlock.topology import read_topology


def scaffold(workspace: Workspace) -> Workspace:
    """Raises `FindingError` if a file has an error that makes a safe update impossible."""
    edits = scaffold_edits(workspace)
    spec = apply_edits(workspace.spec or Source(SPEC_FILE, ""), edits)
    config = apply_edits(workspace.config or Source(CONFIG_FILE, ""), edits)
    if edits and (parse_module(spec)[1] or parse_config(config)[1]):
        message = "the declarations are laid out in a way that the scaffold cannot update"
        raise FindingError(
            Finding(Code.SYNTAX, message, edits[0].span, "nothing was changed; edit them by hand")
        )
    return replace(workspace, spec=spec, config=config)


def scaffold_edits(workspace: Workspace) -> list[Edit]:
    """An absent file counts as an empty one."""
    topology, findings = read_topology(workspace.topology)
    _refuse_errors(findings)
    assert topology
    spec, config_source = workspace.spec or Source(SPEC_FILE, ""), workspace.config or Source(CONFIG_FILE, "")
    config, findings = parse_config(config_source)
    _refuse_errors(findings)
    if spec.text.strip():
        module, findings = parse_module(spec)
        _refuse_errors(findings)
        update = ModuleUpdate(topology, module, config)
        edits, stale, added = list(update.edits()), update.stale, update.added
    else:
        edits, stale = [Edit(spec.span(0, len(spec.text)), templates.module(topology, {}))], set()
        added = [name for name, parts in templates.definitions(topology).items() if parts]
    edits += config_edits(topology, config, stale, added)
    return [replace(edit, text=re.sub(r"\r?\n", edit.span.source.newline, edit.text)) for edit in edits]


def _refuse_errors(findings: tuple[Finding, ...]) -> None:
    if error := next((finding for finding in findings if finding.severity is Severity.ERROR), None):
        raise FindingError(error)
