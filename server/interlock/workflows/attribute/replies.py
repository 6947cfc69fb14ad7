"""What is wrong with a model's reply, given what a later node needed of it."""

import re
from collections.abc import Sequence

from interlock.core import Span, listed
from interlock.workflows.attribute.evidence import Evidence, Flaw, Hint
from interlock.workflows.attribute.provenance import Hop
from interlock.workflows.attribute.scene import Reading
from interlock.workflows.causes import Cause
from interlock.workflows.documents import Tree, content, walk
from interlock.workflows.model import PARSER_PORT, Node, Workflow
from interlock.workflows.model.values import as_json, is_empty, shown

_AROUND_JSON = re.compile(r"^[^\[{]*|(?<=[\]}])[^\]}]*$")
_GIVES_UP = re.compile(r"\bI(?:'m| am)? (?:sorry|not able|unable|cannot|can't|do(?:n't| not) (?:know|have))")
_CHOICES = re.compile(
    r"(?i)\b(?:answer|reply|respond)(?: only| with| either)*:? ((?:\S{1,30}, ){0,9}\S{1,30} or \S{1,30})"
)
_MAX_REPLY = 100_000


def prompt_span(node: Node) -> Span:
    """Of the prompt that says most in the user's own words."""
    prompt = max(
        node.prompts, key=lambda each: len(re.sub(r"\{\{[^}]*\}\}", "", each.text.value)), default=None
    )
    return content(prompt.text) if prompt else node.span


def asks_for(workflow: Workflow, node: Node, word: str) -> bool:
    """The word is in the node's settings, or in those of its parser."""
    helpers = (workflow.nodes.get(edge.source) for edge in workflow.edges_into(node.id, capability=True))
    trees: list[Tree | None] = [node.config]
    trees += [each.config for each in helpers if each and each.offers == PARSER_PORT]
    said = " ".join(each.value for tree in trees for each in walk(tree) if isinstance(each.value, str))
    return bool(
        re.search(rf"(?<!\w){re.escape(word)}(?!\w)", re.sub(r"\{\{[^}]*\}\}", "", said), re.IGNORECASE)
    )


def choices_with(word: str, model: Node) -> list[str]:
    """The replies among which its prompt lets it choose, if this is one of them."""
    for found in (each for prompt in model.prompts for each in _CHOICES.findall(prompt.text.value)):
        choices = [each.strip("\"'`.,*") for each in re.split(r",? or |, ", found)]
        if word in choices:
            return choices
    return []


def is_fenced(text: object) -> bool:
    """It would be JSON without the fence or the prose around it."""
    is_text = isinstance(text, str) and len(text) < _MAX_REPLY
    return is_text and as_json(text) is None and as_json(_AROUND_JSON.sub("", str(text))) is not None


def not_json(reading: Reading, model: Hop) -> Evidence:
    reader, span = reading.reader.name, prompt_span(model.node)
    if is_fenced(model.value):
        wrapper = "a code fence" if "```" in model.value else "other text"
        text = f"puts {wrapper} around the JSON in its reply, and {reader} parses the whole reply"
        return reading.blame(model.execution, Flaw.FENCED_REPLY, Cause.FORMAT, text, span)
    is_asked = asks_for(reading.scene.workflow, model.node, "JSON")
    text = f"replies {shown(model.value)}, where {reader} needs JSON"
    text += "" if is_asked else "; its prompt does not ask for that"
    return reading.blame(
        model.execution, Flaw.MALFORMED_REPLY, Cause.FORMAT if is_asked else Cause.PROMPT, text, span
    )


def lacks_key(reading: Reading, model: Hop, key: str, given: Sequence[str]) -> Evidence:
    """`given` are the keys that the reply has in its place."""
    workflow, name = reading.scene.workflow, model.node.name
    is_asked = asks_for(workflow, model.node, key)
    read = {step for each in reading.reader.references for step in (*each.path, *(each.parsed or ()))}
    spare = [each for each in given if each not in read and asks_for(workflow, model.node, each)]
    if spare and not is_asked:
        text = f"reads {key} from the reply of {name}, which is asked for {listed(spare[:4])}"
        return reading.blame_reader(Flaw.MISSING_FIELD, Cause.INTERFACE, text)
    text = f"leaves {key} out of its reply, and {reading.reader.name} reads that"
    text += "" if is_asked else "; its prompt does not name it"
    cause = Cause.FORMAT if is_asked else Cause.PROMPT
    return reading.blame(
        model.execution, Flaw.MALFORMED_REPLY, cause, text, prompt_span(model.node), Hint(words=(key,))
    )


def off_list(reading: Reading, model: Hop, allowed: Sequence[str]) -> Evidence:
    is_told = all(asks_for(reading.scene.workflow, model.node, word) for word in allowed)
    is_wordy = any(word.casefold() in str(model.value).casefold() for word in allowed)
    text = f"replies {shown(model.value)}, where {reading.reader.name} takes {listed(allowed, 'or')}"
    text += "" if is_told else "; its prompt does not list them"
    cause = Cause.PROMPT if not is_told else Cause.FORMAT if is_wordy else Cause.DEVIATION
    return reading.blame(
        model.execution, Flaw.OFF_LIST_REPLY, cause, text, prompt_span(model.node), Hint(words=tuple(allowed))
    )


def unusable(reading: Reading, model: Hop, *, is_form: bool) -> Evidence:
    reply = "nothing" if is_empty(model.value) else shown(model.value)
    text = f"replies {reply}, which {reading.reader.name} cannot use"
    cause = Cause.KNOWLEDGE if _GIVES_UP.search(reply) else Cause.FORMAT if is_form else Cause.DEVIATION
    return reading.blame(model.execution, Flaw.BAD_VALUE, cause, text, prompt_span(model.node))
