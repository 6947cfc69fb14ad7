import pytest

from tests.topology.reading import channel, fixed, ir, only_error, read


def costs(text):
    topology, _ = read(text)
    return {f"{fault.kind} {fault.target}": fault.cost for fault in topology.faults}


def test_every_fault_costs_one_unless_the_topology_or_its_entry_says_otherwise():
    assert costs(ir(["writer"])) == {"crash writer": 1}
    text = ir(
        ["writer", {"id": "editor", "faults": {"crash": 7.0}}],
        channels=[channel(faults={"overtake": False})],
        faults={"crash": False, "drop": 3, "overtake": 2},
    )
    assert costs(text) == {"drop drafts": 3, "duplicate drafts": 1, "crash editor": 7}


@pytest.mark.parametrize("cost", [0, -1, 1001, 1.5, True, None, "never", []])
def test_a_cost_is_a_small_whole_number_or_false(cost):
    message = only_error(ir(faults={"drop": cost})).message
    assert message.startswith('"drop" must be a whole number from 1 to 1,000 or false, not ')


@pytest.mark.parametrize(
    ("key", "meant"), [("dropp", "drop"), ("reorder", "overtake"), ("Duplicate", "duplicate")]
)
def test_a_near_miss_is_mended(key, meant):
    assert costs(fixed(only_error(ir(channels=[channel(faults={key: 4})]))))[f"{meant} drafts"] == 4


def test_a_fault_belongs_to_what_it_befalls():
    finding = only_error(ir([{"id": "a", "faults": {"drop": 1}}]))
    assert (finding.message, finding.detail) == (
        '"faults" cannot have the key "drop"',
        'its keys are "crash"',
    )


def test_a_flag_of_another_type_is_named():
    message = only_error(ir([{"id": "a", "service": "yes"}])).message
    assert message == '"service" must be true or false, not "yes"'
