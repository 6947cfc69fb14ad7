from interlock.core import EntryKind
from interlock.report.pairing import Hold, Message, holds, messages
from tests.report.traces import fault, step, trace


def test_messages_are_read_in_the_order_sent_by_whoever_reads_them():
    sends = [step("a", "send", "mail", "x")] * 3
    run = trace(*sends, step("c", "receive", "mail", "x"), step("b", "receive", "mail", "x"))
    assert messages(run) == [
        Message("mail", "x", "a", "c", 1, 4),
        Message("mail", "x", "a", "b", 2, 5),
        Message("mail", "x", "a", "b", 3, None),
    ]


def test_an_assignment_to_a_channel_takes_and_adds_messages():
    sends = [step("a", "send", "mail", text) for text in "xy"]
    run = trace(
        *sends, step("b", "assign", "mail", queue=("x",)), step("a", "assign", "mail", queue=("x", "z"))
    )
    assert [(each.text, each.start, each.end) for each in messages(run)] == [
        ("x", 1, None),
        ("y", 2, 3),
        ("z", 4, None),
    ]


def test_a_message_that_jumps_the_queue_is_read_first():
    run = trace(
        step("a", "send", "mail", "x"),
        step("a", "assign", "mail", queue=("y", "x")),
        step("b", "receive", "mail", "y"),
    )
    assert [(each.text, each.end) for each in messages(run)] == [("x", None), ("y", 3)]


def test_a_fault_befalls_one_of_several_equal_messages():
    send, receive = step("a", "send", "mail", "x"), step("b", "receive", "mail", "x")

    def fates(*faults):
        run = trace(send, send, *faults, receive, receive)
        return [(each.start, each.end, each.fault) for each in messages(run)]

    assert fates(fault("a", "drop", "mail")) == [(1, 4, None), (2, 3, "drop")]
    assert fates(fault("a", "overtake", "mail")) == [(1, 5, None), (2, 4, "overtake")]
    assert fates(fault("a", "duplicate", "mail", 1)) == [(1, 4, None), (2, None, None), (3, 5, "duplicate")]
    assert fates(fault("a", "crash", "a")) == [(1, 4, None), (2, 5, None)]


def test_a_variable_with_the_name_of_a_channel_leaves_it_alone():
    run = trace(step("a", "send", "mail", "x"), step("b", "assign", "mail", "1"))
    assert [each.end for each in messages(run)] == [None]


def test_a_release_ends_its_own_hold_before_anothers():
    takes = [step(agent, "acquire", "slots") for agent in "ab"]
    run = trace(*takes, *(step(agent, "release", "slots") for agent in "bcc"))
    assert holds(run) == [Hold("slots", "a", 1, 4), Hold("slots", "b", 2, 3)]


def test_an_assignment_to_a_lock_hands_it_over():
    assignments = [step("a", "assign", "door", value) for value in ('"b"', '"jammed"')]
    run = trace(step("a", "acquire", "door"), *assignments, kinds={"door": EntryKind.LOCK})
    assert holds(run) == [Hold("door", "a", 1, 2), Hold("door", "b", 2, 3)]


def test_an_assignment_to_a_counter_ends_the_holds_that_it_frees():
    takes = [step(agent, "acquire", "slots") for agent in "abc"]
    counter = {"kinds": {"slots": EntryKind.COUNTER}, "initial": {"slots": "3"}}
    run = trace(*takes, step("c", "assign", "slots", "2"), **counter)
    assert [each.end for each in holds(run)] == [4, None, 4]
