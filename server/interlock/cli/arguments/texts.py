"""An argument that is a few sentences, or the name of a file that holds them."""

import os
import re
from pathlib import Path

import typer

from interlock.core import MAX_BYTES, FindingError
from interlock.protocol.files import text_of

# A name with more spaces than this is a sentence that ends in a file's name.
_LIKE_A_PATH = re.compile(r"[\w./\\:~-]+|(\S+ ){0,2}\S+\.(md|txt)", re.ASCII)


def text_or_file(argument: str, parameter: str) -> str:
    text = argument
    if os.path.lexists(argument) or _LIKE_A_PATH.fullmatch(argument):
        try:
            with Path(argument).open("rb") as file:
                text = text_of(repr(argument), file.read(MAX_BYTES + 1))
        except OSError as error:
            raise _bad(parameter, f"{argument!r} cannot be read: {error.strerror}") from None
        except FindingError as error:
            raise _bad(parameter, error.finding.message) from None
    if not text.strip():
        raise _bad(parameter, "it is empty")
    return text


def _bad(parameter: str, problem: str) -> typer.BadParameter:
    return typer.BadParameter(f"{problem}; give a few sentences, or a text file", param_hint=parameter)
