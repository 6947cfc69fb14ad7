"""Agents that use their tools badly, and tools that serve them badly."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from interlock.workflows.attribute.evidence import Evidence, Flaw, Hint
from interlock.workflows.attribute.replies import asks_for, prompt_span
from interlock.workflows.attribute.scene import Scene
from interlock.workflows.attribute.wiring import loose_ends
from interlock.workflows.causes import Cause
from interlock.workflows.model import TOOL_PORT, Execution, Failure, Node, Role, Workflow
from interlock.workflows.model.values import fields_of, is_void, shown, spelt

_UNKNOWN_OR_TAKEN = re.compile(r"not (?:be )?found|no such|unknown|not exist|taken|already", re.IGNORECASE)
_SAME_CALLS = 3
_SAMPLES = 20


def agents(scene: Scene) -> Iterator[Evidence]:
    for agent in scene.workflow.nodes.values():
        if agent.role is Role.AGENT and (executions := scene.run.of(agent.id)):
            for sign in (_unconnected_tool, _twin_tools, _idle_tool, _same_call):
                yield from islice(sign(scene, agent, executions[-1]), 1)


def _tools(workflow: Workflow, agent: Node) -> list[Node]:
    sources = (
        edge.source
        for edge in workflow.edges_into(agent.id, capability=True)
        if edge.target_port == TOOL_PORT
    )
    return [workflow.nodes[each] for each in sources if each in workflow.nodes]


def _unconnected_tool(scene: Scene, agent: Node, execution: Execution) -> Iterator[Evidence]:
    workflow = scene.workflow
    for tool in loose_ends(workflow, agent, TOOL_PORT):
        if not _tools(workflow, agent) or asks_for(workflow, agent, tool.name):
            text, hint = (
                f"cannot call {tool.name}, which is not connected to it",
                Hint(other=tool, port=TOOL_PORT),
            )
            yield scene.blame(execution, Flaw.MISSING_CONNECTION, Cause.DEPENDENCY, text, hint=hint)


def _twin_tools(scene: Scene, agent: Node, execution: Execution) -> Iterator[Evidence]:
    described = [(tool, tool.prompts[0].text.value) for tool in _tools(scene.workflow, agent) if tool.prompts]
    used = {description: tool for tool, description in described if scene.run.of(tool.id)}
    for tool, description in described:
        if description in used and not scene.run.of(tool.id):
            twin = used[description].name
            text = f"has the same description as {twin}, so {agent.name} cannot tell them apart"
            yield Evidence(
                tool, Flaw.MISLEADING_TOOL, Cause.PLANNING, text, prompt_span(tool), None, execution
            )


def _idle_tool(scene: Scene, agent: Node, execution: Execution) -> Iterator[Evidence]:
    """Every call of every tool came back with nothing."""
    calls = [call for tool in _tools(scene.workflow, agent) for call in scene.run.of(tool.id)]
    if calls and all(
        not call.failure and all(is_void(item.value) for item in call.items_out) for call in calls
    ):
        yield scene.blame(
            calls[0], Flaw.EMPTY_RESULT, Cause.TOOL, f"finds nothing, and {agent.name} goes on with that"
        )


def _same_call(scene: Scene, agent: Node, execution: Execution) -> Iterator[Evidence]:
    calls = [
        each
        for each in scene.called_by(execution)
        if scene.node(each).offers == TOOL_PORT and not each.failure
    ]
    tally = Counter(
        (each.node, repr([item.value for item in (*each.items_in, *each.items_out)])) for each in calls
    )
    for (tool, _), count in tally.most_common(1):
        if count >= _SAME_CALLS * len(execution.items_in) > 0:
            text = f"calls {tool} {count} times with the same arguments and the same result"
            yield scene.blame(execution, Flaw.REPEATED_CALL, Cause.PLANNING, text, prompt_span(agent))


def invented_argument(scene: Scene, call: Execution, failure: Failure) -> Evidence | None:
    """An agent gave a tool an argument that nothing had told it, and that the tool refused."""
    host = scene.host(call)
    agent, tool = scene.node(host), scene.node(call)
    if tool.offers != TOOL_PORT:
        return None
    told: list[Any] = [each.text.value for each in (*agent.prompts, *tool.prompts)]
    earlier = (each for each in scene.run.executions[: call.index] if each.reply is None and each is not host)
    told += [item.value for each in earlier for item in each.items_out[:_SAMPLES]]
    known = json.dumps(told, ensure_ascii=False).casefold()
    # The agent left unused a tool that might have known better.
    is_guess = _UNKNOWN_OR_TAKEN.search(failure.text) and not all(
        scene.run.of(each.id) for each in _tools(scene.workflow, agent)
    )
    for path, value in (field for item in call.items_in for field in fields_of(item.value)):
        text = str(value) if path and isinstance(value, str | int) else ""
        is_refused = text in failure.text or (is_guess and " " not in text)
        if len(text) > 1 and is_refused and text.casefold() not in known:
            said = f"calls {tool.name} with {shown(value)} as {spelt(path)}, which nothing told it"
            return replace(
                scene.blame(host, Flaw.BAD_VALUE, Cause.PLANNING, said, prompt_span(agent)), seen_at=call
            )
    return None
