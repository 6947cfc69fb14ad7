"""The user's own tools, from a Python file that they name."""

import asyncio
import inspect
import sys
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import wraps
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import ValidationError, validate_call

from interlock.core import Code, FindingError, listed
from interlock.llm import ToolForm
from interlock.runtime.monitor.live.tools import OWN_CHECK, Tools, value_of
from interlock.runtime.recording.errors import refusal
from interlock.topology import Topology
from interlock.topology.model import tla_name

TOOL_TIMEOUT = 600.0
MODULE = "interlock_tools"
"""The name under which the user's file runs."""

_KEY = "key"


@dataclass(frozen=True, slots=True)
class UserTool:
    form: ToolForm
    function: Callable[..., Any]
    """It turns JSON into what the type hints ask for, and keeps to the time limit."""


Toolbox = Mapping[str, UserTool]
"""By the tool's id in `ir.json`."""


def functions_of(toolbox: Toolbox) -> Tools:
    return {name: tool.function for name, tool in toolbox.items()}


def tool_ids(topology: Topology) -> list[str]:
    own = (name for agent in topology.agents for name in agent.tools)
    return list(dict.fromkeys([*(tool.id for tool in topology.tools), *own]))


def load_toolbox(path: Path, topology: Topology, timeout: float = TOOL_TIMEOUT) -> Toolbox:
    """Runs the file, which must have a function for each tool that `ir.json` names. Raises FindingError."""
    return toolbox_of(imported(path), path, topology, timeout)


def toolbox_of(module: ModuleType, path: Path, topology: Topology, timeout: float = TOOL_TIMEOUT) -> Toolbox:
    toolbox, declared = {}, {tool.id for tool in topology.tools}
    for name, function in functions_in(module, path, topology).items():
        try:
            toolbox[name] = _tool(name, function, timeout, has_key=name in declared)
        except Exception as error:
            reason = str(error).partition("\n")[0]
            detail = "give it named parameters, with type hints that JSON can hold"
            raise _refusal(path, f"cannot offer {tla_name(name)} as a tool: {reason}", detail) from None
    return toolbox


def functions_in(module: ModuleType, path: Path, topology: Topology) -> Tools:
    functions: dict[str, Any] = {name: getattr(module, tla_name(name), None) for name in tool_ids(topology)}
    if missing := [tla_name(name) for name, function in functions.items() if not callable(function)]:
        raise _refusal(
            path, f"has no function {listed(missing, 'or')}", "it needs one for each tool of ir.json"
        )
    return functions


def imported(path: Path) -> ModuleType:
    """Runs the file each time. Raises FindingError."""
    if not path.is_file():
        raise _refusal(path, "is not a file" if path.exists() else "does not exist", "name a Python file")
    loader = SourceFileLoader(MODULE, str(path))
    spec = spec_from_loader(MODULE, loader)
    assert spec
    module = sys.modules[MODULE] = module_from_spec(spec)
    module.__file__ = str(path)
    sys.path.append(str(path.resolve().parent))  # So that it can import its neighbours.
    try:
        exec(loader.source_to_code(loader.get_data(str(path)), str(path)), vars(module))  # Leaves no .pyc.
    except (Exception, SystemExit) as error:
        lines = [
            each.lineno for each in traceback.extract_tb(error.__traceback__) if each.filename == str(path)
        ]
        where = f" at line {lines[-1]}" if lines else ""
        raise _refusal(path, f"raised {type(error).__name__}{where}: {error}", "") from None
    return module


def _tool(name: str, function: Any, timeout: float, *, has_key: bool) -> UserTool:
    """The monitor gives a declared tool its `key`, so the model is not asked for one."""
    from interlock.llm.functions import form_of  # The SDK takes seconds to import.

    parameters = inspect.signature(function).parameters
    if any(each.kind in (each.POSITIONAL_ONLY, each.VAR_POSITIONAL) for each in parameters.values()):
        raise TypeError("it has a parameter that cannot be passed by name")
    form, hides_key = form_of(name, function), has_key and _KEY in parameters
    if hides_key:
        properties = {each: schema for each, schema in form.schema["properties"].items() if each != _KEY}
        required = [each for each in form.schema.get("required", ()) if each != _KEY]
        form = replace(form, schema={**form.schema, "properties": properties, "required": required})
    stand_in = wraps(function)(lambda **arguments: arguments)
    if hides_key:  # It is the protocol's, so no agent could put it right if it did not fit its hint.
        stand_in.__annotations__ = {**stand_in.__annotations__, _KEY: Any}
    convert = validate_call(stand_in)

    def problem(arguments: Mapping[str, Any]) -> str:
        try:
            convert(**{**arguments, _KEY: None} if hides_key else arguments)
        except ValidationError as invalid:
            errors = invalid.errors()
            return "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in errors)
        except Exception as error:  # From a validator of the user's.
            return f"{type(error).__name__}: {error}"
        return ""

    limited = _limited(function, convert, timeout)
    setattr(limited, OWN_CHECK, problem)
    return UserTool(form, limited)


def _limited(function: Callable[..., Any], convert: Callable[..., Any], seconds: float) -> Callable[..., Any]:
    @wraps(function)
    async def limited(**arguments: Any) -> Any:
        limit = asyncio.timeout(seconds)
        try:
            async with limit:
                return await value_of(function, convert(**arguments))
        except TimeoutError:
            if limit.expired():
                raise TimeoutError(
                    f"it did not return within {seconds:g} s, and may still be running"
                ) from None
            raise

    return limited


def _refusal(path: Path, problem: str, detail: str) -> FindingError:
    return refusal(path, problem, detail, Code.CANNOT_RUN)
