"""Each failure that `interlock stress` has saved, run again on the agents and policies as they are now."""

from pathlib import Path

import pytest

from interlock import assert_contained

HERE = Path(__file__).parent


@pytest.mark.parametrize("failure", sorted(HERE.glob("failures/*.jsonl")), ids=lambda path: path.stem)
def test_it_is_contained(failure):
    assert_contained(failure, HERE, agents=HERE / "agents.py")
