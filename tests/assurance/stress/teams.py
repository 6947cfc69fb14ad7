"""Small teams of functions to stress, with no files."""

from contextlib import contextmanager
from functools import partial
from pathlib import Path

from interlock.assurance.stress.bench import Bench
from interlock.assurance.stress.search import Search
from interlock.assurance.stress.teams import Cast, run_functions
from interlock.runtime.admission import admit
from interlock.runtime.operations import Mode
from interlock.runtime.recording import Fault
from interlock.topology.live_faults import LiveKind
from tests.hazards.teams import team

NO_BOOM = [{"id": "calm", "never": "tool == 'boom'"}]


class Functions:
    """`make(task)` gives the functions of the agents and tools by name, afresh for each run."""

    name, patience, tokens = "python", 5, None

    def __init__(self, make, agents):
        self._make, self._agents = make, agents

    @contextmanager
    def cast(self, task, seed):
        tools = self._make(task)
        lives = {agent: tools.pop(agent) for agent in self._agents}
        yield Cast(tools, partial(run_functions, lives), reads_task=True)


def only(**costs):
    return dict.fromkeys(LiveKind, False) | costs


def bench(make, *steps, task="", mode="order", patience=None, **parts):
    steps = steps or ["skip"]
    agents = [{"id": agent, "tools": ["ask", "boom"]} for agent in "abc"[: len(steps)]]
    admission = admit(team(*steps, agents=agents, contracts=NO_BOOM, **parts), force=True)
    return Bench(admission, Functions(make, admission.protocol.agents), task, Mode(mode), 0, patience)


def alone(life, **tools):
    """For `bench`: the one agent `a`, which finishes when `life` returns, and the tools `ask` and `boom`."""

    async def a(agent):
        await life(agent)
        await agent.signal_done()

    return lambda task: {"a": a, "ask": answer, "boom": answer, **tools}


async def answer():
    return "all is well"


async def fails(agent, tool="ask"):
    return (await agent.call_tool(tool))["status"] != "ok"


def fault(kind, target="ask", call=1, agent="a", boundary="tool", **more):
    return Fault(kind, 1, boundary, target, agent, call, **more)


def searched(bench, budget, most_runs=1000, **more):
    return Search(bench, budget, lambda trial: Path("saved"), most_runs=most_runs, **more).run()
