"""Go to definition, and references."""

from interlock.core import Span
from interlock.language.index import index_of
from interlock.language.symbols import Kind, Occurrence
from interlock.protocol import Workspace


def definitions(workspace: Workspace, file: str, offset: int) -> list[Span]:
    """From a declaration in `ir.json`, this leads to the protocol: the variable, or the agent's process."""
    index = index_of(workspace)
    here = index.at(file, offset)
    if here is None:
        return []
    spans = [symbol.span for symbol in here.symbols]
    if here.span not in spans:
        return spans
    processes = [
        unit.name.span(index.outline.source)
        for unit in index.outline.units
        if here.symbols[0] in index.declared.agents and here.symbols[0].name in index.names.agents_of(unit)
        if unit.kind is Kind.PROCESS
    ]
    others = [each.span for each in index.of(*here.symbols) if each.declares and each is not here]
    return processes or others or spans


def references(workspace: Workspace, file: str, offset: int) -> list[Occurrence]:
    """Uses inside the standard macros are left out, unless the question comes from there."""
    index = index_of(workspace)
    if (here := index.at(file, offset)) is None:
        return []
    is_generated = index.names.is_generated
    found = index.of(*here.symbols)
    return [each for each in found if each.declares or is_generated(here.span) or not is_generated(each.span)]
