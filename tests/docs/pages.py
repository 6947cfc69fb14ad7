"""The manual's pages, and the fenced blocks in them.

A block with `title="PATH"` after its language is written to that file. A block under the line
`<!-- not run: REASON -->` is left out.
"""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]

_FENCED = re.compile(
    r"(?:<!-- not run: (?P<excuse>[^\n]+) -->\n+)?"
    r'^(?P<indent> *)```(?P<language>\w*)(?: title="(?P<file>[^"]+)")?\n'
    r"(?P<text>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    file: str | None
    excuse: str | None

    @property
    def commands(self):
        """Each with the output that is shown for it, if any."""
        text = self.text.replace("\\\n", " ")
        if self.language == "console":
            return [part.partition("\n")[::2] for part in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]]
        lines = text.splitlines() if self.language == "sh" else ()
        return [(line, "") for line in lines if line and not line.startswith("#")]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(text):
    return [
        Block(
            each["language"], re.sub(f"(?m)^{each['indent']}", "", each["text"]), each["file"], each["excuse"]
        )
        for each in _FENCED.finditer(text)
    ]


def prose(text):
    return _FENCED.sub("", text)


PAGES = sorted(
    path.relative_to(ROOT).as_posix()
    for pattern in ("README.md", "docs/*.md", "examples/**/README.md", "client/walkthrough/*.md")
    for path in ROOT.glob(pattern)
    if not path.parent.name.startswith(".")
)
