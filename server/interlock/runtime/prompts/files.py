"""Prompts on disk. A last line with a digest tells a compiled file from one that the user wrote or edited."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from enum import StrEnum
from hashlib import sha256
from pathlib import Path

from interlock.core import Code, Finding, FindingError, Source
from interlock.protocol import write_source
from interlock.protocol.files import read_text

_STAMP = re.compile(r"^<!-- interlock-prompt 1 (\w+) -->$\n?", re.MULTILINE)
_TRACEFIX_FOLDER = "runtime_b"


class Standing(StrEnum):
    """How a file stands to the prompt that would be compiled now."""

    MISSING = "missing"
    CURRENT = "current"
    OUTDATED = "outdated"
    EDITED = "edited"
    EDITED_AND_OUTDATED = "edited-and-outdated"
    HAND_WRITTEN = "hand-written"

    @property
    def is_the_users(self) -> bool:
        return self is Standing.EDITED or self.is_in_the_way

    @property
    def is_in_the_way(self) -> bool:
        return self in (Standing.EDITED_AND_OUTDATED, Standing.HAND_WRITTEN)


class PromptFile:
    """Reading or saving raises FindingError."""

    def __init__(self, folder: Path, agent: str, compiled: str) -> None:
        self.agent = agent
        self.path = folder / f"{agent}.md"
        self._compiled = compiled
        stored = read_text(self.path)
        stored = stored and "\n".join(line.rstrip() for line in stored.splitlines())
        self.text = _STAMP.sub("", stored or "")
        self.standing = self._standing(stored)

    def save(self) -> None:
        """Leaves the user's own text alone."""
        if self.standing in (Standing.MISSING, Standing.OUTDATED):
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                message = f"the folder {self.path.parent} cannot be made: {error.strerror}"
                raise FindingError(Finding(Code.UNWRITABLE, message, Source("", "").span())) from None
            stamp = f"<!-- interlock-prompt 1 {_digest(self._compiled)} -->"
            write_source(self.path.parent, Source(self.path.name, f"{self._compiled}\n{stamp}\n"))

    def _standing(self, stored: str | None) -> Standing:
        if not (stored and stored.strip()):
            return Standing.MISSING
        if not (stamp := _STAMP.search(stored)):
            return Standing.HAND_WRITTEN
        is_current = stamp[1] == _digest(self._compiled)
        if stamp[1] == _digest(self.text):
            return Standing.CURRENT if is_current else Standing.OUTDATED
        return Standing.EDITED if is_current else Standing.EDITED_AND_OUTDATED

    @property
    def fate(self) -> str:
        """What `save` does with it."""
        return _FATES[self.standing]


_FATES = {
    Standing.MISSING: "created",
    Standing.CURRENT: "up to date",
    Standing.OUTDATED: "updated",
    Standing.EDITED: "up to date, and your edits are kept",
    Standing.EDITED_AND_OUTDATED: "not updated, because you have edited it",
    Standing.HAND_WRITTEN: "not replaced, because you wrote it",
}


def prompts_folder(workspace: Path) -> Path:
    """Beside `spec/`, if that holds the workspace's files."""
    is_spec = Path(os.path.abspath(workspace)).name == "spec"  # noqa: PTH100 (a link keeps its name)
    return Path(os.path.normpath(workspace / ".." if is_spec else workspace)) / "prompts"


def task_file(workspace: Path) -> Path:
    return prompts_folder(workspace).with_name("description.md")


def save_prompts(folder: Path, prompts: Mapping[str, str]) -> list[PromptFile]:
    """Raises FindingError. Nothing is written unless every file can be read."""
    by_name: dict[str, str] = {}
    for agent in prompts:
        if (twin := by_name.setdefault(agent.lower(), agent)) != agent:
            message = f"{twin} and {agent} would share a file on Windows and macOS"
            raise FindingError(Finding(Code.UNWRITABLE, message, Source("", "").span(), "rename one of them"))
    files = [PromptFile(folder, agent, text) for agent, text in prompts.items()]
    for file in files:
        file.save()
    return files


def own_prompt(workspace: Path, agent: str, compiled: str) -> PromptFile | None:
    """The file that the user has written or edited for an agent, if any. Raises FindingError."""
    folder = prompts_folder(workspace)
    files = (PromptFile(each, agent, compiled) for each in (folder / _TRACEFIX_FOLDER, folder))
    try:
        return next((file for file in files if file.standing.is_the_users), None)
    except FindingError as error:  # Its span would be taken for a file of the workspace.
        message = f"in {folder}, {error.finding.message}"
        raise FindingError(replace(error.finding, message=message, span=Source("", "").span())) from None


def _digest(text: str) -> str:
    return sha256(text.strip().encode(errors="replace")).hexdigest()[:16]
