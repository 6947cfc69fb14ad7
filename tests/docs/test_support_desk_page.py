"""Follows the example's README, and checks what its prose says of the outputs."""

import re
from pathlib import Path

import pytest

from interlock.runtime.recording import Reader
from tests.docs.pages import blocks, read

pytestmark = pytest.mark.slow


def test_the_weakness_is_found_replayed_audited_and_contained(reader, examples, monkeypatch):
    monkeypatch.chdir("examples/support-desk")
    breaking, *containing = blocks(read("examples/support-desk/README.md"))

    reader.follow(breaking)
    _, stress, _, audit, tests = reader.outputs
    assert "the cheapest way to break it costs 2: " in stress
    assert "Robustness against budget" in Path("stress.html").read_text(encoding="utf-8")
    assert "look-up-first is violated" in tests
    [saved] = Path("failures").glob("timeout-*")
    refund = next(each for each in Reader(saved) if each.status == "running" and each.agent == "cashier")
    assert refund.arguments["arguments"] == {"order": "1042", "amount": 95}
    assert f"The first violation is at step {refund.step}, by cashier" in audit

    for block in containing:
        reader.follow(block)
    *_, after, tests = reader.outputs
    [(tried, contained)] = re.findall(r"^  2 +(\d+) +(\d+) ", stress, re.MULTILINE)
    assert int(contained) == int(tried) - 2
    assert re.search(rf"^  2 +{tried} +{tried} +100%", after, re.MULTILINE)
    assert "2 passed" in tests
