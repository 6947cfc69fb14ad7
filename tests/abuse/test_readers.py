"""A few seeds for each reader. `python -m tests.abuse.readers` tries any number."""

import pytest

from tests.abuse import samples
from tests.abuse.mutator import Kind, mutate
from tests.abuse.readers import READERS, attempt, trial_of


@pytest.mark.slow
@pytest.mark.parametrize("reader", READERS)
def test_no_damage_causes_a_crash_a_hang_or_a_false_pass(reader):
    outcomes = {attempt(reader, trial_of(reader, seed, with_tlc=seed < 10)) for seed in range(50)}
    assert len(outcomes) > 1, "some damage should be refused, and some should get past the reader"


def test_a_seed_decides_the_damage():
    text = samples.example("review")["ir.json"]
    mutants = [mutate(text, seed) for seed in range(50)]
    assert mutants == [mutate(text, seed) for seed in range(50)]
    assert {each.kind for each in mutants} == set(Kind)
    assert len({each.data for each in mutants}) > 40
