"""One protocol for each way in which a rule of the reduction could lose the only bad schedule."""

import pytest

from tests.explorer.oracles import errors, explored
from tests.workspaces import workspace

AB = {"ab": ("a", "b", ["x", "y"])}
SENDS = " ".join(f's{n}: send(ab, "x");' for n in range(4))
RECEIVES = " ".join(f"r{n}: receive(ab, msg);" for n in range(4))
INVARIANT = {"config": "INVARIANT Mine"}

HAZARDS = {
    "a guard reads a queue": (
        {"a": 'l: send(ab, "x");', "b": "l: if (Len(ab) > 0) { receive(ab, msg) };"},
        {"channels": AB},
        "undrained-channel",
    ),
    "a send enables another branch": (
        {"a": 'l: send(ab, "x");', "b": "l: either { receive(ab, msg); assert FALSE } or { k: receive(ab, msg) };"},
        {"channels": AB},
        "assertion",
    ),
    "a release enables another branch": (
        {"a": "l: either { acquire_counter(pool); assert FALSE } or { skip };", "b": "l: release_counter(pool);"},
        {"counters": {"pool": 0}},
        "assertion",
    ),
    "two senders": (
        {"a": 'l: send(q, "x");', "b": 'l: send(q, "y");', "c": 'l: receive(q, msg); assert msg = "x"; k: receive(q, msg);'},
        {"channels": {"q": (["a", "b"], "c", ["x", "y"])}},
        "assertion",
    ),
    "two readers": (
        {"a": 'l: send(q, "x"); k: send(q, "y");', "b": 'l: receive(q, msg); assert msg = "x";', "c": "l: receive(q, msg);"},
        {"channels": {"q": ("a", ["b", "c"], ["x", "y"])}},
        "assertion",
    ),
    "an invariant over two agents' variables": (
        {"a": "l: x := 1; k: x := 0;", "b": "l: y := 1; k: y := 0;"},
        {"variables": "x = 0; y = 0;", "definitions": "Mine == x + y < 2", **INVARIANT},
        "invariant",
    ),
    "an invariant over places": (
        {"a": "a1: skip; a2: skip;", "b": "b1: skip; b2: skip;"},
        {"definitions": 'Mine == ~(pc[A] = "a2" /\\ pc[B] = "b2")', **INVARIANT},
        "invariant",
    ),
    "an invariant over locks": (
        {"a": "l: acquire_lock(m); k: release_lock(m);", "b": "l: acquire_lock(n); k: release_lock(n);"},
        {"locks": ["m", "n"], "definitions": 'Mine == m = "FREE" \\/ n = "FREE"', **INVARIANT},
        "invariant",
    ),
    "a read through a definition": (
        {"a": "l: x := 1;", "b": "l: assert IsSet;"},
        {"variables": "x = 0;", "define": "Value == x\nIsSet == Value = 1"},
        "assertion",
    ),
    "a spinner hides the others": (
        {"a": "l: while (x = 0) { skip };", "b": "l: skip; k: assert FALSE; m: x := 1;"},
        {"variables": "x = 0;"},
        "assertion",
    ),
    "an endless loop hides the others": (
        {"a": "l: while (TRUE) { skip };", "b": "l: skip; k: assert FALSE;"},
        {},
        "assertion",
    ),
    "a lock is held across a wait": (
        {"a": 'l: acquire_lock(m); k: release_lock(m); s: send(ab, "x");', "b": "l: acquire_lock(m); k: receive(ab, msg); r: release_lock(m);"},
        {"locks": ["m"], "channels": AB},
        "deadlock",
    ),
    "a section protects a variable": (
        {"a": "l: acquire_lock(m); w: x := 1; k: release_lock(m);", "b": "l: acquire_lock(m); w: assert x = 1; k: release_lock(m);"},
        {"locks": ["m"], "variables": "x = 0;"},
        "assertion",
    ),
    "a pool is one short": (
        dict.fromkeys("ab", "l: acquire_counter(pool); k: acquire_counter(pool); r: release_counter(pool); s: release_counter(pool);"),
        {"counters": {"pool": 2}},
        "deadlock",
    ),
    "a loop drains a pool": (
        {"a": "l: acquire_counter(pool);", "b": "l: either { acquire_counter(pool); goto l } or { skip };"},
        {"counters": {"pool": 3}},
        "deadlock",
    ),
    "the last send is past the bound": (
        {"a": SENDS.replace('s3: send(ab, "x");', 's3: either { send(ab, "x") } or { goto s3 };'), "b": "l: skip;"},
        {"channels": AB},
        "undrained-channel",
    ),
    "the fault lies behind a full queue": (
        {"a": SENDS.replace('s3: send(ab, "x");', 's3: either { send(ab, "x"); f: assert FALSE } or { t: send(ab, "x") };'), "b": RECEIVES},
        {"channels": AB},
        "assertion",
    ),
}  # fmt: skip


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize("name", HAZARDS)
def test_the_bad_schedule_is_found(name, order):
    processes, rest, code = HAZARDS[name]
    made = workspace(dict(order(processes.items())), **rest)
    assert [finding.code for finding in errors(explored(made))] == [code]
    assert [finding.code for finding in errors(explored(made, reduce=False))] == [code]


def test_a_loop_that_can_reach_the_bound_is_no_trap():
    ping = {"a": 'l: while (TRUE) { send(ab, "x") };', "b": "l: while (TRUE) { receive(ab, msg) };"}
    result = explored(workspace(dict(reversed(ping.items())), channels=AB))
    assert (result.verdict, [f.code for f in result.findings]) == (
        "inconclusive",
        ["channel-bound", "incomplete"],
    )


def states(processes, **rest):
    result = explored(workspace(processes, **rest))
    assert result.verdict == "verified"
    return result.engines[0].states


def test_ordered_locks_cost_a_state_an_agent():
    def dine(first, second):
        return f"l: acquire_lock({first}); k: acquire_lock({second}); r: release_lock({first}); release_lock({second});"

    forks = [f"fork{n}" for n in range(30)]
    seats = {f"seat{n}": dine(*sorted([forks[n], forks[n - 1]])) for n in range(30)}
    assert states(seats, locks=forks) == 31


def test_a_pool_with_enough_for_all_is_no_conflict():
    workers = {
        f"w{n}": "l: acquire_counter(pool); k: await TRUE; r: release_counter(pool);" for n in range(20)
    }
    assert states(workers, counters={"pool": 20}) == 61


def test_dead_variables_do_not_split_states():
    body = " ".join(f"l{n}: with (v \\in 1..5) {{ msg := v }};" for n in range(3))
    assert states({"a": body}, locals="msg = 0") == 4
