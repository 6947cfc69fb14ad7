"""The names in the contracts and policies of `ir.json`, as far as it can be read."""

from collections import defaultdict
from collections.abc import Iterator

from interlock.contracts import QUESTION, STEP, Variable
from interlock.contracts.mentions import mentions_in
from interlock.contracts.tokens import tokens_of
from interlock.core import Span
from interlock.language.declared import Declared
from interlock.language.symbols import Kind, Occurrence, Spelling, Symbol
from interlock.language.text.json import Item
from interlock.topology import Formula

_FORMULAS = {
    "contracts": (STEP, ("when", "require", "never", "preceded_by", "followed_by", "key")),
    "policies": (QUESTION, ("when",)),
}
_FIELDS = {
    Kind.AGENT: "agent",
    Kind.TOOL: "tool",
    Kind.CHANNEL: "channel",
    Kind.MESSAGE: "label",
    **dict.fromkeys((Kind.LOCK, Kind.COUNTER, Kind.STORE), "resource"),
}


class Rules:
    def __init__(self, declared: Declared) -> None:
        self._root = root = declared.root
        self.contracts = {
            Symbol(Kind.CONTRACT, name.text, name.span): entry
            for entry in root.entries("contracts")
            for name in entry.strings("id")[:1]
        }
        labels = (label for labels in declared.labels.values() for label in labels.values())
        self.named: dict[str, dict[str, tuple[Symbol, ...]]] = defaultdict(dict)
        """By the field of a step that can hold the name, and then by the name."""
        for symbol in (*declared.entries, *labels):
            known = self.named[_FIELDS[symbol.kind]]
            known[symbol.name] = (*known.get(symbol.name, ()), symbol)
        # A tool that the protocol does not follow is declared by the first agent that lists it.
        self._listed = [name for agent in root.entries("agents") for name in agent.strings("tools")]
        for name in self._listed:
            self.named["tool"].setdefault(name.text, (Symbol(Kind.TOOL, name.text, name.span),))

    def occurrences(self) -> Iterator[Occurrence]:
        root, policies = self._root, self._root.entries("policies")
        yield from (Occurrence(each.span, (each,), Spelling.JSON, declares=True) for each in self.contracts)
        tools = [*self._listed, *root.strings("guarded_tools"), *root.strings("untrusted_tools")]
        for name in (*tools, *(name for rule in policies for name in rule.strings("tools"))):
            if symbols := self.named["tool"].get(name.text):
                yield Occurrence(name.span, symbols, Spelling.JSON, declares=name.span == symbols[0].span)
        contracts = {each.name: each for each in self.contracts}
        for name in (name for rule in policies for name in rule.strings("breaks") if name.text in contracts):
            yield Occurrence(name.span, (contracts[name.text],), Spelling.JSON)
        for formula in self._formulas():
            for field, text, start, end in mentions_in(formula.text):
                if symbols := self.named[field].get(text):
                    yield Occurrence(formula.part(start, end), symbols, Spelling.CEL)

    def loose_strings(self, name: str) -> Iterator[Span]:
        """Where an expression has this text in a way that does not show what it names."""
        for formula in self._formulas():
            followed = {mention.start - 1 for mention in mentions_in(formula.text)}
            for token in tokens_of(formula.text):
                is_like = token.kind == "string" and token.text.lstrip("rR").strip("'\"") == name
                if is_like and token.start not in followed:
                    yield formula.part(token.start, token.end)

    def _formulas(self) -> Iterator[Formula]:
        for section, (_, keys) in _FORMULAS.items():
            for entry in self._root.entries(section):
                yield from (Formula(item.text, item.span) for key in keys for item in entry.strings(key))


def section_of(entry: Item | None) -> str:
    """The top-level key of the list that an object stands in."""
    entries = entry.parent if entry else None
    return (
        entries.key.text if entries and entries.key and entries.parent and not entries.parent.parent else ""
    )


def formula_in(item: Item) -> tuple[Formula, tuple[Variable, ...]] | None:
    """If the item is an expression: it, and the fields that it sees."""
    variables, keys = _FORMULAS.get(section_of(item.parent), ((), ()))
    is_formula = item.opener == '"' and item.key and item.key.text in keys
    return (Formula(item.text, item.span), variables) if is_formula else None
