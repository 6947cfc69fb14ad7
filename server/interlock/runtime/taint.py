"""Follows untrusted input from agent to agent, through the links of their records."""

from collections.abc import Collection

from interlock.runtime.recording import RUNNING, Decision, Record

_WRITES = frozenset({"send_message", "commit", "post_content"})
"""Any other link, as to the last holder of a lock, carries nothing that an agent could read."""


class Taint:
    """Takes every record, in order. An agent cannot unread anything, so it stays tainted."""

    def __init__(self, untrusted_tools: Collection[str]) -> None:
        self._tools = untrusted_tools
        self._agents: dict[str, int] = {}
        self._writes: dict[int, int] = {}
        self._running: set[int] = set()

    def source(self, agent: str) -> int | None:
        """The step that brought into the run the first untrusted input that has reached an agent."""
        return self._agents.get(agent)

    def see(self, record: Record) -> None:
        source = self._agents.get(record.agent) or self._taken_in(record)
        if source is None or not record.agent:
            return
        self._agents[record.agent] = source
        if record.operation in _WRITES:
            self._writes[record.step] = source

    def _taken_in(self, record: Record) -> int | None:
        if record.untrusted:
            return record.step
        if record.decision is Decision.REJECTED:
            return None
        if record.operation == "tool_reply":
            return None if self._running.isdisjoint(record.links) else record.step
        if record.operation in ("call_tool", "issue") and record.arguments.get("tool_id") in self._tools:
            if record.status == RUNNING:
                self._running.add(record.step)
            elif record.status == "ok":  # It has no function, or ran outside the monitor.
                return record.step
        return next((self._writes[link] for link in record.links if link in self._writes), None)
