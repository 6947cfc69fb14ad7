"""The monitor's benchmarks still run. What they time is not judged here."""

import asyncio
from pathlib import Path

import pytest

from benchmarks.runtime import completion, speed
from benchmarks.runtime.ring import Ring
from interlock.protocol import read_workspace
from interlock.runtime.admission import admit
from tests.benchmarks.test_smoke import rows

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("in_turn", [True, False])
def test_the_ring_is_sound(tmp_path, in_turn):
    Ring(3, 2, in_turn).write(tmp_path)
    assert admit(read_workspace(tmp_path)).warnings == ()


def test_each_means_in_this_process_gets_a_row(capsys, monkeypatch):
    monkeypatch.delitem(speed.MEANS, "`order`, recorded, over HTTP")
    speed.compare([3], operations=24, runs=1)
    assert [row[1] for row in rows(capsys)] == list(speed.MEANS)


def test_the_ring_turns_over_http():
    _, calls = asyncio.run(speed.timed(Ring(2, 2, in_turn=False), speed.over_http))
    assert len(calls) == 2 * 2 * 3


def test_order_mode_sees_erring_agents_through_a_fixed_protocol(capsys, monkeypatch):
    monkeypatch.setattr(completion, "ERROR_RATES", [0.3])
    completion.compare([Path(__file__).parents[2] / "examples" / "chat-approval"], seeds=4)
    cells = {(version, mode): cell for version, mode, cell in rows(capsys)[2:]}
    assert cells["fixed", "`order`"] == "100% / 0%"
    assert not cells["fixed", "`observe`"].startswith("100%")
