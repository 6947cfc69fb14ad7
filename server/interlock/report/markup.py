"""HTML and SVG that are built from parts, so that text can never become a tag."""

from dataclasses import dataclass
from html import escape


@dataclass(frozen=True, slots=True)
class Markup:
    html: str


Content = Markup | str
"""A string is text, whatever it holds."""


def tag(name: str, /, *content: Content, **attributes: str | float) -> Markup:
    """An attribute's underscores become hyphens, and a last one is dropped, as in `class_`."""
    pairs = (
        f' {key.rstrip("_").replace("_", "-")}="{_escaped(str(value))}"' for key, value in attributes.items()
    )
    return Markup(f"<{name}{''.join(pairs)}>{joined(*content).html}</{name}>")


def joined(*content: Content) -> Markup:
    return Markup("".join(part.html if isinstance(part, Markup) else _escaped(part) for part in content))


def _escaped(text: str) -> str:
    # A file's name or a JSON string may hold half of a character, which has no UTF-8.
    return escape(text.encode("utf-8", "backslashreplace").decode())
