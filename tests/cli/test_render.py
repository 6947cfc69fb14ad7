import io
from dataclasses import replace
from pathlib import Path

import pytest
from rich.cells import cell_len

from interlock.cli.console.terminal import Terminal
from interlock.cli.views.findings import finding_lines
from interlock.core import Code, Finding, Note, Source
from tests.report.findings import deadlock, span_of
from tests.report.traces import fault


def shown(finding, encoding="utf-8", width=None):
    terminal = Terminal()
    terminal.file = io.TextIOWrapper(io.BytesIO(), encoding, newline="\n")
    terminal.width = width or terminal.width
    terminal.show(finding_lines(finding, Path(), terminal))
    return terminal.file.buffer.getvalue().decode(encoding).splitlines()


def excerpt(text, fragment, detail="", **options):
    return shown(Finding(Code.SYNTAX, "no", span_of(Source("f", text), fragment), detail), **options)[2:]


def test_notes_are_left_out_only_if_the_steps_say_them_all():
    plain = replace(deadlock(), notes=())
    step = plain.trace.steps[0]
    echo, news = Note(step.span, f"{step.agent} {step.text}"), Note(step.span, "then more")
    assert shown(replace(plain, notes=(echo,))) == shown(plain)
    assert len(shown(replace(plain, notes=(echo, news)))) == len(shown(plain)) + 2


def test_the_layout_of_a_finding():
    assert shown(deadlock()) == [
        "error[deadlock]: writer and ed wait for each other",
        "  --> Protocol.tla:2:9",
        " 2 | (* 🦀 *) take(index);",
        "   |          ^^^^^^^^^^^^ writer waits here for index",
        "   1. writer  acquires page   (line 1)",
        "   2. ed      acquires index  (line 2)",
        "   ed waits at line 3 for page",
        "   page is declared here (ir.json:1)",
        "   fix: Take page first",
    ]


def test_a_long_trace_keeps_its_start_and_its_end():
    lines = shown(deadlock(steps=2000))
    assert len(lines) < 40
    assert lines[4].startswith("      1. writer")
    assert "   ... 1,970 more steps; --json lists them all" in lines
    assert lines[-4].startswith("   2000. ed")


def test_a_long_trace_keeps_its_faults():
    finding = deadlock(steps=100)
    steps = (*finding.trace.steps[:49], fault("ed", "crash", "ed"), *finding.trace.steps[50:])
    lines = shown(replace(finding, trace=replace(finding.trace, steps=steps)))
    assert lines[12:15] == [
        "   ... 41 more steps; --json lists them all",
        "    50. ed      meets a crash   <- fault: crash",
        "   ... 28 more steps; --json lists them all",
    ]


@pytest.mark.parametrize(
    "before", ["\t\t", "a\tb", "日本語", "e\u0301", "\x1b[2J", "\f\u2028", "\u202e", "\ud800"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
def test_carets_stand_under_the_span(before, encoding):
    line, carets = excerpt(f"{before} here;", "here", encoding=encoding)
    assert line.isprintable()
    assert cell_len(line[: line.index("here")]) == carets.index("^")
    assert carets.endswith(" ^^^^")


def test_users_text_is_neither_markup_nor_an_escape():
    text = "[bold]:smile:[/x]\x1b]0;title\x07"
    lines = shown(Finding(Code.SYNTAX, text, Source("f", text).line(1), text))
    assert "\n".join(lines).count(r"[bold]:smile:[/x]\x1b]0;title\x07") == 3


def test_a_span_of_many_lines_is_cut_in_the_middle():
    text = "x: if (a) {\n  one;\n  two;\n  three;\n}; y\n"
    assert excerpt(text, text[3:-4], "first\nsecond") == [
        " 1 | x: if (a) {",
        "   |    ^^^^^^^^",
        " 2 |   one;",
        "   |   ^^^^",
        "...",
        " 5 | }; y",
        "   | ^ first",
        "   | second",
    ]


@pytest.mark.parametrize("filler", ["x", "語"])
@pytest.mark.parametrize(("before", "after"), [(5000, 5000), (0, 5000), (5000, 0)])
def test_a_very_long_line_is_cut_around_the_span(filler, before, after):
    line, carets = excerpt(filler * before + "here" + filler * after, "here", width=60)
    assert cell_len(line) <= 60
    assert cell_len(line[: line.index("here")]) == carets.index("^")


def test_an_empty_span_at_the_end_of_the_text_has_one_caret():
    source = Source("f", "{\n  1")
    assert shown(Finding(Code.SYNTAX, "no", source.span(5)))[2:] == [" 2 |   1", "   |    ^"]


def test_a_finding_about_a_whole_file_has_no_excerpt():
    finding = Finding(Code.UNREADABLE, "f is missing", Source("f", "").span(), "make one")
    assert shown(finding) == ["error[unreadable]: f is missing", "  --> f", "   make one"]
