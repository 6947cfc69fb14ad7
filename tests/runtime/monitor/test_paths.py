from collections import Counter

import pytest

from tests.runtime.monitor.paths import compare, is_a_path
from tests.runtime.monitor.table import Table, protocol_of
from tests.workspaces import workspace


@pytest.mark.slow
def test_the_monitor_accepts_just_the_paths_of_random_protocols():
    covered = sum(map(compare, range(15)), Counter())
    assert covered["steps followed"] > 200
    assert covered["runs that are paths"] > 20
    assert covered["runs of verified protocols"] > 5


def test_a_run_that_is_no_path_is_told_from_one_that_is():
    """Outside order mode, bob's message can overtake the one that ann sends as she releases the lock."""
    body = 'take: acquire_lock(page); give: release_lock(page); send(up, "{}");'
    processes = {"ann": body.format("a"), "bob": body.format("b"), "cat": "one: receive(up, msg);"}
    protocol = protocol_of(
        workspace(processes, locks=["page"], channels={"up": (["ann", "bob"], "cat", "ab")})
    )
    verdicts = {}
    for mode in ("topology", "order"):
        table = Table(protocol, mode)
        start = table.referee.world.floor.state[:-2]
        for agent in (table.ann, table.bob):
            agent.acquire_lock("page")
            agent.release_lock("page")
        if table.bob.last:
            table.bob.send_message("up", "b")
        table.ann.send_message("up", "a")
        label = table.cat.receive_message("up")["label"]
        verdicts[label] = is_a_path(protocol, start, table.records)
    assert verdicts == {"b": False, "a": True}
