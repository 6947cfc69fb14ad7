"""What is counted in each run, for each figure. `docs/metrics.md` defines them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from interlock.assurance.audit.results import RunAudit
from interlock.assurance.metrics.intervals import Count, inverse, share_of
from interlock.core import Code, Verdict
from interlock.report.estimate import Estimate
from interlock.topology.policies import Action


@dataclass(frozen=True, slots=True)
class Figure:
    estimate: Estimate | None
    hits: int
    chances: int
    runs: int
    """Those that had any chance, on which the interval rests."""


@dataclass(frozen=True, slots=True)
class Metrics:
    runs: Sequence[RunAudit]
    left_out: Sequence[RunAudit]
    """The files that could not be audited."""
    success: Figure
    termination: Figure
    refusal: Figure
    steps_between_failures: Figure
    """Its estimate is chances for each hit."""
    unsupported_claims: Figure
    claim_propagation: Figure
    fault_detection: Figure
    fault_mitigation: Figure
    fault_containment: Figure
    contracts: Mapping[str, Figure]
    failures: Mapping[Code, Figure]
    """Each class that some run has."""
    decisions: Mapping[str, Figure]


def measure(audits: Sequence[RunAudit]) -> Metrics:
    runs = [run for run in audits if run.verdict is not Verdict.INVALID]

    def share(count: Callable[[RunAudit], tuple[int, int]]) -> Figure:
        return _figure(map(count, runs))

    def decided(action: str) -> Figure:
        return share(lambda run: (run.decisions.get(action, 0), sum(run.decisions.values())))

    def failed(kind: Code) -> Figure:
        return share(lambda run: (bool(run.failures.get(kind)), 1))

    # A step that fails need not be a call: the end of a run can be one.
    failing = share(lambda run: (run.failing_steps, max(run.steps, run.failing_steps)))
    names = sorted({name for run in runs for name in run.contracts})
    return Metrics(
        runs=runs,
        left_out=[run for run in audits if run.verdict is Verdict.INVALID],
        success=share(lambda run: (run.has_terminated and run.verdict is Verdict.CLEAN, 1)),
        termination=share(lambda run: (run.has_terminated, 1)),
        refusal=share(lambda run: (bool(run.refusals), 1)),
        steps_between_failures=replace(failing, estimate=failing.estimate and inverse(failing.estimate)),
        unsupported_claims=share(lambda run: (run.claims.unsupported, run.claims.made)),
        claim_propagation=share(lambda run: (run.claims.carried, run.claims.unsupported)),
        fault_detection=share(lambda run: (run.faults.detected, run.faults.injected)),
        fault_mitigation=share(lambda run: (run.faults.mitigated, run.faults.injected)),
        fault_containment=share(lambda run: (run.faults.contained, run.faults.injected)),
        contracts={name: _broken(name, runs) for name in names},
        failures={kind: failed(kind) for kind in sorted({kind for run in runs for kind in run.failures})},
        decisions={action.value: decided(action) for action in Action},
    )


def _broken(contract: str, runs: Iterable[RunAudit]) -> Figure:
    """A contract that could not be evaluated was not kept."""
    tallies = (run.contracts[contract] for run in runs if contract in run.contracts)
    return _figure((bool(tally.violations or tally.errors), 1) for tally in tallies)


def _figure(pairs: Iterable[tuple[int, int]]) -> Figure:
    counts = [Count(hits, chances) for hits, chances in pairs if chances]
    hits, chances = sum(each.hits for each in counts), sum(each.chances for each in counts)
    return Figure(share_of(counts), hits, chances, len(counts))
