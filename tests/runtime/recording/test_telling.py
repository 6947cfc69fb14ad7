from dataclasses import replace

import pytest

from interlock.report import trace_json
from interlock.report.mermaid import as_mermaid
from interlock.runtime.monitor import Call
from interlock.runtime.recording.telling import Telling
from tests.runtime.recording.runs import (
    CLOSE,
    HEAR,
    OPEN,
    ORDER,
    PAY,
    SALE,
    TAKE,
    VERSION_1,
    recorded,
    shop,
    simulated,
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


def told(path, **options):
    telling = Telling(path, **options)
    telling.read_on()
    return telling.told()


def arrows(trace, caption):
    return [(each["start"], each["end"]) for each in trace_json(trace, caption)["messages"]]


def test_a_recording_of_version_1_opens():
    telling = Telling(VERSION_1)
    telling.read_on()
    trace, caption = telling.told()
    assert [f"{step.agent} {step.text.partition(':')[0]}" for step in trace.steps] == [
        "cashier waits for a message on orders",
        'clerk tries receive_message("receipts")',
        'clerk sends "buy" on orders (untrusted input)',
        'cashier receives "buy" from orders',
        "clerk repeats the call of step 3 (untrusted input)",
        "cashier acquires till",
        'cashier starts pay for "order-7"',
        'cashier gets "charged" from pay',
        'cashier ends its call of pay for "order-7"',
        "clerk waits for a message on receipts",
        "cashier leaves",
        "clerk is told of the deadlock",
    ]
    assert [step.mark for step in trace.steps if step.mark] == ["rejected", "left"]
    assert (trace.steps[5].span.text, trace.steps[5].changes) == ("acquire_lock(till)", {"till": '"cashier"'})
    assert (caption.label, [wait.agent for wait in trace.waits]) == ("deadlock", ["clerk"])
    assert (arrows(trace, caption), telling.reader.remarks) == ([(3, 4)], [])


def test_it_opens_even_if_its_protocol_is_no_longer_accepted(path):
    path.write_bytes(VERSION_1.read_bytes().replace(b"acquire_lock(till)", b"acquire_lock(safe)"))
    trace, caption = told(path)
    assert (len(trace.steps), caption.label, arrows(trace, caption)) == (12, "deadlock", [(3, 4)])


def test_a_deadlock_ends_with_who_waits_for_whom(path):
    trace, caption = told(simulated(path, "review"))
    assert (caption.tone, caption.label, trace.cycle) == ("fault", "deadlock", ("writer", "editor"))
    assert [(wait.span.text, wait.on) for wait in trace.waits] == [
        ("acquire_lock(index)", ("editor",)),
        ("acquire_lock(page)", ("writer",)),
    ]
    assert trace.steps[trace.fatal - 1].text.startswith("waits for")


@pytest.mark.parametrize(
    ("mode", "mark", "tone", "sent"),
    [("order", "rejected", "success", 2), ("observe", "observed", "warning", 3)],
)
def test_what_the_monitor_objects_to_is_marked(path, mode, mark, tone, sent):
    stray = Call("clerk", "send_message", {"channel_id": "orders", "label": "<b>"})
    elsewhere = Call("clerk", "acquire_lock", {"lock_id": "safe"})
    extra = [stray, replace(TAKE, call_id=None)] if mode == "observe" else [stray]
    trace, caption = told(recorded(path, [elsewhere, *extra, *SALE], mode=mode))
    assert [step.mark for step in trace.steps[:2]] == [mark, mark]
    assert (caption.tone, len(arrows(trace, caption))) == (tone, sent)
    assert f"calls {mark}" in caption.detail
    assert f"1. ({mark})" in as_mermaid(trace, caption)


def test_a_growing_recording_shows_who_waits_for_now(path):
    whole = recorded(path, [TAKE, ORDER, OPEN, PAY, CLOSE]).read_bytes()
    path.write_bytes(whole[: whole.index(b'{"step":2') + 20])
    telling = Telling(path)
    telling.read_on()
    trace, caption = telling.told()
    assert (caption.tone, [wait.text for wait in trace.waits]) == ("open", ["waits for a message on orders"])
    path.write_bytes(whole)
    assert telling.reader.has_only_grown()
    telling.read_on()
    assert (telling.told(), telling.told()[0].waits, telling.reader.torn) == (told(path), (), None)
    recorded(path, SALE)
    assert not telling.reader.has_only_grown()


def test_a_long_run_is_shown_from_where_its_last_steps_begin(path):
    team = shop('one: send(orders, "buy"); two: send(orders, "buy"); done: receive(receipts, msg);')
    trace, caption = told(recorded(path, [ORDER, replace(ORDER, call_id=None), TAKE, HEAR], team), most=3)
    assert (trace.skipped, trace.initial["orders"]) == (1, '<<"buy">>')
    assert arrows(trace, caption) == [(1, None)], "the message that is received is the earlier one"
    assert "Note over a1: 3. receives" in as_mermaid(trace, caption)


def test_a_hazard_is_the_step_that_goes_wrong(path):
    team = shop('order: send(orders, "buy"); again: call_tool(pay, "order-7", result);')
    calls = [ORDER, TAKE, OPEN, PAY, replace(PAY, agent="clerk")]
    for mode, drawn in ("order", ["change"]), ("observe", ["change", "repeat"]):
        trace, caption = told(recorded(path, calls, team, mode))
        assert (caption.label, trace.fatal) == ("duplicate-effect", 5)
        assert [each["way"] for each in trace_json(trace, caption)["accesses"]] == drawn


def test_an_issued_effect_is_pending_until_its_tool_replies(path):
    trace, caption = told(simulated(path, "hazards/effect-reordering/fixed", "mediated"))
    ends = [
        [trace.steps[each[end] - 1].text.split()[0] for end in ("start", "end")]
        for each in trace_json(trace, caption)["pending"]
    ]
    assert ends == [["starts", "gets"]] * 2
