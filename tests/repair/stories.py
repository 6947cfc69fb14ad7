"""Broken protocols of the kinds that bug reports tell of, each written in another style."""

from tests.workspaces import workspace


def channels(*routes):
    """Each route reads `from to label...`."""
    return {f"{a}_{b}": (a, b, labels) for a, b, *labels in map(str.split, routes)}


def _pair(first, second):
    return f"""\
one: acquire_lock({first});
two: acquire_lock({second});
work: skip; \\* domain: copy
free: release_lock({first}); release_lock({second})"""


STORIES = {
    "three-way cycle": workspace(
        {"a": _pair("x", "y"), "b": _pair("y", "z"), "c": _pair("z", "x")}, locks="xyz"
    ),
    "lock order behind macros": workspace(
        {
            "saver": "s1: take(db); n := 1;\ns2: take(cache); n := 2;\ns3: drop(cache); drop(db);",
            "evictor": "e1: take(cache); n := 1;\ne2: take(db); n := 2;\ne3: drop(db); drop(cache);",
        },
        locks=["db", "cache"],
        locals="n = 0",
        macros="macro take(l) { acquire_lock(l); }\nmacro drop(l) { release_lock(l); }",
    ),
    "a lock kept while waiting for a reply": workspace(
        {
            "caller": """\
lock: acquire_lock(state);
ask: send(caller_tool, "call"); \\* domain: call the tool
wait: receive(tool_caller, msg);
unlock: n := 1; release_lock(state);""",
            "tool": """\
hear: receive(caller_tool, msg);
lock: acquire_lock(state);
say: release_lock(state); send(tool_caller, "result");""",
        },
        channels=channels("caller tool call", "tool caller result"),
        locks=["state"],
        locals='msg = "", n = 0',
    ),
    "a join under a lock": workspace(
        {
            "closer": """\
lock: acquire_lock(registry);
stop: send(closer_pump, "stop");
join: receive(pump_closer, msg);
bye: release_lock(registry); send(closer_log, "closed");""",
            "pump": """\
hear: receive(closer_pump, msg);
lock: acquire_lock(registry);
leave: release_lock(registry); send(pump_closer, "gone");""",
            "log": "note: receive(closer_log, msg);",
        },
        channels=channels("closer pump stop", "pump closer gone", "closer log closed"),
        locks=["registry"],
    ),
    "two units each from a pool of two": workspace(
        dict.fromkeys(
            "ab",
            """\
outer:
  acquire_counter(pool);
query:
  skip; \\* domain: run the query
inner:
  acquire_counter(pool);
audit:
  skip; \\* domain: write the audit row
close:
  release_counter(pool);
finish:
  release_counter(pool);""",
        ),
        counters={"pool": 2},
    ),
    "a slot leaked by an unbraced early exit": workspace(
        {
            "worker": """\
loop: while (n < 2) {
  take: acquire_counter(slots); n := n + 1;
  use: with (r \\in {"ok", "error"}) msg := r;
  test: if (msg = "error") goto loop;
  give: release_counter(slots)
}"""
        },
        counters={"slots": 1},
        locals='msg = "", n = 0',
    ),
    "an error path that neither unlocks nor answers": workspace(
        {
            "boss": """\
ask: send(boss_coder, "task");
wait: receive(coder_boss, msg);
lock: acquire_lock(repo);
free: release_lock(repo);""",
            "coder": """\
hear: receive(boss_coder, msg);
lock: acquire_lock(repo);
build:
  either {
    skip; \\* domain: the build fails
    goto Done;
  } or {
    skip; \\* domain: the build passes
  };
free: release_lock(repo);
tell: send(coder_boss, "built");""",
        },
        channels=channels("boss coder task", "coder boss built"),
        locks=["repo"],
    ),
    "the sink is stopped before its source": workspace(
        {
            "main": """\
stop_sink: send(main_sink, "stop");
sink_gone: receive(sink_main, msg);
  if (msg = "busy") { goto sink_gone; };
stop_source: send(main_source, "stop");
source_gone: receive(source_main, msg);""",
            "source": """\
hear: receive(main_source, msg);
flush: send(source_sink, "rows");
wait: receive(sink_source, msg);
bye: send(source_main, "gone");""",
            "sink": """\
serve:
  either { receive(source_sink, msg); ack: send(sink_source, "ack"); goto serve; }
  or { receive(main_sink, msg); };
warn: either { send(sink_main, "busy"); } or { skip; };
bye: send(sink_main, "gone");""",
        },
        channels=channels(
            "main sink stop",
            "sink main busy gone",
            "main source stop",
            "source main gone",
            "source sink rows",
            "sink source ack",
        ),
    ),
    "a read before the lock": workspace(
        dict.fromkeys(
            "ab",
            """\
load: n := total;
lock: acquire_lock(mutex);
save: total := n + 1;
free: release_lock(mutex);""",
        ),
        locks=["mutex"],
        variables="total = 0;",
        locals="n = 0",
        definitions="Sum == AllDone => total = 2",
        config="INVARIANT Sum",
    ),
    "one writer forgets the lock": workspace(
        {
            "a": """\
lock: acquire_lock(mutex);
load: n := total;
save: total := n + 1;
free: release_lock(mutex);""",
            "b": "load: n := total;\nsave: total := n + 1;",
        },
        locks=["mutex"],
        variables="total = 0;",
        locals="n = 0",
        definitions="Sum == AllDone => total = 2",
        config="INVARIANT Sum",
    ),
    "a reader between two writes": workspace(
        {
            "mover": "debit: left := left - 1;\ncredit: right := right + 1;",
            "auditor": "sum: assert left + right = 1;",
        },
        variables="left = 1; right = 0;",
    ),
    "a lock taken again by its holder": workspace(
        {
            "a": """\
outer: acquire_lock(m);
plan: skip; \\* domain: plan
inner: acquire_lock(m);
save: skip; \\* domain: save
leave: release_lock(m);
log: skip; \\* domain: log
done: release_lock(m);"""
        },
        locks="m",
    ),
    "check, then act": workspace(
        dict.fromkeys("ab", "look: if (made > 0) { goto Done; };\nmake: made := made + 1;"),
        variables="made = 0;",
        definitions="Once == made <= 1",
        config="INVARIANT Once",
    ),
    "a join on branches that may not run": workspace(
        {
            "router": """\
pick: either { send(router_a, "run"); send(router_b, "pass") }
      or { send(router_a, "pass"); send(router_b, "run") }""",
            **{
                n: f'hear: receive(router_{n}, msg);\nact: if (msg = "run") send({n}_join, "found")'
                for n in "ab"
            },
            "join": "first: receive(a_join, msg); second: receive(b_join, msg)",
        },
        channels=channels("router a run pass", "router b run pass", "a join found", "b join found"),
    ),
    "a second lock on one branch": workspace(
        {
            "a": """\
lock: acquire_lock(x);
pick:
  either {
    more: acquire_lock(y);
    both: skip; \\* domain: migrate
    less: release_lock(y);
  } or { skip; };
free: release_lock(x);""",
            "b": """\
loop: while (n < 2) {
  one: acquire_lock(y); n := n + 1;
  two: acquire_lock(x);
  free: release_lock(x); release_lock(y);
};""",
        },
        locks="xy",
        locals="n = 0",
    ),
    "a wait in a loop, with the only slot": workspace(
        {
            "parent": """\
slot: acquire_counter(workers);
spawn: while (n < 2) {
  send(parent_child, "task"); n := n + 1;
  wait: either { receive(child_parent, msg) } or { await n > 5 }
};
free: release_counter(workers)""",
            "child": """\
loop: while (n < 2) {
  receive(parent_child, msg); n := n + 1;
  slot: acquire_counter(workers);
  say: release_counter(workers); send(child_parent, "done")
}""",
        },
        channels=channels("parent child task", "child parent done"),
        counters={"workers": 1},
        locals='msg = "", n = 0',
    ),
}
