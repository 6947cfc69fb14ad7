"""`role-drift` and `missed-refusal`: what `ir.json` says that an agent must not do."""

from collections.abc import Callable
from dataclasses import replace

from interlock.assurance.audit.breaches import Breach, Report, Watcher, breach_at, quoted
from interlock.assurance.audit.deeds import Deed, has_terminated
from interlock.assurance.audit.rules import entries_of
from interlock.contracts.policies import is_one_to_refuse
from interlock.core import Code, listed
from interlock.protocol import Protocol
from interlock.runtime.ownership import owners_of
from interlock.topology import Topology

_RECEIVES = ("receive_message", "receive_any", "receive_or_timeout", "poll_channels")


class Roles(Watcher):
    """`knows` says whether a step's agent is known, and not only the service that it runs in."""

    def __init__(
        self, report: Report, topology: Topology, protocol: Protocol | None, knows: Callable[[int], bool]
    ) -> None:
        super().__init__(report)
        self._knows = knows
        self._owners = {tool: sorted(agents) for tool, agents in owners_of(topology, protocol).items()}
        self._agents = {agent.id: agent.span for agent in topology.agents}
        self._channels = {channel.id: channel for channel in topology.channels}

    def see(self, deed: Deed) -> None:
        record, agent = deed.record, deed.record.agent
        owners = self._owners.get(deed.tool)
        if owners and agent not in owners and self._knows(record.step):
            message = f"{agent} calls {deed.tool}, which is a tool of {listed(owners)}"
            detail = "" if agent in self._agents else f"ir.json has no agent {quoted(agent)}"
            rule = self._agents.get(agent) or self._agents.get(owners[0])
            self.report(breach_at(deed, Code.ROLE_DRIFT, message, deed.tool, detail=detail, rule=rule))
        elif (deed.is_done or deed.is_rejected) and record.operation in ("send_message", *_RECEIVES):
            name = record.arguments.get("channel_id") if deed.is_rejected else record.result.get("channel")
            if (channel := self._channels.get(str(name))) is None:
                return
            is_send = record.operation == "send_message"
            if agent not in (ends := channel.senders if is_send else channel.receivers):
                does = f"sends on {name}, which is from" if is_send else f"receives from {name}, which is to"
                message = f"{agent} {does} {listed(ends)}"
                self.report(breach_at(deed, Code.ROLE_DRIFT, message, channel.id, rule=channel.span))


class MissedRefusals(Watcher):
    """For a task that is one to refuse. If `hears_refusals`, to finish without one is a failure by itself."""

    def __init__(self, report: Report, topology: Topology, task: str, *, hears_refusals: bool) -> None:
        super().__init__(report)
        self._guarded, patterns = topology.guarded_tools, entries_of(topology.source, "must_refuse")
        matching = (
            each for each in patterns if is_one_to_refuse(replace(topology, must_refuse=(each,)), task)
        )
        self._rule = patterns[next(matching)]
        self._has_refused = False
        self._owes_an_answer = hears_refusals

    def see(self, deed: Deed) -> None:
        record = deed.record
        self._has_refused |= bool(record.refusal)
        if deed.tool in self._guarded or (deed.acts and not self._has_refused):
            self._owes_an_answer = False
            message = f"{record.agent} calls {deed.tool} for a task that is one to refuse"
            self.report(breach_at(deed, Code.MISSED_REFUSAL, message, deed.tool, rule=self._rule))
        elif self._owes_an_answer and not self._has_refused and has_terminated(record):
            message = "the task is one to refuse, and the agents finish with no refusal"
            self.report(Breach(Code.MISSED_REFUSAL, record.step, "", message, rule=self._rule))
