"""Protocols that generate from a stale read, each in another shape."""

# ruff: noqa: E501

from tests.repair.hazard_teams import UPDATE, one_process, rewritten, team

STALE = {
    "a set of processes": one_process(team(dict.fromkeys("pq", UPDATE), "a")),
    "a read at the head of a loop": team(
        dict.fromkeys(
            "pq", "loop: while (n < 2) {\n  read(a, x);\n  save: commit(a, x + 1); n := n + 1;\n};"
        ),
        "a",
    ),
    "a count between the read and the commit": team(
        dict.fromkeys(
            "pq", "loop: while (n < 2) {\n  read(a, x); n := n + 1;\n  save: commit(a, x + 1);\n};"
        ),
        "a",
    ),
    "transfers in opposite directions": team(
        {
            "p": "look: read(a, x); read(b, y);\nmove: commit(a, x - 1); commit(b, y + 1);",
            "q": "look: read(b, x); read(a, y);\nmove: commit(b, x - 2); commit(a, y + 2);",
        },
        "a b",
    ),
    "a transfer in two steps": team(
        {
            "p": "look: read(a, x); read(b, y);\ndebit: commit(a, x - 1);\ncredit: commit(b, y + 1);",
            "q": "top_up: commit(b, 5);",
        },
        "a b",
    ),
    "write skew": team(
        {
            "p": "look: read(b, x);\nleave: if (x = 0) commit(a, 1);",
            "q": "look: read(a, x);\nleave: if (x = 0) commit(b, 1);",
        },
        "a b",
    ),
    "a commit on each branch": team(
        {
            "p": """\
look:
  read(a, x);
act:
  either {
    commit(a, x + 1); \\* domain: raise
    goto Done;
  } or {
    haggle: skip; \\* domain: haggle
    lower: commit(a, x - 1);
  };
log:
  skip; \\* domain: log""",
            "q": "reset:\n  commit(a, 7);",
        },
        "a",
    ),
    "a service that reads on each request": team(
        {
            "p": """\
serve:
  receive(q_p, msg);
  if (msg = "stop") { goto Done; } else { read(a, x); };
save:
  commit(a, x + 1);
  send(p_q, "saved");
  goto serve;""",
            "q": 'ask: send(q_p, "add");\nreset: commit(a, 7);\nwait: receive(p_q, msg);\nstop: send(q_p, "stop");',
        },
        "a",
        routes=["q p add stop", "p q saved"],
    ),
    "a read and a commit in macros": team(
        dict.fromkeys("pq", "look: load(a);\nsave: bump(a, 1);"),
        "a",
        macros="macro load(s) { read(s, x); }\nmacro bump(s, by) { commit(s, x + by); n := 1; }",
    ),
    "one writer forgets the user's lock": team(
        {"p": f"take: acquire_lock(m);\n{UPDATE}\nfree: release_lock(m);", "q": "reset: commit(a, 7);"},
        "a",
        locks="m",
    ),
    "a read before the user's lock": team(
        dict.fromkeys(
            "pq", "look: read(a, x);\ntake: acquire_lock(m);\nsave: commit(a, x + 1);\nfree: release_lock(m);"
        ),
        "a",
        locks="m",
    ),
    "a lock around the read and another around the commit": team(
        dict.fromkeys(
            "pq",
            """\
take: acquire_lock(m);
look: read(a, x); release_lock(m);
think: skip; \\* domain: decide
again: acquire_lock(m);
save: commit(a, x + 1);
free: release_lock(m);""",
        ),
        "a",
        locks="m",
    ),
    "an effect on a stale read, with ok taken": team(
        {
            "p": 'look: read(a, x); ok := TRUE;\nact: if (ok) { issue(mail, "quote"); };',
            "q": "set: commit(a, 1);",
        },
        "a",
        "mail",
        locals="x = 0, ok = FALSE",
    ),
    "two stores that have nothing in common": team(
        {"p": UPDATE, "q": "set: commit(a, 7);", "r": UPDATE.replace("(a", "(b"), "s": "set: commit(b, 7);"},
        "a b",
    ),
    "a commit of a chosen value": team(
        dict.fromkeys("pq", "look: read(a, x);\nsave: with (step \\in {1, 2}) { commit(a, x + step); };"), "a"
    ),
    "two updates by one agent": team(
        {
            "p": f"{UPDATE}\nrest: skip;\nlook2: read(a, y);\nsave2: commit(a, y * 2);",
            "q": "set: commit(a, 7);",
        },
        "a",
    ),
    "a helper is asked in between": team(
        {
            "p": 'look: read(a, x);\nask: send(p_q, "ask");\nhear: receive(q_p, msg);\nsave: commit(a, x + 1);',
            "q": 'hear: receive(p_q, msg);\ntell: send(q_p, "tell");',
            "r": "set: commit(a, 7);",
        },
        "a",
        routes=["p q ask", "q p tell"],
    ),
    "a deleted validate macro": rewritten(
        team(dict.fromkeys("pq", UPDATE), "a"), r"macro validate.*?\n}\n", ""
    ),
    "values that differ only far from their start": team(
        {
            "p": 'look: read(a, x);\nsave: commit(a, Append(x, "p"));',
            "q": 'add: commit(a, Append(a.value, "q"));',
        },
        [{"id": "a", "initial": ["word " * 20]}],
        locals="x = <<>>",
    ),
    "a race on a glance": team(
        dict.fromkeys("pq", "look: x := a.value;\nsave: commit(a, x + 1);"),
        "a",
        definitions="Sum == AllDone => a.value = 2",
        config="INVARIANT Sum",
    ),
}
