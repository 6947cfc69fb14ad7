"""A patch is small, and touches the cause."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from interlock.core import Code, Finding, listed
from interlock.protocol.model import Role
from interlock.repair.version import Version

MOST_LINES = 30


def objections(old: Version, new: Version, faults: Sequence[Finding]) -> Iterator[str]:
    before, after = (
        Counter(line for role in v.protocol.roles for line in _lines(v, role)) for v in (old, new)
    )
    # A line that only moved is not counted.
    size = max((after - before).total(), (before - after).total())
    if size > MOST_LINES:
        yield f"changes {size} lines of the processes; a small fix changes {MOST_LINES} at most"
    changed = {
        a
        for a, role in old.protocol.role_of.items()
        if _lines(old, role) != _lines(new, new.protocol.role_of[a])
    }
    involved = {agent for finding in faults for agent in _involved(old, finding)}
    declares_label = any(finding.code is Code.UNDECLARED_LABEL for finding in faults)
    if not changed & involved and not declares_label:
        yield f"does not touch the cause, which lies with {listed(sorted(involved), 'or')}"


def _lines(version: Version, role: Role) -> list[str]:
    span = role.process.span
    lines = version.protocol.module.plain.text[span.start : span.end].split("\n")
    return [code for line in lines if (code := re.sub(r"\s+", "", line))]


def _involved(version: Version, finding: Finding) -> set[str]:
    """The agents in the counterexample, those that they wait for, and the other ends of what they use."""
    protocol, trace = version.protocol, finding.trace
    agents = {agent for agent, role in protocol.role_of.items() if role.process.span.contains(finding.span)}
    if trace is None:
        return agents or set(protocol.agents)
    agents |= {step.agent for step in trace.steps} | {
        a for wait in trace.waits for a in (wait.agent, *wait.on)
    }
    used = {event.target for step in trace.steps for event in step.events}
    ends = (
        channel.senders + channel.receivers for channel in protocol.topology.channels if channel.id in used
    )
    return agents.union(*ends)
