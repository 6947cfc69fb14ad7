"""Finds the *brief* resources: those that every holder is sure to release without waiting for anyone.

Nobody can be stuck for good on one of these, so the order in which agents take it does not matter.
"""

from graphlib import CycleError, TopologicalSorter

from interlock.explorer.flow import Flow
from interlock.explorer.footprints import Access, Footprints
from interlock.pluscal.expressions import Apply
from interlock.protocol import steps
from interlock.protocol.steps import Node
from interlock.topology import Channel, Resource, ResourceKind


def brief_resources(footprints: Footprints, flows: list[Flow]) -> int:
    """Their slots."""
    layout, seen = footprints.layout, 0
    for flow in flows:
        for accesses in flow.accesses.values():
            seen |= accesses
    observed = footprints.slots(seen, Access.READ, Access.WRITE)
    # For each candidate, what its holders may acquire meanwhile.
    needs: dict[Resource, set[Resource | Channel]] = {
        resource: set()
        for resource in footprints.protocol.topology.resources
        if not observed >> layout.of(resource) & 1
        and (resource.kind is ResourceKind.LOCK or resource.initial)
    }
    for flow in flows:
        for node in flow.successors:
            if steps.can_block(node) and isinstance(node.target, Resource) and node.target in needs:
                awaited = _awaited_while_holding(flow, node)
                if awaited is None:
                    del needs[node.target]
                else:
                    needs[node.target] |= awaited
    # One that needs itself, directly or not, is never admitted: that would be a circular wait.
    brief: set[Resource] = set()
    while admitted := {resource for resource, awaited in needs.items() if awaited <= brief} - brief:
        brief |= admitted
    return sum(1 << layout.of(resource) for resource in brief)


def _awaited_while_holding(flow: Flow, acquire: steps.Operation) -> set[Resource | Channel] | None:
    """None if, before its release takes effect, the agent may loop, finish, or wait for a condition."""
    section: dict[Node, tuple[Node, ...]] = {}
    passed: set[Node] = set()
    pending = [acquire.next]
    while pending:
        node = pending.pop()
        if isinstance(node, steps.Operation) and node.target is acquire.target and not node.op.can_block:
            # A step is all or nothing, so a wait later in it holds the release back.
            passed.update(steps.reachable(node))
        elif node not in section:
            section[node] = flow.successors[node]
            pending += section[node]
    passed.update(section)
    if not all(section.values()) or any(map(_may_wait, passed)):
        return None
    try:
        TopologicalSorter(section).prepare()
    except CycleError:
        return None
    return {node.target for node in passed if steps.can_block(node)}


def _may_wait(node: Node) -> bool:
    if isinstance(node, steps.Bind) and node.variable.chosen:
        choices = node.variable.value
        return not (isinstance(choices, Apply) and choices.form == "finite_set_literal" and choices.arguments)
    return isinstance(node, steps.Guard)
