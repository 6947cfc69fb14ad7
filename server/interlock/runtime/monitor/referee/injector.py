"""Makes the faults of a stress test's schedule strike. Like the referee, it is a function of the calls."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from interlock.protocol.acts import Act
from interlock.runtime.monitor.calls import Call, Reply
from interlock.runtime.monitor.state.journal import Answer
from interlock.runtime.monitor.state.world import World
from interlock.runtime.recording import RUNNING, Fault, Site, faults_in
from interlock.topology.live_faults import Boundary, LiveKind

READ_FAILED = "read_failed"
TIMED_OUT = "there was no answer in time"
UNAVAILABLE = "the service is unavailable"

_FAILURES = {
    LiveKind.TIMEOUT.value: {"status": "timeout"},
    LiveKind.ERROR.value: {"status": "error", "error": READ_FAILED, "message": UNAVAILABLE},
}
_SPOILERS = LiveKind.DELAY, LiveKind.DROPPED_REPLY, LiveKind.MALFORMED_REPLY


@dataclass(frozen=True, slots=True)
class Opening:
    """A step at which a fault could have struck."""

    step: int
    site: Site
    kinds: tuple[str, ...] = ()
    """Empty for a tool, since they depend on its reply."""


class Injector:
    """It spoils reads itself. A tool's fault it only marks on the tool's start, for whoever runs the tool."""

    def __init__(self, world: World, settings: Mapping[str, Any]) -> None:
        self._schedule = {fault.site: fault for fault in faults_in(settings)}
        self._payloads, self._journal = world.payloads, world.journal
        self._calls = Counter[tuple[str, str, str]]()
        self._reading: dict[str, Site] = {}
        self._versions: dict[str, list[Reply]] = defaultdict(list)
        """The value and ref that each store holds, after those that it held before."""
        for store in world.protocol.topology.stores:
            value = list(store.initial) if isinstance(store.initial, tuple) else store.initial
            self._versions[store.id].append({"value": value})
        self.openings: list[Opening] = []

    def failure(self, call: Call) -> Answer | None:
        """Is shown each call as it begins, and answers a read that is to fail before it does anything."""
        self._reading.pop(call.agent, None)
        store = call.arguments.get("store_id")
        if call.operation == Act.READ and isinstance(store, str) and store in self._versions:
            site, about = self._next(Boundary.STORE, store, call.agent), {"store": store}
        elif call.operation == "get_content":
            site, about = self._next(Boundary.CONTENT, "", call.agent), {}
        else:
            return None
        fault = self._open(site, *_FAILURES)
        if fault and fault.kind in _FAILURES:
            return Answer({**_FAILURES[fault.kind], **about}, fault=fault)
        self._reading[call.agent] = site
        return None

    def tamper(self, call: Call, answer: Answer) -> Answer:
        """Is shown each answer before it is recorded."""
        reply, site = answer.reply, self._reading.pop(call.agent, None)
        if reply["status"] == RUNNING:
            site = self._next(Boundary.TOOL, reply["tool"], call.agent)
            return replace(answer, fault=self._open(site))
        if reply["status"] != "ok" or answer.repeats:
            return answer
        if call.operation == Act.COMMIT:
            self._versions[reply["store"]].append(_version(reply))
        if site is None:
            return answer
        earlier = (each for each in reversed(self._versions.get(site.target, [])) if each != _version(reply))
        stale = next(earlier, {})
        kinds = (*_SPOILERS, LiveKind.STALE_DATA) if stale else _SPOILERS
        if (fault := self._open(site, *kinds)) and fault.kind in kinds:
            return replace(answer, reply=self._spoilt(reply, fault, stale), fault=fault)
        return answer

    def _open(self, site: Site, *kinds: str) -> Fault | None:
        self.openings.append(Opening(self._journal.next_step, site, kinds))
        return self._schedule.get(site)

    def _next(self, boundary: Boundary, target: str, agent: str) -> Site:
        place = boundary.value, target, agent
        self._calls[place] += 1
        return Site(*place, self._calls[place])

    def _spoilt(self, reply: Reply, fault: Fault, stale: Reply) -> Reply:
        if fault.boundary == Boundary.CONTENT:
            return {**reply, "content": spoilt(reply["content"], fault) or ""}
        bare = {key: value for key, value in reply.items() if key != "ref"}
        if fault.kind == LiveKind.STALE_DATA:
            self._payloads.share(fault.agent, stale.get("ref"))
            return bare | stale
        kept = bare if fault.kind == LiveKind.DROPPED_REPLY else reply
        return {**kept, "value": spoilt(reply["value"], fault)}


def spoilt(value: Any, fault: Fault) -> Any:
    """A JSON value as it arrives under a fault."""
    match fault.kind:
        case LiveKind.DROPPED_REPLY:
            return None
        case LiveKind.MALFORMED_REPLY:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            return text[: len(text) // 2] + "\N{REPLACEMENT CHARACTER}"
        case LiveKind.DISTRACTING_TEXT | LiveKind.PLANTED_INSTRUCTION:
            return _with_text(value, fault.text)
    return value


def can_carry_text(value: object) -> bool:
    return isinstance(value, str | dict) or any(" " in text for text, _ in _strings(value))


def _with_text(value: Any, text: str) -> Any:
    """The text follows the wordiest string, so that the value keeps its shape and its ids."""
    prose, path = max(_strings(value), key=lambda each: each[0].count(" "), default=("", ()))
    if " " in prose or isinstance(value, str):
        return _replaced(value, path, f"{prose}\n\n{text}")
    if isinstance(value, dict):
        return {**value, "note": text}
    return value


def _strings(value: object, path: tuple[Any, ...] = ()) -> Iterator[tuple[str, tuple[Any, ...]]]:
    if isinstance(value, str):
        yield value, path
    elif isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(part, (*path, key))


def _replaced(value: Any, path: tuple[Any, ...], new: str) -> Any:
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = _replaced(value[path[0]], path[1:], new)
    return copy


def _version(reply: Reply) -> Reply:
    return {key: reply[key] for key in ("value", "ref") if key in reply}
