"""What a patch does to the graph."""

from dataclasses import dataclass
from functools import cached_property

from interlock.workflows.documents.editing import is_same
from interlock.workflows.model import Node, Workflow

Link = tuple[str, str, str, str]
"""An edge without its place in the file: source, output, target, input."""

_LAYOUT = ("position", "positionAbsolute", "meta")


@dataclass(frozen=True)
class Change:
    old: Workflow
    new: Workflow

    @cached_property
    def nodes(self) -> set[str]:
        """Those that are added, removed or set otherwise."""
        old, new = self.old.nodes, self.new.nodes
        same = {key for key in old.keys() & new.keys() if is_same(substance(old[key]), substance(new[key]))}
        return (old.keys() | new.keys()) - same

    @cached_property
    def added_links(self) -> set[Link]:
        return _links(self.new) - _links(self.old)

    @cached_property
    def links(self) -> set[Link]:
        return _links(self.new) ^ _links(self.old)

    @cached_property
    def affected(self) -> set[str]:
        """The nodes that may put out something else now."""
        direct = self.nodes | {target for _, _, target, _ in self.links}
        direct |= {caller for node in direct for caller in self.new.callers(node)}
        return direct | {later for node in direct for later in self.new.downstream(node)}


def substance(node: Node) -> dict[str, object]:
    return {key: each for key, each in node.tree.value.items() if key not in _LAYOUT}


def _links(workflow: Workflow) -> set[Link]:
    return {(edge.source, edge.source_port, edge.target, edge.target_port) for edge in workflow.edges}
