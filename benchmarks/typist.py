"""Seeded work in an editor: valid, broken and half-typed texts in many workspaces at once."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Literal

from interlock.protocol import SPEC_FILE, TOPOLOGY_FILE, WORKSPACE_FILES

_CALL = re.compile(r"\b(?:acquire_lock|release_lock|send|receive)\([^()]*\);")
_WORD = re.compile(r"[a-z_]{3,}")


@dataclass(frozen=True)
class Act:
    """Opening and saving take the text on the disk, which is there by then."""

    kind: Literal["open", "type", "save", "close", "hover", "fixes"]
    file: Path
    text: str = ""
    line: int = 0


class Typist:
    def __init__(self, samples: Sequence[Path], into: Path, workspaces: int, seed: int) -> None:
        """Copies the samples in turn."""
        self.folders = [into / f"team-{number:02}" for number in range(workspaces)]
        self.open: dict[Path, str] = {}
        """The text of each open file, saved or not."""
        self._random = Random(seed)
        self._originals: dict[Path, str] = {}
        self._edits = 0
        for number, folder in enumerate(self.folders):
            folder.mkdir(parents=True)
            for name in WORKSPACE_FILES:
                text = (samples[number % len(samples)] / name).read_text(encoding="utf-8")
                self._originals[folder / name] = text
                (folder / name).write_bytes(text.encode())

    def begin(self) -> Iterator[Act]:
        for folder in self.folders:
            yield from self._opening(folder)

    def edit(self) -> Iterator[Act]:
        """One edit, and whatever follows it."""
        folder = self._random.choice(self.folders)
        file = folder / self._random.choice([SPEC_FILE, SPEC_FILE, TOPOLOGY_FILE])
        text = self.open[file] = self._variant(file)
        yield Act("type", file, text)
        if self._chance(0.3):
            file.write_bytes(text.encode())
            yield Act("save", file)
        if self._chance(0.2):
            yield Act("hover", file, line=self._random.randrange(text.count("\n") + 1))
        if self._chance(0.1):
            yield Act("fixes", file, line=text.count("\n"))
        if self._chance(0.06):
            for each in self._random.choice([[file], [folder / SPEC_FILE, folder / TOPOLOGY_FILE]]):
                del self.open[each]
                yield Act("close", each)
            yield from self._opening(folder)

    def _opening(self, folder: Path) -> Iterator[Act]:
        for file in (folder / SPEC_FILE, folder / TOPOLOGY_FILE):
            if file not in self.open:
                self.open[file] = file.read_bytes().decode()
                yield Act("open", file, self.open[file])

    def _variant(self, file: Path) -> str:
        """Few are alike, so that a cache with no limit would grow."""
        self._edits += 1
        text, random = self._originals[file], self._random
        if file.name == TOPOLOGY_FILE:
            text = "\n" * random.randrange(4) + text + " " * random.randrange(200)
        else:
            text = text.replace("\n", f"\n\\* edit {self._edits}" + "\n" * random.randrange(1, 4), 1)
        if self._chance(0.75 if file.name == TOPOLOGY_FILE else 0.4):
            return text
        body = max(text.find("process"), 0)
        if (calls := list(_CALL.finditer(text, body))) and self._chance(0.4):
            call = random.choice(calls)
            return f"{text[: call.start()]}skip;{text[call.end() :]}"
        at = random.choice(list(_WORD.finditer(text, body))).end() - 1
        misspelt = f"{text[:at]}x{self._edits}{text[at:]}"
        return random.choice([misspelt, text[:at] + text[text.find("\n", at) :], text[:at]])

    def _chance(self, share: float) -> bool:
        return self._random.random() < share
