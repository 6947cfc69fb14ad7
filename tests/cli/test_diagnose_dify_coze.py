import json
from pathlib import Path

import pytest

from tests.workflows.platforms import coze_canvases as coze
from tests.workflows.platforms import dify_apps as dify

KEY = "made4Up7Value9For2Tests5"
DIFY_RETRY = {"retry_config": {"retry_enabled": True, "max_retries": 2, "retry_interval": 1000}}
COZE_RETRY = {"settingOnError": {"retryTimes": 2, "processType": 1}}
DIFY_APP, COZE_CANVAS = dify.dsl(dify.orders()), coze.written(coze.orders())
OUTAGES = {
    "Dify": (DIFY_APP, dify.console(dify.outage_rows()), dify.dsl(dify.orders(**DIFY_RETRY))),
    "Dify stream": (DIFY_APP, dify.stream(dify.outage_rows(), "failed"), dify.dsl(dify.orders(**DIFY_RETRY))),
    "Coze": (COZE_CANVAS, coze.process(coze.outage_results(), 3), coze.written(coze.orders(**COZE_RETRY))),
}


@pytest.fixture
def diagnose(interlock):
    def run(workflow, recorded, *options, encode=str.encode):
        Path("flow").write_bytes(encode(workflow))
        Path("run").write_bytes(encode(recorded))
        return interlock("diagnose", "flow", "--run", "run", *options)

    return run


def blamed(outcome):
    [result] = json.loads(outcome.out)["results"]
    return [(each["node"], each["cause"]) for each in result["findings"] if each["severity"] == "error"]


def as_powershell_saves(text):
    return ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le")


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.encode("utf-8-sig"), as_powershell_saves])
@pytest.mark.parametrize("case", OUTAGES)
def test_an_outage_is_blamed_on_the_request_and_patched(diagnose, case, encode):
    workflow, run, patched = OUTAGES[case]
    outcome = diagnose(workflow, run, "--json", "--write", encode=encode)
    assert blamed(outcome) == [("Fetch", "3.2")]
    assert Path("flow").read_bytes() == encode(patched)


def test_a_misspelt_dify_selector_is_mended(diagnose):
    rows = [*dify.good_rows()[:3], dify.row("end", "end", {"total": None})]
    outcome = diagnose(DIFY_APP.replace("- total\n", "- totl\n"), dify.console(rows), "--json", "--write")
    assert [node for node, _ in blamed(outcome)] == ["End"]
    assert Path("flow").read_text() == DIFY_APP


def test_a_misspelt_coze_reference_is_mended(diagnose):
    broken = coze.orders()
    broken["nodes"][-1] = coze.end(total="sum.totl")
    results = [*coze.good_results()[:3], coze.result(coze.END, {"total": None})]
    outcome = diagnose(coze.written(broken), coze.process(results), "--json", "--write")
    assert [node for node, _ in blamed(outcome)] == ["End"]
    assert Path("flow").read_text() == COZE_CANVAS


@pytest.mark.parametrize(
    ("workflow", "run", "status"),
    [
        (DIFY_APP, dify.console(dify.good_rows()), 0),
        (COZE_CANVAS, coze.process(coze.good_results()), 0),
        (DIFY_APP, dify.console(dify.good_rows())[:-30], 2),
        (DIFY_APP, coze.process(coze.good_results()), 2),
        (DIFY_APP, dify.console(dify.good_rows()[:2]), 3),
        (COZE_CANVAS, coze.process(coze.good_results()[:2], 1), 3),
    ],
    ids=["Dify", "Coze", "cut", "other platform", "part of Dify", "part of Coze"],
)
def test_with_no_node_at_fault_nothing_is_written(diagnose, workflow, run, status):
    assert diagnose(workflow, run, "--write").status == status
    assert Path("flow").read_text() == workflow


def dify_with_a_key():
    rows = [dify.good_rows()[0], dify.row("fetch", "http-request", status="failed", error=f"{KEY} timed out")]
    return dify.dsl(dify.orders(headers=f"X-Api-Key:{KEY}")), dify.console(rows)


def coze_with_a_key():
    results = coze.outage_results()
    results[1] |= {"errorInfo": f"{KEY} timed out", "input": json.dumps({"sent": KEY})}
    headers = [{"name": "X-Api-Key", "input": coze.literal(KEY)}]
    return json.dumps(coze.orders(headers=headers)), coze.process(results, 3)


@pytest.mark.parametrize("options", [["--show-assertions"], ["--json"]])
@pytest.mark.parametrize("files", [dify_with_a_key, coze_with_a_key])
def test_a_key_is_never_shown_and_stays_in_the_patched_file(diagnose, files, options):
    workflow, run = files()
    outcome = diagnose(workflow, run, "--write", *options)
    assert "timed out" in outcome.out
    assert KEY not in outcome.out + outcome.err
    assert KEY in Path("flow").read_text() != workflow
