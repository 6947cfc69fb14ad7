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
        self._writes: dict[int, _Basis] = {}
        self._open: dict[tuple[str, str], tuple[int, _Basis]] = {}
        """By actor and store: its latest commit, which replaces those before it."""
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
        linked = map(self._carried.get, record.links)
        if deed.status == "received":
            context[""] = _joined([context.get(""), *linked])
        elif record.operation == Act.READ:
            earlier = context.get(store) if "records" in record.result else None
            context[store] = _joined([earlier, *linked])
        elif record.operation == Act.FORGET:
            context.clear()
        elif deed.status == "sent" or record.operation == Act.COMMIT:
            if basis := _joined([*context.values(), self._write(deed, store)]):
                self._carried[record.step] = basis
        elif record.operation == Act.CONFIRM:
            self._open.pop((deed.actor, store), None)
        elif record.operation == Act.RETRACT:
            self._retract(record, store, self._open.pop((deed.actor, store), None))

    def _write(self, deed: Deed, store: str) -> _Basis | None:
        if store not in self._retractable:
            return None
        step, own = deed.record.step, (deed.actor, store)
        write = self._writes[step] = self._open[own][1] if own in self._open else _Basis()
        if "records" not in deed.record.result:
            self._open[own] = step, write
        return write

    def _retract(self, record: Record, store: str, own: tuple[int, _Basis] | None) -> None:
        """In spans any agent may delete a record, and the links say which writes that undoes."""
        linked = [(link, self._writes[link]) for link in record.links if link in self._writes]
        for step, write in [own] if own else linked if "records" in record.result else []:
            retraction = _Act(record.step, record.agent, store, step)
            if effect := write.effect:
                message = f"{record.agent} retracts its write to {store}, on which {effect.agent}'s {effect.target} rests"
                self._breach(retraction, message, step, effect.step)
            pending = [write]
            while pending:
                if not (basis := pending.pop()).retraction:
                    basis.retraction = retraction
                    pending += basis.dependants

    def _rest(self, effect: _Act, basis: _Basis) -> None:
        if gone := basis.retraction:
            message = f"{effect.agent}'s {effect.target} rests on a write to {gone.target} that {gone.agent} retracted"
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
