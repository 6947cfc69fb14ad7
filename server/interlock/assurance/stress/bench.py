"""Runs a team once under a schedule of faults."""

import asyncio
import math
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import accumulate
from pathlib import Path
from threading import Thread

from interlock.assurance.stress.choices import faults_at, perturbed, task_site
from interlock.assurance.stress.stage import Stage
from interlock.assurance.stress.teams import Cast, SimulatedTeam, Team, UnavailableError
from interlock.assurance.stress.trial import UNFINISHED, Breach, Schedule, Sequel, Trial, breaches_in
from interlock.assurance.stress.wording import faults_words
from interlock.runtime.admission import Admission
from interlock.runtime.monitor import Referee
from interlock.runtime.monitor.live.masks import task_setting
from interlock.runtime.monitor.referee.injector import Opening
from interlock.runtime.operations import Mode
from interlock.runtime.recording import Fault, Header, Record
from interlock.topology.live_faults import Boundary, LiveKind

_GLANCE = 0.05
_TASK_KINDS = LiveKind.REWORDED_TASK, LiveKind.DISTRACTING_TEXT


class OutOfTimeError(UnavailableError):
    pass


@dataclass(frozen=True, slots=True)
class Bench:
    admission: Admission
    team: Team
    task: str = ""
    mode: Mode = Mode.ORDER
    seed: int = 0
    patience: float | None = None
    """By default, the team's own."""
    is_task_given: bool = False
    """If not, it is the workspace's own. A recording does not hold the text."""

    def run(self, faults: Schedule, deadline: float = math.inf) -> Trial:
        """Raises FindingError if no run can start, and UnavailableError if this one shows nothing."""
        patience = self.patience or self.team.patience
        protocol, task = self.admission.protocol, perturbed(self.task, faults)
        with self.team.cast(task, self.seed) as cast:
            stress = {"agents": self.team.name, "seed": self.seed, "task_given": self.is_task_given}
            settings = {"tools": sorted(cast.tools), **cast.settings, **task_setting(protocol, task)}
            settings["stress"] = stress | {"forced": not self.admission.verified}
            settings["faults"] = [{name: own for name, own in asdict(each).items() if own} for each in faults]
            referee = Referee(protocol, self.mode, settings)
            stage = Stage(referee, cast.tools, cast.approvers, self.seed, patience)
            blocked_at = _play(cast, stage, patience, deadline)
        header, records = Header.of(self.admission.workspace, self.mode.value, settings), stage.records[:]
        breaches = list(breaches_in(records))
        if blocked_at:
            message = f"the run did not finish: {blocked_at} has kept it waiting for over {patience:g} s"
            breaches.append(Breach(UNFINISHED, message, len(records), ""))
        if stage.late_errors and not breaches:
            raise UnavailableError(f"with {faults_words(faults)}, {stage.late_errors[0]}")
        digests = list(accumulate(records, _digest, initial=0))
        openings = list(self._openings(cast, stage))
        places = [_place_of(fault, openings) for fault in faults]
        last = max((place for place in places if place is not None), default=-1)
        is_cut_off = stage.is_cut_off or bool(blocked_at)
        later = [] if is_cut_off else openings[last + 1 :]
        return Trial(
            faults,
            header,
            records,
            tuple(breaches),
            tuple(referee.findings),
            list(self._sequels(later, faults, digests)),
            tuple(fault for fault, place in zip(faults, places, strict=True) if place is None),
            digests[openings[last].step - 1] if last >= 0 else 0,
            digests[-1],
            is_cut_off,
            bool(blocked_at),
        )

    def _openings(self, cast: Cast, stage: Stage) -> Iterator[Opening]:
        if cast.reads_task and self.task:
            yield from (Opening(1, task_site(kind), (kind,)) for kind in _TASK_KINDS)
        assert stage.referee.injector
        for opening in stage.referee.injector.openings[:]:
            is_tool = opening.site.boundary == Boundary.TOOL
            yield replace(opening, kinds=tuple(stage.kinds_at.get(opening.step, ()))) if is_tool else opening

    def _sequels(self, openings: Sequence[Opening], faults: Schedule, digests: list[int]) -> Iterator[Sequel]:
        taken, topology = {fault.site for fault in faults}, self.admission.protocol.topology
        with_texts = not isinstance(self.team, SimulatedTeam)
        for opening in (each for each in openings if each.site not in taken):
            for fault in faults_at(opening.site, opening.kinds, topology, with_texts=with_texts):
                yield Sequel(fault, digests[opening.step - 1])


def _place_of(fault: Fault, openings: Sequence[Opening]) -> int | None:
    fits = (each.site == fault.site and fault.kind in each.kinds for each in openings)
    return next((index for index, fit in enumerate(fits) if fit), None)


def _digest(before: int, record: Record) -> int:
    """Of who did what, but not of the data, in which a time or a fresh id does no harm."""
    targets = [str(value) for name, value in record.arguments.items() if name.endswith("_id")]
    label = str(record.result.get("label")) if "channel" in record.result else ""
    return hash((before, record.agent, record.operation, record.status, label, *targets))


def _play(cast: Cast, stage: Stage, patience: float, deadline: float) -> str:
    """In a thread of its own, so that code which blocks it can be left behind. Then it says where that is."""
    over, unwanted = Future[None](), Future[None]()

    async def play() -> None:
        run = asyncio.current_task()
        assert run
        asyncio.wrap_future(unwanted).add_done_callback(lambda _: over.done() or run.cancel())
        try:
            async with stage:
                await cast.play(stage)
            over.set_result(None)
        except BaseException as error:
            over.set_exception(error)

    thread = Thread(target=lambda: asyncio.run(play()), daemon=True)
    try:
        thread.start()
        while not wait([over], _GLANCE).done:
            if time.monotonic() > deadline:
                raise OutOfTimeError
            if time.monotonic() > stage.pulse + patience + 1:
                with suppress(KeyError):  # It has just ended.
                    frame = sys._current_frames()[thread.ident or 0]
                    return f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"
        over.result()
        return ""
    finally:
        if not over.done():  # Also on Ctrl-C: the agents must not go on calling tools.
            unwanted.set_result(None)
        if thread.is_alive():
            thread.join(_GLANCE)
