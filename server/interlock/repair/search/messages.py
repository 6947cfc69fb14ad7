"""What a missing send should say.

A label has a meaning, so an old one is used only on evidence that it belongs at this very place.
Otherwise the send gets a new label, and the reader is told nothing that is untrue.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count

from interlock.core import Edit, listed
from interlock.pluscal import tree
from interlock.pluscal.expressions import Apply, Call, Expr, Literal, shape, walk
from interlock.protocol import steps
from interlock.protocol.model import written_label
from interlock.protocol.standard import Op, quoted
from interlock.repair.flow import operation_of
from interlock.repair.search import costs
from interlock.repair.search.outline import EMPTY_LABELS, Place, Side, label_sent
from interlock.repair.search.scene import Scene
from interlock.semantics.mentions import names_in
from interlock.topology import Channel, add_label


@dataclass(frozen=True, slots=True)
class Message:
    words: str
    code: str
    """The whole statement."""
    cost: float
    edits: Sequence[Edit] = ()
    """Those that declare its label, if that is new."""


def messages(scene: Scene, place: Place, channel: Channel) -> Iterator[Message]:
    graphs = (step for role in scene.protocol.roles for step in role.steps.values())
    sends = [
        node for step in graphs for node in step.operations if node.op is Op.SEND and node.target is channel
    ]

    models = [*_placeholders(scene, channel), *(each.argument for each in sends if each.argument)]

    def send(label: str) -> str:
        return f"send({channel.variable}, {_text(label, channel, models)})"

    unsent = _unsent(scene, channel, sends)
    likely = dict.fromkeys(unsent if len(unsent) == 1 else (), costs.ONLY_LABEL_LEFT)
    if len(channel.labels) == 1 and not any(place.role.process.span.contains(each.site) for each in sends):
        likely[channel.labels[0]] = costs.ONLY_LABEL_LEFT  # a declared sender that has nothing else to say
    for label, cost in _labels_of_twins(scene, place, channel):
        likely.setdefault(label, cost)
    yield from (
        Message(quoted(label), send(label), likely[label]) for label in likely if label in channel.labels
    )
    if len(unsent) > 1:
        # Which of them is meant is the agent's decision, not ours.
        code = "either " + " or ".join(f"{{ {send(label)}; }}" for label in unsent)
        yield Message(listed(map(quoted, unsent), "or"), code, costs.CHOICE_OF_LABELS)
    names = chain(EMPTY_LABELS, (f"none_{number}" for number in count(2)))
    new = next(name for name in names if name not in channel.labels)
    yield Message(
        f"the new label {quoted(new)}",
        send(new),
        costs.NEW_LABEL,
        [add_label(scene.protocol.topology, channel, new)],
    )


def _unsent(scene: Scene, channel: Channel, sends: list[steps.Operation]) -> list[str]:
    """The declared labels that nothing sends."""
    written = [send.argument and written_label(send.argument) for send in sends]
    if all(written):
        return [label for label in channel.labels if all(each and each.value != label for each in written)]
    # A computed label must still be spelt out somewhere, and not by the reader alone.
    protocol = scene.protocol
    texts = [protocol.role_of[agent].process.span for agent in channel.senders]
    texts += (variable.span for variable in protocol.algorithm.variables)
    used = (name for send in sends if send.argument for name in names_in(protocol, send.argument))
    texts += (protocol.definitions[name].span for name in used if name in protocol.definitions)
    code = "".join(protocol.module.plain.text[span.start : span.end] for span in texts)
    survey = scene.version.survey
    sent = {label for _, target, label in survey.messages if target == channel.id} if survey else set()
    return [label for label in channel.labels if quoted(label) not in code and label not in sent]


def _labels_of_twins(scene: Scene, place: Place, channel: Channel) -> Iterator[tuple[str, float]]:
    """The labels sent by the rest of a broadcast, or by a step that is otherwise the same."""
    alike = {
        each.variable for each in scene.protocol.topology.channels if set(each.labels) == set(channel.labels)
    }

    def sent(statement: tree.Statement) -> str | None:
        operation = operation_of(statement)
        return label_sent(statement) if operation and operation[1] in alike else None

    yield from (
        (label, costs.LABEL_OF_BROADCAST)
        for label in dict.fromkeys(filter(None, map(sent, place.neighbours)))
    )
    own = _deeds(place.neighbours)
    for other in (each for role in scene.protocol.roles for each in scene.places[role]):
        label = sent(other.statement)
        is_another = other.side is Side.AFTER and other.neighbours is not place.neighbours
        if own and label and is_another and _deeds(other.neighbours) - Counter([Op.SEND]) == own:
            yield label, costs.LABEL_OF_TWIN_STEP


def _deeds(block: tree.Block) -> Counter[object]:
    """What a step does, whatever it does it to."""

    def kind(statement: tree.Statement) -> object:
        if isinstance(statement, tree.Assign):
            return tuple(shape(value) if isinstance(value, Literal) else None for value in statement.values)
        operation = operation_of(statement)
        return operation[0] if operation else type(statement)

    return Counter(kind(statement) for statement in block if not isinstance(statement, tree.Skip))


def _placeholders(scene: Scene, channel: Channel) -> Iterator[Expr]:
    """The initial values of the variables that the channel's messages go into."""
    for role in (scene.role(agent) for agent in channel.receivers):
        operations = (
            each for step in role.steps.values() for each in step.operations if each.target is channel
        )
        names = {name for each in operations for name in steps.changed_by(each)}
        yield from (each.value for each in role.process.variables if each.value and each.name.name in names)


def _text(label: str, channel: Channel, models: list[Expr]) -> str:
    """Like the channel's other messages, since the reader may look at any field of a record."""
    for message in models:
        is_record = isinstance(message, Call) or (
            isinstance(message, Apply) and message.form == "record_literal"
        )
        labels = [
            part.span for part in walk(message) if isinstance(part, Literal) and part.value in channel.labels
        ]
        if is_record and len(labels) == 1 and message.span.contains(old := labels[0]):
            whole = message.span
            return whole.text[: old.start - whole.start] + quoted(label) + whole.text[old.end - whole.start :]
    return quoted(label)
