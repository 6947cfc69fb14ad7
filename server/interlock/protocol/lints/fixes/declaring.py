"""Adds an entry to `ir.json`, together with what the protocol and the cfg then need."""

import re
from contextlib import suppress
from dataclasses import replace

from interlock.core import Code, Edit, FindingError, Fix, apply_edits
from interlock.pluscal import Config, Module, parse_config
from interlock.protocol.files import Workspace
from interlock.protocol.scaffold import templates
from interlock.protocol.scaffold.config_update import config_edits
from interlock.protocol.scaffold.module_update import ModuleUpdate
from interlock.topology import Topology, add_entry, read_topology, tla_name


def declaration(
    workspace: Workspace, module: Module | None, title: str, section: str, entry: dict[str, object]
) -> list[Fix]:
    """Nothing if `ir.json` would refuse the entry, as it does a reserved id or a second route."""
    edit = add_entry(workspace.topology, section, entry)
    topology, findings = read_topology(apply_edits(workspace.topology, [edit]))
    if topology is None and any(finding.code is not Code.UNKNOWN_AGENT for finding in findings):
        return []
    edits = [edit]
    config, config_syntax = parse_config(workspace.config) if workspace.config else (None, ())
    # Where the protocol cannot be updated yet, a finding will ask for that once it can.
    if topology and module and module.whole and not config_syntax:
        with suppress(FindingError):
            edits += _protocol_edits(topology, module, config, tla_name(str(entry["id"])))
    return [Fix(title, tuple(edits))]


def _protocol_edits(topology: Topology, module: Module, config: Config | None, name: str) -> list[Edit]:
    update = ModuleUpdate(topology, module, config or Config(module.source, ()))
    # Unlike a full update, this removes nothing, and brings back no definition that the user left out.
    added = [each for each in update.added if update.wanted[each].keys() == {name}]
    needs_all_done = any(each in templates.AT_END for each in added)
    update.added = [d for d in update.added if d in added or (d == templates.ALL_DONE and needs_all_done)]
    update.stale = set()
    edits = [*update.edits(), *(config_edits(topology, config, (), update.added) if config else ())]
    return [replace(edit, text=re.sub(r"\r?\n", edit.span.source.newline, edit.text)) for edit in edits]
