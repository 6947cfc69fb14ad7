"""Masks every input before the referee sees it, so that no record, finding or message can hold its data."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from interlock.contracts.policies import Masker, revealed
from interlock.contracts.policies.masking import Hidden, are_alike, joined
from interlock.protocol import Protocol
from interlock.runtime.monitor.calls import Call
from interlock.runtime.operations import OPERATIONS
from interlock.runtime.recording import Claim
from interlock.topology.model import MAX_INITIAL
from interlock.topology.policies import Mask

_OURS = re.compile(r"cs_\d{1,9}|\d{1,3}")
"""A ref, or the number of a branch."""
_DATA = "arguments", "content", "content_type"
"""The parameters that name nothing in the protocol."""


class Masks:
    """What it hides, `revealed` gives back to an agent or a tool. With no masks, it changes nothing."""

    def __init__(self, protocol: Protocol, step: Callable[[], int] = lambda: 0) -> None:
        self._rules = {rule.id: rule for rule in protocol.topology.policies}
        masks = [mask for rule in self._rules.values() for mask in (rule.mask, rule.mask_reply) if mask]
        self.has_masks, self._all = bool(masks), joined(masks)
        self._workspace = protocol.topology.source.text, protocol.algorithm.header.source.text
        self._masker = Masker(step)
        self._keys: dict[str, Any] = {}

    def hidden(self, value: Any) -> Any:
        return self._masker.hidden(value, self._all) if self.has_masks else value

    def withheld(self, text: str, outline: str) -> str:
        """For a text that may quote a part of a value, which no mask would find."""
        return Hidden.of(self.hidden(outline), text) if self.has_masks else text

    def call(self, call: Call, earlier: Callable[[str, str | None], Call | None]) -> Call:
        """An agent's own. `earlier` finds the call that an agent has made with an id."""
        if not self.has_masks:
            return call
        call = self._call(call)
        if (key := call.arguments.get("key")) != revealed(key):
            self._keys[json.dumps(key, sort_keys=True)] = key
        first = earlier(call.agent, call.call_id)
        is_resumed = first and revealed(first.arguments) == first.arguments
        if first and is_resumed and are_alike(first.arguments, call.arguments):
            return replace(call, arguments=first.arguments)  # Its masks have new numbers now.
        return call

    def _call(self, call: Call) -> Call:
        operation = OPERATIONS.get(call.operation)
        names = {each.name for each in operation.parameters} if operation else set()
        self._masker.learn({"": [call.arguments[name] for name in names & call.arguments.keys()]}, self._all)
        strays = self.hidden({name: value for name, value in call.arguments.items() if name not in names})
        arguments = {
            name: self.hidden(value) if name in _DATA else self._name(value)
            for name, value in call.arguments.items()
            if name in names
        }
        return replace(
            call,
            operation=call.operation if operation else self.hidden(call.operation),
            arguments=arguments | strays,
            call_id=self._call_id(call.call_id),
            claims=tuple(map(self._claim, call.claims)),
            refusal=self.hidden(call.refusal),
        )

    def real_key(self, key: Any) -> Any:
        """The protocol's state has only the mask of a key, which could name another effect in another run."""
        return revealed(self._keys.get(json.dumps(key, sort_keys=True), key))

    def for_tool(self, arguments: Mapping[str, Any], rules: Iterable[str]) -> Any:
        return self._masked(arguments, (self._rules[rule].mask for rule in rules))

    def reply(self, reply: Mapping[str, Any], rules: Iterable[str]) -> dict[str, Any]:
        """A tool's, of whose call these rules were true."""
        masks = [self._rules[rule].mask_reply for rule in rules]
        parts = (name for name in ("value", "message") if name in reply)
        return {**reply, **{name: self.hidden(self._masked(reply[name], masks)) for name in parts}}

    def _masked(self, value: Any, masks: Iterable[Mask | None]) -> Any:
        if not (given := list(filter(None, masks))):
            return value
        self._masker.learn(value, self._all)
        return self._masker.masked(value, joined(given))

    def _name(self, value: Any) -> Any:
        """An id, a label or a key must still fit the protocol, whose text is in the recording anyway."""
        if isinstance(value, list):
            return list(map(self._name, value))
        if isinstance(value, str):
            is_public = _OURS.fullmatch(value) or any(value in text for text in self._workspace)
        else:
            is_public = isinstance(value, int) and abs(value) <= MAX_INITIAL
        return value if is_public else self.hidden(value)

    def _claim(self, claim: Claim) -> Claim:
        sources = (self.hidden(each) if isinstance(each, str) else each for each in claim.sources)
        return Claim(self.hidden(claim.text), tuple(sources))

    def _call_id(self, id: str | None) -> str | None:
        """A retry must find it after a resume too, when masks have new numbers."""
        if id is None or self.hidden(id) == id:
            return id
        return hashlib.sha256(id.encode(errors="replace")).hexdigest()[:32]


def task_setting(protocol: Protocol, task: str) -> dict[str, str]:
    """A recording keeps the task only if an audit will ask whether it was one to refuse."""
    return {"task": str(Masks(protocol).hidden(task))} if task and protocol.topology.must_refuse else {}
