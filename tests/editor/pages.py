"""Writes the pages that page.spec.ts opens, into the folder that it is given."""

import re
import sys
from dataclasses import replace
from pathlib import Path

from interlock.check import Engine, Options, check
from interlock.core import EntryKind, Source, Wait
from interlock.report import caption_of
from interlock.report.html import as_html
from tests.language.fixtures import EXAMPLES
from tests.report.traces import CAPTION, step, trace
from tests.workspaces import workspace

MARKUP = "</script><img src=x><!-- & $&"

PROTOCOLS = {
    "mail": workspace(
        {
            "a": 'a1: send(mail, "one"); a2: send(mail, "two"); a3: mail := Append(mail, "one");',
            "b": "b0: await Len(mail) = 3; b1: receive(mail, msg);",
            "bystander": 'c1: await Len(mail) = 2 /\\ pc[B] = "Done";',
        },
        channels={"mail": ("a", "b", ["one", "two"])},
    ),
    "assigned": workspace(
        {
            "a": 'a1: send(mail, "one"); acquire_lock(door);'
            'a2: mail := <<"two">> \\o mail; door := B; gate := "jammed"; a3: assert FALSE;',
            "b": "b1: await FALSE; receive(mail, msg);",
        },
        channels={"mail": ("a", "b", ["one", "two"])},
        locks=["door", "gate"],
    ),
    "loop": workspace(
        {"a": "a1: either { goto a3; } or { acquire_counter(slots); }; a2: goto a2; a3: skip;"},
        counters={"slots": 2},
    ),
    "namesakes": workspace(
        {"pay": 'a1: try_lock(door, ok); a2: try_lock(door, ok); a3: issue(pay, "k"); a4: assert FALSE;'},
        locks=["door"],
        locals="ok = FALSE",
        tools=[{"id": "pay"}],
    ),
} | {name.split("/")[1]: files for name, files in EXAMPLES.items() if re.fullmatch("hazards/.*/broken", name)}


def long_trace():
    agents = tuple(f"agent_{number}" for number in range(20))
    steps = []
    for turn in range(500):
        sender, reader = agents[turn % 20], agents[(turn * 7 + 3) % 20]
        steps += step(sender, "acquire", "door"), step(sender, "send", "mail", f"m{turn}")
        steps += step(sender, "release", "door"), step(reader, "receive", "mail", f"m{turn}")
    return trace(*steps, agents=agents)


def marked_up_trace():
    place = Source(MARKUP, MARKUP).line(1)
    only = replace(step(MARKUP, "send", "mail", MARKUP), span=place, changes={MARKUP: MARKUP})
    waits, read = (Wait(MARKUP, place, MARKUP),), replace(step(MARKUP, "read", MARKUP, MARKUP), span=place)
    stores = {"initial": {MARKUP: "0"}, "kinds": {MARKUP: EntryKind.STORE}}
    return trace(only, read, agents=(MARKUP,), waits=waits, **stores)


def pages():
    for name, files in PROTOCOLS.items():
        finding = check(files, Options(engine=Engine.EXPLORER)).findings[0]
        yield name, as_html(finding.trace, caption_of(finding))
    yield "long", as_html(long_trace(), CAPTION)
    yield "markup", as_html(marked_up_trace(), replace(CAPTION, message=MARKUP, detail=MARKUP))


if __name__ == "__main__":
    for name, page in pages():
        Path(sys.argv[1], f"{name}.html").write_bytes(page.encode())
