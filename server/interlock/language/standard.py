"""Which macros are standard ones in a workspace, and which text the scaffold wrote for them."""

from collections.abc import Iterator

from interlock.language.declared import Declared
from interlock.language.symbols import Kind
from interlock.language.text.outline import Outline, Unit
from interlock.language.text.tokens import Token
from interlock.protocol.acts import HEARD, Act
from interlock.protocol.bookkeeping import GIVING_UP, HELPERS
from interlock.protocol.standard import OPS, Op, is_same_macro
from interlock.protocol.vocabulary import parsed
from interlock.topology import tla_name


class Standard:
    """As `protocol.vocabulary.Vocabulary` has it, but for text that need not parse."""

    def __init__(self, declared: Declared, outline: Outline) -> None:
        written = outline.named(Kind.MACRO)
        own = {unit.name.text for unit in written if unit.name.text in GIVING_UP and not _is_intact(unit)}
        present = {symbol.kind.value for symbol in declared.entries}
        present |= {Act.RETRACT.needs} if declared.has_retractions else set()
        acts = {act.value: act for act in Act if act.needs in present and act not in own}
        self.macros: dict[str, Op | Act] = {**OPS, **acts}
        self.usable = [
            macro for macro in self.macros.values() if isinstance(macro, Act) or macro.noun in present
        ]
        """Those that have something in `ir.json` to act on."""
        names = {*self.macros, *(HELPERS if declared.records else ())}
        self.units = [unit for unit in written if unit.name.text in names]
        self.records = dict(_records(declared, outline))
        """For the variable of each store and tool, the bracket that opens its initial value."""
        self._stretches = [(unit.span.start, unit.span.end) for unit in self.units]
        self._stretches += [(bracket.start, bracket.closer.end) for bracket in self.records.values()]
        heard = (token for token in outline.tokens if token.text == HEARD) if declared.records else ()
        self._stretches += [(token.start, token.end) for token in heard]

    def covers(self, offset: int) -> bool:
        return any(start <= offset < end for start, end in self._stretches)


def _is_intact(unit: Unit) -> bool:
    try:
        macros = parsed(unit.span.text).macros
    except ValueError:
        return False
    return is_same_macro(macros[0], parsed(GIVING_UP[Act(unit.name.text)]).macros[0]) if macros else False


def _records(declared: Declared, outline: Outline) -> Iterator[tuple[str, Token]]:
    wanted = {tla_name(symbol.name) for symbol in declared.records}
    for unit in outline.units:
        for name in () if unit.has_statements else unit.variables:
            if name.text in wanted and name.after.after.text == "[":
                yield name.text, name.after.after
