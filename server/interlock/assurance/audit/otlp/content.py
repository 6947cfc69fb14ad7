"""What a span says was asked, answered and offered. An instrumentation records these only if told to."""

import json
from itertools import count, takewhile
from typing import Any

from interlock.assurance.audit.otlp.spans import OtlpSpan, parsed

_RESULTS = "gen_ai.tool.call.result", "gen_ai.retrieval.documents", "tool_response", "gen_ai.choice"
_OUTPUTS = (
    *_RESULTS,
    "gen_ai.output.messages",
    "gen_ai.completion",
    "gen_ai.completion.0.role",
    "gen_ai.memory.records",
)


def has_output(span: OtlpSpan) -> bool:
    return any(span.attributes.get(name) is not None for name in _OUTPUTS)


def request_of(span: OtlpSpan) -> str | None:
    """The text of the last message that the user gave it."""
    given = _last_text(span, "user", "gen_ai.input.messages", "gen_ai.prompt")
    return given or _plain(span.attributes.get("gen_ai.user.message")) or None


def answer_of(span: OtlpSpan) -> str | None:
    given = _last_text(span, "assistant", "gen_ai.output.messages", "gen_ai.completion")
    return given or _plain(span.attributes.get("gen_ai.choice")) or None


def arguments_of(span: OtlpSpan) -> dict[str, Any] | None:
    if query := span.text("gen_ai.retrieval.query.text"):
        return {"query": query}
    given = span.content("gen_ai.tool.call.arguments", "tool_arguments", "gen_ai.tool.message")
    return given if given is None or isinstance(given, dict) else {"input": given}


def result_of(span: OtlpSpan) -> Any:
    """Some frameworks wrap it in a block of text, as they do for the model."""
    match span.content(*_RESULTS):
        case [{"text": str(text), **rest}] if rest.keys() <= {"type"}:
            return parsed(text)
        case given:
            return given


def offer_of(span: OtlpSpan) -> dict[str, str] | None:
    """The definition of each tool that the model was offered, by name."""
    if not isinstance(given := span.content("gen_ai.tool.definitions"), list):
        return None
    tools = (each.get("function", each) for each in _objects(given))
    return {str(each.get("name")): json.dumps(each, sort_keys=True) for each in _objects(list(tools))}


def records_of(span: OtlpSpan) -> dict[str, Any]:
    """The content of each memory record that has an id, or None where it is not recorded."""
    given, name = _objects(span.content("gen_ai.memory.records")), span.text("gen_ai.memory.record.id")
    if name and len(given) < 2:
        return {name: given[0].get("content") if given else None}
    return {str(each["id"]): each.get("content") for each in given if each.get("id")}


def refusal_of(span: OtlpSpan) -> str | None:
    given = _listed(span.content("gen_ai.response.finish_reasons"))
    stopped = (f"the model stopped for {each}" for each in ("refusal", "content_filter") if each in given)
    return span.text("interlock.refusal") or next(stopped, None)


def is_untrusted(span: OtlpSpan) -> bool:
    return span.text("interlock.untrusted").lower() in ("true", "1")


def claims_of(span: OtlpSpan) -> list[tuple[str, list[str]]]:
    """Each with its sources. Bare text is a claim that has none."""
    claims = []
    for given in map(parsed, _listed(span.content("interlock.claims"))):
        claim = given if isinstance(given, dict) else {"text": given}
        sources = [each for each in _listed(claim.get("sources")) if isinstance(each, str)]
        claims.append((str(claim.get("text", "")), sources))
    return claims


def _listed(given: object) -> list[Any]:
    return given if isinstance(given, list) else [given] if given else []


def _last_text(span: OtlpSpan, role: str, name: str, older: str) -> str | None:
    numbered = takewhile(lambda key: f"{key}.role" in span.attributes, (f"{older}.{n}" for n in count()))
    flat = [{"role": span.text(f"{key}.role"), "content": span.text(f"{key}.content")} for key in numbered]
    messages = _objects(span.content(name, older)) or flat
    texts = (_text_of(message) for message in reversed(messages) if message.get("role") == role)
    return next(filter(None, texts), None)


def _text_of(message: dict[str, Any]) -> str:
    return _plain(message.get("parts") or message.get("content"))


def _plain(given: object) -> str:
    """Of a string, or of a list of parts, which may itself be JSON text."""
    if not (parts := _objects(parsed(given))):
        return given if isinstance(given, str) else ""
    texts = (part.get("text", part.get("content")) for part in parts if part.get("type", "text") == "text")
    return "\n".join(text for text in texts if isinstance(text, str)) or (
        given if isinstance(given, str) else ""
    )


def _objects(given: object) -> list[dict[str, Any]]:
    """An attribute's array cannot hold objects in every SDK, so its entries may be JSON text."""
    return [each for each in map(parsed, given) if isinstance(each, dict)] if isinstance(given, list) else []
