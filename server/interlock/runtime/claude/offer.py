"""The tools that one agent is offered, and the monitor's call that each stands for."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from interlock.core import listed
from interlock.llm import ToolForm
from interlock.protocol import Protocol
from interlock.protocol.acts import Act
from interlock.runtime.claude.toolbox import Toolbox
from interlock.runtime.operations import NOTES_SCHEMA, OPERATIONS, Mode, Operation, operations_for

_LONGEST_NAME = 64
# Nothing is retried here, and a model that used a `call_id` twice would lose the second call.
_NOTES = {name: schema for name, schema in NOTES_SCHEMA.items() if name != "call_id"}


class Offer:
    def __init__(self, protocol: Protocol, mode: Mode, agent: str, toolbox: Toolbox) -> None:
        self._toolbox = toolbox
        actions = (action for step in protocol.role_of[agent].steps.values() for action in step.actions)
        called = (
            each.target.id for each in actions if each.target and each.act in (Act.CALL_TOOL, Act.ISSUE)
        )
        self._in_steps = [tool for tool in dict.fromkeys(called) if tool in toolbox]
        self._operations = operations_for(protocol, mode)
        own = next(each.tools for each in protocol.topology.agents if each.id == agent)
        declared = {tool.id for tool in protocol.topology.tools}
        self._absent = [tool for tool in own if tool not in toolbox and tool not in declared]
        self._own: dict[str, str] = {}
        """The id of each of the agent's `tools`, by the name that the model knows it by."""
        for tool in dict.fromkeys(own):
            if tool in toolbox and not (mode is Mode.MEDIATED and tool in self._in_steps):
                self._own[self._free_name(tool)] = tool

    @property
    def forms(self) -> list[ToolForm]:
        own = (replace(self._toolbox[tool].form, name=name) for name, tool in self._own.items())
        return [*map(_form, self._operations), *own]

    def notes(self) -> Iterator[str]:
        """What the system prompt must add, since it was written without the user's functions."""
        for tool in self._in_steps:
            form = self._toolbox[tool].form
            schema = json.dumps(form.schema, ensure_ascii=False)
            yield f"## The tool `{tool}`\n\n{form.description}\n\nIts `arguments` have this schema: {schema}"
        if self._absent:
            yield f"In this run you must do without {listed(f'`{tool}`' for tool in self._absent)}."
        for name, tool in self._own.items():
            if name != tool:
                yield f"Your tool `{tool}` goes by the name `{name}`."

    def call_for(self, name: str, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        if name in self._own:
            return Act.CALL_TOOL.value, {"tool_id": self._own[name], "arguments": arguments}
        return name, arguments

    def problem(self, tool: object, arguments: object) -> str:
        """A function that failed on its arguments could not be told from one that failed after its effect."""
        if not (isinstance(tool, str) and tool in self._toolbox and isinstance(arguments or {}, Mapping)):
            return ""
        problem = self._toolbox[tool].problem(arguments if isinstance(arguments, Mapping) else {})
        return problem and f"the arguments of {tool} are wrong: {problem}"

    def _free_name(self, tool: str) -> str:
        name = re.sub(r"[^\w-]", "_", tool, flags=re.ASCII)[:_LONGEST_NAME]
        stem, number = name[: _LONGEST_NAME - 4], 1
        while name in OPERATIONS or name in self._own:
            number += 1
            name = f"{stem}_{number}"
        return name


def _form(operation: Operation) -> ToolForm:
    schema = operation.schema
    return ToolForm(
        operation.name, operation.description, {**schema, "properties": schema["properties"] | _NOTES}
    )
