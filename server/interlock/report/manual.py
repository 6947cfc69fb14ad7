"""Each code's entry in `docs/findings.md`. The wheel holds the manual, so a link needs no network."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from interlock.core import Code

_PACKAGE = Path(__file__).parents[1]
_ENTRY = re.compile(r"^### (\S+)\n\n(.*?)\n*(?=^##|\Z)", re.MULTILINE | re.DOTALL)
_LINK = re.compile(r"\[([^][]+)\]\(([\w-]+\.md)[^)]*\)")


@dataclass(frozen=True, slots=True)
class Entry:
    page: Path
    line: int
    markdown: str

    @property
    def uri(self) -> str:
        """With a line and not an anchor, since an editor opens the page as text."""
        return f"{self.page.as_uri()}#L{self.line}"

    @property
    def text(self) -> str:
        """For where links cannot be followed: each becomes the name of its page."""
        return _LINK.sub(r"\1 (\2)", self.markdown)


def entry(code: Code) -> Entry:
    return _entries()[code]


@cache
def _entries() -> dict[str, Entry]:
    packaged = _PACKAGE / "docs"
    page = (packaged if packaged.is_dir() else _PACKAGE.parents[1] / "docs") / "findings.md"
    text = page.read_text(encoding="utf-8")
    return {
        found[1]: Entry(page, text.count("\n", 0, found.start()) + 1, found[2])
        for found in _ENTRY.finditer(text)
    }
