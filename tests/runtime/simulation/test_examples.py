from functools import cache
from pathlib import Path

import pytest

from interlock.check import Engine, Options, check
from interlock.protocol import find_workspaces, read_workspace
from interlock.runtime.recording import Header, Reader, Writer
from interlock.runtime.replay import Replay
from interlock.runtime.simulation import Simulation
from tests.runtime.monitor.table import protocol_of

EXAMPLES = Path(__file__).parents[3] / "examples"
NAMES = [folder.relative_to(EXAMPLES).as_posix() for folder in find_workspaces(EXAMPLES)]


@cache
def example(name):
    made = read_workspace(EXAMPLES / name)
    return made, protocol_of(made), check(made, Options(Engine.EXPLORER))


async def recorded(name, file, mode, seed, error_rate=0):
    made, protocol, _ = example(name)
    simulation = Simulation(protocol, mode, seed, error_rate)
    outcome = await simulation.run(Writer.create(file, Header.of(made, mode, simulation.referee.settings)))
    return outcome, list(Reader(file))


@pytest.mark.parametrize("name", NAMES)
async def test_a_verified_example_finishes_and_a_broken_one_shows_its_fault(name, tmp_path):
    _, protocol, result = example(name)
    if result.verdict == "verified":
        for seed, mode in enumerate(["order", "order", "mediated"]):
            outcome, records = await recorded(name, tmp_path / "run.jsonl", mode, seed, error_rate=0.2 * seed)
            assert outcome.ending == "finished"
            assert Replay(Reader(tmp_path / "run.jsonl")).first_difference(records) is None
        return
    for seed in range(200):
        findings = (await Simulation(protocol, "order", seed).run()).findings
        if findings and findings[0].code is result.faults[0].code:
            assert findings[0].trace.steps
            return
    pytest.fail("no seed met the fault")


async def test_a_seed_fixes_the_run(tmp_path):
    runs = [await recorded("refund/fixed", tmp_path / "run.jsonl", "order", seed, 0.3) for seed in (1, 1, 2)]
    assert runs[0][1] == runs[1][1] != runs[2][1]


async def test_blunders_break_runs_unless_the_monitor_rejects_them():
    protocol, endings = example("chat-approval/fixed")[1], {}
    for mode in ("order", "observe"):
        outcomes = [await Simulation(protocol, mode, seed, 0.3).run() for seed in range(4)]
        assert any(each.rejected if mode == "order" else each.observed for each in outcomes)
        endings[mode] = {each.ending for each in outcomes}
    assert endings["order"] == {"finished"}
    assert "violated" in endings["observe"]
