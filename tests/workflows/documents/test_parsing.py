import codecs
import json

import pytest
import yaml

from interlock.core import MAX_BYTES, Code, FindingError, Source
from interlock.workflows.documents import Syntax, content, encoding_of, load, locate, parse_document, parsing

VALUE = {"name": "Grüße 😀", "steps": [{"text": "one\n\ntwo: 'x' \"y\"\n", "on": True}, None, 1.5, "007"]}


def parsed(text):
    return parse_document(Source("flow", text))


def refused(text):
    with pytest.raises(FindingError) as error:
        parsed(text)
    return error.value.finding


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize(
    ("syntax", "text"),
    [
        (Syntax.JSON, json.dumps(VALUE, indent=2)),
        (Syntax.YAML, yaml.safe_dump(VALUE, allow_unicode=True)),
    ],
)
def test_a_mark_and_line_ends_change_no_value(syntax, text, mark, newline):
    document = parsed(mark + text.replace("\n", newline))
    assert (document.syntax, document.root.value) == (syntax, VALUE)


@pytest.mark.parametrize(
    "text",
    [
        "a: |\n  one\n   two\n\nb: 1\n",
        "a: |+\n  one\n\nb: 1\n",
        "a: >-\n  one\n  two\n\n  three\n",
        "a: |2\n    deep\n  shallow\n",
        "a: 'it''s\n\n  folded'\n",
        'a: "joined\\\n  \\ up \\u00e9\\x41"\n',
        "a: plain\n  goes on # comment\n",
        "a: [yes, Off, ~, -3, 1.5, 1e3, '1']\n",
        "a:\nb: {c: , d: []}\n",
        "base: &b {x: 1, y: 2}\nmore:\n  <<: *b\n  y: 3\n",
        "---\na: 1\na: 2\n...\n",
    ],
)
def test_yaml_has_the_values_that_dify_reads(text):
    assert parsed(text).root.value == yaml.safe_load(text)


def test_a_tag_is_not_obeyed():
    assert parsed("a: !!python/object/apply:len [abc]\n").root.value == {"a": ["abc"]}


def test_the_later_of_two_json_members_counts():
    assert parsed('{"a": 1, "a": 2}').root["a"].span.text == "2"


@pytest.mark.parametrize(
    "text",
    [
        '{"a": "\\ud83d\\ude00 \\"q\\"\\n target"}',
        "a: '😀 it''s\n\n  the target'\n",
        'a: "\\u00e9 long\\\n  \\ target"\n',
        "a: |\r\n  one\r\n    target\r\n",
        "a: >\n  one\n  target\n",
    ],
)
def test_a_word_is_found_behind_escapes_and_folds(text):
    string = parsed(text).root["a"]
    at = string.value.index("target")
    assert locate(string, at, at + 6).text == "target"


def test_the_content_of_a_scalar_has_no_quotes():
    span = content(parsed("a:\n  b: 'é'\n").root["a"]["b"])
    assert (span.line, span.column, span.text) == (2, 7, "é")


def test_json_that_is_cut_anywhere_says_so():
    text = json.dumps(VALUE, indent=1)
    assert {refused(text[:end]).message for end in range(1, len(text))} == {
        "flow ends in the middle of its JSON"
    }


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\ufeff \n", "is empty"),
        ("a: 'open\nb: 1\n", "is not valid YAML"),
        ("a: 1\n---\nb: 2\n", "more than one YAML document"),
        ("```json\n{}\n```\n", "Markdown code fence"),
        ("a: &a [*a]\n", "names no anchor"),
    ],
)
def test_a_syntax_error_is_named(text, words):
    finding = refused(text)
    assert finding.code is Code.SYNTAX
    assert words in finding.message


def explosion(first):
    levels = (f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]" for n in range(12))
    return "\n".join([f"l0: &l0 {first}", *levels])


TOO_LARGE = {
    "aliases of values": (explosion("[a, b]"), "aliases that expand"),
    "aliases of text": (explosion("x" * 10_000), "aliases that expand"),
    "aliases in depth": (
        "l0: &l0 []\n" + "".join(f"l{n + 1}: &l{n + 1} [*l{n}]\n" for n in range(150)),
        "nested",
    ),
    "JSON brackets": ("[" * 5000 + "]" * 5000, "nested"),
    "YAML brackets": ("a: " + "[" * 5000 + "]" * 5000, "nested"),
    "indents": ("".join(f"{' ' * n}a:\n" for n in range(400)), "levels of indentation"),
    "dashes": ("- " * 400 + "a", "levels of indentation"),
    "lines": ("- a\n" * 40_000, "lines"),
    "size": ("a: " + "x" * MAX_BYTES, "larger than 5 MB"),
}


@pytest.mark.parametrize("case", TOO_LARGE)
def test_a_file_past_a_limit_is_refused(case):
    text, words = TOO_LARGE[case]
    finding = refused(text)
    assert finding.code is Code.TOO_LARGE
    assert words in finding.message


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_loading_keeps_every_byte(tmp_path, mark, encoding):
    data = mark + "a: é😀\r\n".encode(encoding)
    (tmp_path / "flow").write_bytes(data)
    source = load(tmp_path / "flow")
    assert parse_document(source).root.value == {"a": "é😀"}
    assert source.text.encode(encoding_of(data)) == data


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("a: é.".encode("latin-1"), "is not UTF-8"),
        ("a: 😀".encode()[:-1], "middle of a character"),
        (b"a: " + b"x" * 100, "is larger than"),
        (None, "cannot be read"),
    ],
)
def test_a_file_that_cannot_be_loaded_says_why(tmp_path, monkeypatch, data, words):
    monkeypatch.setattr(parsing, "MAX_RUN_BYTES", 100)
    if data:
        (tmp_path / "flow").write_bytes(data)
    with pytest.raises(FindingError, match=words):
        load(tmp_path / "flow")
