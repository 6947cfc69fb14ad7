"""Translates and checks a private copy of the protocol."""

from dataclasses import replace

from interlock.core import Code, Control, Finding
from interlock.semantics import Machine, Outcome
from interlock.tlc.diagnosis import diagnose, refusal
from interlock.tlc.private_copy import PrivateCopy
from interlock.tlc.tools import LimitError, ToolchainError, find_toolchain, open_run

_UNCHECKED = (Code.CANNOT_FINISH, Code.COUNTER_IMBALANCE, Code.CHANNEL_BOUND)


def run_tlc(
    machine: Machine, *, timeout: float, control: Control, java: str | None = None, jar: str | None = None
) -> Outcome:
    copy, top = PrivateCopy(machine.protocol), machine.protocol.algorithm.header
    try:
        with open_run(find_toolchain(java, jar), timeout=timeout, control=control) as run:
            translation = run.translate(copy.text)
            if translation.text is None or not copy.add_translation(translation.text):
                words = translation.output.partition("Unrecoverable error:")[2] or translation.output
                return Outcome(findings=(refusal(copy, "the PlusCal translator", words),))
            output = run.check(copy.text, copy.config)
    except LimitError as limit:
        return Outcome(limit.states, findings=(Finding(Code.INCOMPLETE, str(limit), top),))
    except ToolchainError as error:
        message, _, detail = str(error).partition("\n")
        return Outcome(findings=(Finding(Code.TOOLCHAIN, message, top, detail),))
    return replace(diagnose(machine, copy, output), unchecked=_UNCHECKED)
