"""Follows each page from top to bottom."""

import ast
import json
import re
from pathlib import Path

import pytest

from interlock.core import Severity, Source
from interlock.protocol import analyse
from interlock.protocol.analysis import read_whole_topology
from tests.docs.pages import PAGES, Block, blocks, prose, read
from tests.docs.reader import fits
from tests.docs.team import team

# Each of these has a test of its own, since its blocks are not to be followed one after another.
_APART = {"docs/findings.md", "docs/pluscal.md", "examples/support-desk/README.md"}
_NOT_RUNNABLE = {"text", "markdown", "yaml"}
_BLOCKS = {
    page: [each for each in blocks(read(page)) if not each.excuse] for page in PAGES if page not in _APART
}


def with_blocks(*languages):
    return [page for page, found in _BLOCKS.items() if any(each.language in languages for each in found)]


def fragments(page, language):
    return [each for each in _BLOCKS[page] if each.language == language and not each.file]


def marks(page):
    """A page is slow if it starts Java, or runs agents many times."""
    commands = (command for block in _BLOCKS[page] for command, _ in block.commands)
    java = r"interlock (?:check|repair|trace examples|doctor)(?!.*--engine explorer)"
    costly = re.compile(rf"{java}|--agents|^(?:python|pytest) ")
    return [pytest.mark.slow] * any(map(costly.search, commands))


@pytest.mark.parametrize(
    "page", [pytest.param(p, marks=marks(p)) for p in with_blocks("sh", "console", "python")]
)
def test_the_commands_and_scripts_do_what_the_page_says(page, reader, examples):
    for block in _BLOCKS[page]:
        reader.follow(block)


@pytest.mark.parametrize("page", PAGES)
def test_no_block_escapes_for_want_of_a_known_language(page):
    known = {"sh", "console", "python", "json", "jsonc", "tla", "cfg", "diff", *_NOT_RUNNABLE}
    assert "```" not in prose(read(page))
    for block in blocks(read(page)):
        assert block.language in known or (block.language and block.excuse), block.text
        assert block.language not in _NOT_RUNNABLE or not re.match(r"(\$ )?interlock ", block.text)
        assert block.language != "diff" or block.file
        if block.language == "python" and page not in _APART and block.excuse:
            compile(block.text, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)


@pytest.mark.parametrize("page", with_blocks("json", "jsonc"))
def test_json_parses_and_topologies_are_sound(page):
    for block in fragments(page, "json"):
        assert json.loads(block.text)
    for block in fragments(page, "jsonc"):
        members = block.text.strip()
        members = members[1:-1] if members.startswith("{") else members
        # Any word may be a tool or a label that the rest of the file would declare.
        words = sorted(set(re.findall(r"\w+", members)))
        rest = {"agents": [{"id": "clerk", "tools": words}], "resources": []}
        rest["channels"] = [{"id": "mail", "from": "clerk", "to": "clerk", "labels": words}]
        rest["contracts"] = [{"id": "verify-first", "never": "false"}]
        rest["tools"] = [{"id": "delete_account"}]
        given = "".join(
            f'"{key}": {json.dumps(rest[key])},' for key in rest if not is_top_level(key, members)
        )
        topology, findings = read_whole_topology(Source("ir.json", f"{{{given}{members}}}"))
        assert (bool(topology), findings) == (True, ())


def is_top_level(key, members):
    return re.search(rf'^ {{0,2}}"{key}":', members, re.MULTILINE) is not None


@pytest.mark.parametrize("page", with_blocks("tla"))
def test_fragments_of_a_protocol_have_no_error(page):
    """What a fragment may lack is what its page declares in words: a label to go to, a channel or a tool."""
    excusable = {"unknown-label", "unknown-channel", "unknown-tool", "wrong-endpoint"}
    for block in fragments(page, "tla"):
        place = "\\* below the algorithm\n" * bool(re.match(r"\w+ ==", block.text))
        findings = analyse(team([Block("tla", f"{place}{block.text}\\* pay plan\n", None, None)])).findings
        assert [
            each for each in findings if each.severity is Severity.ERROR and each.code not in excusable
        ] == []


def test_the_walkthrough_quotes_the_new_workspace_and_breaks_it_as_it_says(reader):
    reader.run("interlock new start")
    spec = Path("start/Protocol.tla")
    [quoted] = blocks(read("client/walkthrough/trace.md"))
    assert fits(f"... {quoted.text} ...", spec.read_text())
    reader.run("interlock check start --engine explorer # verified")
    spec.write_text(re.sub(r".*Delete this line.*\n", "", spec.read_text()))
    reader.run("interlock check start --engine explorer # violated", "error[deadlock]: ...")


@pytest.mark.parametrize(
    ("shown", "is_fit"),
    [("a 1 in 0.5 s\nb", True), ("a ...", True), ("...\nb", True), ("a 2 in 0.5 s b", False), ("a 1", False)],
)
def test_shown_output_may_differ_only_in_times_and_gaps(shown, is_fit):
    assert fits(shown, "a 1 in 12.25 s\n  b\n") is is_fit


@pytest.mark.parametrize(
    "command", ["interlock check nowhere", "interlock check examples/review --engine explorer # verified"]
)
def test_a_command_that_goes_otherwise_is_noticed(command, reader, examples):
    with pytest.raises(AssertionError):
        reader.run(command)
