"""A recording as a run. It keeps only where each step is, and reads again the few that are shown."""

import json
from array import array
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from pydantic import TypeAdapter

from interlock.assurance.audit.breaches import Report, Watcher
from interlock.assurance.audit.deeds import is_the_end
from interlock.assurance.audit.excerpts import excerpt
from interlock.assurance.audit.rules import rules_in
from interlock.assurance.audit.runs import Run
from interlock.assurance.audit.watchers.tools import Phantoms
from interlock.core import Code, Finding, FindingError, Span
from interlock.protocol import Protocol, Workspace, analyse
from interlock.runtime.recording import Reader, Record
from interlock.runtime.recording.errors import refusal
from interlock.runtime.recording.telling import Stage
from interlock.topology import Topology

_RECORD = TypeAdapter(Record)


class RecordedRun(Run):
    """Raises `FindingError`. `against` takes the place of the recorded `ir.json`."""

    def __init__(self, path: Path, against: Topology | None) -> None:
        self._reader = reader = Reader(path)
        protocol, stage = _prepared(reader.header.workspace())
        topology = against or self._recorded_topology()
        super().__init__(path, reader.header, topology, stage, protocol)
        self._lines, self._offsets = (array("q", [each]) for each in reader.place)
        self._has_ended = False

    def __iter__(self) -> Iterator[tuple[Record, str]]:
        reader = self._reader
        for record in reader:
            line, offset = reader.place
            self._lines.append(line)
            self._offsets.append(offset)
            self._has_ended = is_the_end(record)
            yield record, record.agent

    def step(self, number: int) -> tuple[Record, Span]:
        try:
            with self.path.open("rb") as file:
                file.seek(self._offsets[number])
                text = file.readline().decode("utf-8-sig")
            record = _RECORD.validate_python(json.loads(text))
        except (OSError, ValueError):
            raise refusal(self.path, "was replaced during the audit", "audit it again") from None
        heading = max(text.find(',"arguments":'), 0)
        return record, excerpt(self.path.name, text, self._lines[number], marked=heading)

    def watchers(self, report: Report) -> list[Watcher]:
        return [Phantoms(report)]

    def flaws(self) -> list[Finding]:
        reader, flaws = self._reader, []
        if reader.edited:
            flaws.append(self._flaw(Code.EDITED_RECORDING, reader.remarks[0], reader.edited))
        if reader.torn:
            flaws.append(self._flaw(Code.PARTIAL_RUN, reader.remarks[-1], reader.torn))
        elif not self._has_ended:
            message = "the recording has no ending: the run goes on, or its process was killed"
            flaws.append(self._flaw(Code.PARTIAL_RUN, message, self._lines[-1]))
        return flaws

    def _flaw(self, code: Code, message: str, line: int) -> Finding:
        with self.path.open("rb") as file:
            text = next((each for number, each in enumerate(file, 1) if number == line), b"")
        return Finding(code, message, excerpt(self.path.name, text.decode("utf-8-sig", "replace"), line))

    def _recorded_topology(self) -> Topology:
        try:
            return rules_in(self._reader.header.workspace().topology)
        except FindingError as error:
            problem = f"holds an ir.json that cannot be used: {error}"
            raise refusal(self._reader.path, problem, "name another with --against") from None


@lru_cache(maxsize=4)
def _prepared(workspace: Workspace) -> tuple[Protocol | None, Stage]:
    """The many runs of one workspace share this."""
    protocol = analyse(workspace).protocol
    return protocol, Stage.of(workspace, protocol)
