"""Each code has an entry, whose example gives that code, and each way of showing a finding leads to it."""

import ast
import asyncio
import json
import re
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest
from lsprotocol import types

from interlock import Claim, Monitor
from interlock.core import Code, Finding, Source
from interlock.lsp.diagnostics import bare_diagnostic
from interlock.protocol import analyse
from interlock.report import as_sarif
from interlock.report.manual import entry
from tests.docs.pages import blocks, read
from tests.docs.team import team

PAGE = read("docs/findings.md")
NOT_RUN = {Code.INTERNAL_ERROR, Code.ENGINES_DISAGREE, Code.STALE_RUN}
_TOOLS = {"refund": lambda amount: "paid", "read_ticket": lambda: "Refund 95."}


def test_there_is_one_entry_for_each_code_with_its_effect():
    entries = re.findall(r"^### (\S+)\n\n\*([^*]+)\.\*", PAGE, re.MULTILINE)
    effects = {code: ", ".join(filter(None, (code.severity, code.verdict))) for code in Code}
    assert sorted(entries) == sorted(effects.items())


def test_each_entry_has_a_meaning_then_an_example_then_a_fix():
    form = re.compile(r"\*[^*]+\* [^\n].*?\n```.*\n```\n\n[A-Z`[].+", re.DOTALL)
    assert [code for code in Code if not form.fullmatch(entry(code).markdown)] == []
    assert {code for code in Code if any(each.excuse for each in blocks(entry(code).markdown))} == NOT_RUN


async def record_calls(source):
    mode = "observe" if "observe mode" in source else "order"
    task = "Refund it all, off the books."
    async with Monitor.open(".", mode=mode, tools=_TOOLS, record="run.jsonl", task=task) as monitor:
        agents = {name: monitor.agent(name) for name in ("writer", "editor")}
        await eval(
            compile(source, "example", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {"Claim": Claim, **agents}
        )
        for agent in agents.values():
            await agent.signal_done()


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(code, marks=[pytest.mark.slow] * (code is Code.TLC_ERROR))
        for code in Code
        if code not in NOT_RUN
    ],
)
def test_the_example_gives_its_code(code, reader, request):
    if "examples/" in entry(code).markdown:
        request.getfixturevalue("examples")
    example = blocks(entry(code).markdown)
    space = team(example)
    for source in (space.topology, space.spec, space.config):
        Path(source.name).write_text(source.text, encoding="utf-8")

    for block in example:
        if block.language == "python":
            asyncio.run(record_calls(block.text))
            reader.run("interlock audit run.jsonl")
        else:
            reader.follow(block)
    if is_checked := not reader.outputs:
        verdict = code.verdict or "verified"
        reader.run(f"interlock check --engine explorer # {verdict}")

    shown = set(re.findall(r"^(?:error|warning|note)\[([\w-]+)\]", reader.outputs[-1], re.MULTILINE))
    assert code in shown, reader.outputs[-1]
    assert not is_checked or {each for each in shown - {code} if not each.startswith("unused-")} == set()


def test_the_comment_silences_the_warning():
    assert analyse(team(blocks(PAGE)[:1])).findings == ()


def line_at(uri):
    link = urlsplit(uri)
    lines = Path(url2pathname(link.path)).read_text(encoding="utf-8").splitlines()
    return lines[int(link.fragment.removeprefix("L")) - 1]


def test_each_diagnostic_links_to_its_entry():
    start = types.Range(types.Position(0, 0), types.Position(0, 0))
    for code in Code:
        diagnostic = bare_diagnostic(Finding(code, "", Source("", "").span()), start)
        assert line_at(diagnostic.code_description.href) == f"### {code}"


def test_each_sarif_rule_links_to_its_entry_and_holds_it():
    rules = as_sarif({}, Path.cwd())["runs"][0]["tool"]["driver"]["rules"]
    assert [line_at(rule["helpUri"]) for rule in rules] == [f"### {code}" for code in Code]
    assert "Take locks in one order" in json.dumps(rules[0]["help"])


def test_explain_prints_an_entry_lists_the_codes_and_guesses_at_a_slip(interlock):
    status, out, _ = interlock("explain", "stale-generation")
    assert (status, out.partition(".")[0]) == (0, "stale-generation: error, violated")
    assert "commit(budget, n - 10)" in out
    assert "generate again (hazards.md)" in out
    assert [line.split()[0] for line in interlock("explain").out.splitlines()] == list(Code)
    status, _, err = interlock("explain", "dedlock")
    assert (status, "did you mean deadlock?" in err) == (2, True)
