"""`effect-reordering` and `phantom-tool`."""

from collections import OrderedDict, defaultdict

from interlock.assurance.audit.breaches import Breach, Report, Watcher
from interlock.assurance.audit.deeds import Deed
from interlock.core import Code
from interlock.protocol.acts import Act
from interlock.runtime.recording import RUNNING


class Reorderings(Watcher):
    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self._running: dict[str, OrderedDict[int, str]] = defaultdict(OrderedDict)
        """Each actor's effects, by the step of their start."""

    def see(self, deed: Deed) -> None:
        if deed.acts and deed.status == RUNNING:
            self._running[deed.actor][deed.record.step] = deed.tool
        elif deed.acts:
            self._complete(deed, deed.record.step, deed.tool)
        elif deed.ends and (tool := self._running[deed.actor].pop(deed.ends, None)) and not deed.is_void:
            self._complete(deed, deed.ends, tool)

    def _complete(self, deed: Deed, start: int, tool: str) -> None:
        oldest, other = next(iter(self._running[deed.actor].items()), (start, ""))
        if oldest < start:
            step, agent = deed.record.step, deed.record.agent
            message = f"{agent}'s {tool} completes before its {other}, which it started first"
            self.report(Breach(Code.EFFECT_REORDERING, step, agent, message, tool, (oldest, start)))


class Phantoms(Watcher):
    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self._changes: dict[str, tuple[int, str, str]] = {}
        """By tool: the step of its last change, the agent, and the verb."""
        self._choices: dict[tuple[str, str], int] = {}
        self._pins: set[tuple[str, str]] = set()

    def see(self, deed: Deed) -> None:
        record = deed.record
        if deed.is_rejected or "tool" not in record.result:
            return
        step, agent, tool = record.step, record.agent, str(record.result["tool"])
        changed, changer, verb = self._changes.get(tool, (0, "", ""))
        chosen = self._choices.get((agent, tool), 0)
        if deed.tool and chosen < changed and (agent, tool) not in self._pins:
            message = f"{agent} calls {tool}, which {changer} has {verb} since it was chosen"
            self.report(
                Breach(Code.PHANTOM_TOOL, step, agent, message, tool, filter(None, (chosen, changed)))
            )
        is_listed = verb != "removed"
        match record.operation if deed.is_done else None:
            case Act.CHOOSE_TOOL:
                self._pins.discard((agent, tool))
            case Act.PIN_TOOL:
                self._pins.update([(agent, tool)] * is_listed)
            case Act.CHANGE_TOOL:
                self._changes[tool] = step, agent, "changed"
            case Act.REMOVE_TOOL if is_listed:
                self._changes[tool] = step, agent, "removed"
            case _:
                return
        self._choices[agent, tool] = step
