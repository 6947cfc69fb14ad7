"""Builds small teams with stores and tools."""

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
