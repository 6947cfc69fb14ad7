import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.workflows.n8n.canvas import flow
from tests.workflows.n8n.faults import FAULTS, HEALTHY, ORDERS, TAG, total
from tests.workflows.n8n.recorded import recording

EXAMPLE = Path(__file__).parents[2] / "examples" / "n8n" / "order-mail"
FILES = ("workflow.json", "--run", "run.json")
SECRET = "s3cret-of-the-shop"


@pytest.fixture
def workflow(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    return tmp_path / "workflow.json"


@pytest.fixture
def lay_out(workflow):
    def write(name):
        workflow.write_text(HEALTHY.get(name) or FAULTS[name].text, encoding="utf-8")
        workflow.with_name("run.json").write_text(json.dumps(recording(name)["run"]))
        return workflow

    return write


def result_of(outcome):
    [result] = json.loads(outcome.out)["results"]
    return result


def python(script, *arguments):
    return shlex.join([sys.executable, "-c", script, *arguments])


def edit(file, expect, text):
    line = next(n for n, each in enumerate(file.read_text().splitlines(), 1) if expect in each)
    change = {"file": file.name, "op": "replace", "line": line, "expect": expect, "text": text}
    return {"cause": "The items are not paired.", "edits": [change], "title": f"Write {text}"}


def test_it_blames_the_producer_and_shows_a_patch_that_it_has_not_written(interlock, workflow):
    status, out, _ = interlock("diagnose", *FILES)
    assert status == 1
    assert "error[faulty-node]: Prepare Mail puts out contact, but Write Mail reads email" in out
    assert "fix: Rename contact to email in Prepare Mail (assessed, not run)" in out
    assert workflow.read_bytes() == (EXAMPLE / "workflow.json").read_bytes()


def test_json_has_the_node_the_cause_the_run_and_the_patch(interlock, workflow):
    result = result_of(interlock("diagnose", *FILES, "--json"))
    [finding] = result["findings"]
    assert (result["verdict"], finding["node"], finding["cause"]) == ("violated", "Prepare Mail", "2.7")
    assert [step["agent"] for step in finding["steps"]][-2:] == ["Add Total", "Write Mail"]
    assert (result["patch"]["author"], result["patch"]["run"], result["written"]) == ("rule", False, False)
    assert [each["node"] for each in result["assertions"] if each["outcome"] == "violated"] == ["Write Mail"]


def test_a_healthy_run_is_clean_and_nothing_is_written(interlock, lay_out):
    text = lay_out("handled-error").read_text()
    result = result_of(outcome := interlock("diagnose", *FILES, "--json", "--write"))
    assert (outcome.status, result["verdict"], result["patch"]) == (0, "clean", None)
    assert Path("workflow.json").read_text() == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_write_changes_only_the_slip(interlock, workflow, encoding):
    text = workflow.read_text().replace("\n", "\r\n").replace("Order mail", "Größe 📦")
    workflow.write_bytes(text.encode(encoding))
    interlock("diagnose", *FILES, "--write")
    assert workflow.read_bytes() == text.replace('"name": "contact"', '"name": "email"').encode(encoding)


def test_write_needs_no_run_for_what_cannot_work(interlock, workflow):
    workflow.write_text(flow(ORDERS, TAG, total("$json.ID")))
    assert interlock("diagnose", workflow, "--write").status == 0
    assert workflow.read_text() == flow(ORDERS, TAG, total("$json.id"))


def test_a_file_that_was_edited_meanwhile_is_not_written(interlock, workflow):
    command = python("open('workflow.json', 'a').write(' ')")
    status, _, err = interlock("diagnose", *FILES, "--write", "--verify-with", command)
    assert (status, "it was edited meanwhile" in err) == (2, True)
    assert workflow.read_text() == (EXAMPLE / "workflow.json").read_text() + " "


def test_an_execution_that_carries_its_workflow_needs_no_other_file(interlock, workflow):
    run = json.loads(Path("run.json").read_text()) | {"workflowData": json.loads(workflow.read_text())}
    Path("whole.json").write_text(text := json.dumps(run, indent=1))
    status, out, _ = interlock("diagnose", "whole.json", "--write")
    assert (status, Path("whole.json").read_text()) == (1, text)
    assert "Prepare Mail puts out contact" in out
    assert "For a patch, export the workflow" in out


def test_assertions_beside_the_workflow_are_read_and_listed(interlock, lay_out):
    lay_out("optional-field")
    entry = {"node": "End", "assert": "output[0].total > 0", "meaning": "there is a total"}
    Path("workflow.assertions.json").write_text(json.dumps({"version": 1, "assertions": [entry]}))
    status, out, _ = interlock("diagnose", *FILES, "--show-assertions")
    assert status == 1
    assert "violated causal: there is a total (user)" in out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.json"], "absent.json"),
        (["run.json"], "is a run"),
        (["other.json"], "is no workflow of n8n, Dify or Coze"),
        (["workflow.json", "--run", "other.json"], "is no run of n8n"),
        ([*FILES, "--verify-with", "no-such-program"], "no-such-program cannot be run"),
        ([*FILES, "--verify-with", "'"], "no closing quotation"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(interlock, workflow, arguments, words):
    Path("other.json").write_text('{"name": "a package"}')
    status, _, err = interlock("diagnose", *arguments)
    assert status == 2
    assert words in " ".join(err.split())


class TestVerifyWith:
    @pytest.mark.parametrize("arguments", [(), ("{}",)])
    def test_the_command_gets_a_patched_copy(self, interlock, workflow, arguments):
        command = python("import shutil, sys; shutil.copy(sys.argv[1], 'seen.json')", *arguments)
        patch = result_of(interlock("diagnose", *FILES, "--verify-with", command, "--json"))["patch"]
        assert patch["run"] is True
        assert Path("seen.json").read_text() == workflow.read_text().replace(
            '"name": "contact"', '"name": "email"'
        )

    def test_a_failure_leads_to_the_next_patch(self, interlock, workflow):
        command = python("""import sys; sys.exit('"name": "contact"' not in open(sys.argv[1]).read())""")
        result = result_of(interlock("diagnose", *FILES, "--verify-with", command, "--json"))
        assert [each["reason"] for each in result["refused"]] == ["your command exited with 1"]
        assert result["patch"]["title"] == "Read contact in Write Mail"

    def test_a_run_that_it_prints_is_diagnosed_even_if_it_exits_0(self, interlock, workflow):
        command = python("print(open('run.json').read())")
        result = result_of(interlock("diagnose", *FILES, "--verify-with", command, "--json", "--write"))
        assert (result["patch"], result["written"]) == (None, False)
        assert result["refused"][0]["reason"].startswith("in the run that your command printed")


class TestWithClaude:
    def test_its_assertion_finds_what_no_rule_can(self, interlock, lay_out, claude):
        file = lay_out("filter-that-keeps-some")
        meant = {
            "node": "Paid",
            "assert": "branches['0'].all(o, o.status == 'open')",
            "meaning": "open ones go on",
        }
        claude.will_say(
            {"assertions": [meant, {"node": "Paid", "assert": "size("}]},
            {"assertions": [meant]},
            edit(file, '"rightValue": "paid"', '"rightValue": "open"'),
            {"guesses": [{"number": 1, "value": "open"}]},
        )
        result = result_of(interlock("diagnose", *FILES, "--llm", "--task", "Chase open orders", "--json"))
        assert [(each["node"], each["cause"]) for each in result["findings"]] == [("Paid", "2.4")]
        assert "Chase open orders" in claude.prompt(0)
        assert "size(" in claude.prompt(1)
        assert '"rightValue": "<<1>>"' in claude.prompt(3)
        assert (result["patch"]["author"], result["patch"]["assessment"][-1]["confirmed"]) == ("Claude", True)

    def test_refusals_and_the_command_s_failure_feed_the_next_round(self, interlock, lay_out, claude):
        file, read = lay_out("lost-pairing"), "$('Orders').item.json.total"
        picks = [
            "$('Orders').first().json.sum",
            "$('Orders').last().json.total",
            "$('Orders').first().json.total",
        ]
        claude.will_say({"assertions": []}, *(edit(file, read, each) for each in picks), {"guesses": []})
        command = python("import sys; sys.exit('wrong order' if 'last()' in open(sys.argv[1]).read() else 0)")
        interlock("diagnose", *FILES, "--llm", "--verify-with", command, "--write")
        assert "would read sum from Orders" in claude.prompt(2)
        assert "wrong order" in claude.prompt(3)
        assert file.read_text() == FAULTS["lost-pairing"].text.replace(read, picks[-1])

    def test_earlier_patches_are_recalled(self, interlock, lay_out, claude):
        patch = edit(lay_out("lost-pairing"), ".item.", ".first().")
        for _ in range(2):
            claude.will_say({"assertions": []}, patch, {"guesses": []})
            interlock("diagnose", *FILES, "--llm")
        assert ["Write .first()." in claude.prompt(number) for number in (1, 4)] == [False, True]

    @pytest.mark.parametrize(
        ("reply", "words"),
        [
            ({"json": {"guesses": [{"number": 1, "value": "phone"}]}}, 'Claude infers "phone"'),
            ({"status": 400, "message": "no"}, "Claude gave no second opinion"),
        ],
    )
    def test_a_rule_s_patch_stands_with_a_doubt(self, interlock, workflow, claude, reply, words):
        claude.replies += [{"json": {"assertions": []}}, reply]
        remark = result_of(interlock("diagnose", *FILES, "--llm", "--json"))["patch"]["assessment"][-1]
        assert (remark["confirmed"], words in remark["text"]) == (False, True)

    def test_a_failure_keeps_the_diagnosis_and_writes_nothing(self, interlock, workflow, claude):
        claude.replies += [{"status": 401, "message": "bad key"}]
        result = result_of(outcome := interlock("diagnose", *FILES, "--llm", "--write", "--json"))
        assert (outcome.status, result["findings"][0]["node"], result["written"]) == (
            2,
            "Prepare Mail",
            False,
        )
        assert "key" in result["problem"]

    def test_no_secret_reaches_a_prompt_or_the_output_and_the_file_keeps_it(self, interlock, lay_out, claude):
        file = lay_out("lost-pairing")
        file.write_text(
            file.read_text().replace('"jsCode": "return [', f'"apiKey": "{SECRET}", "jsCode": "return [')
        )
        run = Path("run.json")
        run.write_text(run.read_text().replace('"paid"', f'"{SECRET}"'))
        patches = [edit(file, ".item.", each) for each in (".last().", ".first().")]
        claude.will_say({"assertions": []}, *patches, {"guesses": []})
        command = python(
            "import sys; text = open(sys.argv[1]).read(); sys.exit(text if 'last()' in text else 0)"
        )
        outcome = interlock("diagnose", *FILES, "--llm", "--verify-with", command, "--write", "--json")
        assert (len(claude.requests), result_of(outcome)["written"]) == (4, True)
        assert SECRET not in repr([outcome, claude.requests])
        assert SECRET in file.read_text()


def test_an_old_run_neither_clears_a_patched_workflow_nor_gets_it_patched_twice(interlock, lay_out):
    for name, status, refusals in (("short-timeout", 1, 1), ("first-for-all", 3, 0)):
        workflow = lay_out(name)
        run = recording(name)["run"] | {"workflowData": json.loads(FAULTS[name].text)}
        workflow.with_name("run.json").write_text(json.dumps(run))
        assert result_of(interlock("diagnose", *FILES, "--write", "--json"))["written"]
        patched, again = workflow.read_text(), interlock("diagnose", *FILES, "--write", "--json")
        assert (again.status, len(result_of(again)["refused"])) == (status, refusals)
        assert workflow.read_text() == patched


@pytest.mark.parametrize(
    "printed",
    [
        '{"status": "canceled", "data": {"resultData": {"runData": {}}}}',
        '{"status": "success", "data": {"resultData": {"runData": {"Start": [',
        json.dumps(recording("orphan")["run"]),
    ],
    ids=["stopped", "cut short", "of another workflow"],
)
def test_a_printed_run_that_shows_nothing_is_no_pass(interlock, workflow, printed):
    command = python("import sys; print(sys.argv[1])", printed.replace("{}", "{ }"))
    result = result_of(interlock("diagnose", *FILES, "--verify-with", command, "--json"))
    assert result["patch"] is None
    assert "your command printed" in result["refused"][0]["reason"]


def test_a_secret_of_the_run_is_masked_in_what_your_command_prints(interlock, workflow):
    run = workflow.with_name("run.json")
    run.write_text(json.dumps(json.loads(run.read_text()) | {"token": SECRET}))
    command = python("import sys; sys.exit(sys.argv[1] + ' has expired')", SECRET)
    outcome = interlock("diagnose", *FILES, "--verify-with", command, "--json")
    assert result_of(outcome)["refused"][0]["output"] == "•" * len(SECRET) + " has expired"


def test_a_secret_in_an_assertion_is_masked(interlock, workflow):
    entry = {"node": "Get Order", "assert": f"output[0].email == 'sk-proj-{'a1' * 12}'"}
    workflow.with_name("workflow.assertions.json").write_text(
        json.dumps({"version": 1, "assertions": [entry]})
    )
    shown = interlock("diagnose", *FILES, "--show-assertions").out
    assert ("output[0].email" in shown, "a1a1" in shown) == (True, False)


def test_a_comment_before_the_json_does_not_change_the_patch(interlock, workflow):
    workflow.write_text("// Exported on Monday\n" + workflow.read_text())
    assert result_of(interlock("diagnose", *FILES, "--json"))["refused"] == []
