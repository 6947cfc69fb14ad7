"""What TLC's output means. Whatever is not recognised is passed on word for word, and is never a pass."""

import re
from dataclasses import replace

from interlock.core import Code, Finding
from interlock.protocol import Protocol
from interlock.protocol.steps import Assertion
from interlock.semantics import Counterexample, Machine, Outcome
from interlock.tlc import checks, places
from interlock.tlc.private_copy import PrivateCopy
from interlock.tlc.states import read_states
from interlock.tlc.strings import decoded
from interlock.tlc.tools import TlcOutput
from interlock.tlc.wording import tidied

_DEADLOCK = 2114
_INVARIANT = (2107, 2110)
_POSITIONS = 2103
_FALSE_ASSUMPTION = 2104
_TOTALS = 2199
_SANY = (2171, 3002)
_EXHAUSTED = (1001, 1002, 1003)
_TOO_DEEP = 1005
_EVALUATION = (1000, 2102, 2105, 2109, 2111, 2154, *range(2178, 2185))


def refusal(copy: PrivateCopy, tool: str, words: str) -> Finding:
    span = (
        places.first_place(copy, words) or places.named_place(copy, words) or copy.protocol.algorithm.header
    )
    return Finding(Code.TLC_ERROR, f"{tool} refused the protocol", span, tidied(copy, words))


def diagnose(machine: Machine, copy: PrivateCopy, output: TlcOutput) -> Outcome:
    outcome = Outcome(output.distinct_states)
    if output.complete:
        return replace(outcome, complete=True, finishes=copy.secret in output.printed)
    found = _failure(copy, output) or _counterexample(machine, copy, output)
    if isinstance(found, Counterexample):
        return replace(outcome, counterexamples=(found,))
    return replace(outcome, findings=(found or refusal(copy, "TLC", _words(output)),))


def states_taken(output: TlcOutput) -> int:
    """How many states TLC took from its queue. If it failed, that was in a step from the last of them."""
    totals = "".join(message.text for message in output.messages if message.code == _TOTALS)
    queued = re.search(r"([\d,]+) states left on queue", totals)
    return output.distinct_states - int(queued[1].replace(",", "")) if queued else 0


def _failure(copy: PrivateCopy, output: TlcOutput) -> Finding | None:
    """What is wrong, if it is not something in a run."""
    codes, words, top = (
        {error.code for error in output.errors},
        _words(output),
        copy.protocol.algorithm.header,
    )
    if codes & set(_SANY):
        return refusal(copy, "TLC's parser", output.unframed)
    if _TOO_DEEP in codes or "java.lang.StackOverflowError" in words:
        name = next((name.span for name in copy.protocol.module.recursive), top)
        return Finding(Code.INCOMPLETE, "a recursion went too deep for TLC", name, "it may never end")
    if codes & set(_EXHAUSTED) or not codes:
        message = f"TLC stopped before it had finished (exit code {output.exit_code})"
        return Finding(Code.INCOMPLETE, message, top, tidied(copy, f"{words}\n{output.unframed}"))
    if _FALSE_ASSUMPTION in codes and (span := places.first_place(copy, words)):
        return Finding(Code.EVALUATION, "this assumption is false", span, "change it, or the constants in it")
    return None


def _counterexample(machine: Machine, copy: PrivateCopy, output: TlcOutput) -> Counterexample | None:
    first, words = output.errors[0], _words(output)
    states = read_states(machine, copy.renames, output.states)
    if first.code == _DEADLOCK:
        return Counterexample(Code.DEADLOCK, states)
    if first.code in _INVARIANT and (name := re.match(r"Invariant (\w+) is violated", first.text)):
        if name[1] in checks.AT_END:
            return Counterexample(checks.AT_END[name[1]], states)
        if invariant := checks.invariants(copy.protocol).get(name[1]):
            return Counterexample(Code.INVARIANT, states, invariant=invariant)
    positions = "\n".join(error.text for error in output.errors if error.code == _POSITIONS)
    if fault := re.search(rf'"{copy.secret}",\s*"([\w-]+)",\s*(?:"(.*?)")?', words):
        if fault[1] == Code.ASSERTION and fault[2] in _hazards(copy.protocol):
            return Counterexample(Code(fault[2]), states)
        if fault[1] == Code.ASSERTION:
            return Counterexample(Code.ASSERTION, states, span=places.last_place(copy, fault[2] or ""))
        return Counterexample(Code(fault[1]), states, agent=decoded(fault[2]))
    if first.code in _EVALUATION or positions:
        span = (
            places.last_place(copy, positions)
            or places.named_place(copy, words)
            or places.first_place(copy, words)
        )
        return Counterexample(Code.EVALUATION, states, span=span, reason=tidied(copy, first.text))
    return None


def _hazards(protocol: Protocol) -> set[Code]:
    """The codes that the macros of its stores and tools assert, each with the code as its message."""
    nodes = (node for role in protocol.roles for step in role.steps.values() for node in step.nodes)
    return {node.code for node in nodes if isinstance(node, Assertion)} - {Code.ASSERTION}


def _words(output: TlcOutput) -> str:
    return "\n".join(error.text for error in output.errors)
