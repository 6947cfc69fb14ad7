"""One workspace as a whole: its names bound, its lints, each agent's step graph, and the scaffold."""

from interlock.protocol.analysis import Analysis, analyse
from interlock.protocol.files import (
    CONFIG_FILE,
    SPEC_FILE,
    TOPOLOGY_FILE,
    WORKSPACE_FILES,
    Workspace,
    find_workspaces,
    read_workspace,
    workspace_folder,
    write_source,
)
from interlock.protocol.model import Protocol
from interlock.protocol.scaffold import scaffold, starter

__all__ = [
    "CONFIG_FILE",
    "SPEC_FILE",
    "TOPOLOGY_FILE",
    "WORKSPACE_FILES",
    "Analysis",
    "Protocol",
    "Workspace",
    "analyse",
    "find_workspaces",
    "read_workspace",
    "scaffold",
    "starter",
    "workspace_folder",
    "write_source",
]
