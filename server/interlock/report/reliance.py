"""What each agent goes by during a trace, and from which step that is no longer so. Steps count from 1.

The checks have the last word on what is a hazard. This only follows the events, which a recorded run has too.
"""

from collections import defaultdict
from dataclasses import dataclass

from interlock.core import Event, EventKind, FaultKind, Trace
from interlock.report.pairing import messages
from interlock.report.records import Listing


@dataclass(frozen=True, slots=True)
class Claim:
    holder: str
    """An agent, or a tool that was called on the strength of a write that is retracted."""
    target: str
    """The store or tool that is relied on."""
    text: str
    is_outdated: bool = False
    is_tool: bool = False


@dataclass(slots=True)
class Reliance:
    claim: Claim
    start: int
    end: int | None = None


@dataclass(eq=False, slots=True)
class _Write:
    """All that one agent commits to one store until it confirms or retracts."""

    store: str
    is_retracted: bool = False


_Basis = frozenset[_Write]


def reliances(trace: Trace) -> list[Reliance]:
    """In the order in which they start. One that goes out of date ends, and an outdated one takes over."""
    found: list[Reliance] = []
    lasting: dict[Claim, Reliance] = {}
    views, bases = _Views(), _Bases(trace)
    gone: set[str] = set()
    for number, step in enumerate(trace.steps, 1):
        for event in step.events:
            views.follow(step.agent, event)
            bases.follow(step.agent, event, number)
        if step.finishes or (step.fault and step.fault.kind is FaultKind.CRASH):
            gone.add(step.agent)
        claims = [each for each in _claims(views, bases) if each.is_tool or each.holder not in gone]
        # What made the last step go wrong stays in view.
        is_fault = number == trace.fatal == len(trace.steps)
        for claim in lasting.keys() - claims:
            if not (is_fault and claim.is_outdated):
                lasting.pop(claim).end = number
        for claim in (each for each in claims if each not in lasting):
            lasting[claim] = Reliance(claim, number)
            found.append(lasting[claim])
    return found


class _Views:
    """Each agent's reads, and the tools that it has chosen, by agent and target."""

    def __init__(self) -> None:
        self.reads: dict[tuple[str, str], str] = {}
        self.choices: dict[tuple[str, str], None] = {}
        self.outdated: dict[tuple[str, str], str] = {}
        self.listing = Listing()

    def claims(self) -> list[Claim]:
        fresh = {pair: f"goes by {value} from {pair[1]}" for pair, value in self.reads.items()}
        for pair in self.choices:
            fresh[pair] = f"has {'pinned' if pair in self.listing.pinned else 'chosen'} {pair[1]}"
        return [
            Claim(*pair, self.outdated.get(pair, text), pair in self.outdated) for pair, text in fresh.items()
        ]

    def follow(self, agent: str, event: Event) -> None:
        own, target = (agent, event.target), event.target
        match event.kind:
            case EventKind.READ:
                self.reads[own] = event.value
            case EventKind.COMMIT:
                self.reads.pop(own, None)
                for pair, value in self.reads.items():
                    if pair[1] == target and value != event.value:
                        self.outdated[pair] = f"has a stale read of {target}: {value}"
            case EventKind.FORGET:
                self.reads = {pair: value for pair, value in self.reads.items() if pair[0] != agent}
            case EventKind.CHOOSE_TOOL | EventKind.PIN_TOOL:
                self.choices[own] = None
            case EventKind.CHANGE_TOOL:
                self._outdate(target, "changed")
            case EventKind.REMOVE_TOOL if target not in self.listing.removed:
                self._outdate(target, "removed")
            case _:
                return
        self.outdated.pop(own, None)
        self.listing.follow(agent, event)

    def _outdate(self, tool: str, how: str) -> None:
        for pair in self.choices:
            if pair[1] == tool and pair not in self.listing.pinned:
                self.outdated[pair] = f"chose {tool} before it was {how}"


class _Bases:
    """The writes that each agent, stored value, message and tool rests on."""

    def __init__(self, trace: Trace) -> None:
        self.open: dict[tuple[str, str], _Write] = {}
        self.stacks: dict[str, dict[str | None, _Basis]] = defaultdict(dict)
        """For each store, by writer, the latest last. None stands for a write that is final."""
        self.contexts: dict[str, dict[str | None, _Basis]] = defaultdict(dict)
        """For each agent, by the store that it read. None stands for all its messages."""
        self.calls: dict[str, _Basis] = defaultdict(frozenset)
        self.sent: dict[tuple[str, int], _Basis] = {}
        self.has_retracted = False
        self.origins = {(each.channel, each.end): each.start for each in messages(trace)}
        """For each receive, the step that put its message on the channel."""

    def claims(self) -> list[Claim]:
        if not self.has_retracted:
            return []
        holders = [(agent, False, self._context(agent)) for agent in self.contexts]
        holders += [(tool, True, basis) for tool, basis in self.calls.items()]
        return [
            Claim(holder, store, f"rests on a retracted write to {store}", True, is_tool)
            for holder, is_tool, basis in holders
            for store in sorted({write.store for write in basis if write.is_retracted})
        ]

    def follow(self, agent: str, event: Event, number: int) -> None:
        target, context = event.target, self.contexts[agent]
        stack = self.stacks[target]
        match event.kind:
            case EventKind.READ:
                context[target] = next(reversed(stack.values()), frozenset())
            case EventKind.COMMIT:
                stack.pop(agent, None)
                stack[agent] = self._context(agent) | {self.open.setdefault((agent, target), _Write(target))}
            case EventKind.FORGET:
                context.clear()
            case EventKind.CONFIRM if self.open.pop((agent, target), None) and agent in stack:
                later = list(stack)[list(stack).index(agent) + 1 :]
                self.stacks[target] = {None: stack[agent]} | {writer: stack[writer] for writer in later}
            case EventKind.RETRACT if write := self.open.pop((agent, target), None):
                write.is_retracted = self.has_retracted = True
                stack.pop(agent, None)
            case kind if kind is EventKind.SEND or event.queue:  # The second is a fault's copy.
                self.sent[target, number] = self._context(agent)
            case EventKind.RECEIVE:
                heard = self.sent.get((target, self.origins.get((target, number), 0)), frozenset())
                context[None] = heard.union(context.get(None, ()))
            case EventKind.CALL_TOOL | EventKind.ISSUE if event.takes_effect or event.kind is EventKind.ISSUE:
                self.calls[target] |= self._context(agent)

    def _context(self, agent: str) -> _Basis:
        return frozenset[_Write]().union(*self.contexts[agent].values())


def _claims(views: _Views, bases: _Bases) -> list[Claim]:
    """A read of a write that is retracted is not also shown as sound."""
    retracted = bases.claims()
    covered = {(each.holder, each.target) for each in retracted if not each.is_tool}
    kept = (each for each in views.claims() if each.is_outdated or (each.holder, each.target) not in covered)
    return [*kept, *retracted]
