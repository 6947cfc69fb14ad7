import sys
from pathlib import Path

import pytest

REVIEW = Path(__file__).parents[2] / "examples" / "review"


@pytest.mark.parametrize("is_a_person", [True, False])
def test_only_a_person_is_told_what_to_do_next(interlock, monkeypatch, is_a_person):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_a_person)
    outcome = interlock("check", str(REVIEW), "--engine", "explorer")
    for command in ("explain deadlock", "repair", "trace"):
        assert (f"`interlock {command}" in outcome.err) == is_a_person
    assert outcome.out.splitlines()[-1].startswith("violated")
