"""The audit's benchmark writes the runs that it says. What it times is not judged here."""

import json

import pytest

from benchmarks.audit import FILES, RULES
from interlock.assurance.audit import audit
from interlock.core import Source

FAULTS = "stale-generation", "unsupported-claim", "untrusted-input", "contract-violated"


@pytest.mark.parametrize("name", FILES)
def test_each_file_has_its_verdict_and_a_faulty_one_four_violations_an_order(tmp_path, name):
    write, verdict = FILES[name]
    write(tmp_path / "run", 30)
    (run,) = audit(tmp_path / "run", Source("ir.json", json.dumps(RULES)))
    assert (run.verdict, run.counts) == (verdict, {} if verdict == "clean" else dict.fromkeys(FAULTS, 3))
