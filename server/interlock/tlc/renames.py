"""The names that the translator changed because they clashed, which it lists in comments."""

import re

from interlock.protocol import Protocol
from interlock.protocol.model import Role
from interlock.semantics.mentions import keeps_labels

_RENAME = re.compile(
    r"^\\\* (Label|Process|Procedure|Process variable|Procedure variable|Parameter) (\w+)"
    r"(?: of (?:process|procedure) (\w+))? at line \d+ col \d+ changed to (\w+)",
    re.MULTILINE,
)


class Renames:
    def __init__(self, protocol: Protocol, translated: str) -> None:
        self._procedures = protocol.algorithm.procedures
        self._keeps_labels = keeps_labels(protocol)
        listed = re.search(r"^vars == <<(.*?)>>", translated, re.MULTILINE | re.DOTALL)
        self.variables: list[str] = re.findall(r"\w+", listed[1]) if listed else []
        """All of them, by the translator's names."""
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

    def step(self, role: Role, label: str) -> str:
        """The translator's name for a step."""
        span = role.steps[label].span
        owner = next((each for each in self._procedures if each.span.contains(span)), role.process)
        return self._labels.get((owner.name.name, label), label)

    def place(self, role: Role, label: str) -> str:
        """What `pc` holds at a step, once the labels are restored."""
        return label if self._keeps_labels else self.step(role, label)

    def with_labels_restored(self, translated: str) -> str:
        """Or `pc[Writer] = "edit"` would never hold, just because the editor has a step `edit` too."""
        if not self._keeps_labels:
            return translated
        strings = {f'"{new}"': f'"{old}"' for (_, old), new in self._labels.items()}
        return re.sub(
            r'"\w+"', lambda found: strings.get(found[0], found[0]).ljust(len(found[0])), translated
        )

    def original(self, name: str) -> tuple[str, str]:
        """The user's name, and the process that has it; that is empty if the name was kept."""
        return self._originals.get(name, (name, ""))
