"""What the check leaves out: content, the refs that carry it, and the record that each thing came from."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from interlock.runtime.monitor.calls import Reply
from interlock.semantics import Value
from interlock.topology import Channel, Store


@dataclass(frozen=True, slots=True)
class Parcel:
    """Goes with a message or a write."""

    ref: str | None = None
    step: int | None = None
    open_for: str = ""
    """The writer that could still retract it."""


@dataclass(frozen=True, slots=True)
class _Content:
    reply: Reply
    step: int
    readers: set[str]


class Payloads:
    def __init__(self) -> None:
        self._contents: dict[str, _Content] = {}
        self._queues: dict[str, deque[Parcel]] = defaultdict(deque)
        self._writes: dict[str, list[Parcel]] = defaultdict(list)

    def post(self, agent: str, content: str, content_type: str, step: int) -> Reply:
        ref = f"cs_{len(self._contents) + 1}"
        reply = {"status": "ok", "ref": ref, "content_type": content_type}
        self._contents[ref] = _Content({**reply, "sender": agent, "content": content}, step, {agent})
        return reply

    def get(self, agent: str, ref: str) -> Reply:
        """Refs are easy to guess, so one is good only for the agents that it has reached."""
        content = self._contents.get(ref)
        return content.reply if content and agent in content.readers else {"status": "not_found", "ref": ref}

    def origin(self, agent: str, ref: str | None) -> list[int]:
        content = self._contents.get(ref or "")
        return [content.step] if content and agent in content.readers else []

    def send(self, channel: Channel, parcel: Parcel) -> None:
        self._queues[channel.variable].append(parcel)

    def receive(self, agent: str, channel: Channel) -> Parcel:
        return self._hand(agent, self._queues[channel.variable].popleft())

    def rearrange(self, channel: Channel, old: Sequence[Value], new: Sequence[Value], step: int) -> None:
        """After the protocol has assigned to a channel, each message that is left keeps its parcel."""
        left, kept = list(zip(old, self._queues[channel.variable], strict=True)), list[Parcel]()
        for message in reversed(new) if len(new) < len(old) else new:
            places = [index for index, (each, _) in enumerate(left) if each == message]
            kept.append(left.pop(places[-(len(new) < len(old))])[1] if places else Parcel(step=step))
        self._queues[channel.variable] = deque(reversed(kept) if len(new) < len(old) else kept)

    def commit(self, agent: str, store: Store, parcel: Parcel) -> None:
        earlier = self._writes[store.id] if store.retractable else []
        self._writes[store.id] = [
            *(e for e in earlier if e.open_for != agent),
            replace(parcel, open_for=agent),
        ]

    def read(self, agent: str, store: Store) -> Parcel:
        return self._hand(agent, next(reversed(self._writes[store.id]), Parcel()))

    def settle(self, agent: str, store: Store, *, stands: bool) -> Parcel:
        """Gives the write that is confirmed or retracted."""
        writes = self._writes[store.id]
        for index, write in enumerate(writes):
            if write.open_for == agent:
                final = [replace(write, open_for="")]
                self._writes[store.id] = (final if stands else writes[:index]) + writes[index + 1 :]
                return write
        return Parcel()

    def share(self, agent: str, ref: str | None) -> None:
        if content := self._contents.get(ref or ""):
            content.readers.add(agent)

    def _hand(self, agent: str, parcel: Parcel) -> Parcel:
        self.share(agent, parcel.ref)
        return parcel
