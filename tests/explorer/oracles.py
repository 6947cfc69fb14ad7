"""The comparisons that generated protocols are put through.

For a larger sample than the tests take: `python -m tests.explorer.oracles reduction|survey|tlc FIRST LAST`.
"""

import sys
from collections import Counter
from random import Random

from interlock.check import Engine, Options, check
from interlock.core import Code, Control, Severity
from interlock.explorer.budget import Budget
from interlock.explorer.search import ErrorSightedError, Search
from interlock.explorer.space import Space
from interlock.protocol import analyse
from interlock.semantics import Fault, Machine, Move
from tests.explorer.generate import generate


def explored(workspace, reduce=True):
    return check(workspace, Options(engine=Engine.EXPLORER, reduce=reduce, timeout=20))


def errors(result):
    return [finding for finding in result.findings if finding.severity is Severity.ERROR]


def reduction(workspace):
    """The reduction changes neither the verdict nor an imbalance, and each error has a trace."""
    reduced, full = explored(workspace), explored(workspace, reduce=False)
    assert reduced.engines, reduced.findings
    assert reduced.verdict == full.verdict
    kinds = [
        {
            (f.code, f.message.partition(" at ")[0])
            for f in result.findings
            if f.code is Code.COUNTER_IMBALANCE
        }
        | {finding.code for finding in result.findings if finding.code is Code.CANNOT_FINISH}
        for result in (reduced, full)
    ]
    assert kinds[0] == kinds[1]
    assert all(finding.trace for finding in errors(reduced) + errors(full))
    return next((finding.code for finding in errors(reduced)), reduced.verdict)


def tlc(workspace):
    """TLC agrees on all that it checks, and on the number of states."""
    ours, theirs = explored(workspace, reduce=False), check(workspace, Options(engine=Engine.TLC))
    if any(finding.code is Code.CANNOT_FINISH for finding in ours.findings):
        assert theirs.engines[0].complete
    else:
        assert ours.verdict == theirs.verdict, theirs.findings
    if theirs.engines[0].complete:
        assert ours.engines[0].states == theirs.engines[0].states
    assert all(finding.trace for finding in errors(theirs))
    return theirs.verdict


def survey(workspace):
    """Stronger than a verdict, which the first fault decides: the reduced search meets *every* state in
    which nobody can move, and a trap or a faulty step if there is one. The judge is a naive search."""
    machine = Machine(analyse(workspace).protocol)
    search = _Surveyor(Space(machine, 16, True, Budget(120, 2000, Control())))
    expected = _naive_survey(machine)
    try:
        search.run(machine.initial_states())
    except ErrorSightedError:
        assert expected is None
        return "fault"
    assert expected is not None
    ends, has_trap = expected
    assert search.ends == {search.space.pack(state) for state in ends}
    assert bool(search.trap) == has_trap
    return "trap" if has_trap else f"{min(len(ends), 3)} ends"


class _Surveyor(Search):
    def __init__(self, space):
        super().__init__(space)
        self.ends = set()

    def _end(self, number):
        self.ends.add(self.states[number])
        self.exits.add(number)

    def _fault_at_end(self, state):
        return None


def _naive_survey(machine):
    """The states with no move, and whether some state reaches neither one nor the bound; None on a fault."""
    properties, evaluator = machine.protocol.properties, machine.evaluator

    def is_broken(state):
        return not all(each.when_done or machine.satisfies(state, each) for each in properties.invariants)

    def is_within(state):
        fits = all(
            len(state[machine.layout.globals[ch]]) <= bound.most for ch, bound in properties.bounds.items()
        )
        return fits and all(evaluator.holds(each, evaluator.scope(state)) for each in properties.constraints)

    queue = list(machine.initial_states())
    if any(map(is_broken, queue)):
        return None
    sources, ends, exits = {state: [] for state in queue}, [], []
    for state in queue:
        attempts = [each for agent in machine.protocol.agents for each in machine.attempts(state, agent)]
        following = [each.after(state) for each in attempts if isinstance(each, Move)]
        if any(isinstance(each, Fault) for each in attempts) or any(map(is_broken, following)):
            return None
        inside = list(filter(is_within, following))
        ends += [] if following else [state]
        exits += [state] if len(inside) < len(following) or not following else []
        for after in inside:
            queue += [] if after in sources else [after]
            sources.setdefault(after, []).append(state)
    hopeful = set(exits)
    for state in exits:
        exits += set(sources[state]) - hopeful
        hopeful.update(sources[state])
    return ends, len(hopeful) < len(sources)


if __name__ == "__main__":
    oracle, tally = {"reduction": reduction, "survey": survey, "tlc": tlc}[sys.argv[1]], Counter()
    for seed in range(int(sys.argv[2]), int(sys.argv[3])):
        try:
            tally[str(oracle(generate(Random(seed))))] += 1
        except Exception as error:
            tally["FAILED"] += 1
            print(f"seed {seed}: {error!r}"[:300], flush=True)
    print(dict(tally))
    sys.exit("FAILED" in tally)
