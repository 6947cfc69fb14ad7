"""Real TLC runs the same macros, and agrees with the explorer."""

import re
import subprocess
from pathlib import Path

import pytest

from interlock.core import Code, Verdict
from interlock.protocol import read_workspace, scaffold
from interlock.protocol.acts import Act
from interlock.tlc.tools import find_toolchain
from tests.explorer.oracles import explored
from tests.hazards.teams import MAIL, PLAN, codes, link, pay, team
from tests.protocol.samples import edited
from tests.tlc.checking import ZERO, error_in, with_bags, with_tlc

EXAMPLES = Path(__file__).parents[2] / "examples"
FINDINGS = {f"hazards/{path.name}": path.name for path in sorted((EXAMPLES / "hazards").iterdir())}
FINDINGS["refund"] = Code.INVARIANT


@pytest.mark.slow
@pytest.mark.parametrize(("name", "code"), FINDINGS.items())
def test_each_engine_finds_the_fault_of_a_broken_example(name, code):
    files = read_workspace(EXAMPLES / name / "broken")
    for result in (explored(files), explored(files, reduce=False), with_tlc(files)):
        [finding] = result.findings
        assert (result.verdict, finding.code) == (Verdict.VIOLATED, code)
        assert finding.trace.fatal == len(finding.trace.steps)
        assert finding.notes


@pytest.mark.slow
@pytest.mark.parametrize("name", FINDINGS)
def test_each_engine_verifies_a_fixed_example_over_the_same_states(name):
    files = read_workspace(EXAMPLES / name / "fixed")
    reduced, full, tlc = explored(files), explored(files, reduce=False), with_tlc(files)
    assert {(each.verdict, each.findings) for each in (reduced, full, tlc)} == {(Verdict.VERIFIED, ())}
    assert full.engines[0].states == tlc.engines[0].states
    assert scaffold(files) == files


def test_the_refund_is_also_paid_twice():
    files = edited(read_workspace(EXAMPLES / "refund" / "broken"), "INVARIANT RefundIsApproved", "", "config")
    assert codes(files) == [Code.DUPLICATE_EFFECT]


EVERYTHING = team(
    'commit(plan, 1); choose_tool(pay) | r := "go"; send(ab, r)'
    " | either { confirm(plan) } or { retract(plan) }"
    " | try_lock(l, ok) | change_tool(pay); if (ok) { release_lock(l) } | remove_tool(mail)",
    "pin_tool(mail); read(plan, x); read(log, y) | receive_or_timeout(ab, msg, ok)"
    " | if (~ok) { receive(ab, msg) }"
    ' | validate(ok); if (ok) { commit(log, Append(y, "b")) } | await_final(ok) | forget() | issue(mail, x)'
    " | await_effects() | check_tool(pay, ok); if (ok) { call_tool(pay, 1, r) }",
    stores=[PLAN, {"id": "log", "initial": ["start"]}],
    tools=[MAIL, pay("at-most-once")],
    channels=link("ab"),
    locks="l",
)


def test_stock_tlc_our_tlc_and_the_explorer_count_the_same_states_for_every_macro(tmp_path):
    processes = EVERYTHING.spec.text.partition("fair process")[2]
    assert all(f"{act}(" in processes for act in Act)
    for source in (EVERYTHING.spec, EVERYTHING.config):
        (tmp_path / source.name).write_text(source.text, encoding="utf-8")
    tools = find_toolchain()
    folders = (f"-D{name}={tmp_path}" for name in ("java.io.tmpdir", "user.home"))
    java = [tools.java, "-XX:TieredStopAtLevel=1", *folders, "-cp", tools.jar]
    for command in (["pcal.trans", "-nocfg"], ["tlc2.TLC"]):
        run = subprocess.run([*java, *command, "Protocol.tla"], cwd=tmp_path, capture_output=True, text=True)
    assert "No error has been found" in run.stdout
    stock = int(re.findall(r"(\d+) distinct states found", run.stdout)[-1])
    ours, theirs = explored(EVERYTHING, reduce=False), with_tlc(EVERYTHING)
    assert ours.verdict is theirs.verdict is Verdict.VERIFIED
    assert ours.engines[0].states == theirs.engines[0].states == stock
    assert Code.MASKED_DEADLOCK in theirs.unchecked


def test_a_hazard_is_explained_in_a_step_that_only_tlc_can_run():
    bumps = f"read(doc, x) | commit(doc, ToString({ZERO}) \\o self)"
    files = with_bags(team(bumps, bumps, stores=[{"id": "doc", "initial": "*) é"}]))
    finding = error_in(files)
    assert finding.code is Code.STALE_GENERATION
    assert finding.notes[0].text.endswith('reads "*) é" from doc')
