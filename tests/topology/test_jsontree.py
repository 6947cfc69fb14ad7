import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interlock.core import Code, FindingError, Source, apply_edits
from interlock.topology.jsontree import ambiguities, parse_json

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**17), 10**17) | st.floats(-1e300, 1e300) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=12,
)
PIECES = [*'{}[]:,"\\/*+-.e10 \n\r\t\f\0\ud800', '"a"', "//", "/*", "*/", "true", "NaN", "\\u", "😀"]


def parse(text):
    return parse_json(Source("ir.json", text))


def refusal(text):
    with pytest.raises(FindingError) as caught:
        parse(text)
    return caught.value.finding


def nodes(node):
    yield node
    for child in node.children:
        yield from [child.key] if child.key else []
        yield from nodes(child)


@settings(deadline=None)
@given(VALUES, st.booleans(), st.sampled_from([None, 2, "\t"]))
def test_every_span_spells_its_value(value, escaped, indent):
    root = parse(json.dumps(value, ensure_ascii=escaped, indent=indent))
    assert root.value == value
    assert all(json.loads(node.span.text) == node.value for node in nodes(root))


@settings(deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join), st.sampled_from(["%s", "[%s]"]))
def test_without_comments_and_commas_only_json_is_accepted(middle, frame):
    text = frame % middle
    try:
        value = parse(text).value
    except FindingError:
        if "NaN" not in text:
            with pytest.raises(json.JSONDecodeError):
                json.loads(text)
    else:
        assert "/" in text or "," in text or value == json.loads(text)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('// a\r{"a": /* , */ [1, /* ] */ ], // "\n}', {"a": [1]}),
        ('["a // b", "/* c */", ",]", "1e+5 NaN"]', ["a // b", "/* c */", ",]", "1e+5 NaN"]),
        ("[1e+5, -0, 1E-2]", [100000, 0, 0.01]),
        ("\ufeff[]", []),
        ("[" + "9" * 5000 + "]", [float("inf")]),
    ],
    ids=range(5),
)
def test_accepted(text, value):
    assert parse(text).value == value


@pytest.mark.parametrize(
    ("text", "offset", "words"),
    [
        ("", 0, "is empty"),
        (" // nothing", 0, "is empty"),
        ("[,]", 1, "expected a value"),
        ("{,}", 1, "expected a key"),
        ("[1,,]", 3, "expected a value"),
        ("[1.]", 2, "expected a comma or ]"),
        ("[01]", 2, "expected a comma or ]"),
        ('{"a": [1}', 8, "expected a comma or ], but found }"),
        ('{"a": [1]]', 9, "expected a comma or }"),
        ('{"a" 1}', 5, "expected a colon"),
        ("[NaN]", 1, "found NaN"),
        ("[True]", 1, "found True"),
        ("{'a': 1}", 1, "double quotes"),
        ("{\u201ca\u201d: 1}", 1, "LEFT DOUBLE QUOTATION MARK"),
        ("[1,\u00a02]", 3, "NO-BREAK SPACE"),
        ("\f[]", 0, "U+000C"),
        ("[]\0", 2, "U+0000"),
        ("[] []", 3, "expected the end of the file"),
        ('["a\tb"]', 3, "control character"),
        ('["a\n]', 3, 'no closing "'),
        ('["C:\\docs"]', 4, "no such escape"),
        ('["\\u12"]', 2, "no such escape"),
        ("[1] /* a", 4, "never closed"),
        ('{"a": [1\n\n', 8, "ends before"),
    ],
)
def test_refused(text, offset, words):
    finding = refusal(text)
    assert (finding.code, finding.span.start) == (Code.SYNTAX, offset)
    assert words in finding.message


def test_a_missing_comma_is_added_before_the_comment():
    finding = refusal("[{} // one\n {}]")
    assert apply_edits(finding.span.source, finding.fixes[0].edits).text == "[{}, // one\n {}]"


def test_the_nesting_limit():
    assert parse("[" * 100 + '"[[["' + "]" * 100).children
    assert refusal("[" * 101 + "]" * 101).code is Code.TOO_LARGE


@pytest.mark.parametrize(
    ("unit", "code"),
    [("[", Code.TOO_LARGE), ("1,", Code.TOO_LARGE), ("x]", Code.SYNTAX), ("\0", Code.SYNTAX)],
)
def test_megabytes_of_junk(unit, code):
    assert refusal("[" + unit * 2_000_000).code is code


def test_ambiguities():
    duplicate, half = ambiguities(parse('[{"a": 1, "\\u0061": 2}, "\\ud83d", "\\ud83d\\ude00"]'))
    assert (duplicate.code, duplicate.span.text) == (Code.DUPLICATE_KEY, "\\u0061")
    assert duplicate.notes[0].span.text == "a"
    assert (half.code, half.span.text) == (Code.SYNTAX, "\\ud83d")


@pytest.mark.parametrize(
    ("text", "index", "left"),
    [
        ("[1, 2, 3]", 0, "[2, 3]"),
        ("[1, 2, 3]", 2, "[1, 2]"),
        ("[1,]", 0, "[]"),
        ("[1 /* a */]", 0, "[ /* a */]"),
        ('{\n "a": 1,\n "b": 2,\n}', 1, '{\n "a": 1,\n}'),
        ("[1 /* a, b */, 2]", 1, "[1 /* a, b */ ]"),
    ],
)
def test_removal(text, index, left):
    root = parse(text)
    assert apply_edits(root.span.source, root.removal(root.children[index])).text == left
