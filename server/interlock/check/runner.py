"""Checks one workspace, from its text to its result."""

import time
from dataclasses import replace

from interlock.check.options import Options
from interlock.check.verdict import judge, static_verdict
from interlock.core import Control, Result, Verdict
from interlock.protocol import Workspace, analyse
from interlock.protocol.analysis import tidied
from interlock.semantics import Machine
from interlock.tlc import run_tlc


def check(workspace: Workspace, options: Options = Options(), control: Control = Control()) -> Result:  # noqa: B008
    """Raises only `CancelledError`."""
    analysis = analyse(workspace)
    if analysis.protocol is None:
        return Result(static_verdict(analysis.findings) or Verdict.INVALID, analysis.findings)
    machine, started = Machine(analysis.protocol), time.perf_counter()
    outcome = run_tlc(machine, timeout=options.timeout, control=control, java=options.java, jar=options.jar)
    result = judge(machine, "tlc", outcome, time.perf_counter() - started)
    return replace(result, findings=tidied(analysis.findings + result.findings))
