"""`stale-generation`: an agent commits, or starts an effect, after another has changed what it read."""

import json
from collections import defaultdict
from collections.abc import Iterator

from interlock.assurance.audit.breaches import Breach, Report, Watcher
from interlock.assurance.audit.deeds import Deed
from interlock.core import Code
from interlock.protocol.acts import Act
from interlock.runtime.recording import Record


class StaleReads(Watcher):
    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self._fresh: dict[str, dict[str, dict[str, int]]] = defaultdict(dict)
        """The step of each read, by cell, value and actor: a commit looks only at those that it spoils."""
        self._read: dict[str, dict[str, str]] = defaultdict(dict)
        """The values, by actor and cell."""
        self._stale: dict[str, dict[str, tuple[int, int, str]]] = defaultdict(dict)
        """The read, the commit that spoilt it and its agent, by actor and cell."""

    def see(self, deed: Deed) -> None:
        record, actor = deed.record, deed.actor
        if deed.acts:
            self._judge(deed, f"starts {deed.tool}")
        elif not deed.is_done or deed.status != "ok":
            return
        elif record.operation == Act.READ:
            for cell, value in cells_of(record):
                self._drop(actor, cell)
                self._read[actor][cell] = value
                self._fresh[cell].setdefault(value, {})[actor] = record.step
        elif record.operation == Act.COMMIT:
            self._judge(deed, f"commits to {record.result.get('store')}")
            for cell, value in cells_of(record):
                self._drop(actor, cell)
                self._spoil(cell, value, record)
        elif record.operation == Act.FORGET:
            for cell in list(self._read[actor]):
                self._drop(actor, cell)

    def _judge(self, deed: Deed, doing: str) -> None:
        if stale := self._stale.get(deed.actor):
            cell, (read, commit, writer) = next(reversed(stale.items()))
            agent = deed.record.agent
            message = f"{agent} {doing} after {writer} has changed {cell}, which it read"
            self.report(Breach(Code.STALE_GENERATION, deed.record.step, agent, message, cell, (read, commit)))

    def _drop(self, actor: str, cell: str) -> None:
        value = self._read[actor].pop(cell, None)
        if value is not None and not self._stale[actor].pop(cell, None):
            del self._fresh[cell][value][actor]

    def _spoil(self, cell: str, written: str, commit: Record) -> None:
        by_value = self._fresh.pop(cell, {})
        self._fresh[cell][written] = by_value.pop(written, {})
        for readers in by_value.values():
            for actor, read in readers.items():
                self._stale[actor][cell] = read, commit.step, commit.agent


def cells_of(record: Record) -> Iterator[tuple[str, str]]:
    """A store holds one value, but a memory in spans holds records. An unknown value equals no other."""
    result, store = record.result, str(record.result.get("store"))
    records = result.get("records")
    if isinstance(records, dict):
        held = {f"{name} of {store}": value for name, value in records.items()}
    else:
        held = {store: result.get("value")}
    for cell, value in held.items():
        yield cell, f"step {record.step}" if value is None else json.dumps(value, sort_keys=True)
