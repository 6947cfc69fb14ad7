"""The numbered steps of a prompt."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations, takewhile
from operator import eq
from typing import Self

from interlock.core import listed
from interlock.pluscal import tree
from interlock.pluscal.expressions import Name
from interlock.protocol.standard import DONE, Op
from interlock.runtime.operations import operation_of
from interlock.runtime.prompts.calls import Blank, Calls, call_text
from interlock.runtime.prompts.habits import Habits, assigned
from interlock.runtime.prompts.outline import (
    Do,
    Fork,
    GoTo,
    Item,
    Items,
    Option,
    Options,
    Pick,
    Work,
    every,
    with_work,
)
from interlock.runtime.prompts.phrases import Phrases, as_json, named


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    below: Sequence["Line"] = ()

    def markdown(self, indent: str = "") -> Iterator[str]:
        yield f"{indent}- {self.text}"
        for line in self.below:
            yield from line.markdown(indent + "  ")


@dataclass(frozen=True, slots=True, eq=False)
class Way:
    """An option of an `either`, taken apart."""

    number: int
    title: str
    guards: tuple[tree.Await, ...]
    items: Items
    step: str
    """The label that `items` stand under."""

    @classmethod
    def of(cls, number: int, option: Option, step: str) -> Self:
        """Work at its head waits until the agent knows that this is the way."""
        head = list(takewhile(lambda item: isinstance(item, tree.Await | Work), option.items))
        guards = tuple(item for item in head if isinstance(item, tree.Await))
        work = tuple(item for item in head if isinstance(item, Work))
        return cls(number, option.title, guards, with_work(option.items[len(head) :], work), step)

    @property
    def wait(self) -> Do | None:
        """The operation that it begins with, if that can block."""
        first = next(iter(self.items), None)
        return (
            first if isinstance(first, Do) and isinstance(first.macro, Op) and first.macro.can_block else None
        )


class Workflow:
    def __init__(self, habits: Habits, phrases: Phrases) -> None:
        self._habits, self._phrases = habits, phrases
        self._calls = Calls(habits, phrases)
        self._outline = habits.outline
        self._folded = self._foldable()
        labels = [label for label in self._outline if label not in self._folded]
        self._numbers = {label: number for number, label in enumerate(labels, 1)}
        self._number = 0

    def markdown(self) -> Iterator[str]:
        for label, number in self._numbers.items():
            self._number, items = number, self._outline[label]
            last = items[-1]
            runs_on = isinstance(last, GoTo) and self._numbers.get(last.label) == self._number + 1
            lines = [*self._look(label), *self._lines(items[:-1] if runs_on else items, label)]
            body = (text for line in lines or [self._go_to(last)] for text in line.markdown())
            yield "\n".join([f"### Step {self._number}: {label}", "", *body])

    def _foldable(self) -> set[str]:
        """The steps that each begin a branch with a wait. They are told within the choice, as one call."""
        arrivals = Counter(item.label for item in self._habits.items if isinstance(item, GoTo))
        arrivals[self._habits.role.first] += 1
        folded = set()
        for choice in (item for item in self._habits.items if isinstance(item, Options)):
            entries = (each.items[0] for each in choice.options if each.items)
            labels = [each.label for each in entries if isinstance(each, GoTo) and arrivals[each.label] == 1]
            ways = (Way.of(0, Option("", self._outline.get(label, ())), label) for label in labels)
            waits = {way.step for way in ways if way.wait}
            folded |= waits if len(waits) == len(choice.options) > 1 else set()
        return folded

    def _look(self, label: str) -> list[Line]:
        """`take_step` shows the agent what its step finds. And a step with no call would otherwise be run
        only at the next call, after any work between.
        """
        items, is_public = self._outline[label], self._habits.is_public
        first = next(item for item in items if not isinstance(item, Work))
        reads = [item for item in every(items) if isinstance(item, Fork | Pick) and is_public(item)]
        is_silent = any(map(is_public, every(items))) and not (_always_calls(items) or _is_choice(first))
        if not (is_silent or first in reads):
            return []
        waits = " It waits until the step can be taken." * isinstance(first, tree.Await)
        shows = " Its `variables` have the values that this step finds." * bool(reads)
        return [Line(f"Call {call_text('take_step', label)}.{waits}{shows}")]

    def _lines(self, items: Items, step: str) -> list[Line]:
        return [line for n, item in enumerate(items) for line in self._told(item, items[n + 1 :], step)]

    def _told(self, item: Item, rest: Items, step: str) -> Iterator[Line]:
        phrases, habits = self._phrases, self._habits
        match item:
            case Work():
                yield Line(f"**Work:** {item.text}")
            case Do():
                yield Line(self._calls.sentences(item))
            case GoTo():
                yield self._go_to(item)
            case Fork():
                yield from self._fork(item, step)
            case Options():
                yield from self._choice(
                    [self._way(n, each, step) for n, each in enumerate(item.options, 1)], step
                )
            case Pick(chosen=False):
                yield Line(f"Let {named(item.name)} be {phrases.value(item.value)}.")
            case Pick():
                yield from self._peek(item, step)
                declare = f" Then call {call_text('choose', step, Blank('VALUE'))}, with that as a string."
                text = f"Choose {named(item.name)} from {phrases.value(item.value)}, as your work suggests."
                yield Line(text + declare * (not _is_sent(item, rest)))
            case tree.Assign() if not (habits.read | habits.shared).isdisjoint(assigned(item)):
                pairs = zip(item.targets, item.values, strict=True)
                changes = listed(
                    f"{phrases.value(target)} to {phrases.value(value)}" for target, value in pairs
                )
                subject = "The monitor sets" if habits.is_public(item) else "Set"
                yield Line(f"{subject} {changes}{', all at once' * (len(item.targets) > 1)}.")
            case tree.Await() if habits.knows(item.condition):
                yield Line(f"This way is open only if {phrases.condition(item.condition)}.")
            case tree.Await():
                yield Line(f"The monitor holds you here until {phrases.condition(item.condition)}.")
            case tree.Assert():
                yield Line(f"The monitor checks that {phrases.condition(item.condition)}.")

    def _go_to(self, jump: Item) -> Line:
        assert isinstance(jump, GoTo)
        if jump.label == DONE:
            return Line(f"Call {call_text('signal_done')}. You have finished.")
        number = self._numbers[jump.label]
        return Line(f"Go {'back ' * (number <= self._number)}to step {number}.")

    def _peek(self, item: Fork | Pick, step: str) -> Iterator[Line]:
        if self._habits.is_public(item) and not self._look(step):
            yield Line(
                f"Call {call_text('legal_actions')}, whose `variables` have the values for the next line."
            )

    def _fork(self, fork: Fork, step: str) -> Iterator[Line]:
        then, otherwise = self._lines(fork.then, step), self._lines(fork.otherwise, step)
        if not (then or otherwise):
            return
        yield from self._peek(fork, step)
        condition = self._phrases.condition(fork.condition, holds=bool(then))
        yield _under(f"If {condition}{' (the loop goes on)' * fork.loops}", then or otherwise)
        if then and otherwise:
            is_chain = len(fork.otherwise) == 1 and otherwise[0].text.startswith("If ")
            if is_chain and isinstance(fork.otherwise[0], Fork) and all(map(_is_arm, otherwise[1:])):
                yield replace(otherwise[0], text=f"Otherwise, i{otherwise[0].text[1:]}")
                yield from otherwise[1:]
            else:
                yield _under("Otherwise", otherwise)

    def _way(self, number: int, option: Option, step: str) -> Way:
        items = option.items
        if items and isinstance(items[0], GoTo) and items[0].label in self._folded:
            step, items = items[0].label, self._outline[items[0].label]
        return Way.of(number, Option(option.title, items), step)

    def _choice(self, ways: Sequence[Way], step: str, may_declare: bool = True) -> Iterator[Line]:
        """Ways that begin with the same kind of wait make one option, since one call serves them all."""
        unclear = self._unclear(ways) if may_declare else set()
        groups: dict[object, list[Way]] = {}
        for way in ways:
            kind = way.wait.macro is Op.RECEIVE if way.wait and way not in unclear else way
            groups.setdefault(kind, []).append(way)
        if len(groups) == 1 and ways[1:]:
            yield from self._any(ways)
            return
        options = []
        for letter, group in enumerate(groups.values(), 1):
            [way, *others] = group
            if others:
                options.append(Line(f"Option {letter}:", list(self._any(group))))
                continue
            declaration = [Line(f"Call {call_text('choose', step, str(way.number))}.")] * (way in unclear)
            lines = declaration + self._lines(way.items, way.step) or [Line("Do nothing here.")]
            options.append(Line(f"Option {letter}{self._about(way)}:", lines))
        waits = any(way.wait or not all(self._habits.knows(g.condition) for g in way.guards) for way in ways)
        caveat = " If the reply says that your option is not ready or not allowed, take another." * waits
        yield Line(f"Choose one option, as your work suggests.{caveat}", options)

    def _any(self, ways: Sequence[Way]) -> Iterator[Line]:
        by_target: dict[str, list[Way]] = {}
        for way in ways:
            assert way.wait
            assert way.wait.target
            by_target.setdefault(way.wait.target.id, []).append(way)
        first = ways[0].wait
        assert first
        if len(by_target) == 1:
            yield Line(f"Call {call_text(operation_of(first.macro).name, *by_target)}.")
            yield from self._after_wait(ways)
            return
        operation, key = ("receive_any", "channel") if first.macro is Op.RECEIVE else ("acquire_any", "lock")
        limits = [
            f"Leave out {as_json(target)} unless {' or '.join(map(self._guard, own))}."
            for target, own in by_target.items()
            if all(way.guards and all(self._habits.knows(g.condition) for g in way.guards) for way in own)
        ]
        yield Line(" ".join([f"Call {call_text(operation, list(by_target))}.", *limits]))
        for target, own in by_target.items():
            yield _under(f"If the reply's `{key}` is {as_json(target)}", self._after_wait(own))

    def _after_wait(self, ways: Sequence[Way]) -> list[Line]:
        """Several ways may begin with the very same call."""
        kept = dict.fromkeys(text for way in ways if way.wait for text in self._calls.aftermath(way.wait))
        lines = [Line(" ".join(kept))] if kept else []
        if len(ways) == 1:
            return lines + self._lines(ways[0].items[1:], ways[0].step) or [Line("Go on.")]
        rests = (Option(way.title, (*way.guards, *way.items[1:])) for way in ways)
        parted = [self._way(way.number, rest, way.step) for way, rest in zip(ways, rests, strict=True)]
        return [*lines, *self._choice(parted, ways[0].step, may_declare=False)]

    def _about(self, way: Way) -> str:
        return f" ({way.title})" * bool(way.title) + (f", only if {self._guard(way)}" if way.guards else "")

    def _guard(self, way: Way) -> str:
        conditions = [self._phrases.condition(guard.condition) for guard in way.guards]
        return " and ".join(f"({each})" for each in conditions) if conditions[1:] else conditions[0]

    def _unclear(self, ways: Sequence[Way]) -> set[Way]:
        """The ways that the monitor could not tell from another by their calls, and that need `choose`."""
        openings = {way: list(self._opening(way.items)) for way in ways}
        return {
            way
            for way, other in permutations(ways, 2)
            if (other.wait or not way.wait) and all(map(eq, openings[way], openings[other]))
        }

    def _opening(self, items: Items) -> Iterator[object]:
        for item in takewhile(lambda item: not isinstance(item, Fork | Options), items):
            if isinstance(item, Do):
                label = self._calls.label(item.operands[0]) if item.macro is Op.SEND else ""
                if label is None:
                    return
                yield item.macro, item.target, label
            elif isinstance(item, tree.Await) and isinstance(items[0], Do):
                yield item  # It tests what was received.


def _is_sent(pick: Pick, rest: Items) -> bool:
    """Whether the next call has the value as its label."""
    match next((item for item in rest if not isinstance(item, Work | tree.Assign)), None):
        case Do(macro=Op.SEND, operands=(Name(name=name),)):
            return name == pick.name
    return False


def _is_choice(item: Item) -> bool:
    return isinstance(item, Options) or (isinstance(item, Pick) and item.chosen)


def _always_calls(items: Items) -> bool:
    return any(
        isinstance(item, Do)
        or (isinstance(item, Fork) and _always_calls(item.then) and _always_calls(item.otherwise))
        or (isinstance(item, Options) and all(_always_calls(each.items) for each in item.options))
        for item in items
    )


def _is_arm(line: Line) -> bool:
    return line.text.startswith("Otherwise")


def _under(heading: str, lines: Sequence[Line]) -> Line:
    """A lone jump goes on the heading's own line."""
    match lines:
        case [Line(text=text, below=())] if text.startswith("Go "):
            return Line(f"{heading}, g{text[1:]}")
    return Line(f"{heading}:", lines)
