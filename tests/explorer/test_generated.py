from random import Random

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from interlock.protocol.acts import Act
from tests.explorer import oracles, scripts
from tests.explorer.generate import generate
from tests.explorer.sharing import ANOMALIES, generate_sharing

pytestmark = pytest.mark.slow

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
    assert compare(oracles.tlc, 10, batch) >= {"verified", "deadlock"}


def outcomes(oracle, generator, seeds):
    return {oracle(generator(Random(seed))) for seed in seeds}


HAZARDS = {*ANOMALIES, "duplicate-effect"}


def test_protocols_that_share_use_every_macro():
    texts = [generate_sharing(Random(seed)).spec.text.partition("fair process")[2] for seed in range(40)]
    assert [act for act in Act if not any(f"{act}(" in text for text in texts)] == []


def test_the_reduction_keeps_each_hazard_and_masked_deadlock():
    seen = outcomes(oracles.reduction, generate_sharing, range(364, 394))
    assert seen >= {*HAZARDS, "masked-deadlock", "verified"}


def test_the_reduction_keeps_every_standstill():
    assert outcomes(oracles.survey, generate_sharing, range(15)) >= {"fault", "standstill"}


def test_tlc_agrees_on_stores_and_tools():
    assert "verified" in outcomes(oracles.tlc, generate_sharing, range(3))


def test_the_bookkeeping_keeps_to_the_definitions():
    assert outcomes(scripts.definitions, scripts.generate_script, range(64, 104)) >= {*HAZARDS, "clean"}
