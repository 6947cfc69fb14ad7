"""The writer and the reader, with no monitor."""

import codecs
import gzip
import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interlock.core import FindingError
from interlock.runtime.recording import Claim, Decision, Header, Place, Reader, Record, Writer, as_recorded

HEADER = Header("order", {"ir.json": "{}\r\n", "Protocol.tla": "\\* é\u2028"}, {"seed": 3})
FIRST = Record(1, "writer", "send_message", {"label": "café"}, {"status": "sent"}, Decision.ACCEPTED)
RECORDS = [
    FIRST,
    replace(FIRST, step=2, span=Place("Protocol.tla", 1, 1, 1, 3), links=(1,), call_id="c", untrusted=True),
    replace(FIRST, step=3, decision=Decision.REJECTED, reason="no", claims=(Claim("so", (1, "a book")),)),
]


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "run.jsonl"
    with Writer.create(path, HEADER, tmp_path / "spec") as writer:
        writer.append(*RECORDS)
    return path


def refusal(action, *arguments):
    with pytest.raises(FindingError) as raised:
        action(*arguments)
    return raised.value.finding.message


def read(path):
    return list(Reader(path))


def test_what_is_written_is_read_back(file):
    reader = Reader(file)
    assert (reader.header, list(reader), reader.remarks) == (HEADER, RECORDS, [])
    assert (reader.header.folder, reader.size) == ("spec", file.stat().st_size)


TEXT = st.text(st.characters(exclude_categories=()), max_size=4)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=40, deadline=None)
@given(JSON)
def test_any_payload_comes_back_as_the_run_saw_it(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "payload.jsonl"
    record = replace(FIRST, arguments=as_recorded({"content": value, "check": "0"}))
    with Writer.create(path, HEADER) as writer:
        writer.append(record)
    reader = Reader(path)
    assert (list(reader), reader.remarks) == ([record], [])


@pytest.mark.parametrize("value", [float("nan"), {1}, b"", json.loads("[" * 101 + "]" * 101)])
def test_a_value_that_could_not_be_read_back_is_refused(value):
    with pytest.raises(ValueError, match=r"JSON|nested"):
        as_recorded(value)


def test_a_file_cut_at_any_byte_gives_its_whole_lines_and_can_go_on(file):
    whole = file.read_bytes()
    for size in range(whole.index(b"\n"), whole.index(b'{"step":3')):
        file.write_bytes(whole[:size])
        reader = Reader(file)
        kept = (whole[: size + 1]).count(b"\n") - 1
        assert list(reader) == RECORDS[:kept]
        assert reader.torn == (None if b"\n" in whole[size - 1 : size + 1] else kept + 2)
        if size % 20 == 0 or not reader.torn:
            with Writer(file) as writer:
                writer.keep(reader.size)
                writer.append(*RECORDS[kept:])
            assert (list(reader), reader.remarks, read(file)) == (RECORDS[kept:], [], RECORDS)


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: b"\n" + data.replace(b"\n", b" \n\n"),
    ],
    ids=["crlf", "bom", "blanks"],
)
def test_what_an_editor_or_git_does_to_a_file_is_no_edit(file, saved):
    file.write_bytes(saved(file.read_bytes()))
    reader = Reader(file)
    assert (reader.header, list(reader), reader.remarks) == (HEADER, RECORDS, [])


def test_an_edited_line_is_read_and_named(file):
    file.write_bytes(file.read_bytes().replace(b'"reason":"no"', b'"reason":"on"'))
    reader = Reader(file)
    assert ([record.reason for record in reader], reader.edited) == (["", "", "on"], 4)


def test_a_field_of_a_later_release_is_passed_over(file):
    file.write_bytes(file.read_bytes().replace(b',"time"', b',"later":[1],"time"'))
    assert read(file) == RECORDS


def without_line(data, index):
    lines = data.splitlines(keepends=True)
    return b"".join(lines[:index] + lines[index + 1 :])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: b'{"messages": []}\n', "is not a recording"),
        (lambda data: b"[" * 100_000, "is not a recording"),
        (lambda data: without_line(data, 0), "is not a recording"),
        (lambda data: data[:60], "breaks off in its header"),
        (gzip.compress, "is compressed"),
        (lambda data: data.decode().encode("utf-16"), "is not UTF-8"),
        (lambda data: data.replace(b"{", b"{\n  "), "a recording that was changed"),
        (lambda data: data.replace(b'"version":1', b'"version":2'), "of version 2, and this Interlock"),
        (lambda data: data.replace(b"ir.json", b"x"), "line 1 has no ir.json"),
        (lambda data: without_line(data, 2), "line 3 holds step 3 where step 2 should be"),
        (lambda data: data + data, "line 5 begins a second recording"),
        (lambda data: data.replace(b'"step":2,', b'"step":2'), "line 3 is not a JSON object"),
        (lambda data: data.replace(b'"agent"', b'"who"'), "line 2 has no agent"),
        (lambda data: data.replace(b"rejected", b"maybe"), "line 4 has a wrong value for decision"),
        (lambda data: data.replace(b'"rejected"', b"[" * 300 + b"]" * 300), "line 4 is nested more deeply"),
        (lambda data: data.replace(b'"seed"', b'"tools"'), "line 1 has a wrong value for settings.tools"),
        (lambda data: data.replace(b'"links":[1]', b'"links":[2]'), "line 3 links to a step that is not"),
    ],
)
def test_any_other_file_is_refused_with_the_cause(file, change, words):
    file.write_bytes(change(file.read_bytes()))
    assert words in refusal(read, file)


def test_what_is_no_file_is_refused(tmp_path):
    assert "does not exist" in refusal(read, tmp_path / "none")
    assert "is a folder" in refusal(read, tmp_path)
    assert "is a folder" in refusal(Writer, tmp_path)
    assert "cannot be written" in refusal(Writer, tmp_path / "none" / "run.jsonl")


def test_only_what_can_be_made_again_is_replaced(file, tmp_path):
    real = replace(HEADER, settings={})
    Writer.create(file, real).close()
    assert read(file) == []
    with Writer.create(file, real) as writer:
        writer.append(FIRST)
    assert "holds a run of real agents" in refusal(Writer.create, file, HEADER)
    assert read(file) == [FIRST]
    notes = tmp_path / "notes.jsonl"
    notes.write_text('{"format":"mine"}\n')
    assert "is not a recording" in refusal(Writer.create, notes, HEADER)
    assert notes.read_text() == '{"format":"mine"}\n'


def test_a_file_has_one_writer_until_that_is_killed(file):
    hold = "import sys, pathlib; from interlock.runtime.recording import Writer\n"
    hold += "writer = Writer(pathlib.Path(sys.argv[1])); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, file], **pipes) as other:
        other.stdout.readline()
        assert "being written by another run" in refusal(Writer.create, file, HEADER)
        assert read(file) == RECORDS
        other.kill()
    Writer(file).close()


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on file size")
def test_after_a_failed_write_nothing_more_is_acknowledged(file):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with Writer.create(file, HEADER) as writer:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file.stat().st_size + 10, before[1]))
        try:
            message = refusal(writer.append, FIRST)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)
        assert "cannot be written" in message
        assert refusal(writer.append, RECORDS[1]) == message
    reader = Reader(file)
    assert (list(reader), reader.torn) == ([], 2)
