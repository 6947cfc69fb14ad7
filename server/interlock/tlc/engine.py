"""Translates and checks a private copy of the protocol."""

from contextlib import suppress
from dataclasses import replace

from interlock.core import Code, Control, Finding
from interlock.semantics import Machine, Outcome
from interlock.tlc.diagnosis import diagnose, refusal, states_taken
from interlock.tlc.private_copy import PrivateCopy
from interlock.tlc.states import read_states
from interlock.tlc.tools import KilledError, LimitError, Run, ToolchainError, find_toolchain, open_run

_UNCHECKED = (Code.CANNOT_FINISH, Code.COUNTER_IMBALANCE, Code.CHANNEL_BOUND)


def run_tlc(
    machine: Machine, *, timeout: float, control: Control, java: str | None = None, jar: str | None = None
) -> Outcome:
    top = machine.protocol.algorithm.header
    masked = (Code.MASKED_DEADLOCK,) if machine.protocol.can_give_up else ()
    try:
        with open_run(find_toolchain(java, jar), timeout=timeout, control=control) as run:
            return replace(_checked(machine, run), unchecked=_UNCHECKED + masked)
    except LimitError as limit:
        findings = (Finding(Code.INCOMPLETE, str(limit), top),)
        return Outcome(limit.states, findings=findings, killed=isinstance(limit, KilledError))
    except ToolchainError as error:
        message, _, detail = str(error).partition("\n")
        return Outcome(findings=(Finding(Code.TOOLCHAIN, message, top, detail),))


def _checked(machine: Machine, run: Run) -> Outcome:
    copy = PrivateCopy(machine.protocol)
    translation = run.translate(copy.text())
    if translation.text is None or not copy.add_translation(translation.text):
        words = translation.output.partition("Unrecoverable error:")[2] or translation.output
        return Outcome(findings=(refusal(copy, "the PlusCal translator", words),))
    output = run.check(copy.text(), copy.config)
    outcome = diagnose(machine, copy, output)
    # TLC 2.15 gives no trace when an operator such as Head fails. A second search finds the same state.
    if outcome.counterexamples and not output.states and (taken := states_taken(output)):
        with suppress(LimitError):
            states = read_states(machine, copy.renames, run.check(copy.text(taken), copy.config).states)
            return replace(outcome, counterexamples=(replace(outcome.counterexamples[0], states=states),))
    return outcome
