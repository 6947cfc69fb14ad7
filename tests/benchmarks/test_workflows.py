"""The stand-in, the scoring and the cases' files. No engine runs, and no case is diagnosed."""

import json
import sys
from http.client import HTTPConnection
from pathlib import Path
from threading import Thread

import pytest

from benchmarks.workflows import trials
from benchmarks.workflows.service import Rule, Service, read_rules
from benchmarks.workflows.trials import Blame, Case, CaseError, attempt, read_cases

CASES = Path(__file__).parents[2] / "benchmarks" / "workflows" / "cases"
# A workflow's effects are its own lines, and it fails if one of them says so.
ECHO = sys.executable, "-Sc", "import sys; t = open(sys.argv[1]).read(); print(t, end=''); sys.exit('!' in t)"


@pytest.fixture
def service():
    with Service([], 0) as service:
        Thread(target=service.serve_forever, args=[0.01]).start()
        yield service
        service.shutdown()


def ask(service, request, body=None):
    connection = HTTPConnection(*service.server_address)
    connection.request(*request.split(), body=None if body is None else json.dumps(body))
    with connection.getresponse() as reply:
        return reply.status, json.load(reply)


def chat(service, text, **options):
    body = {"model": "any", "messages": [{"role": "user", "content": text}], **options}
    return ask(service, "POST /v1/chat/completions", body)[1]["choices"][0]


def test_a_fault_passes_and_is_back_after_a_reset(service):
    service.rules = [Rule("GET /tides", times=1, status=503), Rule("GET /tides")]
    assert [ask(service, "GET /tides")[0] for _ in range(3)] == [503, 200, 200]
    ask(service, "POST /reset")
    assert ask(service, "GET /tides")[0] == 503


def test_a_query_is_matched_as_it_was_sent(service):
    service.rules = [Rule("GET /find", when=["q=a%26b"])]
    assert [ask(service, f"GET /find?q={query}")[0] for query in ("a%26b", "a&b")] == [200, 404]


def test_the_outbox_has_only_the_accepted_writes(service):
    service.rules = [Rule("POST /rows", needs={"kg": "number"}), Rule("GET /rows")]
    assert ask(service, "POST /rows", {}) == (422, {"error": "kg is required"})
    assert ask(service, "POST /rows", {"kg": "3"}) == (422, {"error": "kg must be of type number"})
    for request in ("GET /rows", "POST /elsewhere", "POST /rows"):
        ask(service, request, {"kg": 0})
    assert ask(service, "GET /outbox")[1] == {"outbox": [{"request": "POST /rows", "body": {"kg": 0}}]}
    ask(service, "POST /reset")
    assert ask(service, "GET /outbox")[1] == {"outbox": []}


def test_the_model_calls_a_tool_or_answers_within_its_limit(service):
    service.rules = [Rule(when=["user: look"], reply={"name": "find", "arguments": {}}), Rule(reply="at six")]
    [call] = chat(service, "Look it up")["message"]["tool_calls"]
    assert call["function"] == {"name": "find", "arguments": "{}"}
    whole, cut = chat(service, "When?"), chat(service, "When?", max_tokens=1)
    assert (whole["message"]["content"], whole["finish_reason"]) == ("at six", "stop")
    assert (cut["message"]["content"], cut["finish_reason"]) == ("at s", "length")
    assert service.outbox == []


@pytest.fixture
def case(tmp_path):
    for version, effects in ("broken", "a\n"), ("fixed", "a\nb\n"):
        (tmp_path / version).mkdir()
        (tmp_path / version / "workflow.json").write_text(effects)
    return Case(tmp_path, Blame("Fetch", "3.2"))


@pytest.fixture
def diagnosis(monkeypatch):
    def script(node="Fetch", cause="3.2", patch=None, in_twin="warning"):
        def diagnose(workflow, *flags):
            if patch and "--write" in flags:
                workflow.write_text(patch)
            severity = "error" if workflow.parent.name == "broken" else in_twin
            return {"findings": [{"severity": severity, "node": node, "cause": cause}]}

        monkeypatch.setattr(trials, "_diagnose", diagnose)

    return script


@pytest.mark.parametrize(
    ("node", "cause", "expected"),
    [("Fetch", "3.2", (True, True)), ("Fetch", "3.1", (True, False)), ("Send", "3.2", (False, False))],
)
def test_a_cause_counts_only_on_the_right_node(case, diagnosis, node, cause, expected):
    diagnosis(node, cause)
    trial = attempt(case, ECHO)
    assert (trial.is_attributed, trial.is_explained) == expected
    assert (trial.false_blame, trial.is_patched, trial.is_repaired) == (None, False, False)


def test_an_error_in_the_twin_is_a_false_blame(case, diagnosis):
    diagnosis(in_twin="error")
    assert attempt(case, None).false_blame == case.label


@pytest.mark.parametrize(("patch", "repairs"), [("b\na\n", True), ("b\n", False), ("a\nb\nb\n", False)])
def test_a_repair_has_the_twins_effects_in_any_order(case, diagnosis, patch, repairs):
    diagnosis(patch=patch)
    trial = attempt(case, ECHO)
    assert (trial.is_patched, trial.is_repaired) == (True, repairs)
    assert case.workflow("broken").read_text() == "a\n"


@pytest.mark.parametrize("twin", ["", "a\n!\n"])
def test_a_twin_that_fails_or_does_nothing_cannot_judge(case, diagnosis, twin):
    case.workflow("fixed").write_text(twin)
    diagnosis(patch="b\n")
    with pytest.raises(CaseError, match="printed no effects"):
        attempt(case, ECHO)


def test_every_case_is_labelled_with_one_of_its_nodes():
    cases = read_cases(CASES)
    assert {case.folder for case in cases} == {file.parent for file in CASES.glob("*/replies.json")}
    assert read_rules(CASES)
    for case in cases:
        broken, twin = (case.workflow(each).read_text(encoding="utf-8") for each in ("broken", "fixed"))
        assert case.label.node in broken
        assert broken != twin
        assert len(list(case.folder.glob("*/run.json"))) == 2
