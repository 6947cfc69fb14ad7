"""What may be typed at a place. The order is that of likelihood; the editor filters by what is typed."""

from interlock.language.completion.config import complete_config
from interlock.language.completion.item import Completion
from interlock.language.completion.protocol import complete_protocol
from interlock.language.completion.topology import complete_topology
from interlock.language.index import index_of
from interlock.protocol import CONFIG_FILE, TOPOLOGY_FILE, Workspace

__all__ = ["Completion", "complete"]


def complete(workspace: Workspace, file: str, offset: int) -> list[Completion]:
    completer = {TOPOLOGY_FILE: complete_topology, CONFIG_FILE: complete_config}.get(file, complete_protocol)
    distinct: dict[str, Completion] = {}
    for completion in completer(index_of(workspace), offset):
        distinct.setdefault(completion.label, completion)
    return list(distinct.values())
