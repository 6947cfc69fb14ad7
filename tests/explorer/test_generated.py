import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from tests.explorer import oracles
from tests.explorer.generate import generate

protocols = st.randoms(use_true_random=True).map(generate)


def compare(oracle, examples, batch):
    """The outcomes that were seen, so that a generator gone dull is noticed."""
    outcomes = set()

    @seed(batch)
    @settings(
        max_examples=examples,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(protocols)
    def agrees(workspace):
        outcomes.add(oracle(workspace))

    agrees()
    return outcomes


@pytest.mark.parametrize("batch", range(4))
def test_the_reduction_keeps_the_verdict(batch):
    assert compare(oracles.reduction, 500, batch) >= {"verified", "deadlock", "invariant", "cannot-finish"}


@pytest.mark.parametrize("batch", range(2))
def test_the_reduction_keeps_every_end_and_trap(batch):
    assert compare(oracles.survey, 120, batch) >= {"fault", "trap", "3 ends"}


@pytest.mark.parametrize("batch", range(2))
def test_tlc_agrees(batch):
    assert compare(oracles.tlc, 10, batch) >= {"verified", "violated"}
