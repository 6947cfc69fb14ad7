"""Makes a `Call` of whatever an agent hands in."""

from collections.abc import Mapping
from dataclasses import asdict

from pydantic import TypeAdapter, ValidationError

from interlock.runtime.monitor.calls import Call, Happening, RejectionError
from interlock.runtime.operations import NOTES_SCHEMA
from interlock.runtime.recording import END, Claim, as_recorded

_RESERVED = (*Happening, END)
_NOTE_TYPES = {"call_id": str, "claims": list, "untrusted": bool, "refusal": str}


def call_from(agent: str, operation: object, given: object) -> Call:
    """Raises `RejectionError` for what no record could hold."""
    if not isinstance(operation, str) or operation in _RESERVED:
        raise RejectionError("bad_call", f"there is no operation {operation}")
    if not isinstance(given, Mapping):
        raise RejectionError("bad_call", "the arguments must be a JSON object")
    if isinstance(claims := given.get("claims"), list | tuple):
        given = {**given, "claims": [asdict(each) if isinstance(each, Claim) else each for each in claims]}
    try:
        arguments = as_recorded(dict(given))
    except ValueError as error:
        raise RejectionError("bad_call", f"the arguments are not JSON: {error}") from None
    notes = {name: value for name in NOTES_SCHEMA if (value := arguments.pop(name, None)) is not None}
    for name, value in notes.items():
        if not isinstance(value, _NOTE_TYPES[name]):
            raise RejectionError("bad_call", f"{name} must be a JSON {NOTES_SCHEMA[name]['type']}")
    if "claims" in notes:
        try:
            notes["claims"] = TypeAdapter(tuple[Claim, ...]).validate_python(notes["claims"])
        except ValidationError:
            message = "each claim must have a text, and may have sources: step numbers or strings"
            raise RejectionError("bad_call", message) from None
    return Call(agent, operation, arguments, **notes)
