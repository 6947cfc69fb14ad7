"""The client's `initializationOptions`."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field

from interlock.check import Options


@dataclass(frozen=True)
class Settings:
    options: Options = field(default_factory=Options)
    lint_only: bool = False


def _is_seconds(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 < value <= sys.float_info.max


_EXPECTED: dict[str, tuple[str, Callable[[object], bool]]] = {
    "java": ("a path", lambda value: isinstance(value, str)),
    "jar": ("a path", lambda value: isinstance(value, str)),
    "timeout": ("a number of seconds above 0", _is_seconds),
    "lintOnly": ("true or false", lambda value: isinstance(value, bool)),
}


def read_settings(given: object) -> tuple[Settings, list[str]]:
    """The settings, with the default in place of each bad one, and what was wrong with those."""
    # Lua cannot tell an empty object from an empty list.
    if given in (None, []):
        return Settings(), []
    if not isinstance(given, dict):
        return Settings(), [f"initializationOptions must be an object, not {json.dumps(given)}"]
    accepted, problems = {}, []
    for name, value in given.items():
        if name not in _EXPECTED:
            problems.append(f"there is no option {json.dumps(name)}")
        elif value not in (None, ""):
            expected, fits = _EXPECTED[name]
            if fits(value):
                accepted[name] = value
            else:
                problems.append(f"{name} must be {expected}, not {json.dumps(value)}")
    lint_only = accepted.pop("lintOnly", False)
    return Settings(Options(**accepted), lint_only), problems
