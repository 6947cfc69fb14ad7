"""What TLC's output means. Whatever is not recognised is passed on word for word, and is never a pass."""

import re
from dataclasses import replace

from interlock.core import Code, Finding, Span
from interlock.semantics import Counterexample, Machine, Outcome
from interlock.tlc import checks, places
from interlock.tlc.private_copy import PrivateCopy
from interlock.tlc.states import read_states
from interlock.tlc.strings import decoded
from interlock.tlc.tools import TlcOutput

_DEADLOCK = 2114
_INVARIANT = (2107, 2110)
_POSITIONS = 2103
_SANY = (2171, 3002)
_EXHAUSTED = (1001, 1002, 1003, 1005)
_EVALUATION = (1000, 2102, 2104, 2105, 2109, 2111, 2154, *range(2178, 2185))
_PREAMBLE = re.compile(r"TLC threw an unexpected exception\..*?The exception was a \S+\s*:?", re.DOTALL)
_SANY_NOISE = re.compile(r"^(?:Parsing file|Semantic processing of|Linting of) .*\n?", re.MULTILINE)
_MOST_QUOTED = 2000


def refusal(copy: PrivateCopy, tool: str, words: str) -> Finding:
    text = _tidy(words)
    return Finding(
        Code.TLC_ERROR, f"{tool} refused the protocol", places.first_place(copy, words) or _top(copy), text
    )


def diagnose(machine: Machine, copy: PrivateCopy, output: TlcOutput) -> Outcome:
    outcome = Outcome(output.distinct_states)
    if output.complete:
        return replace(outcome, complete=True, finishes=copy.secret in output.printed)
    found = _counterexample(machine, copy, output) or _failure(copy, output)
    if isinstance(found, Finding):
        return replace(outcome, findings=(found,))
    return replace(outcome, counterexamples=(found,))


def _counterexample(machine: Machine, copy: PrivateCopy, output: TlcOutput) -> Counterexample | None:
    if not output.errors:
        return None
    first, words = output.errors[0], "\n".join(error.text for error in output.errors)
    states = read_states(machine, copy.renames, output.states)
    if first.code == _DEADLOCK:
        return Counterexample(Code.DEADLOCK, states)
    if first.code in _INVARIANT and (name := re.match(r"Invariant (\w+) is violated", first.text)):
        if name[1] in checks.AT_END:
            return Counterexample(checks.AT_END[name[1]], states)
        for index, invariant in enumerate(copy.protocol.properties.invariants):
            if name[1] == checks.invariant_name(index):
                return Counterexample(Code.INVARIANT, states, invariant=invariant)
    if fault := re.search(rf'"{copy.secret}",\s*"([\w-]+)",\s*"(.*?)"', words):
        if fault[1] == Code.ASSERTION:
            return Counterexample(Code.ASSERTION, states, span=places.last_place(copy, fault[2]))
        return Counterexample(Code(fault[1]), states, agent=decoded(fault[2]))
    if first.code in _EVALUATION or any(error.code == _POSITIONS for error in output.errors):
        positions = "\n".join(error.text for error in output.errors if error.code == _POSITIONS)
        span = (
            places.last_place(copy, positions)
            or _failed_invariant(copy, words)
            or places.first_place(copy, words)
        )
        reason = _tidy(_PREAMBLE.sub("", first.text))
        return Counterexample(Code.EVALUATION, states, span=span or _top(copy), reason=reason)
    return None


def _failed_invariant(copy: PrivateCopy, words: str) -> Span | None:
    invariants = enumerate(copy.protocol.properties.invariants)
    return next(
        (each.formula.span for i, each in invariants if re.search(rf"{checks.invariant_name(i)}\b", words)),
        None,
    )


def _failure(copy: PrivateCopy, output: TlcOutput) -> Finding:
    codes = {error.code for error in output.errors}
    words = "\n".join(error.text for error in output.errors)
    unframed = _SANY_NOISE.sub("", output.unframed)
    if codes & set(_SANY):
        return refusal(copy, "TLC's parser", unframed)
    if codes & set(_EXHAUSTED) or not codes:
        message = f"TLC stopped before it had finished (exit code {output.exit_code})"
        return Finding(Code.INCOMPLETE, message, _top(copy), _tidy(f"{words}\n{unframed}"))
    return refusal(copy, "TLC", words)


def _top(copy: PrivateCopy) -> Span:
    return copy.protocol.algorithm.header


def _tidy(words: str) -> str:
    lines = (line.rstrip() for line in decoded(places.without_places(words)).splitlines())
    return "\n".join(line for line in lines if line.strip(" ."))[:_MOST_QUOTED].strip()
