"""The names that the translator changed because they clashed, which it lists in comments."""

import re

from interlock.protocol.model import Role

_RENAME = re.compile(
    r"^\\\* (Label|Process|Procedure|Process variable|Procedure variable|Parameter) (\w+)"
    r"(?: of (?:process|procedure) (\w+))? at line \d+ col \d+ changed to (\w+)",
    re.MULTILINE,
)


class Renames:
    def __init__(self, translated: str) -> None:
        self._actions: dict[str, str] = {}
        self._labels: dict[tuple[str, str], str] = {}
        self._originals: dict[str, tuple[str, str]] = {}
        for kind, old, owner, new in _RENAME.findall(translated):
            self._originals[new] = old, owner
            if kind == "Label":
                self._labels[owner, old] = new
            elif not owner:
                self._actions[old] = new

    def action(self, name: str) -> str:
        """The translator's name for a process or procedure."""
        return self._actions.get(name, name)

    def label(self, role: Role, label: str) -> str:
        return self._labels.get((role.process.name.name, label), label)

    def original(self, name: str) -> tuple[str, str]:
        """The user's name, and the process that has it; that is empty if the name was kept."""
        return self._originals.get(name, (name, ""))
