"""Torn, damaged and foreign files, and what is kept of a run with very many violations."""

import gzip
import json
import pickle

import pytest

from interlock.assurance.audit import audit
from interlock.core import CancelledError, Control
from interlock.runtime.recording import Claim, Decision, Record
from tests.assurance.audit.teams import Spans, Team, export, found, rules, told
from tests.runtime.recording.runs import SALE, VERSION_1, recorded


def only(file, data):
    file.write_bytes(data)
    (run,) = audit(file)
    return run.verdict, run.result.findings[-1].message if run.result.findings else ""


def spans_text(folder, **changes):
    spans = Spans(folder)
    spans.tool(spans.agent("ann"), "refund", 5, arguments={"to": "Zoë 😀", "all": True}).update(changes)
    return json.dumps(export(spans.all), ensure_ascii=False).encode()


def test_a_recording_of_the_first_version_is_audited():
    (run,) = audit(VERSION_1)
    assert run.verdict != "invalid"
    assert run.steps


def test_a_recording_is_clean_only_when_it_is_whole(tmp_path):
    file = recorded(tmp_path / "run.jsonl", SALE)
    lines = file.read_bytes().splitlines(keepends=True)
    assert only(file, b"".join(lines)) == ("clean", "")
    no_ending = "inconclusive", "the recording has no ending: the run goes on, or its process was killed"
    assert only(file, b"".join(lines[:-1])) == only(file, lines[0]) == no_ending
    torn = "line 4 breaks off and is left out; that step was never acknowledged"
    assert only(file, b"".join(lines[:4])[:-9]) == ("inconclusive", torn)
    assert only(file, b"".join(lines).replace(b"250", b"999"))[1].startswith("line 5 was edited")
    assert only(file, b"".join(lines[:2] + lines[3:])) == (
        "invalid",
        f"{file} is damaged: line 3 holds step 3 where step 2 should be",
    )


def test_a_recording_with_its_keys_in_another_order_is_read_and_called_edited(tmp_path):
    file = recorded(tmp_path / "run.jsonl", SALE)
    first, *records = file.read_bytes().splitlines(keepends=True)
    header = json.loads(first)
    header["files"]["Protocol.tla"] += "\n" * 5000
    resorted = json.dumps(header, sort_keys=True).encode() + b"\n"
    assert only(file, resorted + b"".join(records))[1].startswith("line 1 was edited")


def test_spans_that_break_off_anywhere_are_never_clean(tmp_path):
    whole, file = spans_text(tmp_path) + b"\n", tmp_path / "spans.json"
    assert only(file, whole) == ("clean", "")
    for text in whole, whole * 2:
        for end in range(len(text) - len(whole) + 20, len(text) - 1, 29):
            verdict, message = only(file, text[:end])
            assert verdict in ("invalid", "inconclusive")
            assert "breaks off" in message


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (b"name,total\nann,3\n", "is neither a recording nor OTLP JSON"),
        (b'{"agents": []}', "is neither a recording nor OTLP JSON"),
        (bytes(range(256)), "is neither a recording nor OTLP JSON"),
        (gzip.compress(b"{}"), "is compressed"),
        (b'{"name": "chat", "context": {"trace_id": "0x1"}}', "has spans, but not in OTLP JSON"),
        (b'```json\n{"resourceSpans": []}', "has other text before its OTLP JSON"),
        (b'{"resource_spans": []}', "where OTLP JSON has resourceSpans"),
        (b"\n\x1a\n\x18\n\x0cservice.name\x12\x08", "is OTLP in its binary form"),
        (b'{"resourceMetrics": []}', "has no spans"),
        (b'{"resourceSpans": 3}', "has a wrong value for resourceSpans"),
        (b'{"resourceSpans": []}\noops, this is a line of a log\n', "line 2, column 1 is not OTLP JSON"),
        (b'{"resourceSpans": [], "a": ' + b"[" * 100_000, "is nested too deep"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_a_foreign_file_is_named_for_what_it_is(tmp_path, data, words):
    verdict, message = only(tmp_path / "file", data)
    assert (verdict, words in message) == ("invalid", True), message


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"spanId": ""}, "has no spanId"),
        ({"endTimeUnixNano": "soon"}, "has a wrong value for endTimeUnixNano"),
        ({"attributes": {"gen_ai.tool.name": "pay"}}, "has a wrong value for attributes"),
        (
            {"attributes": [{"key": "gen_ai.tool.name", "value": {"intValue": "x"}}]},
            "wrong value for intValue",
        ),
        ({"parentSpanId": f"{3:015x}a"}, "go round in a circle"),
    ],
)
def test_a_malformed_span_is_named_by_its_place(tmp_path, changes, words):
    verdict, message = only(tmp_path / "file", spans_text(tmp_path, **changes))
    assert (verdict, words in message, "line 1" in message) == ("invalid", True, True), message


def test_spans_of_no_agent_are_not_clean(tmp_path):
    verdict, message = only(tmp_path / "file", json.dumps(export(Spans(tmp_path).all)).encode())
    assert (verdict, "has no span of an agent" in message) == ("invalid", True)


def test_another_ir_json_takes_the_place_of_the_recorded_one(tmp_path):
    team = Team(tmp_path, "order", ["pay"], own={"ann": ["pay"]})
    team.use("ann", "pay", cents=250)
    assert team.audited().verdict == "clean"
    cap = {"id": "cap", "when": "tool == 'pay'", "require": "args.cents < 100"}
    (run,) = audit(team.file, rules({"bob": ["pay"]}, contracts=[cap]))
    assert found(run) == [("role-drift", 1, "ann"), ("contract-violated", 3, "ann")]
    assert run.violations[1].rule.text == "args.cents < 100"
    (run,) = audit(team.file, rules(contracts=[{"id": "typo", "never": "tool ="}]))
    assert (run.verdict, run.result.findings[0].span.source.name) == ("invalid", "ir.json")


def test_a_long_chain_of_violations_is_counted_in_full_and_listed_in_brief(tmp_path):
    team, last = Team(tmp_path), 1500
    for step in range(1, last + 1):
        agent, links = "bob" if step == last else "ann", (step - 1,)[: step - 1]
        claims = (Claim("so it is", links),)
        record = Record(
            step,
            agent,
            "report_progress",
            {},
            {"status": "ok"},
            Decision.ACCEPTED,
            "",
            None,
            links,
            claims=claims,
        )
        team.records.append(record)
    run = team.audited(finish=False)
    (violation,) = run.violations
    assert (violation.step, violation.times, run.failing_steps, run.claims.carried) == (1, *[last - 1] * 3)
    assert [text.split(":")[0] for text in told(violation)[2:4]] == ["step 3", "step 1496"]
    assert len(pickle.dumps(run)) < 50_000
    with pytest.raises(CancelledError):
        audit(team.file, control=Control(cancelled=lambda: True))
