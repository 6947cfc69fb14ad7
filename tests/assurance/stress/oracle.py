"""Compares the search with running every subset of every fault that could be named, on random teams.

`python -m tests.assurance.stress.oracle FIRST LAST` does so for those seeds.
"""

import sys
from collections import Counter
from itertools import combinations
from random import Random

from interlock.runtime.recording import Fault
from tests.assurance.stress.teams import answer, bench, only, searched
from tests.hazards.teams import DOC, link

BUDGET = 3
_KINDS = "timeout", "error", "delay", "dropped_reply", "malformed_reply", "stale_data"


def _team(seed):
    """What an agent does next is a fixed but arbitrary function of all that it has been told."""

    def make(task):
        count = Counter()

        async def ask():
            count["asked"] += 1
            return count["asked"]

        async def wander(agent, heard):
            for _ in range(2):
                if (draw := Random(f"{seed} {agent.id} {heard}").random()) < 0.25 and heard:
                    break
                heard.append(await agent.call_tool("ask"))
            if draw > 0.85 and any(each["status"] != "ok" for each in heard):
                await agent.call_tool("boom")

        async def a(agent):
            await agent.commit("doc")
            await wander(agent, [])
            await agent.send_message("ab", "go")
            await agent.signal_done()

        async def b(agent):
            heard = [await agent.read("doc")]
            if heard[0]["status"] != "ok":
                heard.append(await agent.read("doc"))
            await wander(agent, heard)
            await agent.receive_message("ab")
            await agent.signal_done()

        return {"a": a, "b": b, "ask": ask, "boom": answer}

    return make


def compare(seed):
    random = Random(seed)
    costs = {kind: random.choice([1, 2, 2]) for kind in random.sample(_KINDS, 2)}
    steps = 'commit(doc, 1) | send(ab, "go")', "read(doc, x) | receive(ab, msg)"
    team = bench(_team(seed), *steps, stores=[DOC], channels=link("ab"), faults=only(**costs))
    sites = [("tool", "ask", agent, call) for agent in "ab" for call in (1, 2)]
    sites += [("tool", "boom", agent, 1) for agent in "ab"] + [("store", "doc", "b", call) for call in (1, 2)]
    every = [Fault(kind, cost, *site) for site in sites for kind, cost in costs.items()]
    every += [
        Fault("timeout", f.cost, *f.site, True) for f in every if (f.kind, f.boundary) == ("timeout", "tool")
    ]
    tried, contained = Counter(), Counter()
    for faults in (each for size in range(BUDGET + 1) for each in combinations(every, size)):
        cost = sum(each.cost for each in faults)
        if cost <= BUDGET and len({each.site for each in faults}) == len(faults):
            trial = team.run(faults)
            if not trial.missed:
                assert {record.fault for record in trial.records} - {None} == set(faults)
                tried[cost] += 1
                contained[cost] += trial.records[-1].status == "finished"
    survey = searched(team, BUDGET, most_runs=100_000)
    assert {cost: (each.tried, each.contained, each.left) for cost, each in survey.levels.items()} == {
        cost: (tried[cost], contained[cost], 0) for cost in tried
    }
    cheapest = min((cost for cost in tried if contained[cost] < tried[cost]), default=None)
    assert (survey.failures[0].cost if survey.is_cheapest else None) == cheapest
    return cheapest, tried.total()


if __name__ == "__main__":
    results = [compare(seed) for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1)]
    print(f"{sum(sets for _, sets in results):,} sets agree; cheapest costs:", Counter(c for c, _ in results))
