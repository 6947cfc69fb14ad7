"""What `ir.json` declares, as far as it can be read."""

from collections.abc import Iterator
from functools import lru_cache

from interlock.core import Source
from interlock.language.symbols import Kind, Occurrence, Spelling, Symbol
from interlock.language.text.json import Item, loose_json
from interlock.topology import Agent, Channel, Effect, Resource, ResourceKind, Tool


class Declared:
    def __init__(self, source: Source) -> None:
        self.root = loose_json(source).root
        self.entries: dict[Symbol, Item] = {}
        """The object that declares each agent, resource, channel, store and tool."""
        self.agents: dict[Symbol, Agent] = {}
        self.resources: dict[Symbol, Resource] = {}
        self.channels: dict[Symbol, Channel] = {}
        self.labels: dict[Symbol, dict[str, Symbol]] = {}
        """By channel."""
        for entry, name in self._identified("agents"):
            tools = _texts(entry, "tools")
            agent = Agent(name.text, name.span, tools, entry.first("service") == "true")
            self.agents[self._declare(Kind.AGENT, name, entry)] = agent
        for entry, name in self._identified("resources"):
            resource = _resource(entry, name)
            self.resources[self._declare(Kind(resource.kind.lower()), name, entry)] = resource
        for entry, name in self._identified("channels"):
            symbol = self._declare(Kind.CHANNEL, name, entry)
            ends_and_labels = (_texts(entry, key) for key in ("from", "to", "labels"))
            self.channels[symbol] = Channel(name.text, name.span, *ends_and_labels)
            labels = self.labels[symbol] = {}
            for label in entry.strings("labels"):
                labels.setdefault(label.text, Symbol(Kind.MESSAGE, label.text, label.span, name.text))
        self.stores = [self._declare(Kind.STORE, name, entry) for entry, name in self._identified("stores")]
        self.retractable = [each for each in self.stores if self.entries[each].first("retractable") == "true"]
        self.tools = {
            self._declare(Kind.TOOL, name, entry): _tool(entry, name)
            for entry, name in self._identified("tools")
        }
        self.records = [*self.stores, *self.tools]

    @property
    def has_retractions(self) -> bool:
        return bool(self.retractable)

    @property
    def task_keys(self) -> list[Item]:
        return [key for tasks in self.root.entries("state_tasks") for key in tasks.keys]

    def occurrences(self) -> Iterator[Occurrence]:
        agents = {symbol.name: symbol for symbol in self.agents}
        for symbol in self.entries:
            yield Occurrence(symbol.span, (symbol,), Spelling.JSON, declares=True)
        for channel in self.root.entries("channels"):
            yield from _uses(channel.strings("from") + channel.strings("to"), agents)
        for symbol, labels in self.labels.items():
            entry = self.entries[symbol]
            yield from _uses(entry.strings("labels") + entry.strings("content_labels"), labels)

    def _identified(self, section: str) -> Iterator[tuple[Item, Item]]:
        return ((entry, name) for entry in self.root.entries(section) for name in entry.strings("id")[:1])

    def _declare(self, kind: Kind, name: Item, entry: Item) -> Symbol:
        symbol = Symbol(kind, name.text, name.span)
        self.entries[symbol] = entry
        return symbol


declared_in = lru_cache(maxsize=4)(Declared)


def _uses(items: list[Item], known: dict[str, Symbol]) -> Iterator[Occurrence]:
    for item in items:
        if symbol := known.get(item.text):
            yield Occurrence(item.span, (symbol,), Spelling.JSON, declares=item.span == symbol.span)


def _texts(entry: Item, key: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item.text for item in entry.strings(key)))


def _tool(entry: Item, name: Item) -> Tool:
    effect = next((each for each in Effect if each == entry.first("effect")), Effect.REPEATABLE)
    return Tool(name.text, name.span, effect, entry.first("may_time_out") == "true")


def _resource(entry: Item, name: Item) -> Resource:
    if entry.first("type") != ResourceKind.COUNTER:
        return Resource(name.text, name.span, ResourceKind.LOCK)
    config = next(iter(entry.entries("config")), entry)
    initial = config.first("initial")
    units = int(initial) if initial.isdecimal() and len(initial) <= 10 else 0
    return Resource(name.text, name.span, ResourceKind.COUNTER, units, config.first("consumable") == "true")
