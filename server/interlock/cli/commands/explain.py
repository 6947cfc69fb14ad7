"""`interlock explain`."""

import re
from difflib import get_close_matches
from typing import Annotated

import typer

from interlock.cli.console.output import print_plain
from interlock.core import Code
from interlock.report.manual import entry


def explain(
    code: Annotated[
        str | None, typer.Argument(metavar="CODE", help="Such as deadlock. Without one, all are listed.")
    ] = None,
) -> None:
    """Say what a finding's code means, with an example and the usual fix."""
    if code is None:
        width = max(map(len, Code))
        print_plain("\n".join(f"{each:<{width}}  {each.summary}" for each in Code))
        return
    if code not in list(Code):
        guesses = get_close_matches(code, list(Code), n=1)
        advice = f"did you mean {guesses[0]}?" if guesses else "`interlock explain` lists them"
        raise typer.BadParameter(f"there is no such code; {advice}", param_hint="CODE")
    found = entry(Code(code))
    text = re.sub(r"^\*([^*]+)\*", rf"{code}: \1", found.text)
    print_plain(f"{text}\n\nFrom {found.page}:{found.line}")
