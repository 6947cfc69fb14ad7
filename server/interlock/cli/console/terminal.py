"""Styled text on a terminal or a pipe."""

import unicodedata
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from interlock.cli.console.output import discard_output, is_closed_pipe

MIN_WIDTH = 30
_PIPE_WIDTH = 160
_BIDI_CONTROLS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
_UNPRINTABLE = frozenset({"Cc", "Cs", "Zl", "Zp"})


class Terminal(Console):
    """Users' text reaches the screen only through `styled`, so it is never markup or an escape sequence."""

    def __init__(self, *, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, soft_wrap=True, markup=False, emoji=False, highlight=False)
        if not self.is_terminal:
            self.width = _PIPE_WIDTH

    def styled(self, text: str, style: str = "") -> Text:
        return Text.assemble((self.printable(text), style))

    def printable(self, text: str) -> str:
        """One line, with a visible escape for whatever would move the cursor or cannot be encoded."""
        if text.isascii() and text.isprintable():
            return text
        shown = "".join(map(_escaped, text))
        return shown.encode(self.encoding, "backslashreplace").decode(self.encoding)

    def wrapped(self, text: Text, margin: int = 0) -> list[Text]:
        """Broken between words to fit beside a margin. A pipe's reader gets whole lines."""
        if not self.is_terminal:
            return [text]
        lines = list(text.wrap(self, max(self.width - margin, MIN_WIDTH)))
        for line in lines:
            line.rstrip()
        return lines

    def say(self, text: str) -> None:
        self.show([self.styled(text)])

    def show(self, lines: Iterable[Text]) -> None:
        try:
            self.print(Text("\n").join(lines))
        except OSError as error:  # rich knows a closed pipe only as POSIX reports it.
            if not is_closed_pipe(error):
                raise
            self.on_broken_pipe()

    def on_broken_pipe(self) -> None:
        self.quiet = True
        discard_output()


def _escaped(character: str) -> str:
    if character == "\t":
        return " " * 4
    if unicodedata.category(character) in _UNPRINTABLE or character in _BIDI_CONTROLS:
        return character.encode("unicode_escape").decode()
    return character
