"""Runs a recording again from its calls and its tools' replies. No agent and no tool is run."""

import json
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from interlock.contracts import FAILURES
from interlock.protocol import Workspace
from interlock.runtime.admission import admit
from interlock.runtime.monitor import Call, Referee
from interlock.runtime.operations import Mode
from interlock.runtime.recording import Reader, Record
from interlock.runtime.recording.errors import refusal
from interlock.topology import Topology, read_topology

_PROSE = ("message", "warning")
_OLD_RULINGS = "the policies have changed, but a replay keeps the recorded rulings, and so does not test them"


@dataclass(frozen=True, slots=True)
class Difference:
    recorded: Record
    replayed: Record | None
    """None if the monitor now does nothing at that point."""

    @property
    def fields(self) -> dict[str, tuple[Any, Any]]:
        """Each that differs, as recorded and as replayed; none if it is another call altogether."""
        old, new = _substance(self.recorded), _substance(self.replayed) if self.replayed else {}
        if _differ(old["call"], new.get("call")):
            return {}
        names = (
            name
            for name in {**old, **new}
            if name not in old or name not in new or _differ(old[name], new[name])
        )
        return {name: (old.get(name), new.get(name)) for name in names}


class Replay:
    """Raises `FindingError` if the protocol cannot be run. It need not be verified."""

    def __init__(self, reader: Reader, workspace: Workspace | None = None) -> None:
        header = reader.header
        if header.mode not in list(Mode):
            raise refusal(reader.path, f"has the unknown mode {header.mode}", "upgrade Interlock to run it")
        protocol = admit(workspace or header.workspace(), force=True).protocol
        self.referee = Referee(protocol, header.mode, header.settings)
        self.owed = deque[Record]()
        """What the last input caused, and the recording does not hold."""
        recorded = read_topology(header.workspace().topology)[0] if workspace else protocol.topology
        has_new_rules = recorded and _grounds(recorded) != _grounds(protocol.topology)
        self.remarks = [_OLD_RULINGS] if has_new_rules else []

    def first_difference(self, records: Iterable[Record]) -> Difference | None:
        for recorded in records:
            if not (self.owed or recorded.derived):
                self.owed += self.referee.apply(Call.of(recorded))
            replayed = self.owed.popleft() if self.owed else None
            if replayed is None or _differ(_substance(replayed), _substance(recorded)):
                return Difference(recorded, replayed)
        return None


def _grounds(topology: Topology) -> object:
    """All of `ir.json` that a ruling depends on."""
    named = {id for rule in topology.policies for id in rule.breaks}
    contracts = {
        each.id: (each.kind, each.limit, [f and f.text for f in (each.when, each.condition, each.key)])
        for each in topology.contracts
        if each.id in named
    }
    return topology.policies and (topology.policies, contracts, set(topology.untrusted_tools))


def _differ(old: object, new: object) -> bool:
    """As JSON, since to Python `True` is 1."""
    return json.dumps(old, sort_keys=True) != json.dumps(new, sort_keys=True)


def _substance(record: Record) -> Mapping[str, Any]:
    """Less its lines and wording, which change with a comment in the protocol or with a release."""
    return {
        "call": (record.agent, record.operation, record.arguments, record.derived),
        "decision": record.decision,
        **({"policy": [record.policy.action, *record.policy.rules]} if record.policy else {}),
        "fault": record.fault and record.fault.kind,
        **{f"result.{key}": value for key, value in record.result.items() if key not in _PROSE},
        # A contract that is added, and holds, makes no difference.
        "contracts": {id: each for id, each in record.verdicts.items() if each in FAILURES},
        "findings": [alarm.code for alarm in record.findings],
    }
