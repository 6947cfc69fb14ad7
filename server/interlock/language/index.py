"""Every place in a workspace that names something. Each part is worked out when it is first needed."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache

from interlock.core import Source, Span
from interlock.language.context import expected_strings
from interlock.language.declared import declared_in
from interlock.language.names import Names
from interlock.language.rules import Rules
from interlock.language.strings import Meetings, follow_strings
from interlock.language.strings.values import Groups
from interlock.language.symbols import Occurrence, Spelling, Symbol
from interlock.language.text.outline import outline_of
from interlock.pluscal import parse_config, parse_module
from interlock.pluscal.expression_reader import unquote
from interlock.pluscal.expressions import Name
from interlock.protocol import CONFIG_FILE, SPEC_FILE, Workspace
from interlock.topology import tla_name


class Index:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.declared = declared_in(workspace.topology)
        self.outline = outline_of(workspace.spec or Source(SPEC_FILE, ""))
        self.config, _ = parse_config(workspace.config or Source(CONFIG_FILE, ""))
        self.names = Names(self.declared, self.outline, self.config)

    @cached_property
    def rules(self) -> Rules:
        return Rules(self.declared)

    @cached_property
    def meetings(self) -> Meetings:
        module, _ = parse_module(self.outline.source)
        return follow_strings(self.names, module)

    @cached_property
    def occurrences(self) -> list[Occurrence]:
        """In the order of the files and of their text."""
        in_topology = (self.declared.occurrences(), self.rules.occurrences(), self._tasks())
        parts = (*in_topology, self.names.occurrences(), self._settings())
        found = {each.span: each for part in (*parts, self._strings(), self._records()) for each in part}
        return sorted(found.values(), key=lambda each: place(each.span))

    @cached_property
    def groups(self) -> Groups[Symbol]:
        """Symbols that share some text, or whose values meet, can only be renamed together."""
        groups = Groups[Symbol]()
        for occurrence in self.occurrences:
            first = occurrence.symbols[0]
            for other in (*occurrence.symbols, *self.meetings.symbols_of(first)):
                groups.join(first, other)
        return groups

    def at(self, file: str, offset: int) -> Occurrence | None:
        here = (each for each in self.occurrences if each.span.start <= offset <= each.span.end)
        return next((each for each in here if each.span.source.name == file), None)

    def of(self, *symbols: Symbol) -> list[Occurrence]:
        wanted = set(symbols)
        return [each for each in self.occurrences if not wanted.isdisjoint(each.symbols)]

    def _tasks(self) -> Iterator[Occurrence]:
        for key in self.declared.task_keys:
            if steps := tuple(table[key.text] for table in self.names.steps.values() if key.text in table):
                yield Occurrence(key.span, steps, Spelling.JSON)

    def _settings(self) -> Iterator[Occurrence]:
        names = [name for section in self.config.sections for name in section.names]
        for constant in self.config.constants:
            names += [part for part in (constant.name, constant.value) if isinstance(part, Name)]
        for name in names:
            if symbol := self.names.globals.get(name.name):
                yield self.names.occurrence(name.span, (symbol,))

    def _strings(self) -> Iterator[Occurrence]:
        followed = {literal.span for literal in self.meetings.literals}
        for literal in self.meetings.literals:
            if symbols := self.meetings.symbols_of(literal):
                yield _string(literal.span, symbols)
        # Where the text does not parse, the tokens around a string are all there is to go by.
        for unit in self.outline.units:
            for token in unit.tokens:
                if token.is_closed_string and (span := token.span(self.outline.source)) not in followed:
                    expected = expected_strings(self.names, unit, token.before)
                    if symbols := tuple(each for each in expected if each.name == unquote(token.text)):
                        yield _string(span, symbols)

    def _records(self) -> Iterator[Occurrence]:
        """A store's variable repeats its id and its initial value, which may be a label or an agent."""
        named = {literal.span: self.meetings.symbols_of(literal) for literal in self.meetings.literals}
        for store in self.declared.stores:
            if (bracket := self.names.standard.records.get(tla_name(store.name))) is None:
                continue
            inside = (each for each in self.outline.tokens if bracket.start < each.start < bracket.closer.end)
            values: dict[str, list[Span]] = defaultdict(list)
            for token in (each for each in inside if each.is_closed_string):
                if token.before.before.text == "id":
                    yield _string(token.span(self.outline.source), (store,))
                else:
                    values[unquote(token.text)].append(token.span(self.outline.source))
            for item in self.declared.entries[store].strings("initial"):
                if symbols := next(filter(None, map(named.get, values[item.text])), None):
                    yield Occurrence(item.span, symbols, Spelling.JSON)
                    yield from (_string(span, symbols) for span in values[item.text])


index_of = lru_cache(maxsize=4)(Index)


def place(span: Span) -> tuple[bool, bool, int]:
    """Orders spans: `ir.json`, then the protocol, then the cfg."""
    return span.source.name == CONFIG_FILE, span.source.name == SPEC_FILE, span.start


def _string(span: Span, symbols: tuple[Symbol, ...]) -> Occurrence:
    if not span.text.startswith('"'):  # A record's field, where the record is indexed by a label.
        return Occurrence(span, symbols)
    return Occurrence(span.source.span(span.start + 1, span.end - 1), symbols, Spelling.STRING)
