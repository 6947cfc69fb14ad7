"""What a span says was asked, answered and offered. An instrumentation records these only if told to."""

import json
from itertools import count, takewhile
from typing import Any

from interlock.assurance.audit.otlp.spans import OtlpSpan, parsed


def request_of(span: OtlpSpan) -> str | None:
    """The text of the last message that the user gave it."""
    return _last_text(span, "user", "gen_ai.input.messages", "gen_ai.prompt")


def answer_of(span: OtlpSpan) -> str | None:
    return _last_text(span, "assistant", "gen_ai.output.messages", "gen_ai.completion")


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
    reasons = span.content("gen_ai.response.finish_reasons")
    given = reasons if isinstance(reasons, list) else [reasons]
    stopped = (f"the model stopped for {each}" for each in ("refusal", "content_filter") if each in given)
    return span.text("interlock.refusal") or next(stopped, None)


def claims_of(span: OtlpSpan) -> list[tuple[str, list[str]]]:
    """Each with its sources."""
    claims = []
    for claim in _objects(span.content("interlock.claims")):
        given = claim.get("sources")
        sources = given if isinstance(given, list) else [given]
        claims.append((str(claim.get("text", "")), [each for each in sources if isinstance(each, str)]))
    return claims


def _last_text(span: OtlpSpan, role: str, name: str, older: str) -> str | None:
    numbered = takewhile(lambda key: f"{key}.role" in span.attributes, (f"{older}.{n}" for n in count()))
    flat = [{"role": span.text(f"{key}.role"), "content": span.text(f"{key}.content")} for key in numbered]
    messages = _objects(span.content(name, older)) or flat
    texts = (_text_of(message) for message in reversed(messages) if message.get("role") == role)
    return next(filter(None, texts), None)


def _text_of(message: dict[str, Any]) -> str:
    parts = (part.get("content") for part in _objects(message.get("parts")) if part.get("type") == "text")
    return "\n".join(text for text in (message.get("content"), *parts) if isinstance(text, str))


def _objects(given: object) -> list[dict[str, Any]]:
    """An attribute's array cannot hold objects in every SDK, so its entries may be JSON text."""
    return [each for each in map(parsed, given) if isinstance(each, dict)] if isinstance(given, list) else []
