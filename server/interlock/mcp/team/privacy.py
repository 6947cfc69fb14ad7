"""Keeps an agent to its own ends of the channels, which `observe` mode alone would not."""

from collections.abc import Mapping
from typing import Any

from interlock.runtime.monitor import Reply
from interlock.runtime.monitor.gate.requests import violation
from interlock.runtime.monitor.order.signs import SEND
from interlock.topology import Topology


def trespass(topology: Topology, agent: str, operation: str, arguments: Mapping[str, Any]) -> Reply | None:
    """The refusal of a call that would speak for another agent, or read its messages."""
    several = arguments.get("channel_ids")
    named = [arguments.get("channel_id"), *(several if isinstance(several, list) else ())]
    for channel in topology.channels:
        role, ends = ("sender", channel.senders) if operation == SEND else ("receiver", channel.receivers)
        if channel.id in named and agent not in ends:
            return violation(f"{agent} is not a {role} of {channel.id}").reply
    return None
