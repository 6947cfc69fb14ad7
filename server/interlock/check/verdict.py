"""The verdict. `verified` takes positive proof; everything else falls short of it."""

from collections.abc import Iterable
from dataclasses import replace

from interlock.check.explain import explain
from interlock.check.replay import ReplayError
from interlock.core import Code, EngineReport, Finding, Result, Verdict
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
        findings.append(_no_run_finishes(machine))
    verdict = verdict or (Verdict.VERIFIED if outcome.complete and outcome.finishes else Verdict.INCONCLUSIVE)
    report = EngineReport(engine, verdict, outcome.states, seconds)
    return Result(
        verdict, tuple(findings), (report,), (*outcome.unchecked, *machine.protocol.properties.unchecked)
    )


def _explained(machine: Machine, counterexample: Counterexample) -> Finding:
    try:
        return explain(machine, counterexample)
    except ReplayError:
        bare = explain(machine, replace(counterexample, states=()))
        return replace(
            bare, detail="its steps could not be replayed, which is a fault in Interlock: please report it"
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
