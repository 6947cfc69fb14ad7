"""What the manual names exists, and what exists is named. This covers the blocks that are not run, too."""

import re
import runpy
import sys
from functools import cache
from urllib.parse import unquote

import pytest
import typer

from interlock.cli.app import create_app
from tests.docs.pages import PAGES, ROOT, blocks, prose, read

_FLAG = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")
_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'| # .*")
_APP = typer.main.get_command(create_app([]))
FLAGS = {
    name: {flag for each in command.params for flag in (*each.opts, *each.secondary_opts) if flag[0] == "-"}
    for name, command in _APP.commands.items()
}
_EVERYWHERE = {"-h", "--help", "--version"}


@cache
def mentions(page):
    """Commands, and code in the prose."""
    text = read(page)
    commands = [command for block in blocks(text) for command, _ in block.commands]
    commands += (
        line for block in blocks(text) if block.language == "yaml" for line in block.text.splitlines()
    )
    return [
        _QUOTED.sub("", " ".join(each.split())) for each in commands + re.findall(r"`([^`]+)`", prose(text))
    ]


def invocations(page):
    found = (re.search(r"(?:^|: |/)interlock ([a-z]+)([^|>&;]*)", each) for each in mentions(page))
    return [(each[1], set(_FLAG.findall(each[2]))) for each in found if each]


@pytest.mark.parametrize("page", PAGES)
def test_each_command_and_flag_exists(page):
    for command, flags in invocations(page):
        assert flags <= FLAGS[command] | _EVERYWHERE, command
    alone = {flag for each in mentions(page) if each.startswith("--") for flag in _FLAG.findall(each)}
    known = _EVERYWHERE.union(*FLAGS.values())
    if any("-m benchmarks" in each for each in mentions(page)):
        known |= benchmark_flags()
    assert alone <= known


def benchmark_flags():
    source = " ".join(path.read_text(encoding="utf-8") for path in (ROOT / "benchmarks").rglob("*.py"))
    return {f"--{name.replace('_', '-')}" for name in re.findall(r"(\w+): (?:Annotated|[A-Z]\w+ =)", source)}


@pytest.mark.parametrize("command", FLAGS)
def test_each_flag_is_on_a_page_about_its_command(command):
    pages = [page for page in PAGES if any(name == command for name, _ in invocations(page))]
    named = {flag for page in pages for each in mentions(page) for flag in _FLAG.findall(each)}
    spellings = [
        each.opts
        for each in _APP.commands[command].params
        if each.opts[0] in FLAGS[command] and not each.hidden
    ]
    assert "docs/cli.md" in pages
    assert [each for each in spellings if named.isdisjoint(each)] == []


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
def test_each_benchmark_and_its_flags_exist(monkeypatch, capsys):
    found = (
        re.search(r"python -m (benchmarks\S*)( [a-z]+\b)?(.*)", each) for p in PAGES for each in mentions(p)
    )
    for module, word, rest in {each.groups("") for each in found if each}:
        monkeypatch.setattr(sys, "argv", [module, *word.split(), "--help"])
        with pytest.raises(SystemExit) as ended:
            runpy.run_module(module, run_name="__main__")
        assert ended.value.code == 0, module + word
        assert set(_FLAG.findall(rest)) <= set(_FLAG.findall(capsys.readouterr().out)), module + word


def test_each_make_target_exists():
    targets = re.findall(r"^([\w-]+):", read("Makefile") + read("editor.mk"), re.MULTILINE)
    named = {each.split()[1] for page in PAGES for each in mentions(page) if each.startswith("make ")}
    assert named <= set(targets)


def anchors(file):
    headings = re.findall(r"^#+ (.+)", prose(read(file)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    text = re.sub(r"`[^`]*`", "code", prose(read(page)))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", text) if not re.match(r"\w+:", link)]


@pytest.mark.parametrize("page", PAGES)
def test_each_link_leads_somewhere(page):
    def is_broken(link):
        path, _, anchor = unquote(link).partition("#")
        target = (ROOT / page).parent / path if path else ROOT / page
        return not target.exists() or (anchor and anchor not in anchors(target))

    assert list(filter(is_broken, links(page))) == []


def test_the_readme_lists_every_page():
    assert {page for page in PAGES if page.startswith("docs/")} <= set(links("README.md"))
