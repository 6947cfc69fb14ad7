"""Protocols with stores and tools that go wrong, each in another shape."""

from tests.repair.hazard_teams import DEPLOY, DRAFT, PAY, PLAN, UPDATE, one_process, team
from tests.repair.stale_stories import STALE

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
