"""The strings in an expression that name something: each `'x'` of `tool == 'x'` or `tool in ['x']`."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from interlock.contracts.limits import LOOPS
from interlock.contracts.tokens import Token, tokens_of
from interlock.topology import Topology

_OPERATIONS = (
    *("acquire_lock", "release_lock", "acquire_any", "try_lock", "signal_done", "report_progress"),
    *("send_message", "receive_message", "receive_any", "receive_or_timeout", "poll_channels"),
    *("post_content", "get_content", "read", "commit", "validate", "forget", "confirm", "retract"),
    *("await_final", "choose_tool", "pin_tool", "check_tool", "change_tool", "remove_tool"),
    *("call_tool", "issue", "await_effects", "choose", "take_step", "legal_actions", "next_task"),
    "chat",  # A call of the model, in OpenTelemetry spans.
)
_STATUSES = (
    *("ok", "timeout", "error", "sent", "received", "acquired", "already_held", "released"),
    *("done", "work", "choose"),
)
WORDS = {"operation": _OPERATIONS, "status": _STATUSES}
"""The values of the fields that are the same in every workspace."""

_FIELDS = ("agent", "tool", "channel", "label", "resource", "operation", "status")
_EQUALITY = ("==", "!=")
_BEFORE = ("", "(", "[", ",", "&&", "||", "?", ":")
_AFTER = ("", ")", "]", ",", "&&", "||", "?", ":")


class Mention(NamedTuple):
    field: str
    name: str
    start: int
    """Of the name, inside its quotes."""
    end: int


def names_in(topology: Topology) -> Mapping[str, list[str]]:
    """For each field that holds a name, those that it can hold."""
    tools = [tool.id for tool in topology.tools] + [name for each in topology.agents for name in each.tools]
    return {
        "agent": [agent.id for agent in topology.agents],
        "tool": list(dict.fromkeys(tools)),
        "channel": [channel.id for channel in topology.channels],
        "label": list(dict.fromkeys(label for channel in topology.channels for label in channel.labels)),
        "resource": [each.id for each in topology.resources] + [each.id for each in topology.stores],
        **{field: list(words) for field, words in WORDS.items()},
    }


def is_plain(name: str) -> bool:
    """Whether it can be written as it is inside both JSON's quotes and CEL's."""
    return name.isprintable() and not {*name} & {*"'\"\\"}


def mentions_in(text: str) -> Iterator[Mention]:
    """Also in a string that is still open, or a list that is."""
    tokens = tokens_of(text)
    words = ["", "", *(token.text for token in tokens), "", "", ""]
    shadowed = {words[index + 2] for index in range(len(words) - 2) if words[index] in LOOPS}
    for index, token in enumerate(tokens):
        if token.kind != "name" or token.text not in _FIELDS or token.text in shadowed:
            continue
        here = index + 2
        if words[here - 1] in _BEFORE and words[here + 1] in _EQUALITY and words[here + 3] in _AFTER:
            yield from _mention(token.text, tokens[index + 2 : index + 3])
        elif words[here - 1] in _BEFORE and words[here + 1 : here + 3] == ["in", "["]:
            while words[here + 2] in ("[", ",") and words[here + 4] in (",", "]", ""):
                yield from _mention(token.text, tokens[here + 1 : here + 2])
                here += 2
        elif words[here - 1] in _EQUALITY and words[here + 1] in _AFTER and words[here - 3] in _BEFORE:
            yield from _mention(token.text, tokens[index - 2 : index - 1])


def _mention(field: str, literal: list[Token]) -> Iterator[Mention]:
    """Only a plain string, whose text is its value."""
    for kind, text, start, _ in literal:
        quote = text[0]
        if kind == "string" and quote in "'\"" and "\\" not in text and not text.startswith(quote * 3):
            name = text[1:].removesuffix(quote)
            yield Mention(field, name, start + 1, start + 1 + len(name))
