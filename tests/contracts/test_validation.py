import json
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from interlock.check import Engine, Options, check
from interlock.contracts import STEP, Action
from interlock.contracts.mentions import WORDS
from interlock.core import Source, apply_edits
from interlock.protocol.analysis import read_whole_topology
from interlock.runtime.operations import OPERATIONS
from tests.contracts.rules import TEAM, read
from tests.workspaces import workspace

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("text", "code", "marked", "fix"),
    [
        ("tol == 'refund'", "unknown-name", "tol", "tool"),
        ("arguments.order.amount > 1", "unknown-name", "arguments", "args"),
        ("tool == 'refnd'", "unknown-tool", "refnd", "refund"),
        ('"Clerk" != agent', "unknown-agent", "Clerk", "clerk"),
        ("tool in ['verify', 'refunds'] && true", "unknown-tool", "refunds", "refund"),
        ("!(channel == 'ask')", "unknown-channel", "ask", "asks"),
        ("label == 'anser' ? true : false", "unknown-name", "anser", "answer"),
        ("resource == 'til'", "unknown-resource", "til", "till"),
        ("operation == 'send_mesage'", "unknown-name", "send_mesage", "send_message"),
        ("status == 'timed out'", "unknown-name", "timed out", "timeout"),
        ("args.x.startswith('a')", "unknown-name", "startswith", "startsWith"),
        ('args.x == "é😀\\"\\\\" &&\n\ttol == "refund"', "unknown-name", "tol", "tool"),
        ('args.x == "😀" && tool == "refnd"', "unknown-tool", "refnd", "refund"),
        ("untrusted and true", "expression", "and", "&&"),
        ("tool = 'refund'", "expression", "=", "=="),
        ("untrusted == True", "expression", "True", "true"),
        ("len(claims) > 0", "expression", "len", "size"),
        ("not untrusted", "expression", "not", None),
        ("tool == 1", "expression", "==", None),
        ("step + 1", "expression", "step + 1", None),
        ("tool ==", "expression", "==", None),
        ("args.x.matches('(')", "expression", "'('", None),
        ("// nothing", "expression", "// nothing", None),
        ("tainted", "unknown-name", "tainted", None),
    ],
)
def test_a_mistake_is_marked_on_its_word(text, code, marked, fix):
    _, (finding,) = read({"never": text})
    assert (finding.code, finding.span.text) == (code, marked)
    assert [each.edits[0].text for each in finding.fixes] == [fix] * bool(fix)
    if fix:
        assert read_whole_topology(apply_edits(finding.span.source, finding.fixes[0].edits))[1] == ()


@pytest.mark.parametrize(
    "text",
    [
        "tool != '' && args.tool == 'other' && result.status == 'odd'",
        "tool == 'ref' + 'und' && 'x' + tool == 'xrefund'",
        "args.all(tool, tool == 'other')",
        "args.x == \"tool == 'other'\" // agent == 'other'",
    ],
)
def test_what_only_looks_like_a_name_is_left_alone(text):
    assert read({"never": text})[1] == ()


@pytest.mark.parametrize(
    ("contract", "message"),
    [
        ({"when": "true"}, 'the contract "c1" demands nothing'),
        ({"require": "true", "never": "true"}, 'a contract cannot have both "require" and "never"'),
        ({"require": "true", "within": 3}, '"within" does not go with "require"'),
        ({"finishes_within": 3, "when": "true"}, '"when" does not go with "finishes_within"'),
        ({"preceded_by": "true"}, '"preceded_by" needs a "when", which says what must be preceded'),
        ({"after": "true"}, 'this contract cannot have the key "after"; did you mean preceded_by?'),
        ({"claims_have_sources": False}, '"claims_have_sources" must be true, not false'),
        ({"at_most": -1}, '"at_most" must be a whole number from 0 to 2,147,483,647, not -1'),
        ({"never": ""}, '"never" cannot be empty'),
        ({"never": True}, '"never" must be a string, not true'),
    ],
)
def test_a_contract_of_the_wrong_shape(contract, message):
    topology, (finding,) = read(contract)
    assert (topology, finding.message) == (None, message)


def test_two_contracts_cannot_share_an_id():
    _, (finding,) = read({"at_most": 1}, {"id": "c1", "at_most": 2})
    assert finding.code == "duplicate-name"


def test_a_rule_is_checked_even_if_it_is_not_enabled():
    rule = {"id": "r", "action": "block", "enabled": False, "when": "tainted && status == 'ok'"}
    _, (finding,) = read(policies=[rule])
    assert (finding.message, finding.span.text) == ("there is no field status", "status")


@pytest.mark.parametrize(
    ("contract", "can_tell"),
    [
        ({"when": "tool == 'refund'", "preceded_by": "result.verified"}, True),
        ({"require": "result.ok"}, False),
        ({"at_most": 1, "key": "result.id"}, False),
        ({"when": "true", "followed_by": "true"}, False),
    ],
)
def test_a_rule_can_name_only_a_contract_that_a_call_is_known_to_break(contract, can_tell):
    _, findings = read(contract, policies=[{"id": "r", "action": "block", "breaks": ["c1"]}])
    assert [finding.span.text for finding in findings] == ([] if can_tell else ["c1"])


@pytest.mark.parametrize(("never", "verdict"), [("true", "verified"), ("tol", "invalid")])
def test_a_check_reads_contracts_and_says_that_it_does_not_judge_them(never, verdict):
    made = workspace({"ann": "a: skip;"}, contracts=[{"id": "c", "never": never}])
    result = check(made, Options(Engine.EXPLORER))
    assert (result.verdict, "contracts" in result.unchecked) == (verdict, verdict == "verified")


def test_a_check_with_no_contracts_loads_none_of_this():
    program = f"""
import sys
from pathlib import Path
import interlock.cli.commands.check
from interlock.protocol import analyse, read_workspace
assert analyse(read_workspace(Path({str(ROOT / "examples" / "review")!r}))).protocol
print([name for name in sys.modules if name.startswith(("cel_", "interlock.contracts"))])"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def test_the_vocabulary_is_the_monitors():
    assert set(WORDS["operation"]) == {*OPERATIONS, "chat"}
    hidden = {"impact", "began", "failed"}
    assert {each.name for each in fields(Action)} == {each.name for each in STEP} | hidden


def test_the_manuals_example_is_sound_and_every_field_is_explained():
    page = (ROOT / "docs" / "contracts.md").read_text(encoding="utf-8")
    team = json.dumps({**TEAM, "tools": [{"id": "delete_account"}]}).removesuffix("}")
    example = re.search(r"```jsonc\n(.*?)```", page, re.DOTALL)[1]
    topology, findings = read_whole_topology(Source("ir.json", f"{team}, {example}}}"))
    assert not findings
    assert len({contract.kind for contract in topology.contracts}) == 7
    assert all(f"`{variable.name}`" in page for variable in STEP)
