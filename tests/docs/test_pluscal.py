"""Checks the examples in docs/pluscal.md."""

import re
from dataclasses import replace

import pytest

from interlock.check import Engine, Options, check
from interlock.core import Source, Verdict
from tests.docs.pages import blocks, read
from tests.docs.team import CHANNELS
from tests.tlc.checking import with_tlc
from tests.workspaces import workspace

PAGE = read("docs/pluscal.md")
WRITER, *EDITORS, RACING, RULES, LOCKING, BOUND = (
    each.text for each in blocks(PAGE) if each.language == "tla"
)
[SETTINGS] = (each.text for each in blocks(PAGE) if each.language == "cfg")


def team(pattern, text, bodies=None, **parts):
    """The page's workspace, with `text` in place of what `pattern` matches."""
    bodies = bodies or {"writer": "", "editor": ""}
    base = workspace(bodies, channels=CHANNELS, locks=["page"], counters={"gpu": 1}, **parts)
    spec = re.sub(pattern, lambda _: text, base.spec.text, count=1, flags=re.DOTALL)
    return replace(base, spec=Source(base.spec.name, spec))


def outcome(example):
    result = check(example, Options(engine=Engine.EXPLORER, reduce=False))
    return result.verdict, [
        f.code for f in result.findings if not f.code.startswith(("unused-", "unchecked-"))
    ]


PROCESSES = r"fair process.*(?=\} \*\))"


@pytest.mark.parametrize("editor", EDITORS, ids=["either", "with", "while"])
def test_the_writer_gets_along_with_each_editor(editor):
    assert outcome(team(PROCESSES, WRITER + editor)) == (Verdict.VERIFIED, [])


@pytest.mark.parametrize("setting", SETTINGS.splitlines())
def test_each_invariant_needs_the_lock(setting):
    parts = {"variables": "edits = 0;", "definitions": RULES, "config": setting}
    assert outcome(team(PROCESSES, RACING, **parts)) == (Verdict.VIOLATED, ["invariant"])
    assert outcome(team(PROCESSES, LOCKING, **parts)) == (Verdict.VERIFIED, [])


def test_the_raised_bound_lets_five_drafts_wait():
    bodies = {
        "writer": 'w: while (n < 5) { send(drafts, "draft"); n := n + 1; };',
        "editor": "e: while (n < 5) { receive(drafts, msg); n := n + 1; };",
    }
    own = 'n = 0, msg = ""'
    assert outcome(team("^", "", bodies, locals=own))[1] == ["channel-bound"]
    assert outcome(team(r"ChannelBound ==.*?\n\n", BOUND, bodies, locals=own)) == (Verdict.VERIFIED, [])


def written(value):
    match value:
        case bool():
            return str(value).upper()
        case list():
            return f"<<{', '.join(map(written, value))}>>"
        case set():
            return f"{{{', '.join(map(written, value))}}}"
        case dict():
            return f"[{', '.join(f'{key} |-> {written(item)}' for key, item in value.items())}]"
    return f'"{value}"' if isinstance(value, str) else str(value)


def test_each_expression_has_the_value_of_its_python_twin():
    table = PAGE.partition("## Expressions")[2]
    rows = re.findall(r"^\| `(.+?)` \| `(.+)` \|$", table.replace("\\|", "|"), re.MULTILINE)
    names = {"n": 7, "xs": [5, 6], "s": {1, 2}, "d": {"a": 1}}
    asserts = [f"assert ({pluscal}) = {written(eval(python, dict(names)))};" for python, pluscal in rows]
    variables = " ".join(f"{name} = {written(value)};" for name, value in names.items())

    result = with_tlc(workspace({"solo": "go: " + "\n".join(asserts)}, variables=variables))

    assert len(rows) == table.count("\n| `")
    assert (result.verdict, result.findings) == (Verdict.VERIFIED, ())
