"""What each name in `Protocol.tla` stands for."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

from interlock.core import Span
from interlock.language.declared import Declared
from interlock.language.standard import Standard
from interlock.language.symbols import Kind, Occurrence, Spelling, Symbol
from interlock.language.text.binders import bound_names
from interlock.language.text.outline import Outline, Unit, heads
from interlock.language.text.tokens import Token
from interlock.pluscal import Config
from interlock.pluscal.expressions import Literal, walk
from interlock.protocol.acts import Act
from interlock.protocol.standard import Op
from interlock.topology import tla_name

_Table = dict[str, Symbol]


class Names:
    def __init__(self, declared: Declared, outline: Outline, config: Config) -> None:
        self.declared, self.outline, self.config = declared, outline, config
        self.standard = Standard(declared, outline)
        self.globals: _Table = {tla_name(symbol.name): symbol for symbol in declared.resources}
        self.globals |= {tla_name(symbol.name): symbol for symbol in (*declared.channels, *declared.records)}
        self.globals |= {agent.constant: symbol for symbol, agent in declared.agents.items()}
        self.macros: _Table = {}
        self.processes: _Table = {agent.process: symbol for symbol, agent in declared.agents.items()}
        self.steps: dict[Unit, _Table] = defaultdict(dict)
        self.variables: dict[Unit, _Table] = defaultdict(dict)
        self.units: dict[Symbol, Unit] = {}
        """The unit that each process, procedure, macro and definition names."""
        self.declarations: dict[Token, Symbol] = {}
        self._bound: dict[Unit, dict[str, list[Symbol]]] = defaultdict(dict)
        for unit in outline.units:
            self._declare_all(unit)

    def resolve(self, token: Token, unit: Unit) -> tuple[Symbol, ...]:
        name = token.text
        if symbol := self.declarations.get(token):
            return (symbol,)
        if token.is_field or token.before.text in ("MODULE", "algorithm", "INSTANCE", "!"):
            return ()
        if token.before.text == "goto":
            return _found(name, [self.steps[each] for each in self.runners(unit)])
        if self.is_macro_call(token, unit):
            return _found(name, [self.macros])
        if symbol := self._bound_at(name, unit, token.start):
            return (symbol,)
        # From outside, a process's variable is a table by agent, and each label is an action.
        return (
            _found(name, [self.variables[each] for each in self.runners(unit)])
            or _found(name, [self.globals])
            or _found(name, list(self.variables.values()))
            or _found(name, [] if unit.has_statements else [self.processes, *self.steps.values()])
        )

    def visible(self, unit: Unit, offset: int) -> list[Symbol]:
        """What an expression here can name, nearest first."""
        bound = (self._bound_at(name, unit, offset) for name in self._bound[unit])
        own = (symbol for each in self.runners(unit) for symbol in self.variables[each].values())
        shared = (symbol for symbol in self.globals.values() if symbol.kind is not Kind.PROCEDURE)
        return [*filter(None, bound), *own, *(each for each in shared if not self.is_generated(each.span))]

    def is_generated(self, span: Span) -> bool:
        """Whether it is in a standard macro, or in the variables that those keep."""
        return span.source == self.outline.source and self.standard.covers(span.start)

    def standard_call(self, token: Token, unit: Unit) -> Op | Act | None:
        """The standard macro that a statement calls by this token, if it does."""
        macro = self.standard.macros.get(token.text)
        return macro if macro and self.is_macro_call(token, unit) else None

    @staticmethod
    def is_macro_call(token: Token, unit: Unit) -> bool:
        return unit.has_statements and token.after.text == "(" and token.before.precedes_statement

    def runners(self, unit: Unit) -> list[Unit]:
        """A macro's text becomes part of each process that calls it, and takes that process's names."""
        found = [unit]
        for each in found:
            if each.kind is Kind.MACRO:
                found += [caller for caller in self._callers[each.name.text] if caller not in found]
        return found

    def agents_of(self, unit: Unit) -> list[str]:
        """The ids of the agents that may run a unit's statements. Empty if there is no telling."""
        processes = [each for each in self.runners(unit) if each.kind is Kind.PROCESS]
        return list(dict.fromkeys(agent for process in processes for agent in self._identities[process]))

    def occurrences(self) -> Iterator[Occurrence]:
        for unit in self.outline.units:
            for token in unit.tokens:
                if token.is_word and (symbols := self.resolve(token, unit)):
                    yield self.occurrence(
                        token.span(self.outline.source), symbols, token in self.declarations
                    )

    def occurrence(self, span: Span, symbols: tuple[Symbol, ...], declares: bool = False) -> Occurrence:
        spelling = Spelling.NAME
        if agent := self.declared.agents.get(symbols[0]):
            spelling = Spelling.CONSTANT if span.text == agent.constant else Spelling.PROCESS
        return Occurrence(span, symbols, spelling, declares)

    def _declare_all(self, unit: Unit) -> None:
        first = unit.tokens[0]
        if unit.kind and unit.name:
            table = {Kind.MACRO: self.macros, Kind.PROCESS: self.processes}.get(unit.kind, self.globals)
            self.units[self._declare(unit.kind, unit.name, table)] = unit
        elif first.text in ("CONSTANT", "CONSTANTS"):
            for name in heads(takewhile(lambda token: token.end <= unit.span.end, first.onwards())):
                self._declare(Kind.CONSTANT, name, self.globals)
        for name in unit.variables:
            if unit.has_statements:
                self._declare(Kind.VARIABLE, name, self.variables[unit], unit)
            else:
                self._declare(Kind.VARIABLE, name, self.globals)
        for name in unit.labels:
            self._declare(Kind.STEP, name, self.steps[unit], unit)
        for name in unit.parameters:
            if unit.kind is Kind.PROCEDURE:
                self._declare(Kind.VARIABLE, name, self.variables[unit], unit)
            else:
                self._bind(name, unit, unit.span)
        for name, start, end in bound_names(unit):
            self._bind(name, unit, self.outline.source.span(start, end))

    def _declare(self, kind: Kind, name: Token, table: _Table, unit: Unit | None = None) -> Symbol:
        owner, scope = (unit.name.text, unit.span) if unit else ("", None)
        symbol = Symbol(kind, name.text, name.span(self.outline.source), owner, scope)
        self.declarations[name] = table.setdefault(name.text, symbol)
        return self.declarations[name]

    def _bind(self, name: Token, unit: Unit, scope: Span) -> None:
        symbol = Symbol(Kind.PARAMETER, name.text, name.span(scope.source), unit.name.text, scope)
        self.declarations[name] = symbol
        self._bound[unit].setdefault(name.text, []).append(symbol)

    def _bound_at(self, name: str, unit: Unit, offset: int) -> Symbol | None:
        latest_first = reversed(self._bound[unit].get(name, ()))
        return next((s for s in latest_first if s.scope and s.scope.start <= offset <= s.scope.end), None)

    @cached_property
    def _callers(self) -> dict[str, dict[Unit, None]]:
        callers: dict[str, dict[Unit, None]] = defaultdict(dict)
        for unit in self.outline.units:
            for token in unit.tokens:
                if self.is_macro_call(token, unit):
                    callers[token.text][unit] = None
        return callers

    @cached_property
    def _identities(self) -> dict[Unit, list[str]]:
        identities = {}
        for unit in (unit for unit in self.outline.units if unit.kind is Kind.PROCESS):
            header = takewhile(_is_in_header, unit.name.after.onwards())
            named = self._strings_in(list(header), set())
            identities[unit] = [agent.name for agent in self.declared.agents if agent.name in named]
        return identities

    def _strings_in(self, tokens: list[Token], seen: set[str]) -> set[str]:
        """The members of a set that is made of constants, strings, definitions, unions and differences."""
        members: set[str] = set()
        for token in tokens:
            parts = token.inside() or [token]
            found = {each for part in parts for each in self._strings_of(part, seen)}
            members = members - found if token.before.text == "\\" else members | found
        return members

    def _strings_of(self, token: Token, seen: set[str]) -> set[str]:
        symbol = self.globals.get(token.text)
        if symbol is None or len(seen) > _DEEPEST or token.text in seen:
            return {token.text[1:-1]} if token.is_closed_string else set()
        if symbol.kind is Kind.AGENT:
            return {symbol.name}
        if unit := self.units.get(symbol):
            body = takewhile(lambda each: each.end <= unit.span.end, unit.name.onwards())
            return self._strings_in(list(body), seen | {token.text})
        values = (constant.value for constant in self.config.constants if constant.name.name == symbol.name)
        return {str(part.value) for value in values for part in walk(value) if isinstance(part, Literal)}


_DEEPEST = 3


def _is_in_header(token: Token) -> bool:
    return token.text not in ("variable", "variables", "begin") and not token.is_block


def _found(name: str, tables: list[_Table]) -> tuple[Symbol, ...]:
    return tuple(table[name] for table in tables if name in table)
