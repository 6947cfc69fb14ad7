import pytest

from interlock.core import FindingError, Source
from interlock.workflows.documents.records import MAX_DEPTH, containers, decoded, read_records


def records(text):
    return read_records(Source("run", text))


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1}\n{"b": 2}\n',
        '\ufeff{"a": 1}\r\n{\r\n "b": 2\r\n}',
        'data: {"a": 1}\n\nevent: ping\n\ndata:{"b": 2}\n\n',
        'data: {"a": 1} data: {"b": 2}',
        '[2026-01-01] starting\n{"a": 1}\n[license SDK] {skipped}\n{"b": 2}\ndone\n',
    ],
)
def test_values_are_found_in_lines_streams_and_logs(text):
    assert records(text) == [{"a": 1}, {"b": 2}]


def test_numbers_that_python_would_refuse_or_keep_as_nan_are_read():
    assert records(f'{{"a": NaN, "b": {"9" * 5000}}}') == [{"a": None, "b": float("inf")}]


def test_a_run_that_is_cut_anywhere_says_so():
    text = '{"a": [true, null, -1.5e3, "\\u00e9\\n"]}'
    for end in range(1, len(text)):
        with pytest.raises(FindingError, match="ends in the middle"):
            records(text[:end])


@pytest.mark.parametrize(
    ("text", "words"),
    [(" \n", "is empty"), ('{"a": 1,\n "b" 2}', "at line 2, column 6"), ('{"a":' * 100_000, "nested")],
    ids=["empty", "broken", "deep"],
)
def test_a_bad_run_is_refused(text, words):
    with pytest.raises(FindingError, match=words):
        records(text)


def test_depth_is_limited():
    with pytest.raises(FindingError, match="nested"):
        list(containers(records("[" * MAX_DEPTH + "[1]" + "]" * MAX_DEPTH), "run"))


def test_a_shared_value_is_visited_once():
    shared = [1]
    for _ in range(50):
        shared = [shared, shared]
    assert len(list(containers([shared], "run"))) == 52


def test_only_objects_and_lists_are_decoded():
    assert [decoded(each) for each in (' {"a": 1}', "[1]", "12", "{no", None)] == [
        {"a": 1},
        [1],
        "12",
        "{no",
        None,
    ]
