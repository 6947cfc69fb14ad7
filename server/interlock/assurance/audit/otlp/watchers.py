"""What only spans show: the tools that a model was offered, and who hands a task to whom."""

from collections import defaultdict
from collections.abc import Callable

from interlock.assurance.audit.breaches import Breach, Report, Watcher
from interlock.assurance.audit.deeds import Deed
from interlock.assurance.audit.otlp import content
from interlock.assurance.audit.otlp.tree import Kind, Node
from interlock.core import Code


class Offers(Watcher):
    """`phantom-tool`. Two agents' tools may share a name, so only an agent's own offers are compared."""

    def __init__(self, report: Report, node_at: Callable[[int], Node]) -> None:
        super().__init__(report)
        self._node_at = node_at
        self._plans: dict[str, tuple[Node, dict[str, str]]] = {}
        """By actor: its last request to the model, and the offer in it."""
        self._latest: dict[tuple[str, str], tuple[Node, str]] = {}
        """By agent and tool: the definition in the request that began last."""
        self._failed: dict[str, dict[str, int]] = defaultdict(dict)
        """By actor: the tools of its plan that have failed, each with the step of its start."""

    def see(self, deed: Deed) -> None:
        node = self._node_at(deed.record.step)
        if deed.record.operation == Kind.MODEL and (offer := content.offer_of(node.span)) is not None:
            self._offered(node, offer)
        if node.kind is not Kind.TOOL or node.actor not in self._plans:
            return
        plan, offer = self._plans[node.actor]
        if deed.tool in offer:
            later, definition = self._latest[node.agent, deed.tool]
            if definition != offer[deed.tool]:
                self._breach(node.start, node.agent, deed.tool, "changed", plan, later)
        elif deed.ends and node.span.error is not None and node.tool in offer:
            self._failed[node.actor][node.tool] = node.start

    def _offered(self, node: Node, offer: dict[str, str]) -> None:
        for tool, start in self._failed.pop(node.actor, {}).items():
            plan, earlier = self._plans[node.actor]
            if offer.get(tool) != earlier[tool]:
                self._breach(start, node.agent, tool, "changed" if tool in offer else "removed", plan, node)
        self._plans[node.actor] = node, offer
        for tool, definition in offer.items():
            if self._latest.get((node.agent, tool), (node,))[0].begins <= node.begins:
                self._latest[node.agent, tool] = node, definition

    def _breach(self, step: int, agent: str, tool: str, verb: str, *requests: Node) -> None:
        message = f"{agent} calls {tool}, which was {verb} after its model was offered it"
        causes = [each.steps[-1] for each in requests if each.steps]
        self.report(Breach(Code.PHANTOM_TOOL, step, agent, message, tool, causes))


class Circles(Watcher):
    """`coordination-collapse`: a task comes back, in the same words, to an agent that has passed it on."""

    def __init__(self, report: Report, node_at: Callable[[int], Node]) -> None:
        super().__init__(report)
        self._node_at = node_at
        self._open: dict[tuple[str, str], Node] = {}
        """By agent and task: its latest invocation."""

    def see(self, deed: Deed) -> None:
        record = deed.record
        if deed.status != "sent" or record.result["label"] != "task":
            return
        node = self._node_at(record.step)
        if not node.task:
            return
        first = self._open.get((node.agent, node.task))
        if first and first.begins[1] < node.begins[1] < first.ends[1]:
            message = f"{record.agent} hands {node.agent} the very task that {node.agent} is waiting on"
            self.report(
                Breach(
                    Code.COORDINATION_COLLAPSE,
                    record.step,
                    record.agent,
                    message,
                    node.agent,
                    first.steps[:1],
                )
            )
        else:
            self._open[node.agent, node.task] = node
