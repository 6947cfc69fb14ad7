import json
import tracemalloc
from dataclasses import replace
from random import Random

import pytest

from interlock.check import Engine, Options, check
from interlock.core import CancelledError, Control, Source, apply_edits
from interlock.explorer import space
from tests.explorer.generate import generate
from tests.explorer.oracles import errors, explored
from tests.workspaces import workspace

AB = {"ab": ("a", "b", ["x", "y"])}
ENDLESS = workspace({"a": "l: either { x := x + 1; goto l } or { skip };"}, variables="x = 0;")


def told(finding):
    return [f"{step.agent} {step.label}" for step in finding.trace.steps]


def with_services(made, *services):
    topology = json.loads(made.topology.text)
    for agent in topology["agents"]:
        agent["service"] = agent["id"] in services
    return replace(made, topology=Source("ir.json", json.dumps(topology)))


def test_a_deadlock_is_told_without_the_bystanders():
    def crossing(first, second):
        return f"t1: acquire_lock({first}); t2: acquire_lock({second}); r: release_lock(m); release_lock(n);"

    bystander = "w1: acquire_lock(m); w2: release_lock(m); w3: skip;"
    made = workspace({"c": bystander, "a": crossing("m", "n"), "b": crossing("n", "m")}, locks=["m", "n"])
    (finding,) = explored(made).findings
    assert sorted(told(finding)) == ["a t1", "b t1"]
    assert finding.message == "a and b each wait for a lock that the other holds"


@pytest.mark.parametrize("reduce", [True, False])
def test_an_agents_steps_stay_together(reduce):
    a, b = 'a1: skip; a2: skip; a3: send(ab, "y");', 'b1: skip; b2: receive(ab, msg); b3: assert msg = "x";'
    (finding,) = explored(workspace({"a": a, "b": b, "c": "c1: skip;"}, channels=AB), reduce).findings
    assert told(finding) == ["a a1", "a a2", "a a3", "b b1", "b b2", "b b3"]


def test_a_retry_loop_with_an_exit_is_fine():
    assert explored(workspace({"a": "l: either { goto l } or { skip };"})).verdict == "verified"


@pytest.mark.parametrize("reduce", [True, False])
def test_cannot_finish_points_at_the_fatal_step(reduce):
    a = 'a1: skip;\npick: either { send(ab, "x") } or { send(ab, "y") };\nwait: receive(ba, msg);'
    b = 'read: receive(ab, msg);\nspin: while (msg = "y") { skip };\nreply: send(ba, "x");'
    made = workspace({"c": "c1: skip;", "a": a, "b": b}, channels=AB | {"ba": ("b", "a", ["x"])})
    (finding,) = explored(made, reduce).findings
    assert finding.code == "cannot-finish"
    assert finding.span.text == 'send(ab, "y")'
    assert finding.message == 'no run can finish once a sends "y" on ab: b loops forever while a waits'
    assert told(finding)[:2] == ["a a1", "a pick"]
    assert told(finding)[-1] == "b spin"


def test_a_doomed_start_points_at_the_loop():
    (finding,) = errors(explored(workspace({"a": "first: skip;\nspin: goto spin;"})))
    assert (finding.span.text, finding.message) == ("spin", "no run can finish: a loops forever")


def test_a_deadlock_is_reported_before_a_trap():
    made = workspace({"a": "l: either { spin: goto spin } or { k: skip; m: skip; n: await FALSE };"})
    assert [finding.code for finding in errors(explored(made))] == ["deadlock"]


def test_marking_a_counter_consumable_excuses_only_a_shortfall():
    made = workspace(
        {"a": "l: either { acquire_counter(pool) } or { release_counter(pool) };"}, counters={"pool": 1}
    )
    short, over = explored(made).findings
    assert (short.span.text, over.span.text, over.fixes) == (
        "acquire_counter(pool)",
        "release_counter(pool)",
        (),
    )
    marked = replace(made, topology=apply_edits(made.topology, short.fixes[0].edits))
    assert [finding.message for finding in explored(marked).findings] == [over.message]


SERVER = "serve: while (TRUE) { receive(ab, msg) };"


@pytest.mark.parametrize("engine", [Engine.EXPLORER, Engine.TLC])
@pytest.mark.parametrize(
    ("server", "codes"),
    [
        (SERVER, []),
        (f"take: acquire_lock(m); {SERVER}", ["orphan-lock"]),
        ("serve: while (TRUE) { receive(ab, msg); k: acquire_counter(pool) };", ["deadlock"]),
        ('serve: while (TRUE) { await msg = "y"; receive(ab, msg) };', ["deadlock"]),
        ("once: skip;", ["undrained-channel"]),
    ],
)
def test_a_run_ends_when_services_wait_on_empty_channels(engine, server, codes):
    made = workspace({"a": 'l: send(ab, "x");', "b": server}, channels=AB, locks=["m"], counters={"pool": 0})
    result = check(with_services(made, "b"), Options(engine=engine))
    assert [finding.code for finding in errors(result)] == codes
    assert result.verdict == ("violated" if codes else "verified")


def test_an_invariant_that_waits_for_a_service_is_flagged():
    processes = {"a": 'l: send(ab, "x");', "b": SERVER}
    made = workspace(
        processes,
        channels=AB,
        variables="n = 0;",
        definitions="Mine == AllDone => n = 1",
        config="INVARIANT Mine",
    )
    (finding,) = explored(with_services(made, "b")).findings
    assert (finding.code, finding.message) == ("vacuous-invariant", "this part of Mine never applies")
    assert "vacuous-invariant" not in [finding.code for finding in explored(made).findings]


def test_an_unsupported_construct_is_named_and_gives_no_verdict():
    result = explored(workspace({"a": 'l: msg := CHOOSE v \\in {"x", "y"}: TRUE;'}))
    (finding,) = result.findings
    assert result.verdict == "inconclusive"
    assert "CHOOSE" in finding.message
    assert finding.span.text.startswith("CHOOSE")


@pytest.mark.parametrize(
    ("limit", "words"), [({"timeout": 0.05}, "time limit"), ({"megabytes": 1}, "memory limit")]
)
def test_an_endless_search_stops_at_its_budget(limit, words):
    result = check(ENDLESS, Options(engine=Engine.EXPLORER, **limit))
    assert result.verdict == "inconclusive"
    assert words in result.findings[0].message


@pytest.mark.parametrize(
    ("body", "start"),
    [
        ("x := x @@ (ToString(Cardinality(DOMAIN x)) :> 0)", "[a |-> 0]"),
        ("x[1] := x[1] \\o [n \\in 1..100 |-> 0]", "<<<<>>>>"),
        ("with (v \\in 1..300) { x := (x + v) % 300 }", "0"),
    ],
    ids=["a growing record", "a growing part", "many moves"],
)
def test_the_memory_limit_counts_values_and_moves(body, start):
    made = workspace({"a": f"l: either {{ {body}; goto l }} or {{ skip }};"}, variables=f"x = {start};")
    tracemalloc.start()
    try:
        result = check(made, Options(engine=Engine.EXPLORER, reduce=False, megabytes=2))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "memory limit" in result.findings[0].message
    assert peak < 4_000_000


def test_a_trap_is_told_even_if_the_search_then_runs_out():
    a = "l: either { skip } or { x := 1 }; spin: goto spin;"
    b = "l: await x = 1; k: n := n + 1; goto k;"
    made = workspace({"a": a, "b": b}, variables="x = 0;", locals="n = 0")
    result = check(made, Options(engine=Engine.EXPLORER, megabytes=1))
    assert [finding.code for finding in errors(result)] == ["cannot-finish"]


def test_forgetting_steps_in_mid_search_changes_nothing(monkeypatch):
    protocols = [generate(Random(seed)) for seed in range(20)]

    def summaries():
        return [[(f.message, f.trace and told(f)) for f in explored(made).findings] for made in protocols]

    expected = summaries()
    monkeypatch.setattr(space, "_MOST_REMEMBERED", 3)
    assert summaries() == expected


def test_a_value_that_nests_ever_deeper_is_unsupported():
    made = workspace({"a": "l: x := <<x>>; goto l;"}, variables="x = 0;")
    result = explored(made)
    assert result.verdict == "inconclusive"
    assert "nested" in result.findings[0].message
    assert result.engines[0].states > 1


def test_a_protocol_with_no_start_is_not_verified():
    result = explored(workspace({"a": "l: skip;"}, variables="x \\in {};"))
    assert (result.verdict, result.findings[0].message) == (
        "inconclusive",
        "no run starts, so nothing was checked",
    )


def test_an_endless_search_can_be_cancelled():
    reports = []
    with pytest.raises(CancelledError):
        check(ENDLESS, Options(engine=Engine.EXPLORER), Control(lambda: bool(reports), reports.append))
    assert reports[0].engine == "explorer"


def test_a_variable_may_have_more_values_than_a_field_first_holds():
    result = explored(
        workspace({"a": "l: while (x < 700) { x := x + 1 };"}, variables="x = 0;"), reduce=False
    )
    assert (result.verdict, result.engines[0].states) == ("verified", 702)


def test_one_and_true_are_different_states():
    made = workspace({"a": "l: either { x := <<1>> } or { x := <<TRUE>> };"}, variables="x = <<>>;")
    assert explored(made, reduce=False).engines[0].states == 3
