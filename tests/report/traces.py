"""Traces built from a few words, as a recorded run would be: with no protocol behind them."""

from interlock.core import Event, EventKind, FaultKind, Injection, Source, Step, Trace
from interlock.report import Caption, Tone

PLACE = Source("run.log", "one line").line(1)
CAPTION = Caption(Tone.FAULT, "deadlock", "it is stuck")


def step(agent, kind, target, value="", queue=None):
    event = Event(EventKind(kind), target, value, PLACE, queue)
    return Step(agent, "label", PLACE, f"{kind}s {value or target}", (event,))


def fault(agent, kind, target, behind=0):
    return Step(
        agent, "label", PLACE, f"meets a {kind}", fault=Injection(FaultKind(kind), target, 2), behind=behind
    )


def trace(*steps, agents=("a", "b", "c"), **fields):
    return Trace(agents, steps, receivers={"mail": agents}, **fields)
