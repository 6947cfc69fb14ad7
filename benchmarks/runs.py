"""Timed runs of whole commands: stock TLC's and our own."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import psutil

from interlock.core import Verdict
from interlock.protocol import SPEC_FILE
from interlock.tlc.tools import find_toolchain

STOPPED, FAILED = "stopped", "failed"

_SAMPLE_SECONDS = 0.02
_STATES = re.compile(r"([\d,]+) distinct states found")
_VIOLATION = re.compile(r"Deadlock reached|is violated|Assert evaluated to FALSE")


@dataclass(frozen=True)
class Run:
    seconds: float
    outcome: str
    """A verdict, or for stock TLC also `STOPPED` or `FAILED`."""
    states: int
    megabytes: float = 0

    @property
    def is_decided(self) -> bool:
        return self.outcome in (Verdict.VERIFIED, Verdict.VIOLATED)


def median(runs: Iterable[Run]) -> Run:
    """It takes no more runs after one without a verdict, and gives that one."""
    taken = []
    for run in runs:
        if not run.is_decided:
            return run
        taken.append(run)
    return sorted(taken, key=lambda run: run.seconds)[len(taken) // 2]


def repeated(measure: Callable[[], Run], times: int) -> Run:
    return median(measure() for _ in range(times))


def stock_tlc(folder: Path, cap: float) -> Run:
    """As a person would run it, but on a copy, with the Java and the jar that Interlock uses."""
    toolchain = find_toolchain()
    with TemporaryDirectory() as scratch:
        for file in folder.glob("Protocol.*"):
            shutil.copyfile(file, Path(scratch, file.name))
        java = str(toolchain.java), f"-Djava.io.tmpdir={scratch}", "-cp", str(toolchain.jar)
        translate = "pcal.trans", "-nocfg", SPEC_FILE
        check = "tlc2.TLC", "-workers", str(os.cpu_count() or 1), SPEC_FILE
        log, outcome = Path(scratch, "log"), FAILED
        with log.open("wb") as output:
            started = time.perf_counter()
            try:
                for step in (translate, check):
                    left = started + cap - time.perf_counter()
                    # A pipe to wait on: with none, `timeout` polls, and adds up to 50 ms.
                    subprocess.run(
                        [*java, *step], cwd=scratch, stdout=output, stderr=subprocess.PIPE, timeout=left
                    )
            except subprocess.TimeoutExpired:
                outcome = STOPPED
            seconds = time.perf_counter() - started
        said = log.read_text(errors="replace")
    if "No error has been found" in said:
        outcome = Verdict.VERIFIED
    elif _VIOLATION.search(said):
        outcome = Verdict.VIOLATED
    return Run(seconds, outcome, int(["0", *_STATES.findall(said)][-1].replace(",", "")))


def interlock_check(folder: Path, engine: str, cap: float) -> Run:
    """From the start of Python to its exit. The memory is that of the command's own process."""
    flags = "--engine", engine, "--timeout", str(cap), "--json"
    done, sizes = Event(), [0]
    started = time.perf_counter()
    with psutil.Popen(
        [sys.executable, "-m", "interlock", "check", str(folder), *flags], stdout=subprocess.PIPE
    ) as process:
        Thread(target=_sample_memory, args=(process, sizes, done)).start()
        try:
            output, _ = process.communicate()
        finally:
            done.set()
    seconds = time.perf_counter() - started
    [result] = json.loads(output)["results"]
    states = sum(report["states"] for report in result["engines"])
    return Run(seconds, result["verdict"], states, max(sizes) / 1e6)


def _sample_memory(process: psutil.Process, sizes: list[int], done: Event) -> None:
    with suppress(psutil.Error):
        while not done.wait(_SAMPLE_SECONDS):
            sizes.append(process.memory_info().rss)
