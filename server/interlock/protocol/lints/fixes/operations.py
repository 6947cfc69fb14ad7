"""Reads off the processes what an undeclared label, channel, resource, store or tool would have to be."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from interlock.core import Fix, Span, listed
from interlock.pluscal import tree
from interlock.pluscal.expressions import Literal, Name
from interlock.protocol.acts import ACTS, Act
from interlock.protocol.binding import Binding
from interlock.protocol.model import written_label
from interlock.protocol.standard import OPS, Op, quoted
from interlock.topology import Channel, add_label

Proposal = tuple[str, str, dict[str, object]]
"""A fix's title, a section of `ir.json`, and the entry to add there."""


@dataclass(frozen=True, slots=True)
class _Use:
    op: Op | Act
    macro: Name
    target: Name
    label: Literal | None
    agents: tuple[str, ...]


class Operations:
    def __init__(self, binding: Binding) -> None:
        self.protocol = binding.protocol
        agents: dict[tree.Owner, tuple[str, ...]] = {
            each.process: each.agents for each in self.protocol.roles
        }
        self.uses: list[_Use] = []
        # Expansion drops the calls of a missing macro, such as those of a workspace's first lock.
        missing = {*OPS, *ACTS} - {macro.name.name for macro in self.protocol.algorithm.macros}
        for owner, body in binding.bodies.items():
            calls = (each for each in tree.statements(owner.body) if isinstance(each, tree.MacroCall))
            dropped = (call for call in calls if call.macro.name in missing)
            for statement in (*tree.statements(body), *dropped):
                match statement:
                    case tree.MacroCall(macro=Name(name=name), arguments=(Name() as target, *rest)):
                        op: Op | Act = OPS.get(name) or ACTS[name].attempts or ACTS[name]
                        label = written_label(rest[0]) if rest and op is Op.SEND else None
                        self.uses.append(_Use(op, statement.macro, target, label, agents.get(owner, ())))

    def label_fixes(self, span: Span) -> list[Fix]:
        """Through a macro, one label can go to several channels."""
        sends = [use for use in self.uses if use.label and use.label.span == span]
        label = sends[0].label.value if sends and sends[0].label else None
        targets = dict.fromkeys(self.protocol.shared.get(use.target.name) for use in sends)
        channels = [each for each in targets if isinstance(each, Channel) and label not in each.labels]
        if not channels or not label or not isinstance(label, str):
            return []
        title = f"Add {quoted(label)} to the labels of {listed(channel.id for channel in channels)}"
        return [Fix(title, tuple(add_label(self.protocol.topology, each, label) for each in channels))]

    def proposals(self, span: Span) -> Iterator[Proposal]:
        """For the channel or resource that is named at a span, or that the macro there is called on."""
        name = next((use.target.name for use in self.uses if use.macro.span == span), span.text)
        uses = [use for use in self.uses if use.target.name == name]
        nouns = {use.op.noun for use in uses} - {""}
        if nouns == {"channel"}:
            yield from self._channels(name, uses)
        elif nouns == {"lock"}:
            yield f"Declare the lock {name}", "resources", {"id": name, "type": "Lock"}
        elif nouns == {"counter"}:
            initial = self._initial(name)
            entry: dict[str, object] = {"id": name, "type": "Counter", "config": {"initial": initial}}
            yield f"Declare the counter {name}, starting at {initial}", "resources", entry
        elif name in self.protocol.records:
            pass
        elif nouns == {"store"}:
            is_retractable = any(use.op in (Act.CONFIRM, Act.RETRACT) for use in uses)
            entry = {"id": name, "initial": ""} | ({"retractable": True} if is_retractable else {})
            yield f'Declare the store {name}, starting as ""', "stores", entry
        elif nouns == {"tool"}:
            yield f"Declare the tool {name}", "tools", {"id": name}

    def _channels(self, name: str, uses: list[_Use]) -> Iterator[Proposal]:
        """One for each agent that could be at an end that nobody uses yet."""
        senders, receivers = (
            list(dict.fromkeys(agent for use in uses if use.op is op for agent in use.agents))
            for op in (Op.SEND, Op.RECEIVE)
        )
        written = (use.label.value for use in uses if use.label)
        labels = list(dict.fromkeys(label for label in written if isinstance(label, str))) or ["message"]
        others = [[agent] for agent in self.protocol.agents if agent not in senders + receivers]
        channels = self.protocol.topology.channels
        routes = {route for each in channels for route in product(each.senders, each.receivers)}
        for start, end in product([senders] if senders else others, [receivers] if receivers else others):
            if (senders or receivers) and routes.isdisjoint(product(start, end)):
                title = f"Declare the channel {name}, from {listed(start)} to {listed(end)}"
                yield (
                    title,
                    "channels",
                    {"id": name, "from": _ends(start), "to": _ends(end), "labels": labels},
                )

    def _initial(self, name: str) -> int:
        values = (each.value for each in self.protocol.algorithm.variables if each.name.name == name)
        return next((v.value for v in values if isinstance(v, Literal) and type(v.value) is int), 1)


def _ends(agents: list[str]) -> str | list[str]:
    return agents[0] if len(agents) == 1 else agents
