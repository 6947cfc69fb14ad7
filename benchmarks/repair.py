"""`python -m benchmarks.repair`: how many broken protocols are mended, how well, and how soon."""

import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.mutants import behaves_alike, mutants
from benchmarks.runs import stock_tlc
from interlock.check import Options
from interlock.core import Control, Fix, Verdict
from interlock.llm import ModelSettings
from interlock.patching import Experience
from interlock.protocol import Workspace, analyse, find_workspaces, read_workspace
from interlock.repair.changes import patched
from interlock.repair.claude import repair_with_claude
from interlock.repair.gate import Gate
from interlock.repair.search import search


@dataclass(frozen=True)
class Trial:
    kind: str
    is_repaired: bool
    is_restored: bool
    seconds: float
    tlc_seconds: float


def main(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Folders to search for sound workspaces.")],
    each: Annotated[int, typer.Option(min=1, help="The most mutants of one workspace.")] = 20,
    cap: Annotated[float, typer.Option(min=0.01, help="The most seconds for one search or TLC run.")] = 30,
    seed: int = 0,
    llm: Annotated[
        bool, typer.Option("--llm", help="Ask Claude, which costs money, and not the search.")
    ] = False,
) -> None:
    folders = [folder for path in paths for folder in find_workspaces(path)]
    by_kind: dict[str, list[Trial]] = defaultdict(list)
    for folder in folders:
        for trial in _trials(folder, each, cap, Random(seed), llm):
            by_kind[trial.kind].append(trial)
    if not by_kind:
        sys.exit("There is no sound workspace at those paths that a mutation breaks.")
    print("| mutation | mutants | repaired | restored | median time to a fix | as a share of stock TLC's |")
    print("|---|---|---|---|---|---|")
    for kind, trials in [*sorted(by_kind.items()), ("all", [t for group in by_kind.values() for t in group])]:
        fixed = [trial for trial in trials if trial.is_repaired]
        shares = (f"{count / len(trials):.0%}" for count in (len(fixed), sum(t.is_restored for t in trials)))
        seconds = f"{statistics.median(trial.seconds for trial in fixed):.2f} s" if fixed else "-"
        ratio = (
            f"{statistics.median(trial.seconds / trial.tlc_seconds for trial in fixed):.2f}" if fixed else "-"
        )
        print(f"| {kind} | {len(trials)} | {' | '.join(shares)} | {seconds} | {ratio} |")


def _trials(folder: Path, each: int, cap: float, random: Random, llm: bool) -> Iterator[Trial]:
    sound = read_workspace(folder)
    gate = Gate(sound, Options(timeout=cap))
    if gate.result.verdict is not Verdict.VERIFIED or gate.faults:
        return
    tlc_seconds = stock_tlc(folder, cap).seconds
    broken = list(mutants(sound))
    random.shuffle(broken)
    for kind, mutant in islice(((k, m) for k, m in broken if Gate(m, Options(timeout=cap)).faults), each):
        started = time.perf_counter()
        fix = _repair(Gate(mutant, Options(timeout=cap)), cap, llm)
        seconds = time.perf_counter() - started
        is_restored = fix is not None and _alike(sound, patched(mutant, fix.edits))
        yield Trial(kind, fix is not None, is_restored, seconds, tlc_seconds)


def _repair(gate: Gate, cap: float, llm: bool) -> Fix | None:
    if not llm:
        return next(iter(search(gate, seconds=cap)), None)
    # An empty store, so that no mutant is shown the fix of another.
    with TemporaryDirectory() as store:
        return repair_with_claude(gate, ModelSettings(), Control(), experience=Experience(Path(store))).fix


def _alike(one: Workspace, other: Workspace) -> bool:
    first, second = analyse(one).protocol, analyse(other).protocol
    return first is not None and second is not None and behaves_alike(first, second)


if __name__ == "__main__":
    typer.run(main)
