"""Small workspaces with stores and tools, and ways to read what comes of them."""

from interlock.core import Severity
from tests.explorer.oracles import explored
from tests.workspaces import workspace

DOC, NOTE = {"id": "doc", "initial": 0}, {"id": "note", "initial": 0}
PLAN = {"id": "plan", "initial": 0, "retractable": True}
MAIL, SHIP = {"id": "mail"}, {"id": "ship"}
LOCALS = 'msg = "", x = 0, y = 0, ok = FALSE, r = ""'


def pay(effect):
    return {"id": "pay", "effect": effect, "may_time_out": True}


def link(*routes):
    """`link("ab")` is the channel `ab` from `a` to `b`."""
    return {route: (route[0], route[1], ["go", "stop"]) for route in routes}


def team(a, b=None, c=None, **parts):
    """Each agent's steps are parted by ` | `, and get the labels `a1`, `a2` and so on."""
    bodies = {
        agent: "\n".join(f"{agent}{n}: {step};" for n, step in enumerate(steps.split(" | "), 1))
        for agent, steps in zip("abc", (a, b, c), strict=True)
        if steps
    }
    return workspace(bodies, **{"locals": LOCALS, **parts})


def codes(files):
    """Of the errors, on which the reduced and the unreduced search must agree."""
    reduced, full = (explored(files, reduce) for reduce in (True, False))
    found = [[f.code for f in each.findings if f.severity is Severity.ERROR] for each in (reduced, full)]
    assert found[0] == found[1]
    assert found[0] or reduced.verdict == full.verdict == "verified", reduced.findings
    return found[0]


def finding_in(files):
    [finding] = explored(files).findings
    return finding


def notes(finding):
    return [(note.span.text, note.text) for note in finding.notes]
