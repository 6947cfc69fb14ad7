"""Two reporters and an editor, as LangGraph nodes that run side by side under the protocol in this folder.

    pip install langgraph
    python newsroom.py [RECORDING]

LangGraph begins a superstep only when every node of the last one has returned. So agents that wait for each
other must be nodes of the same superstep, and an agent with steps of its own is a subgraph.
"""

import asyncio
import sys
from pathlib import Path
from typing import TypedDict

from langchain_core.language_models import BaseChatModel, FakeListChatModel
from langgraph.graph import END, START, StateGraph

from interlock import Agent, Monitor

# These need no key. Any LangChain chat model can take their place.
MODELS = {
    "news": FakeListChatModel(responses=["The bridge reopens.", "The bridge reopens. Source: the council."]),
    "sport": FakeListChatModel(responses=["The rowers won by a length. Source: the umpire."]),
}


class Issue(TypedDict):
    topic: str


class Story(Issue, total=False):
    draft: str
    verdict: str


class Nothing(TypedDict):
    """What a reporter adds to the team's state. All that it shares goes through the protocol."""


async def ok(call):
    """A rejected call has changed nothing. A model could try again; in code, it is a bug."""
    reply = await call
    if reply["status"] == "error":
        raise RuntimeError(reply["message"])
    return reply


def reporter(agent: Agent, model: BaseChatModel, page: dict[str, str]):
    async def write(story: Story):
        await ok(agent.acquire_lock("page"))
        request = f"Write the {agent.id} section on {story['topic']}, with sources. The page so far: {page}"
        page[agent.id] = (await model.ainvoke(request)).text
        await ok(agent.release_lock("page"))
        return {"draft": page[agent.id]}

    async def submit(story: Story):
        posted = await ok(agent.post_content(story["draft"]))
        await ok(agent.send_message(f"from_{agent.id}", "draft", posted["ref"]))
        verdict = await ok(agent.receive_message(f"to_{agent.id}"))
        return {"verdict": verdict["label"]}

    async def finish(_: Story):
        await ok(agent.signal_done())

    graph = StateGraph(Story, output_schema=Nothing).add_sequence([write, submit]).add_node(finish)
    graph.add_edge(START, "write").add_edge("finish", END)
    graph.add_conditional_edges("submit", lambda s: s["verdict"], {"revise": "write", "accept": "finish"})
    return graph.compile()


def editor(agent: Agent):
    async def review(_: Issue):
        accepted = 0
        while accepted < len(MODELS):
            message = await ok(agent.receive_any([f"from_{name}" for name in MODELS]))
            draft = await ok(agent.get_content(message["ref"]))
            verdict = "accept" if "Source:" in draft["content"] else "revise"
            print(f"editor to {draft['sender']}: {verdict}")
            await ok(agent.send_message(f"to_{draft['sender']}", verdict))
            accepted += verdict == "accept"
        await ok(agent.signal_done())

    return review


async def main(recording: str | None = None) -> None:
    page: dict[str, str] = {}
    # This checks the protocol, and refuses to start unless it is verified.
    async with Monitor.open(Path(__file__).parent, record=recording, timeout=None) as monitor:
        team = StateGraph(Issue)
        for name, model in MODELS.items():
            team.add_node(name, reporter(monitor.agent(name), model, page)).add_edge(START, name)
        team.add_node("editor", editor(monitor.agent("editor"))).add_edge(START, "editor")
        await team.compile().ainvoke({"topic": "the river"})
        outcome = await monitor.ended()
    for name in MODELS:
        print(f"{name}: {page[name]}")
    print(f"{outcome.ending}, with {outcome.rejected} calls rejected")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
