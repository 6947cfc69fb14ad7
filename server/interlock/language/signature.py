"""The parameters of the call that is being typed."""

from dataclasses import dataclass

from interlock.language.context import calls_around
from interlock.language.index import index_of
from interlock.language.vocabulary import MACROS, WORDS
from interlock.protocol import SPEC_FILE, Workspace


@dataclass(frozen=True, slots=True)
class Signature:
    name: str
    parameters: tuple[str, ...]
    active: int
    meaning: str = ""


def signature(workspace: Workspace, file: str, offset: int) -> Signature | None:
    index = index_of(workspace)
    unit = index.outline.unit_at(offset)
    if file != SPEC_FILE or unit is None or index.outline.in_comment(offset):
        return None
    for call in calls_around(index.outline.token_before(offset)):
        name = call.name.text
        if call.name in index.names.declarations:
            return None
        macro = index.names.standard_call(call.name, unit)
        if (word := MACROS[macro] if macro else WORDS.get(name)) and (macro or word.parameters):
            return Signature(name, word.parameters, call.argument, word.meaning)
        for symbol in index.names.resolve(call.name, unit):
            if (called := index.names.units.get(symbol)) and called.parameters:
                return Signature(name, tuple(each.text for each in called.parameters), call.argument)
    return None
