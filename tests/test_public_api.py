"""Every release must honour what is pinned here. Add to it with care, and take nothing away."""

import inspect
import re
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest

import interlock
from interlock import Agent, InterlockError, Monitor
from interlock.core import Result, Verdict
from interlock.report import as_json
from interlock.runtime.operations import OPERATIONS

ROOT = Path(__file__).parents[1]
REVIEW = ROOT / "examples" / "review"

SURFACE = """\
Agent: id
  async acquire_any(lock_ids, **notes)
  async acquire_lock(lock_id, **notes)
  async await_effects(**notes)
  async await_final(**notes)
  async call(operation, arguments=None)
  async call_tool(tool_id, key=None, arguments=None, **notes)
  async change_tool(tool_id, **notes)
  async check_tool(tool_id, **notes)
  async choose(step, option, **notes)
  async choose_tool(tool_id, **notes)
  async commit(store_id, value=None, ref=None, **notes)
  async confirm(store_id, **notes)
  async forget(**notes)
  async get_content(ref, **notes)
  async issue(tool_id, key=None, arguments=None, **notes)
  leave(reason)
  async legal_actions(**notes)
  async next_task(option=None, content=None, arguments=None, **notes)
  async pin_tool(tool_id, **notes)
  async poll_channels(channel_ids, **notes)
  async post_content(content, content_type=None, **notes)
  async read(store_id, **notes)
  async receive_any(channel_ids, **notes)
  async receive_message(channel_id, **notes)
  async receive_or_timeout(channel_id, **notes)
  async release_lock(lock_id, **notes)
  async remove_tool(tool_id, **notes)
  async report_progress(label, **notes)
  async retract(store_id, **notes)
  async send_message(channel_id, label, ref=None, **notes)
  async signal_done(**notes)
  async take_step(step, **notes)
  async try_lock(lock_id, **notes)
  async validate(**notes)
Claim(text, sources=())
Finding(*, code, severity, message, detail, file, line, column)
InterlockError: Exception
Monitor:
  agent(id)
  close()
  async ended()
  open(path, *, mode='order', tools=None, record=None, force=False, timeout=30.0, approvers=None, task='')
  async run(agents)
  stop(reason)
  async tools_returned()
NoEffectError: TimeoutError
Outcome(*, ending, findings, unfinished, contracts, accepted, rejected, observed)
Question(*, agent, tool, arguments, rule, reason, tainted)
__version__
assert_contained(recording, workspace, *, agents=None, tools=None, task=None)
"""


def call_of(name, function):
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return f"{'async ' * inspect.iscoroutinefunction(function)}{name}{inspect.Signature(bare)}"


def lines_of(name):
    value = getattr(interlock, name)
    if not inspect.isclass(value):
        yield call_of(name, value) if callable(value) else name
        return
    if is_dataclass(value):
        yield call_of(name, value)
        known = {each.name for each in fields(value)}
    else:
        bases = [base.__name__ for base in value.__bases__ if base is not object]
        attributes = [each for each in inspect.get_annotations(value) if not each.startswith("_")]
        yield " ".join([f"{name}:", *bases, *attributes])
        known = set()
    for member in sorted(vars(value).keys() - known):
        if not member.startswith("_"):
            yield f"  {call_of(member, getattr(value, member))}"


def test_the_names_and_signatures_are_those_that_were_promised():
    assert [line for name in interlock.__all__ for line in lines_of(name)] == SURFACE.splitlines()


def test_the_reference_has_each_name_and_each_method_of_the_monitor():
    page = (ROOT / "docs" / "runtime.md").read_text(encoding="utf-8")
    reference = page.partition("### The public API")[2].partition("\n#")[0]
    names = [*interlock.__all__, *(name for name in vars(Monitor) if not name.startswith("_"))]
    assert [name for name in names if not re.search(rf"[`.]{name}\b", reference)] == []


def test_an_agent_has_a_method_for_each_operation():
    for name, operation in OPERATIONS.items():
        parameters = [*inspect.signature(getattr(Agent, name)).parameters]
        assert parameters == ["self", *(each.name for each in operation.parameters), "notes"]


def test_the_names_load_only_when_used():
    code = "import interlock, sys; assert 'interlock.runtime' not in sys.modules; interlock.__version__"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("kind", "way"), [(Monitor, "Monitor.open"), (Agent, "Monitor.agent")])
def test_a_constructor_says_what_to_call_instead(kind, way):
    with pytest.raises(TypeError, match=way):
        kind("my-team")


async def test_an_outcome_holds_plain_values_that_agree_with_the_json():
    async with Monitor.open(REVIEW, force=True) as monitor:
        await monitor.agent("writer").acquire_lock("page")
        monitor.agent("writer").leave("it fell")
        monitor.stop("enough")
        outcome = await monitor.ended()
    (finding,) = outcome.findings
    assert (type(outcome.ending), outcome.ending, finding.code) == (str, "violated", "orphan-lock")
    result = Result(Verdict.VIOLATED, monitor._session.outcome.findings)
    (told,) = as_json({REVIEW: result})["results"][0]["findings"]
    for each in fields(finding):
        value = getattr(finding, each.name)
        assert (type(value), value) == (each.type, told[each.name])


def test_an_error_holds_its_place_and_its_advice(tmp_path):
    with pytest.raises(InterlockError, match=r"not verified: writer and editor .* \(Protocol.tla:\d+\)\n"):
        Monitor.open(REVIEW)
    with pytest.raises(InterlockError, match="is a folder\nname another file"):
        Monitor.open(REVIEW, force=True, record=tmp_path)
    with pytest.raises(InterlockError, match="does not exist\n`interlock run --record FILE` writes one"):
        interlock.assert_contained(tmp_path / "failure.jsonl", REVIEW)
    with pytest.raises(ValueError, match="mode must be topology, order, mediated or observe, not 'strict'"):
        Monitor.open(REVIEW, mode="strict")


async def test_a_closed_monitor_raises_the_public_error():
    monitor = Monitor.open(REVIEW, force=True)
    monitor.close()
    idle = dict.fromkeys(["writer", "editor"], Agent.legal_actions)
    for call in (monitor.agent("writer").signal_done(), monitor.ended(), monitor.run(idle)):
        with pytest.raises(InterlockError, match="the monitor is closed"):
            await call
