"""An agent's own end of the monitor."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

from interlock.core import listed
from interlock.runtime.api.errors import public_errors
from interlock.runtime.monitor import Reply, Session
from interlock.runtime.recording import Claim


class Notes(TypedDict, total=False):
    """What any call may add to its record."""

    call_id: str
    claims: Sequence[Claim]
    untrusted: bool
    refusal: str


class Agent:
    """Each method is the operation of that name. A rejection is a reply with the status `error`."""

    id: str
    _session: Session

    def __init__(self, *_: object, **__: object) -> None:
        raise TypeError("an agent is given by Monitor.agent(id)")

    async def call(self, operation: str, arguments: Mapping[str, Any] | None = None) -> Reply:
        """Any operation by name, as a model would call it. The arguments may include the `Notes`."""
        with public_errors():
            return await self._session.call(self.id, operation, arguments or {})

    def leave(self, reason: str) -> None:
        """Says that the agent has died or given up. It does nothing if the agent has finished."""
        self._session.leave(self.id, reason)

    async def _do(self, operation: str, notes: Notes, **arguments: Any) -> Reply:
        given = {name: value for name, value in arguments.items() if value is not None}
        return await self.call(operation, {**given, **notes})

    async def acquire_lock(self, lock_id: str, **notes: Unpack[Notes]) -> Reply:
        return await self._do("acquire_lock", notes, lock_id=lock_id)

    async def acquire_any(self, lock_ids: Sequence[str], **notes: Unpack[Notes]) -> Reply:
        return await self._do("acquire_any", notes, lock_ids=lock_ids)

    async def try_lock(self, lock_id: str, **notes: Unpack[Notes]) -> Reply:
        return await self._do("try_lock", notes, lock_id=lock_id)

    async def release_lock(self, lock_id: str, **notes: Unpack[Notes]) -> Reply:
        return await self._do("release_lock", notes, lock_id=lock_id)

    async def send_message(
        self, channel_id: str, label: str, ref: str | None = None, **notes: Unpack[Notes]
    ) -> Reply:
        return await self._do("send_message", notes, channel_id=channel_id, label=label, ref=ref)

    async def receive_message(self, channel_id: str, **notes: Unpack[Notes]) -> Reply:
        return await self._do("receive_message", notes, channel_id=channel_id)

    async def receive_any(self, channel_ids: Sequence[str], **notes: Unpack[Notes]) -> Reply:
        return await self._do("receive_any", notes, channel_ids=channel_ids)

    async def poll_channels(self, channel_ids: Sequence[str], **notes: Unpack[Notes]) -> Reply:
        return await self._do("poll_channels", notes, channel_ids=channel_ids)

    async def receive_or_timeout(self, channel_id: str, **notes: Unpack[Notes]) -> Reply:
        return await self._do("receive_or_timeout", notes, channel_id=channel_id)

    async def signal_done(self, **notes: Unpack[Notes]) -> Reply:
        return await self._do("signal_done", notes)

    async def report_progress(self, label: str, **notes: Unpack[Notes]) -> Reply:
        return await self._do("report_progress", notes, label=label)

    async def post_content(
        self, content: str, content_type: str | None = None, **notes: Unpack[Notes]
    ) -> Reply:
        return await self._do("post_content", notes, content=content, content_type=content_type)

    async def get_content(self, ref: str, **notes: Unpack[Notes]) -> Reply:
        return await self._do("get_content", notes, ref=ref)

    async def read(self, store_id: str, **notes: Unpack[Notes]) -> Reply:
        return await self._do("read", notes, store_id=store_id)

    async def commit(
        self, store_id: str, value: object = None, ref: str | None = None, **notes: Unpack[Notes]
    ) -> Reply:
        return await self._do("commit", notes, store_id=store_id, value=value, ref=ref)

    async def validate(self, **notes: Unpack[Notes]) -> Reply:
        return await self._do("validate", notes)

    async def forget(self, **notes: Unpack[Notes]) -> Reply:
        return await self._do("forget", notes)

    async def confirm(self, store_id: str, **notes: Unpack[Notes]) -> Reply:
        return await self._do("confirm", notes, store_id=store_id)

    async def retract(self, store_id: str, **notes: Unpack[Notes]) -> Reply:
        return await self._do("retract", notes, store_id=store_id)

    async def await_final(self, **notes: Unpack[Notes]) -> Reply:
        return await self._do("await_final", notes)

    async def choose_tool(self, tool_id: str, **notes: Unpack[Notes]) -> Reply:
        return await self._do("choose_tool", notes, tool_id=tool_id)

    async def pin_tool(self, tool_id: str, **notes: Unpack[Notes]) -> Reply:
        return await self._do("pin_tool", notes, tool_id=tool_id)

    async def check_tool(self, tool_id: str, **notes: Unpack[Notes]) -> Reply:
        return await self._do("check_tool", notes, tool_id=tool_id)

    async def call_tool(
        self,
        tool_id: str,
        key: str | int | None = None,
        arguments: Mapping[str, Any] | None = None,
        **notes: Unpack[Notes],
    ) -> Reply:
        return await self._do("call_tool", notes, tool_id=tool_id, key=key, arguments=arguments)

    async def issue(
        self,
        tool_id: str,
        key: str | int | None = None,
        arguments: Mapping[str, Any] | None = None,
        **notes: Unpack[Notes],
    ) -> Reply:
        return await self._do("issue", notes, tool_id=tool_id, key=key, arguments=arguments)

    async def await_effects(self, **notes: Unpack[Notes]) -> Reply:
        return await self._do("await_effects", notes)

    async def change_tool(self, tool_id: str, **notes: Unpack[Notes]) -> Reply:
        return await self._do("change_tool", notes, tool_id=tool_id)

    async def remove_tool(self, tool_id: str, **notes: Unpack[Notes]) -> Reply:
        return await self._do("remove_tool", notes, tool_id=tool_id)

    async def choose(self, step: str, option: str, **notes: Unpack[Notes]) -> Reply:
        return await self._do("choose", notes, step=step, option=option)

    async def take_step(self, step: str, **notes: Unpack[Notes]) -> Reply:
        return await self._do("take_step", notes, step=step)

    async def legal_actions(self, **notes: Unpack[Notes]) -> Reply:
        return await self._do("legal_actions", notes)

    async def next_task(
        self,
        option: str | None = None,
        content: str | None = None,
        arguments: Mapping[str, Any] | None = None,
        **notes: Unpack[Notes],
    ) -> Reply:
        return await self._do("next_task", notes, option=option, content=content, arguments=arguments)


def agent_of(session: Session, id: str) -> Agent:
    if id not in session.protocol.agents:
        raise ValueError(f"there is no agent {id}, only {listed(session.protocol.agents)}")
    agent = object.__new__(Agent)
    agent.id, agent._session = id, session
    return agent
