"""How often simulated agents finish, and how often they deadlock, as they err more."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from benchmarks.tables import header, row
from interlock.core import Code
from interlock.protocol import Protocol, read_workspace
from interlock.runtime.admission import admit
from interlock.runtime.monitor import Ending
from interlock.runtime.operations import Mode
from interlock.runtime.simulation import Simulation

VERSIONS = "fixed", "broken"
ERROR_RATES = 0, 0.02, 0.05, 0.1, 0.3

_MODES = Mode.OBSERVE, Mode.TOPOLOGY, Mode.ORDER, Mode.MEDIATED


def compare(pairs: Sequence[Path], seeds: int) -> None:
    """Each of the `pairs` is a folder with both `VERSIONS` in it. A fixed one must be verified."""
    print(f"Simulated agents, {len(pairs) * seeds:,} runs in each cell: completed / deadlocked\n")
    header("protocols", "mode", *(f"{rate:.0%} errors" for rate in ERROR_RATES))
    for version in VERSIONS:
        workspaces = (read_workspace(pair / version) for pair in pairs)
        protocols = [admit(workspace, force=version == "broken").protocol for workspace in workspaces]
        for mode in _MODES:
            cells = (asyncio.run(_shares(protocols, mode, rate, seeds)) for rate in ERROR_RATES)
            row(version, f"`{mode}`", *cells)


async def _shares(protocols: Sequence[Protocol], mode: Mode, error_rate: float, seeds: int) -> str:
    tally: Counter[str] = Counter()
    for protocol, seed in product(protocols, range(seeds)):
        outcome = await Simulation(protocol, mode, seed, error_rate).run()
        tally["completed"] += outcome.ending is Ending.FINISHED
        tally["deadlocked"] += any(finding.code is Code.DEADLOCK for finding in outcome.findings)
    return " / ".join(f"{count / (len(protocols) * seeds):.0%}" for count in tally.values())
