"""Findings built by hand, for the code that presents them."""

from interlock.core import Code, Edit, Finding, Fix, Note, Source, Step, Trace, Wait

SPEC = Source("Protocol.tla", "take(page);\r\n(* 🦀 *) take(index);\r\ntake(page); \\* again\r\n")
TOPOLOGY = Source("ir.json", '{"id": "page"}')


def span_of(source, fragment):
    start = source.text.index(fragment)
    return source.span(start, start + len(fragment))


def deadlock(steps=2):
    stuck = span_of(SPEC, "take(index);")
    moves = (
        Step("writer", "w_page", span_of(SPEC, "take(page);"), "acquires page"),
        Step("ed", "e_index", stuck, "acquires index"),
    )
    waits = (
        Wait("writer", stuck, "waits for index", ("ed",)),
        Wait("ed", SPEC.line(3), "waits for page", ("writer",)),
    )
    return Finding(
        Code.DEADLOCK,
        "writer and ed wait for each other",
        stuck,
        "writer waits here for index",
        notes=(Note(span_of(TOPOLOGY, "page"), "page is declared here"),),
        fixes=(Fix("Take page first", (Edit(span_of(SPEC, "index"), "page"),)),),
        trace=Trace(("writer", "ed"), tuple(moves[number % 2] for number in range(steps)), waits),
    )
