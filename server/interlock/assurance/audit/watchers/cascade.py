"""`causal-cascade`: an effect rests on a write that is retracted, whichever of the two comes first.

What rests on what is a graph. A retraction marks it downwards and an effect upwards, and each stops at a
node that has its mark already, so a run of any length visits each node twice at most.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from interlock.assurance.audit.breaches import Breach, Report, Watcher
from interlock.assurance.audit.deeds import Deed
from interlock.assurance.audit.watchers.stale import cells_of
from interlock.core import Code
from interlock.protocol.acts import Act
from interlock.runtime.recording import RUNNING, Record


@dataclass(frozen=True, slots=True)
class _Act:
    """An effect, or a retraction."""

    step: int
    agent: str
    target: str
    write: int = 0


@dataclass(slots=True, eq=False)
class _Basis:
    """A write that can be retracted, or something that rests on some."""

    parts: list[_Basis] = field(default_factory=list)
    dependants: list[_Basis] = field(default_factory=list)
    effect: _Act | None = None
    retraction: _Act | None = None


class Cascades(Watcher):
    def __init__(self, report: Report, retractable: Collection[str]) -> None:
        super().__init__(report)
        self._retractable = retractable
        self._contexts: dict[str, dict[str, _Basis | None]] = defaultdict(dict)
        """By actor, and by the store that it read; what it has received is under the empty name."""
        self._carried: dict[int, _Basis] = {}
        """By the step of a send or a commit."""
        self._held: dict[str, _Basis | None] = {}
        """By a memory's record, since one step may write several."""
        self._open: dict[tuple[str, str], list[tuple[int, _Basis]]] = {}
        """The writes that a retraction would undo, with their steps: by actor and store, or by record."""
        self._running: dict[int, tuple[_Act, _Basis]] = {}

    def see(self, deed: Deed) -> None:
        record, context = deed.record, self._contexts[deed.actor]
        if deed.acts and (basis := _joined(context.values())):
            effect = _Act(record.step, record.agent, deed.tool)
            if deed.status == RUNNING and record.operation == Act.CALL_TOOL and not basis.retraction:
                self._running[record.step] = effect, basis  # Only its reply tells whether it took place.
            else:
                self._rest(effect, basis)
        elif deed.ends in self._running:
            effect, basis = self._running.pop(deed.ends)
            if not deed.is_void:
                self._rest(effect, basis)
        elif deed.is_done and deed.status in ("ok", "sent", "received"):
            self._follow(deed, context)

    def _follow(self, deed: Deed, context: dict[str, _Basis | None]) -> None:
        record, store = deed.record, str(deed.record.result.get("store"))
        linked, own = map(self._carried.get, record.links), (deed.actor, store)
        if "records" in record.result:
            self._follow_memory(record, store, context)
        elif deed.status == "received":
            context[""] = _joined([context.get(""), *linked])
        elif record.operation == Act.READ:
            context[store] = _joined(linked)
        elif record.operation == Act.FORGET:
            context.clear()
        elif deed.status == "sent" or record.operation == Act.COMMIT:
            write = None
            if store in self._retractable:
                # A second commit replaces the agent's open write, and stands or falls with it.
                write = self._open[own][0][1] if own in self._open else _Basis()
                self._open[own] = [(record.step, write)]
            if basis := _joined([*context.values(), write]):
                self._carried[record.step] = basis
        elif record.operation == Act.CONFIRM:
            self._open.pop(own, None)
        elif record.operation == Act.RETRACT:
            self._retract(record, store, self._open.pop(own, []))

    def _follow_memory(self, record: Record, store: str, context: dict[str, _Basis | None]) -> None:
        """In spans no write is ever confirmed, and any agent may delete a record."""
        for cell, _ in cells_of(record):
            if record.operation == Act.READ:
                context[""] = _joined([context.get(""), self._held.get(cell)])
            elif record.operation == Act.RETRACT:
                self._held.pop(cell, None)
                self._retract(record, store, self._open.pop(("", cell), []))
            else:
                write = _Basis() if store in self._retractable else None
                self._held[cell] = _joined([*context.values(), write])
                if write:
                    self._open.setdefault(("", cell), []).append((record.step, write))

    def _retract(self, record: Record, store: str, writes: list[tuple[int, _Basis]]) -> None:
        for step, write in writes:
            retraction = _Act(record.step, record.agent, store, step)
            if effect := write.effect:
                resting = f"{effect.agent}'s {effect.target}"
                message = f"{record.agent} retracts a write to {store} on which {resting} rests"
                self._breach(retraction, message, step, effect.step)
            pending = [write]
            while pending:
                if not (basis := pending.pop()).retraction:
                    basis.retraction = retraction
                    pending += basis.dependants

    def _rest(self, effect: _Act, basis: _Basis) -> None:
        if gone := basis.retraction:
            write = f"a write to {gone.target} that {gone.agent} has retracted"
            message = f"{effect.agent}'s {effect.target} rests on {write}"
            self._breach(effect, message, gone.write, gone.step)
        pending = [basis]
        while pending:
            if not (part := pending.pop()).effect:
                part.effect = effect
                pending += part.parts

    def _breach(self, act: _Act, message: str, *causes: int) -> None:
        self.report(Breach(Code.CAUSAL_CASCADE, act.step, act.agent, message, act.target, causes))


def _joined(bases: Iterable[_Basis | None]) -> _Basis | None:
    parts = [each for each in dict.fromkeys(bases) if each]
    if len(parts) < 2:
        return parts[0] if parts else None
    joined = _Basis(parts, retraction=next((each.retraction for each in parts if each.retraction), None))
    for part in parts:
        part.dependants.append(joined)
    return joined
