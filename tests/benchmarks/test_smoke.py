"""The benchmarks still run. What they measure is not judged here."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import comparisons, families
from interlock.check import Engine, Options, check
from interlock.core import Verdict
from interlock.protocol import read_workspace

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("families")
    command = sys.executable, "-m", "benchmarks", "generate", folder, "--agents", "3"
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)
    return folder


def rows(capsys):
    return [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines()[2:]]


@pytest.mark.parametrize("family", families.FAMILIES)
def test_each_family_is_sound(generated, family):
    result = check(read_workspace(generated / f"{family.__name__}-03"), Options(Engine.EXPLORER))
    assert (result.verdict, result.findings) == (Verdict.VERIFIED, ())


def test_an_edit_is_compared_with_stock_tlc(generated, capsys):
    comparisons.edit([generated / "pool-03"], cap=90, runs=1)
    [(name, _, tlc_states, *_, verdict, speedup)] = rows(capsys)
    assert (name, tlc_states, verdict) == ("pool-03", "27", "verified")
    assert float(speedup.removesuffix("x").replace(",", "")) > 0


def test_a_stopped_tlc_gives_a_lower_bound(generated, capsys):
    comparisons.explorer([generated / "pool-03"], cap=90, runs=1, stop_at=0.001)
    [(*_, memory, verdict, speedup)] = rows(capsys)
    assert (memory[-2:], verdict, speedup[0]) == ("MB", "verified", ">")


def test_no_verdict_gives_no_ratio(generated, capsys):
    comparisons.tlc([generated / "pool-03"], cap=0.01, runs=1)
    [(*_, verdict, speedup)] = rows(capsys)
    assert (verdict, speedup) == ("inconclusive", "-")


def test_requests_are_timed_during_a_check(generated, capsys):
    comparisons.latency([generated / "pool-03"], cap=0.01)
    assert [row[1] for row in rows(capsys)] == ["hover", "completion"]
