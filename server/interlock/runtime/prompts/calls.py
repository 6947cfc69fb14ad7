"""Each standard macro as the call that an agent makes, and what to do with the reply."""

from collections.abc import Iterator

from interlock.core import listed
from interlock.pluscal.expressions import Apply, Expr, root_variable
from interlock.protocol.acts import Act
from interlock.protocol.model import written_label
from interlock.protocol.standard import Op
from interlock.runtime.operations import OPERATIONS, operation_of
from interlock.runtime.prompts.habits import Habits
from interlock.runtime.prompts.outline import Do
from interlock.runtime.prompts.phrases import Phrases, as_json, named
from interlock.topology import Channel

_OUTPUTS = {
    Op.RECEIVE: ("the message",),
    Act.READ: ("the reply's `value`",),
    Act.VALIDATE: ("the reply's `ok`",),
    Act.AWAIT_FINAL: ("the reply's `ok`",),
    Act.CHECK_TOOL: ("the reply's `ok`",),
    Act.CALL_TOOL: ("", "the reply's `status`"),
    Act.TRY_LOCK: ('whether the status is "acquired"',),
    Act.RECEIVE_OR_TIMEOUT: ("the message, if one came", 'whether the status is "received"'),
}
"""What each operand is given."""


class Blank(str):
    """An argument that the agent fills in."""


def call_text(operation: str, *arguments: object) -> str:
    """The arguments take their names from the table of operations."""
    names = (parameter.name for parameter in OPERATIONS[operation].parameters)
    values = (each if isinstance(each, Blank) else as_json(each) for each in arguments)
    return named(f"{operation}({', '.join(map('{}={}'.format, names, values))})")


class Calls:
    def __init__(self, habits: Habits, phrases: Phrases) -> None:
        self._habits, self._phrases = habits, phrases

    def sentences(self, do: Do) -> str:
        if do.macro is Op.SEND:
            return " ".join(self._send(do))
        call = call_text(operation_of(do.macro).name, *([do.target.id] if do.target else []))
        match do.macro:
            case Act.COMMIT:
                purpose = f", which writes {self._phrases.value(do.operands[0])}"
            case Act.CALL_TOOL | Act.ISSUE:
                purpose = f", which has the key {self._phrases.value(do.operands[0])}"
            case Act.RECEIVE_OR_TIMEOUT:
                purpose = ", only once"
            case _:
                purpose = ""
        return " ".join([f"Call {call}{purpose}.", *self.aftermath(do)])

    def aftermath(self, do: Do) -> Iterator[str]:
        for operand, source in zip(do.operands, _OUTPUTS.get(do.macro, ()), strict=False):
            if source and (root := root_variable(operand)) and root.name in self._habits.read:
                message = "the message" if self._habits.has_records else "the reply's `label`"
                yield f"Set {self._phrases.value(operand)} to {source.replace('the message', message)}."
        if isinstance(do.target, Channel) and do.target.content_labels:
            yield f"If the reply has a `ref`, read it with {call_text('get_content', Blank('REF'))}."

    def label(self, message: Expr) -> bool | int | str | None:
        """None if it is computed."""
        message = self._phrases.opened(message)
        return self._phrases.constant(written_label(message) or message)

    def _send(self, do: Do) -> Iterator[str]:
        channel, message = do.target, self._phrases.opened(do.operands[0])
        assert isinstance(channel, Channel)
        post = call_text("post_content", Blank("CONTENT"))
        if (label := self.label(message)) in channel.content_labels:
            send = call_text("send_message", channel.id, label, Blank("REF"))
            yield f"Call {post} with what the receiver needs, and then {send} with the `ref` that you get."
        elif label is not None:
            yield f"Call {call_text('send_message', channel.id, label)}."
        else:
            send = call_text("send_message", channel.id, Blank("LABEL"))
            of = "the label of " if self._habits.has_records else ""
            yield f"Call {send}, where LABEL is {of}{self._phrases.value(message)}."
            if channel.content_labels:
                labels = listed(map(as_json, channel.content_labels), "or")
                yield f"If that is {labels}, first call {post}, and pass its `ref` too."
        if label is not None and isinstance(message, Apply):
            yield f"The monitor makes the message {self._phrases.value(message)}."
