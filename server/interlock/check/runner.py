"""Checks one workspace, from its text to its result."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from threading import Event

from interlock.check.options import Engine, Options
from interlock.check.verdict import combine, judge, static_verdict
from interlock.core import CancelledError, Control, Result, Verdict
from interlock.protocol import Analysis, Workspace, analyse
from interlock.protocol.analysis import tidied
from interlock.semantics import Machine

_OPTIONS, _CONTROL = Options(), Control()


def check(
    workspace: Workspace,
    options: Options = _OPTIONS,
    control: Control = _CONTROL,
    on_first: Callable[[Result], None] = lambda _: None,
) -> Result:
    """With both engines, `on_first` gets the result that comes first. Raises only `CancelledError`."""
    analysis = analyse(workspace)
    if analysis.protocol is None:
        return Result(static_verdict(analysis.findings) or Verdict.INVALID, analysis.findings)
    if options.engine is Engine.BOTH:
        return _with_both(analysis, options, control, on_first)
    return _with_one(analysis, options.engine, options, control)


def _with_one(analysis: Analysis, engine: Engine, options: Options, control: Control) -> Result:
    assert analysis.protocol
    machine, started = Machine(analysis.protocol), time.perf_counter()
    # An engine is imported when it runs: start-up time matters, and the language server runs neither itself.
    if engine is Engine.EXPLORER:
        from interlock.explorer import explore

        outcome = explore(
            machine,
            reduce=options.reduce,
            timeout=options.timeout,
            megabytes=options.megabytes,
            control=control,
        )
    else:
        from interlock.tlc import run_tlc

        outcome = run_tlc(
            machine, timeout=options.timeout, control=control, java=options.java, jar=options.jar
        )
    result = judge(machine, engine, outcome, time.perf_counter() - started)
    return replace(result, findings=tidied(analysis.findings + result.findings))


def _with_both(
    analysis: Analysis, options: Options, control: Control, on_first: Callable[[Result], None]
) -> Result:
    """Side by side, since either may be the one that can finish."""
    stop = Event()
    shared = replace(control, cancelled=lambda: stop.is_set() or control.cancelled())
    with ThreadPoolExecutor(2) as pool:
        try:
            explorer, tlc = (
                pool.submit(_with_one, analysis, e, options, shared) for e in (Engine.EXPLORER, Engine.TLC)
            )
            first = next(as_completed([explorer, tlc]))
            on_first(first.result())
            # The explorer could add nothing to a fault that TLC has shown, and may have far to go.
            if first is tlc and tlc.result().verdict is Verdict.VIOLATED:
                stop.set()
                if isinstance(explorer.exception(), CancelledError):
                    return tlc.result()
            return combine(explorer.result(), tlc.result())
        finally:
            stop.set()
