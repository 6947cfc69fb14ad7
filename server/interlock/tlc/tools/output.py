"""Reads what TLC prints under `-tool`."""

import re
from dataclasses import dataclass
from enum import IntEnum

_INITIAL_STATE_ERRORS = (2102, 2107)
_TRACE_HEADERS = (2121, 2264)
_FINISHED = 2186
_SUCCESS = 2193
_TOTALS = 2199
_PROGRESS = 2200
_TRACE_STATES = (2216, 2217)
_VERSION = 2262

# A mark always ends its line, but the start of a nested frame need not begin one.
_MARK = re.compile(r"@!@!@(?:STARTMSG (\d+):([0-4])|ENDMSG \d+) @!@!@$\n?", re.MULTILINE)
_COUNTS = re.compile(r"([\d,]+) distinct states found.*?([\d,]+) states left on queue")
_FIRST_VARIABLE = re.compile(r"^(?:/\\ )?\w+ = ", re.MULTILINE)


class MessageKind(IntEnum):
    INFO = 0
    ERROR = 1
    BUG = 2
    WARNING = 3
    STATE = 4


@dataclass(frozen=True, slots=True)
class Message:
    code: int
    kind: MessageKind
    text: str
    """Without frame marks. It includes the text of any message nested in this one."""


@dataclass(frozen=True, slots=True)
class TlcOutput:
    messages: tuple[Message, ...]
    """In the order in which they start, so a nested message follows the one around it."""
    unframed: str
    """Everything outside the messages, such as SANY's errors."""
    printed: str
    """What the module wrote with `Print` and `PrintT`."""
    exit_code: int

    @property
    def version(self) -> str:
        """Such as `2.19`."""
        versions = (re.search(r"Version (\S+)", message.text) for message in self._with_code(_VERSION))
        return next((match[1] for match in versions if match), "of unknown version")

    @property
    def errors(self) -> tuple[Message, ...]:
        return tuple(
            message
            for message in self.messages
            if message.kind in (MessageKind.ERROR, MessageKind.BUG) and message.code not in _TRACE_HEADERS
        )

    @property
    def states(self) -> tuple[str, ...]:
        """The counterexample: each state's variables, without the header line."""
        texts = [message.text for message in self._with_code(*_TRACE_STATES)] or [
            message.text.rpartition("initial state:\n")[2]
            for message in self._with_code(*_INITIAL_STATE_ERRORS)
        ]
        return tuple(text[first.start() :] for text in texts if (first := _FIRST_VARIABLE.search(text)))

    @property
    def distinct_states(self) -> int:
        counts = self._last_counts(_TOTALS, _PROGRESS)
        return counts[0] if counts else 0

    @property
    def complete(self) -> bool:
        """Whether TLC searched every state and found nothing. A search that ends early also says 2193."""
        counts = self._last_counts(_TOTALS)
        exhausted = counts is not None and counts[1] == 0
        return exhausted and self.exit_code == 0 and bool(self._with_code(_SUCCESS)) and not self.errors

    @property
    def broke_off(self) -> bool:
        """Whether it ended neither with its closing words nor with an error that says why."""
        if not self.exit_code or not self.messages or self._with_code(_FINISHED):
            return False
        return self.messages[-1] not in self.errors

    def _with_code(self, *codes: int) -> list[Message]:
        return [message for message in self.messages if message.code in codes]

    def _last_counts(self, *codes: int) -> tuple[int, int] | None:
        """The states found and the states still queued."""
        for message in reversed(self._with_code(*codes)):
            if match := _COUNTS.search(message.text):
                return int(match[1].replace(",", "")), int(match[2].replace(",", ""))
        return None


def read_output(stream: str, printed: str, exit_code: int) -> TlcOutput:
    """A frame that was never closed, because TLC was killed, runs to the end of the stream."""
    frames: list[tuple[int, MessageKind, list[str]]] = []
    open_frames: list[list[str]] = []
    pieces = _MARK.split(stream.replace("\r\n", "\n"))
    unframed = [pieces[0]]
    for code, kind, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        if code:
            open_frames.append([])
            frames.append((int(code), MessageKind(int(kind)), open_frames[-1]))
        elif open_frames:
            open_frames.pop()
        for parts in open_frames or [unframed]:
            parts.append(text)
    messages = tuple(Message(code, kind, "".join(parts).strip()) for code, kind, parts in frames)
    return TlcOutput(messages, "".join(unframed), printed, exit_code)
