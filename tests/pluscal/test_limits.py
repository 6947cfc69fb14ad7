"""If one of these guards fails, the test process itself may crash."""

import pytest

from interlock.core import Code, Source
from interlock.pluscal import parse_module


def codes(text):
    return [finding.code for finding in parse_module(Source("f", f"---- MODULE M ----\n{text}\n===="))[1]]


def algorithm(body):
    return f"(* --algorithm M {{ process (a = 1) {{ s: {body} }} }} *)"


TOO_LARGE = {
    **{
        f"bullets after {before!r}": "E == " + f"/\\ {before}" * 400 + "x"
        for before in ["", "x + ", "- ", "x \\in ", "[] ", "ENABLED ", " " * 41]
    },
    "bullets under tabs": "E ==\n" + "".join("\t" * n + "/\\ x +\n" for n in range(1, 110)) + "x",
    "numbered proof steps": "THEOREM TRUE\n" + "".join(f"<{n}>1. TRUE\n" for n in range(1, 400)),
    "relative proof steps": "THEOREM TRUE\n" + "<+> TRUE\n" * 400,
    "brackets": "E == " + "(" * 101 + "1" + ")" * 101,
    "prefixes": "E == " + "~" * 2000 + "x",
    "updates": "E == [x EXCEPT " + "!.a = 1,\n" * 2000 + "!.b = 1]",
    "a long line": "E == 1" + " + 1" * 100_000,
    "statements": algorithm("if (x)\n" * 500 + "skip"),
    "fields": algorithm("x" + ".a" * 2000 + " := 1"),
    "elsif": "(* --algorithm M process a = 1 begin s: if x then skip\n"
    + "elsif x then skip\n" * 1100
    + "end if end process end algorithm *)",
}


@pytest.mark.parametrize("text", TOO_LARGE.values(), ids=TOO_LARGE)
def test_deep_nesting_is_refused(text):
    assert codes(text) == [Code.TOO_LARGE]


@pytest.mark.parametrize("piece", ["/\\ x x ", "/\\ x ) ", "/\\ x ? y "])
def test_recovery_cannot_turn_a_chain_into_nested_bullets(piece):
    assert codes("E == " + piece * 600) == [Code.SYNTAX]


@pytest.mark.parametrize(
    "text",
    [
        "E == " + " /\\ ".join(f'Len(c{n}) <= 3 /\\ k = "FREE"' for n in range(200)),
        "E ==\n" + "  /\\ x = 1\n" * 2000,
        algorithm("if (x) {\n" * 90 + "skip" + "}" * 90),
    ],
    ids=["one line", "one list", "statements"],
)
def test_what_is_only_long_is_read(text):
    assert codes(text) == []
