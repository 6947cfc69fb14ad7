from pathlib import Path

import pytest

from benchmarks import memory


@pytest.mark.slow
def test_the_benchmark_still_runs(capsys):
    memory.main(Path(__file__).parents[2] / "examples" / "review", workspaces=1, edits=10, rounds=1)
    edits, *_, ratio = capsys.readouterr().out.splitlines()[-1].strip("| ").split(" | ")
    assert (edits, ratio) == ("10", "1.00x")
