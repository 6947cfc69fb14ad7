import pytest

from interlock.core import Code, Source, apply_edits
from interlock.pluscal import parse_config, parse_expression
from interlock.pluscal.expressions import shape


def parsed(text):
    return parse_config(Source("Protocol.cfg", text))


def test_sections_constants_and_comments():
    config, findings = parsed(
        '(* a "quote (* nested *) \\* *) CONSTANTS A = "a (*" S = {1, {TRUE}}\r N <- Other \\* INVARIANT No\r'
        "INVARIANTS One, Two INVARIANT Three"
    )
    assert not findings
    assert [name.name for name in config.names("INVARIANT")] == ["One", "Two", "Three"]
    assert [(constant.name.name, shape(constant.value)) for constant in config.constants] == [
        (name, shape(parse_expression(value)))
        for name, value in [("A", '"a (*"'), ("S", "{1, {TRUE}}"), ("N", "Other")]
    ]


@pytest.mark.parametrize(
    ("text", "code", "shown"),
    [
        ("CONSTANT A", Code.SYNTAX, "A"),
        ("CONSTANT A =", Code.SYNTAX, "="),
        ("CONSTANT A = {1", Code.SYNTAX, "1"),
        ('CONSTANT A = "a', Code.SYNTAX, '"a'),
        ("CONSTANT A = 2147483648", Code.SYNTAX, "2147483648"),
        ("INVARIANT x < 3", Code.SYNTAX, "<"),
        ("(* INVARIANT", Code.SYNTAX, "(*"),
        pytest.param("CONSTANT A = " + "{" * 500, Code.TOO_LARGE, "{", id="deep"),
        pytest.param("INVARIANT" + " A" * 30_000, Code.TOO_LARGE, "A", id="long"),
    ],
)
def test_one_slip_gives_one_finding(text, code, shown):
    assert [(finding.code, finding.span.text) for finding in parsed(text)[1]] == [(code, shown)]


def test_a_misspelt_keyword_has_a_fix_and_the_rest_is_read():
    config, [finding] = parsed("SPECIFICATON Spec INVARIANT Safe")
    assert apply_edits(config.source, finding.fixes[0].edits).text == "SPECIFICATION Spec INVARIANT Safe"
    assert [name.name for name in config.names("INVARIANT")] == ["Safe"]


@pytest.mark.parametrize("mark", ["#", "###", "//"])
def test_another_languages_comment_has_a_fix_and_hides_nothing_else(mark):
    text = 'CONSTANT A = "# //" {} INVARIANT No (*\r\nINVARIANT Safe \\* # fine'
    config, [finding] = parsed(text.format(mark))
    assert apply_edits(config.source, finding.fixes[0].edits).text == text.format("\\*")
    assert [name.name for name in config.names("INVARIANT")] == ["Safe"]
