"""One protocol for each way in which a rule of the reduction could lose the only bad schedule."""

from dataclasses import replace

import pytest

from interlock.core import Source
from tests.explorer.oracles import errors, explored
from tests.workspaces import workspace

AB = {"ab": ("a", "b", ["x", "y"])}
SENDS = " ".join(f's{n}: send(ab, "x");' for n in range(4))
RECEIVES = " ".join(f"r{n}: receive(ab, msg);" for n in range(4))
BEHIND_A_FULL_QUEUE = SENDS.replace(
    's3: send(ab, "x");', 's3: either { send(ab, "x"); f: assert FALSE } or { t: send(ab, "x") };'
)
REFILLS = "l: acquire_lock(m); k: release_lock(m); r: release_counter(pool);"
NESTED = "l: acquire_lock(m); k: acquire_counter(pool); r: release_counter(pool); release_lock(m);"
SWAP = "macro swap(p, q) { p := q || q := p; }"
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
    "a receive later in the step holds a release back": (
        {"a": 'l: acquire_lock(m); k: release_lock(m); s: send(ab, "x");', "b": "l: acquire_lock(m); k: release_lock(m); receive(ab, msg);"},
        {"locks": ["m"], "channels": AB},
        "deadlock",
    ),
    "an await later in the step holds a release back": (
        {"a": "l: acquire_counter(pool); k: release_counter(pool); s: x := 1;", "b": "l: acquire_counter(pool); k: release_counter(pool); await x = 1;"},
        {"counters": {"pool": 1}, "variables": "x = 0;"},
        "deadlock",
    ),
    "two agents trade locks in one step": (
        {"a": "l: acquire_lock(m); k: release_lock(m); acquire_lock(n); r: release_lock(n);", "b": "l: acquire_lock(n); k: release_lock(n); acquire_lock(m); r: release_lock(m);"},
        {"locks": ["m", "n"]},
        "deadlock",
    ),
    "a lock is held across a choice from nothing": (
        {"a": "l: acquire_lock(m); k: release_lock(m); s: x := {1};", "b": "l: acquire_lock(m); k: with (v \\in x) { skip }; r: release_lock(m);"},
        {"locks": ["m"], "variables": "x = {};"},
        "deadlock",
    ),
    "a lock is held round a loop": (
        {"a": "l: acquire_lock(m); k: release_lock(m); s: x := 1;", "b": "l: acquire_lock(m); k: while (x = 0) { skip }; r: release_lock(m);"},
        {"locks": ["m"], "variables": "x = 0;"},
        "cannot-finish",
    ),
    "a macro reads the argument that it assigns": (
        {"a": "l: swap(x, y); k: swap(x, y);", "b": "l: either { y := 2 } or { skip }; k: assert x # 2;"},
        {"variables": "x = 0; y = 0;", "macros": SWAP},
        "assertion",
    ),
    "a quantifier's name is defined further down": (
        {"a": "a1: skip;", "b": "b1: skip; b2: skip;"},
        {"definitions": 'Mine == \\A who \\in {B}: pc[who] # "b2"\nwho == "a"', **INVARIANT},
        "invariant",
    ),
    "a with's name is defined further down": (
        {"a": "a1: skip;", "b": "b1: skip;", "c": 'c1: with (who = B) { assert pc[who] = "Done" };'},
        {"definitions": 'who == "a"'},
        "assertion",
    ),
    "an assignment enables another branch": (
        {"a": "l: either { acquire_counter(pool); assert FALSE } or { skip };", "b": "l: pool := 1;"},
        {"counters": {"pool": 0}},
        "assertion",
    ),
    "the holder enables another branch": (
        {"a": 'l: receive(ba, msg); s: send(ab, "x"); k: either { acquire_lock(m); assert FALSE } or { skip };', "b": 'l: acquire_lock(m); s: send(ba, "x"); w: receive(ab, msg); k: release_lock(m);'},
        {"locks": ["m"], "channels": AB | {"ba": ("b", "a", ["x"])}},
        "assertion",
    ),
    "another reader uncovers the awaited message": (
        {"a": 'g: await x = 1; l: either { receive(q, msg); await msg = "y"; assert FALSE } or { skip }; k: receive(q, msg);', "b": "l: receive(q, msg);", "c": 'l: send(q, "x"); k: send(q, "y"); g: x := 1;'},
        {"channels": {"q": ("c", ["a", "b"], ["x", "y"])}, "variables": "x = 0;"},
        "assertion",
    ),
    "a queue is emptied by assignment": (
        {"a": 'l: send(ab, "x");', "b": "l: ab := <<>>;"},
        {"channels": AB},
        "undrained-channel",
    ),
    "two agents assign one variable": (
        {"a": "l: x := 1;", "b": "l: x := 2;"},
        {"variables": "x = 0;", "definitions": "Mine == AllDone => x = 2", **INVARIANT},
        "invariant",
    ),
    "a lock is held while a counter is at zero": (
        {"a": REFILLS, "b": NESTED},
        {"locks": ["m"], "counters": {"pool": 0}},
        "deadlock",
    ),
    "a lock is held while a counter is set to zero": (
        {"a": f'z: pool := 0; g: send(ab, "x"); {REFILLS}', "b": f"g: receive(ab, msg); {NESTED}"},
        {"locks": ["m"], "counters": {"pool": 1}, "channels": AB},
        "deadlock",
    ),
    "an agent finishes with a unit": (
        {"a": "l: acquire_counter(pool); k: release_counter(pool);", "b": "l: acquire_counter(pool);"},
        {"counters": {"pool": 1}},
        "deadlock",
    ),
    "one branch of a section is a fault": (
        {"a": "l: acquire_lock(m); k: either { assert FALSE } or { skip }; r: release_lock(m);"},
        {"locks": ["m"]},
        "assertion",
    ),
    "one branch of a section is past the bound": (
        {"a": SENDS.replace('s3: send(ab, "x");', 'l: acquire_lock(m); k: either { send(ab, "x"); x := 1 } or { skip }; r: release_lock(m); f: assert x = 0; send(ab, "x");'), "b": RECEIVES},
        {"locks": ["m"], "channels": AB, "variables": "x = 0;"},
        "assertion",
    ),
    "the reader of a full queue has more moves than its sender": (
        {"a": BEHIND_A_FULL_QUEUE, "b": RECEIVES.replace("receive(ab, msg)", "with (v \\in 1..3) { receive(ab, msg) }")},
        {"channels": AB},
        "assertion",
    ),
    "a rival waits for a third agent": (
        {"c": "l: assert x = 0;", "b": "l: receive(ab, msg); k: x := 1;", "a": 'l: with (v \\in 1..3) { send(ab, "x") };'},
        {"channels": AB, "variables": "x = 0;"},
        "assertion",
    ),
    "a statement reads the variable that it assigns": (
        {"a": "l: n := n + 1; k: assert n # 1;"},
        {"locals": "n = 0"},
        "assertion",
    ),
    "an invariant reads one agent's variable": (
        {"a": "l: n := 1;"},
        {"locals": "n = 0", "definitions": "Mine == AllDone => n[A] # 1", **INVARIANT},
        "invariant",
    ),
    "an invariant reads every agent's variable": (
        {"a": "l: n := 1;"},
        {"locals": "n = 0", "definitions": "Mine == \\A who \\in {A}: n[who] # 1", **INVARIANT},
        "invariant",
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
        {"a": BEHIND_A_FULL_QUEUE, "b": RECEIVES},
        {"channels": AB},
        "assertion",
    ),
}  # fmt: skip


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize("name", HAZARDS)
def test_the_bad_schedule_is_found(name, order):
    processes, rest, code = HAZARDS[name]
    made = workspace(dict(order(processes.items())), **rest)
    if "config" not in rest:
        # Once a resource is assigned directly, the scaffold's invariant watches it and hides other rules.
        made = replace(made, config=None)
    assert [finding.code for finding in errors(explored(made))] == [code]
    assert [finding.code for finding in errors(explored(made, reduce=False))] == [code]


def test_a_loop_that_can_reach_the_bound_is_no_trap():
    ping = {"a": 'l: while (TRUE) { send(ab, "x") };', "b": "l: while (TRUE) { receive(ab, msg) };"}
    result = explored(workspace(dict(reversed(ping.items())), channels=AB))
    assert (result.verdict, [f.code for f in result.findings]) == (
        "inconclusive",
        ["channel-bound", "incomplete"],
    )


@pytest.mark.parametrize("reduce", [True, False])
def test_a_swap_in_a_macro_depends_on_the_values(reduce):
    body = "l: either { swap(x, y); goto l } or { skip }; k: assert x + y = 3;"
    made = workspace(
        {"a": f"first: with (v \\in 0..1) {{ x := v || y := 3 - v }}; {body}"},
        locals="x = 0, y = 0",
        macros=SWAP,
    )
    assert explored(made, reduce).verdict == "verified"
    assert explored(made, reduce=False).engines[0].states == 13


@pytest.mark.parametrize(
    "branch", ["if (self = A) { skip } else { x := 1 }", "with (who = self) { if (who = B) { x := 1 } }"]
)
def test_each_agent_of_a_shared_process_keeps_its_own_branch(branch):
    body = f"l: skip; k: {branch};"
    made = workspace(
        {"c": "l: assert x = 0;", "a": body, "b": body}, variables="x = 0;", definitions='who == "a"'
    )
    text = made.spec.text.partition("fair process (b_")[0].replace("{A})", "{A, B})")
    text += made.spec.text[made.spec.text.index("} *)") :]
    result = explored(replace(made, spec=Source("Protocol.tla", text)))
    assert [finding.code for finding in errors(result)] == ["assertion"]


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
