"""What a JavaScript function `main` reads in the object that it is given."""

import re
from collections.abc import Iterator

from interlock.workflows.platforms.n8n.handles import Level
from interlock.workflows.platforms.n8n.javascript import read_script
from interlock.workflows.platforms.scripts.read import Range, Read

# Coze's template has TypeScript's annotations here, which the grammar does not know.
_SIGNATURE = re.compile(
    r"^[ \t]*+(?:export +)?(?:async +)?function +main *\(\s*+(?P<parameter>[\w$]++|\{[^()]{0,2000}?\})"
    r"\s*+(?::[^()]{0,2000})?\)[^{]{0,200}\{",
    re.MULTILINE,
)


def reads(text: str, holder: str | None) -> Iterator[Read]:
    """`holder` is the field of the argument that has the variables, unless the argument itself does."""
    signature = _SIGNATURE.search(text)
    if not signature:
        return
    # The body of `main` is read as n8n's code would be, with the argument in the place of `$json`.
    start, end = signature.span("parameter")
    head = "{let ".rjust(start) + text[start:end] + "=$json;"
    reading = read_script(head + text[signature.end() :], has_item=True)
    prefix = (holder,) if holder else ()

    def moved(at: Range) -> Range:
        shift = signature.end() - len(head) if at[0] > end else 0
        return at[0] + shift, min(at[1] + shift, len(text))

    for each in reading.reads:
        if each.level is Level.DATA and each.node is None and each.path[: len(prefix)] == prefix:
            is_only_named = each.is_bound and each.parsed != ()
            yield Read(
                each.path[len(prefix) :],
                tuple(map(moved, each.steps[len(prefix) :])),
                each.parsed,
                moved(each.range),
                guarded=each.is_tested or each.is_unsure or is_only_named or reading.error is not None,
                expects=each.expects,
            )
