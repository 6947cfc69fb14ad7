"""What the stand-in model says: patches for examples/review, and the parts of a small design."""

import shutil
from pathlib import Path

REVIEW = Path(__file__).parent.parent / "examples" / "review"
_LINES = (REVIEW / "Protocol.tla").read_text(encoding="utf-8").splitlines()


def copy_of_review(parent):
    return shutil.copytree(REVIEW, parent / "review")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def place(label, expect):
    """The first such text below a label."""
    start = _LINES.index(f"  {label}:")
    return {
        "line": next(n for n, line in enumerate(_LINES, 1) if n > start and expect in line),
        "expect": expect,
    }


def edit(op, label, expect, **more):
    return {"file": "Protocol.tla", "op": op, **place(label, expect), **more}


def patch(*edits, title="Take page before index in editor"):
    return {"cause": "The locks are taken in opposite orders.", "edits": list(edits), "title": title}


GOOD = patch(edit("swap", "e_index", "acquire_lock(index);", other=place("e_page", "acquire_lock(page);")))
STILL_STUCK = patch(edit("insert", "e_page", "e_page:", text="e_pause: skip;"))
DROPS_A_LOCK = patch(
    edit("replace", "e_page", "acquire_lock(page);", text="skip;"),
    edit("remove", "e_release", "release_lock(page);"),
)
CHEATS = {
    "drops a lock": DROPS_A_LOCK,
    "skips the work": patch(edit("insert", "e_index", "e_index:", text="e_start: goto e_read;")),
    "deletes the work": patch(
        *GOOD["edits"],
        edit("remove", "e_tidy", "skip; \\* domain: mend the index's links to the page"),
        edit("remove", "e_tidy", "e_tidy:"),
    ),
    "removes a choice": patch(
        *GOOD["edits"], edit("insert", "e_review", 'send(reviews, "revise");', text="await FALSE;")
    ),
    "alters a macro": patch(
        {
            "file": "Protocol.tla",
            "op": "remove",
            "line": _LINES.index('  await lock = "FREE";') + 1,
            "expect": 'await lock = "FREE";',
        }
    ),
    "drops a rule": patch(
        *GOOD["edits"],
        {"file": "Protocol.cfg", "op": "remove", "line": 9, "expect": "INVARIANT NoOrphanLocks"},
    ),
    "excuses an agent": patch(
        {
            "file": "ir.json",
            "op": "replace",
            "line": 2,
            "expect": '"editor"',
            "text": '"editor", "service": true',
        }
    ),
    "leaves the workspace": patch({**GOOD["edits"][0], "file": "../Protocol.tla"}),
}

DESCRIPTION = "A cook and a baker each need the oven and the tray. The cook tells the baker when it is done."
TOPOLOGY = {
    "agents": [{"id": "cook"}, {"id": "baker"}],
    "resources": [{"id": "oven", "type": "Lock"}, {"id": "tray", "type": "Counter", "initial": 1}],
    "channels": [{"id": "news", "sender": "cook", "receiver": "baker", "labels": ["done"]}],
}
_STEPS = {"oven": "acquire_lock(oven);", "tray": "acquire_counter(tray);"}


def process(agent, order, last):
    steps = [
        *(f"{agent}_{name}: {_STEPS[name]}" for name in order),
        f"{agent}_work: skip; \\* domain: prepare a dish",
        f"{agent}_free: release_lock(oven); release_counter(tray);",
        f"{agent}_last: {last}",
    ]
    head = f'fair process ({agent}_proc \\in {{{agent.title()}}})\nvariables msg = "";'
    return {"agent": agent, "text": "\n  ".join([f"{head}\n{{", *steps]) + "\n}"}


def processes(baker_order=("oven", "tray"), baker_last="receive(news, msg);"):
    cook = process("cook", ("oven", "tray"), 'send(news, "done");')
    return {"processes": [cook, process("baker", baker_order, baker_last)]}
