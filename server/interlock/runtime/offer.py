"""The tools that one agent is offered, by a model's API or over MCP, and what a use of each does."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from interlock.core import listed
from interlock.llm import ToolForm
from interlock.protocol.acts import Act
from interlock.runtime.monitor import Reply, Session
from interlock.runtime.operations import NOTES_SCHEMA, OPERATIONS, Mode, operations_for
from interlock.runtime.ownership import tools_in_steps
from interlock.runtime.toolbox import Toolbox

_LONGEST_NAME = 64
_CALL_ID = "call_id"
_CAUTION = 'A tool that gives the status "timeout", or the error "tool_failed", may still have taken effect.'


class Offer:
    """Only an agent that `retries` is offered `call_id`: a model that used one twice would lose a call."""

    def __init__(self, session: Session, agent: str, toolbox: Toolbox, *, retries: bool) -> None:
        self.session, self.agent, self._toolbox = session, agent, toolbox
        self._notes = {name: each for name, each in NOTES_SCHEMA.items() if retries or name != _CALL_ID}
        protocol = session.protocol
        self._in_steps = [tool for tool in dict.fromkeys(tools_in_steps(protocol, agent)) if tool in toolbox]
        own = next(each.tools for each in protocol.topology.agents if each.id == agent)
        declared = {tool.id for tool in protocol.topology.tools}
        self._absent = [tool for tool in own if tool not in toolbox and tool not in declared]
        self._own: dict[str, str] = {}
        """The id of each of the agent's `tools`, by the name that it is offered under."""
        for tool in dict.fromkeys(own):
            if tool in toolbox and not (session.mode is Mode.MEDIATED and tool in self._in_steps):
                self._own[self._free_name(tool)] = tool

    @property
    def forms(self) -> Iterator[ToolForm]:
        for each in operations_for(self.session.protocol, self.session.mode):
            yield _with_parameters(ToolForm(each.name, each.description, each.schema), self._notes)
        for name, tool in self._own.items():
            yield _with_parameters(replace(self._toolbox[tool].form, name=name), self._notes_of(tool))

    def instructions(self, prompt: str) -> str:
        """With what the prompt lacks, since it was written without the user's functions."""
        return "\n\n".join([prompt.strip(), *self._additions()])

    def call_for(self, name: str, given: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        """The operation that a use of a tool stands for, and its arguments."""
        arguments = dict(given)
        if (tool := self._own.get(name)) is None:
            return name, arguments
        notes = {note: arguments.pop(note) for note in self._notes_of(tool) if note in arguments}
        return Act.CALL_TOOL.value, {"tool_id": tool, "arguments": arguments, **notes}

    async def call(self, operation: str, arguments: Mapping[str, Any]) -> Reply:
        return await self.session.call(self.agent, operation, arguments)

    def _notes_of(self, tool: str) -> dict[str, Any]:
        """A parameter of the user's keeps its name."""
        parameters = self._toolbox[tool].form.schema["properties"]
        return {name: schema for name, schema in self._notes.items() if name not in parameters}

    def _additions(self) -> Iterator[str]:
        if self._in_steps or self._own:
            yield _CAUTION
        for tool in self._in_steps:
            form = self._toolbox[tool].form
            schema = json.dumps(form.schema, ensure_ascii=False)
            yield f"## The tool `{tool}`\n\n{form.description}\n\nIts `arguments` have this schema: {schema}"
        if self._absent:
            yield f"In this run you must do without {listed(f'`{tool}`' for tool in self._absent)}."
        for name, tool in self._own.items():
            if name != tool:
                yield f"Your tool `{tool}` goes by the name `{name}`."

    def _free_name(self, tool: str) -> str:
        name = re.sub(r"[^\w-]", "_", tool, flags=re.ASCII)[:_LONGEST_NAME]
        stem, number = name[: _LONGEST_NAME - 4], 1
        while name in OPERATIONS or name in self._own:
            number += 1
            name = f"{stem}_{number}"
        return name


def _with_parameters(form: ToolForm, more: Mapping[str, Any]) -> ToolForm:
    return replace(form, schema={**form.schema, "properties": {**form.schema["properties"], **more}})
