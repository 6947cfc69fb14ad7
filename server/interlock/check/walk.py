"""What if: a run that the user chooses step by step.

A walk is named by its choices: a start, then steps. A choice is a digest of what it shows, so the
steps of any trace of the same text are choices too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2s
from itertools import islice

from interlock.check.explain import explain
from interlock.check.hazards import overtaking
from interlock.check.replay import Transition
from interlock.check.standing import ending, waits_so_far
from interlock.check.story import Story, tell
from interlock.core import Code, Control, Finding, Span, Step, Trace, listed
from interlock.semantics import Blocked, ExpressionError, Fault, Machine, State, UnsupportedError

MOST_OPTIONS = 100
"""Of starts, and of one agent's moves."""


class WalkError(Exception):
    """The walk cannot be taken. The text says why, to the user."""


@dataclass(frozen=True, slots=True)
class Option:
    choice: str
    agent: str | None
    """None for a start."""
    text: str
    span: Span | None = None


@dataclass(frozen=True, slots=True)
class Walk:
    trace: Trace
    choices: tuple[str, ...]
    options: tuple[Option, ...] = ()
    finding: Finding | None = None
    """What is wrong where the walk stands. With neither this nor options, the run has ended well."""
    has_more: bool = False
    """Some options were left out."""


def choices_of(trace: Trace) -> tuple[str, ...]:
    return _start_choice(trace), *map(_step_choice, trace.steps)


def walk(machine: Machine, choices: Sequence[str], control: Control) -> Walk:
    """With no choices it stands at the start, or offers the starts if there are several."""
    try:
        if not choices:
            starts = [Story(machine, s, []) for s in islice(machine.initial_states(), MOST_OPTIONS + 1)]
            return _standing(starts[0]) if len(starts) == 1 else _among(starts)
        return _standing(_follow(machine, choices, control))
    except ExpressionError as error:
        where = f" at line {error.span.line}" if error.span else ""
        if isinstance(error, UnsupportedError):
            raise WalkError(
                f"Only TLC can run {error.text}{where}, so this cannot be walked by hand."
            ) from None
        raise WalkError(f"The expression{where} has no value: {error.text}.") from None


def _follow(machine: Machine, choices: Sequence[str], control: Control) -> Story:
    for start in machine.initial_states():
        control.raise_if_cancelled()
        if _start_choice(Story(machine, start, []).trace()) == choices[0]:
            break
    else:
        raise WalkError("The protocol cannot start that way.")
    state, taken = start, list[Transition]()
    for number, choice in enumerate(choices[1:], 1):
        control.raise_if_cancelled()
        agent = choice.partition(" ")[2]
        goes_on = agent in machine.protocol.agents and not (taken and isinstance(taken[-1].attempt, Fault))
        moves = _moves(machine, state, agent) if goes_on else ()
        move = next((move for move in moves if _step_choice(tell(machine, move)) == choice), None)
        if move is None:
            raise WalkError(f"Step {number} is not a move that can be taken there.")
        taken.append(move)
        state = move.after
    return Story(machine, start, taken)


def _moves(machine: Machine, state: State, agent: str) -> Iterator[Transition]:
    attempts = machine.attempts(state, agent)
    return (Transition(each, state, each.after(state)) for each in attempts if not isinstance(each, Blocked))


def _standing(story: Story) -> Walk:
    machine, trace = story.machine, story.trace()
    if reordering := overtaking(story):
        return Walk(replace(trace, fatal=len(trace.steps)), choices_of(trace), (), reordering)
    counterexample = ending(story)
    finding = explain(machine, counterexample) if counterexample else None
    if finding and finding.trace:
        told = finding.trace
        trace = replace(trace, waits=told.waits, cycle=told.cycle, fatal=told.fatal)
    # Those whom a deadlock has not caught can still move.
    if counterexample and counterexample.code is not Code.DEADLOCK:
        return Walk(trace, choices_of(trace), (), finding)
    options, has_more = list[Option](), False
    for agent in machine.protocol.agents:
        moves = list(islice(_moves(machine, story.end, agent), MOST_OPTIONS + 1))
        steps = {_step_choice(step): step for step in (tell(machine, m) for m in moves[:MOST_OPTIONS])}
        options += _told_apart(steps)
        has_more |= len(moves) > MOST_OPTIONS
    if options and not finding:
        trace = replace(trace, waits=waits_so_far(story))
    return Walk(trace, choices_of(trace), tuple(options), finding, has_more)


def _told_apart(steps: dict[str, Step]) -> Iterator[Option]:
    """Moves that read the same also say how their results differ."""
    for choice, step in steps.items():
        twins = [other for other in steps.values() if other.text == step.text]
        results = [
            f"{name} = {value}"
            for name, value in step.changes.items()
            if any(other.changes.get(name) != value for other in twins)
        ]
        text = f"{step.text}, so that {listed(results)}" if results else step.text
        if step.then and any(other.then != step.then for other in twins):
            text += f", then goes to {step.then.text.partition(':')[0].strip()}"
        yield Option(choice, step.agent, text, step.span)


def _among(starts: list[Story]) -> Walk:
    if not starts:
        raise WalkError("The protocol has no way to start: a variable is chosen from an empty set.")
    traces = [story.trace() for story in starts[:MOST_OPTIONS]]
    first = traces[0].initial
    varied = [name for name in first if any(trace.initial[name] != first[name] for trace in traces)]
    options = (
        Option(_start_choice(trace), None, ", ".join(f"{name} = {trace.initial[name]}" for name in varied))
        for trace in traces
    )
    settled = {name: value for name, value in first.items() if name not in varied}
    return Walk(replace(traces[0], initial=settled), (), tuple(options), has_more=len(starts) > MOST_OPTIONS)


def _start_choice(trace: Trace) -> str:
    return _digest(trace.initial)


def _step_choice(step: Step) -> str:
    shown = step.text, step.span.start, step.then and step.then.start, sorted(step.changes.items())
    return f"{_digest(shown)} {step.agent}"


def _digest(shown: object) -> str:
    return blake2s(ascii(shown).encode(), digest_size=8).hexdigest()
