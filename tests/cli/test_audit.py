import json
from pathlib import Path

from tests.assurance.audit.teams import Spans, Team, export, rules

OWN = {"bob": ["pay"]}


def drifting(folder):
    spans = Spans(folder)
    spans.tool(spans.agent("ann"), "pay", 5)
    spans.audited()
    (folder / "ir.json").write_text(rules(OWN).text)
    return spans


def test_it_names_the_first_bad_step_and_what_it_could_not_check(interlock, tmp_path):
    drifting(tmp_path)
    status, out, _ = interlock("audit", "spans.json", "--against", "ir.json")
    lines = out.splitlines()
    assert (status, lines[0]) == (1, "error[role-drift]: ann calls pay, which is a tool of bob")
    assert "  untrusted-input: there are no guarded_tools" in lines
    assert lines[-2] == "The first violation is at step 3, by ann: role-drift."
    assert lines[-1].startswith(
        f"violated: spans.json (trace {'ab' * 16}) (1 violation; 5 calls; not checked: "
    )
    status, out, _ = interlock("audit", "spans.json")
    assert (status, "contracts: spans hold none, so name a workspace with --against" in out) == (0, True)


def test_json_is_that_of_check_with_the_step_agent_and_class(interlock, tmp_path):
    drifting(tmp_path)
    report = json.loads(interlock("audit", "spans.json", "./spans.json", "--against", ".", "--json").out)
    (result,) = report["results"]
    (finding,) = result["findings"]
    assert (result["path"], result["verdict"], report["metrics"]["runs"]) == ("spans.json", "violated", 1)
    assert [finding[key] for key in ("file", "step", "agent", "class")] == [
        "spans.json",
        3,
        "ann",
        "role-drift",
    ]
    assert (finding["notes"][-1]["file"], finding["steps"][-1]["text"]) == ("ir.json", "starts pay")
    assert (result["audit"]["first"]["step"], result["audit"]["classes"]) == (3, {"role-drift": 1})


def test_the_status_is_the_worst_of_the_files(interlock, tmp_path):
    team = Team(tmp_path, "order", ["pay"], own=OWN)
    team.use("ann", "pay")
    team.audited(finish=False).file.rename("part.jsonl")
    team.audited()
    assert [interlock("audit", "run.jsonl", *more).status for more in ([], ["--strict"], ["part.jsonl"])] == [
        0,
        1,
        3,
    ]
    status, out, _ = interlock("audit", "run.jsonl", "part.jsonl", "absent.jsonl", "--html", "audit.html")
    assert (status, out.splitlines()[-1]) == (2, "3 runs: 1 clean, 1 invalid, 1 inconclusive")
    assert out.count("warning[blocked-attempt]: ann calls pay, which is a tool of bob, and is blocked") == 1
    assert "absent.jsonl does not exist" in out
    assert "Audit of 2 runs" in Path("audit.html").read_text(encoding="utf-8")
    before = Path("run.jsonl").read_bytes()
    assert interlock("audit", "run.jsonl", "--html", "run.jsonl").status == 2
    assert Path("run.jsonl").read_bytes() == before


def test_a_faulty_ir_json_is_shown_on_its_line(interlock, tmp_path):
    drifting(tmp_path)
    Path("ir.json").write_text(rules(contracts=[{"id": "typo", "never": "agnet == 'ann'"}]).text)
    status, out, err = interlock("audit", "spans.json", "--against", ".")
    assert (status, out, "did you mean agent?" in err, "--> ir.json:" in err) == (2, "", True, True)


def test_trace_draws_spans(interlock, tmp_path):
    first, second = drifting(tmp_path), Spans(tmp_path, "cd" * 16)
    second.tool(second.agent("bob"), "pay", 5)
    first.file.write_text(json.dumps(export(first.all + second.all)))
    status, out, err = interlock("trace", "spans.json", "--mermaid")
    assert (status, "as ann" in out, "the first of 2 traces" in err) == (0, True, True)
    assert "as bob" in interlock("trace", "spans.json", "--mermaid", "--trace-id", "CD").out
    assert interlock("trace", "spans.json", "--trace-id", "ef").status == 2
    assert interlock("trace", "spans.json").status == 0
    assert Path("trace.html").read_text(encoding="utf-8").count('"finishes":true') == 2


def test_the_class_of_a_later_violation_is_not_given_as_that_of_the_first(interlock, tmp_path):
    drifting(tmp_path)
    Path("ir.json").write_text(rules(OWN, contracts=[{"id": "c", "never": "status == 'sent'"}]).text)
    out = interlock("audit", "spans.json", "--against", ".").out
    assert "at step 1, by desk: contract c; the run also has role-drift." in out
