"""The reduced search against a plain one: on a protocol for each rule that faults add, and on random ones."""

import pytest

from interlock.protocol import analyse
from tests.stress import oracle
from tests.stress.cases import body, sending, team

READ = "receive(mail, msg)"
SECTION = "acquire_lock(door)", "release_lock(door)"

RULES = {
    "a receive waits for the send that could overtake": team(
        {"bob": body("bob", READ, 'assert msg = "a"', READ), "ann": sending("a", "b")}, {"overtake mail": 1}
    ),
    "a send waits for the receive that makes room for its copy": team(
        {
            "ann": sending("a", "b"),
            "bob": body("bob", READ, READ, "second := msg", READ, 'assert second # "b"'),
        },
        {"duplicate mail": 1},
        bound=2,
        locals='msg = "", second = ""',
    ),
    "queues that differ only in which message is the copy are told apart": team(
        {"ann": sending("a", "a"), "bob": body("bob", READ, READ)}, {"duplicate mail": 1, "overtake mail": 1}
    ),
    "a lock is not brief if its holder can crash": team(
        {"bob": body("bob", *SECTION), "ann": body("ann", *SECTION)}, {"crash ann": 1}, locks=["door"]
    ),
    "a send within a section is not hidden by it": team(
        {"ann": body("ann", SECTION[0], 'send(mail, "a")', SECTION[1]), "bob": body("bob", READ)},
        {"drop mail": 1},
        locks=["door"],
    ),
    "a send that is past the bound can still be dropped": team(
        {
            "ann": body("ann", 'send(mail, "a")', 'send(mail, "b")', "assert FALSE"),
            "bob": body("bob", "skip"),
        },
        {"drop mail": 1},
        bound=0,
    ),
}


@pytest.mark.parametrize("rule", RULES)
def test_rule(rule):
    protocol = analyse(RULES[rule]).protocol
    assert oracle.compare_ends(protocol, protocol.topology.faults, 2).endswith(("at 1", "at 2"))


@pytest.mark.slow
def test_every_end_is_met_at_its_lowest_cost():
    assert {oracle.ends(seed) for seed in range(25)} >= {"ends at 1", "ends at 2", "ends at 3"}


@pytest.mark.slow
def test_the_cost_and_the_table_agree_with_a_plain_search():
    assert {oracle.cheapest(seed) for seed in range(25)} >= {"verified", "1 faults"}
