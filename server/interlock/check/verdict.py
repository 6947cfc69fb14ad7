"""The verdict. `verified` takes positive proof; everything else falls short of it."""

from collections.abc import Iterable
from dataclasses import replace

from interlock.check.explain import explain
from interlock.check.replay import ReplayError
from interlock.core import Code, EngineReport, Finding, Result, Verdict
from interlock.protocol.analysis import tidied
from interlock.semantics import Counterexample, Machine, Outcome


def static_verdict(findings: Iterable[Finding]) -> Verdict | None:
    """The verdict that findings force by themselves, if any."""
    forced = {finding.code.verdict for finding in findings}
    return next((verdict for verdict in (Verdict.INVALID, Verdict.VIOLATED) if verdict in forced), None)


def judge(machine: Machine, engine: str, outcome: Outcome, seconds: float) -> Result:
    """What one engine's outcome comes to."""
    findings = [*outcome.findings, *(_explained(machine, each) for each in outcome.counterexamples)]
    verdict = static_verdict(findings)
    if verdict is None and outcome.complete and not outcome.finishes:
        findings.append(_no_run_finishes(machine) if outcome.states else _no_run_starts(machine))
    verdict = verdict or (Verdict.VERIFIED if outcome.complete and outcome.finishes else Verdict.INCONCLUSIVE)
    report = EngineReport(str(engine), verdict, outcome.states, seconds, outcome.complete, outcome.killed)
    unchecked = (*outcome.unchecked, *machine.protocol.properties.unchecked)
    unchecked += ("contracts",) if machine.protocol.topology.contracts else ()
    return Result(verdict, tuple(findings), (report,), unchecked if outcome.complete else ())


def combine(explorer: Result, tlc: Result) -> Result:
    """The verdict of both engines, from the result of each on the same text."""
    if not (explorer.engines and tlc.engines):
        return tlc if explorer.engines else explorer
    engines, ours, theirs = explorer.engines + tlc.engines, explorer.engines[0], tlc.engines[0]
    if doubt := _disagreement(explorer, tlc):
        return Result(Verdict.INCONCLUSIVE, (doubt, *tidied(explorer.findings + tlc.findings)), engines)
    gave_up = ours.verdict is Verdict.INCONCLUSIVE and not ours.complete
    if gave_up or theirs.verdict is Verdict.INVALID or _adds_a_fault(explorer, tlc):
        return Result(tlc.verdict, tidied(explorer.findings + tlc.findings), engines, tlc.unchecked)
    # Each stops at the first fault that it meets. One is enough, and the explorer's has the shorter trace.
    stands = f"the explorer's verdict, {ours.verdict}, stands without TLC's confirmation"
    cut_short = theirs.verdict is Verdict.INCONCLUSIVE and not theirs.complete
    limits = (replace(f, detail=stands) for f in tlc.findings if cut_short and f.code is Code.INCOMPLETE)
    return Result(explorer.verdict, tidied((*explorer.findings, *limits)), engines, explorer.unchecked)


def _adds_a_fault(explorer: Result, tlc: Result) -> bool:
    """TLC showed a fault, and the explorer only a trap, or an expression with no value."""
    shown = (f for f in explorer.findings if f.code is not Code.CANNOT_FINISH)
    return tlc.verdict is Verdict.VIOLATED and all(f.code.verdict is not Verdict.VIOLATED for f in shown)


def _disagreement(explorer: Result, tlc: Result) -> Finding | None:
    """One engine ruled out what the other found."""
    ours, theirs = explorer.engines[0], tlc.engines[0]
    if ours.complete and theirs.complete:
        findings = explorer.findings + tlc.findings if ours.verdict is not theirs.verdict else ()
        disputed = [finding for finding in findings if finding.code is Code.INCOMPLETE]
    elif theirs.complete:
        disputed = [f for f in explorer.findings if f.code.verdict and f.code not in tlc.unchecked]
    else:
        disputed = [f for f in tlc.findings if ours.complete and f.code.verdict is Verdict.VIOLATED]
    if not disputed:
        return None
    return Finding(
        Code.ENGINES_DISAGREE,
        f"the explorer says {ours.verdict}, but TLC says {theirs.verdict}",
        disputed[0].span,
        "one of them is wrong, which is a fault in Interlock: please report it, with this workspace",
    )


def _explained(machine: Machine, counterexample: Counterexample) -> Finding:
    try:
        return explain(machine, counterexample)
    except ReplayError:
        bare = explain(machine, replace(counterexample, states=()))
        detail = "its steps could not be replayed, which is a fault in Interlock: please report it"
        return replace(bare, detail=detail)


def _no_run_starts(machine: Machine) -> Finding:
    return Finding(
        Code.INCOMPLETE,
        "no run starts, so nothing was checked",
        machine.protocol.algorithm.header,
        "either a variable takes its first value from an empty set, or a constraint rules out every start",
    )


def _no_run_finishes(machine: Machine) -> Finding:
    protocol = machine.protocol
    spans = [bound.span for bound in protocol.properties.bounds.values()]
    return Finding(
        Code.INCOMPLETE,
        "no run finishes within the bound, so nothing is known of how runs end",
        spans[0] if spans else protocol.algorithm.header,
        "either an agent never finishes, or the queues need a larger bound",
    )
