"""Protocols with stores and tools that go wrong, each in another shape."""

import re
from dataclasses import replace

from interlock.core import Source
from interlock.protocol import scaffold
from tests.repair.stories import channels
from tests.workspaces import workspace

LOCALS = 'x = 0, y = 0, n = 0, msg = "", result = ""'
PAY = {"id": "pay", "effect": "at-most-once", "may_time_out": True}
PLAN = {"id": "plan", "initial": 0, "retractable": True}
UPDATE = "look: read(a, x);\nthink: skip; \\* domain: decide\nsave: commit(a, x + 1);"
DRAFT = "draft: commit(plan, 1);\nreview: either { confirm(plan); } or { retract(plan); };"
DEPLOY = "deploy: either { change_tool(api); } or { remove_tool(api); };"


def team(processes, stores="", tools="", routes=(), **parts):
    """`stores` and `tools` are ids with spaces between them, or whole entries."""
    stores = [{"id": each, "initial": 0} for each in stores.split()] if isinstance(stores, str) else stores
    tools = [{"id": each} for each in tools.split()] if isinstance(tools, str) else tools
    parts.setdefault("locals", LOCALS)
    return workspace(processes, stores=stores, tools=tools, channels=channels(*routes), **parts)


def rewritten(made, pattern, text):
    spec = re.sub(pattern, text, made.spec.text, count=1, flags=re.DOTALL)
    assert spec != made.spec.text
    return replace(made, spec=Source(made.spec.name, spec))


def one_process(made):
    """The agents p and q run the same process."""
    return rewritten(
        made, r"fair process \(p_proc .*?fair process \(q_proc \\in \{Q\}", r"fair process (pq \\in {P, Q}"
    )


def job_after_job(look, use, change):
    """A service that looks before it takes each job."""
    made = team(
        {
            "p": f"look: {look}\ntake: receive(q_p, msg);\nuse: {use}\nagain: goto look;",
            "q": f'ask: send(q_p, "job");\nset: {change}',
        },
        "a",
        "api",
        ["q p job"],
        locals=f"{LOCALS}, ok = FALSE",
    )
    text = made.topology.text.replace('"id": "p"', '"id": "p", "service": true')
    return scaffold(replace(made, topology=Source(made.topology.name, text)))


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

CASCADES = {
    "an effect straight from the read": team(
        {"p": DRAFT, "q": 'look: read(plan, x);\nact: if (x = 1) issue(book, "hall");'},
        [PLAN],
        "book",
        must_exclude=["causal-cascade"],
    ),
    "through a second store": team(
        {
            "p": DRAFT,
            "q": "look: read(plan, x);\ncopy: commit(notes, x);",
            "r": 'look: read(notes, x);\nact: call_tool(book, "hall", result);',
        },
        [PLAN, {"id": "notes", "initial": 0}],
        "book",
        must_exclude=["causal-cascade"],
    ),
    "a writer that never confirms": team(
        {
            "p": 'draft: commit(plan, 1); send(p_q, "go");\nreview: either { skip; } or { retract(plan); };',
            "q": 'hear: receive(p_q, msg);\nlook: read(plan, x);\nact: call_tool(book, "hall", result);',
        },
        [PLAN],
        "book",
        ["p q go"],
    ),
    "a retraction with no else": team(
        {
            "p": 'draft: commit(plan, 1); send(p_q, "go");\ntest: with (v \\in {0, 1}) n := v;\nundo: if (n = 0) retract(plan);',
            "q": 'hear: receive(p_q, msg); read(plan, x); call_tool(book, "hall", result);',
        },
        [PLAN],
        "book",
        ["p q go"],
    ),
    "a worker that takes job after job": team(
        {
            "p": 'draft: commit(plan, 1);\nlook: read(plan, x); send(p_q, "job");\n'
            'review: either { confirm(plan); } or { retract(plan); };\nnext: forget(); send(p_q, "job");',
            "q": "loop: while (n < 2) {\n  receive(p_q, msg); n := n + 1;\n  act: call_tool(book, n, result);\n};",
        },
        [PLAN],
        "book",
        ["p q job"],
    ),
    "a worker that reports each job": team(
        {
            "p": 'draft: commit(plan, 1);\nlook: read(plan, x); send(p_q, "job");\n'
            'review: either { confirm(plan); } or { retract(plan); };\nnext: forget(); send(p_q, "job");\n'
            "one: receive(q_p, msg);\ntwo: receive(q_p, msg);",
            "q": "loop: while (n < 2) {\n  receive(p_q, msg); n := n + 1;\n  act: call_tool(book, n, result);\n"
            '  tell: send(q_p, "seen");\n};',
        },
        [PLAN],
        "book",
        ["p q job", "q p seen"],
    ),
    "two effects in a macro and one outside": team(
        {
            "p": DRAFT.replace("1);", '1); send(p_q, "go");', 1),
            "q": 'hear: receive(p_q, msg);\nlook: read(plan, x);\nact: order("hall");\nlast: issue(mail, "news");',
        },
        [PLAN],
        "book pay mail",
        ["p q go"],
        macros="macro order(what) { call_tool(book, what, result); call_tool(pay, what, msg); }",
    ),
    "a reader that holds the lock which the writer needs": team(
        {
            "p": "draft: commit(plan, 1);\ntake: acquire_lock(m);\n"
            "review: either { confirm(plan); } or { retract(plan); };\nfree: release_lock(m);",
            "q": 'look: read(plan, x);\ntake: acquire_lock(m);\nact: issue(book, "hall");\nfree: release_lock(m);',
        },
        [PLAN],
        "book",
        locks="m",
        must_exclude=["causal-cascade"],
    ),
}

REORDERINGS = {
    "issues in a loop": team(
        {"p": "loop: while (n < 2) {\n  issue(log, n);\n  n := n + 1;\n};"}, tools="log"
    ),
    "three in a row": team(
        {"p": 'one: issue(s, "k");\ntwo: issue(t, "k");\nthree: call_tool(u, "k", result);'}, tools="s t u"
    ),
    "two in one step": team({"p": 'both:\n  issue(s, "k");\n  issue(t, "k");'}, tools="s t", locals=""),
    "a later one on a branch": team(
        {"p": 'one: issue(s, "k");\npick: either { skip; } or { n := 1; issue(t, "k"); };'}, tools="s t"
    ),
    "a later one in a with": team(
        {"p": 'one: issue(s, "k");\ntwo: with (k \\in {1, 2}) { issue(t, k); };'}, tools="s t"
    ),
    "a later one that is validated": team(
        {
            "p": 'one: issue(s, "k");\nlook: read(a, x);\ntwo: validate(ok); if (ok) { issue(t, "k"); } else { goto look; };',
            "q": "set: commit(a, 1);",
        },
        "a",
        "s t",
        locals="x = 0, ok = FALSE",
    ),
    "both in macros, in a set of processes": one_process(
        team(
            dict.fromkeys("pq", "one: post(s);\ntwo: post(t);"),
            tools="s t",
            macros="macro post(to) { issue(to, self); }",
        )
    ),
}

_USE = 'pick: choose_tool(api);\nplan: skip; \\* domain: plan\nuse: call_tool(api, "k", result);'
PHANTOMS = {
    "only ever changed": team({"p": _USE, "q": "deploy: change_tool(api);"}, tools="api"),
    "only ever removed": team({"p": _USE, "q": "deploy: remove_tool(api);"}, tools="api"),
    "never chosen": team(
        {"p": 'plan: skip; \\* domain: plan\nuse: issue(api, "k");', "q": DEPLOY}, tools="api", locals=""
    ),
    "a result that is looked at": team(
        {"p": f'{_USE}\nthen_: if (result = "gone") {{ n := 1; }} else {{ n := 2; }};', "q": DEPLOY},
        tools="api",
    ),
    "chosen once for a loop": team(
        {
            "p": "pick: choose_tool(api);\nloop: while (n < 2) {\n  call_tool(api, n, result); n := n + 1;\n};",
            "q": DEPLOY,
        },
        tools="api",
    ),
    "chosen with a message, and used in a macro": team(
        {
            "p": 'hear: receive(q_p, msg); choose_tool(api);\nuse: ask("k");',
            "q": 'tell: send(q_p, "go");\ndeploy: change_tool(api);',
        },
        tools="api",
        routes=["q p go"],
        macros="macro ask(k) { call_tool(api, k, result); }",
    ),
    "two tools, chosen in a macro": team(
        {
            "p": 'pick: survey();\none: call_tool(api, "k", result);\ntwo: call_tool(web, "k", result);',
            "q": "deploy: change_tool(api); change_tool(web);",
        },
        tools="api web",
        macros="macro survey() { choose_tool(api); choose_tool(web); }",
    ),
}

DUPLICATES = {
    "a loop until it succeeds": team(
        {"p": 'loop: while (result # "ok") {\n  call_tool(pay, "k", result);\n};'}, tools=[PAY]
    ),
    "a bounded retry, and a report": team(
        {
            "p": 'try: call_tool(pay, "k", result); n := n + 1;\nagain: if (result = "timeout" /\\ n < 2) goto try;\n'
            'tell: if (result = "ok") { x := 1; } else { x := 2; };'
        },
        tools=[PAY],
    ),
    "a second call in a branch": team(
        {
            "p": 'try: call_tool(pay, "k", result);\nagain: if (result = "timeout") call_tool(pay, "k", result);'
        },
        tools=[PAY],
    ),
    "a computed key in a macro": team(
        {"p": 'try: settle(n + 1);\nagain: if (result = "timeout" \\/ result = "gone") { goto try; };'},
        tools=[PAY],
        macros='macro settle(n_) { call_tool(pay, [order |-> n_ * 2, n_ |-> "n_"], result); }',
    ),
    "two agents pay the same order": one_process(
        team(dict.fromkeys("pq", 'try: call_tool(pay, "k", result);'), tools=[{**PAY, "may_time_out": False}])
    ),
    "a request that is sent twice": team(
        {
            "p": 'one: send(p_q, "order");\ntwo: send(p_q, "order");',
            "q": "loop: while (n < 2) {\n  receive(p_q, msg); n := n + 1;\n  act: call_tool(pay, msg, result);\n};",
        },
        tools=[PAY],
        routes=["p q order"],
    ),
}

MIXED = {
    "crossed locks around a commit": team(
        {
            "p": f"one: acquire_lock(m);\ntwo: acquire_lock(k);\n{UPDATE}\nfree: release_lock(m); release_lock(k);",
            "q": f"one: acquire_lock(k);\ntwo: acquire_lock(m);\n{UPDATE}\nfree: release_lock(m); release_lock(k);",
        },
        "a",
        locks="mk",
    ),
    "no reply after a timeout": team(
        {
            "p": 'try: call_tool(pay, "k", result);\ntell: if (result = "ok") { send(p_q, "paid"); };',
            "q": "hear: receive(p_q, msg);",
        },
        [PLAN],
        [PAY],
        ["p q paid"],
    ),
    "a lock that was tried is never released": team(
        {"p": "try: try_lock(m, ok);\nwork: if (ok) { commit(a, 1); };"}, "a", locks="m", locals="ok = FALSE"
    ),
    "a spinner waits for a lock that is kept": team(
        {
            "p": "take: acquire_lock(m);\nwork: commit(a, 1);",
            "q": "try: try_lock(m, ok); if (~ok) { goto try; };\nfree: release_lock(m);",
        },
        "a",
        locks="m",
        locals="ok = FALSE",
    ),
    "a poller waits for a message that is not sent": team(
        {
            "p": 'pick: either { send(p_q, "go"); } or { skip; };',
            "q": "poll: receive_or_timeout(p_q, msg, ok); if (~ok) { goto poll; };",
        },
        routes=["p q go"],
        locals='msg = "", ok = FALSE',
    ),
    "a late message after a timeout": team(
        {
            "p": 'tell: send(p_q, "go");',
            "q": "poll: receive_or_timeout(p_q, msg, ok);\nact: if (ok) { n := 1; };",
        },
        routes=["p q go"],
        locals='msg = "", n = 0, ok = FALSE',
    ),
    "a wait for a write that is left open": team(
        {
            "p": "draft: commit(plan, 1);\nreview: either { retract(plan); } or { goto Done; };",
            "q": "look: read(plan, x);\nhold: await_final(ok);",
        },
        [PLAN],
        locals="x = 0, ok = FALSE",
    ),
    "three hazards in one agent": team(
        {
            "p": f'{UPDATE}\nlog: issue(api, "k");\ntry: call_tool(pay, "k", result);\nagain: if (result = "timeout") {{ goto try; }};',
            "q": "set: commit(a, 7);",
        },
        "a",
        [{"id": "api"}, PAY],
    ),
}

STORIES = STALE | CASCADES | REORDERINGS | PHANTOMS | DUPLICATES | MIXED
