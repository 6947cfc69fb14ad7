"""The comparisons that generated protocols are put through.

For a larger sample than the tests take: `python -m tests.explorer.oracles reduction|survey|tlc FIRST LAST`.
Add `sharing` for protocols with stores, tools and timeouts.
"""

import re
import sys
from collections import Counter
from random import Random

from interlock.check import Engine, Options, check
from interlock.core import Code, Control, Severity
from interlock.explorer.budget import Budget
from interlock.explorer.search import ErrorSightedError, Search
from interlock.explorer.space import Space
from interlock.protocol import analyse
from interlock.protocol.steps import given_up
from interlock.semantics import Fault, Machine, Move
from tests.explorer.generate import generate
from tests.explorer.sharing import generate_sharing

_BOOKKEEPING = re.compile(r"\b_[a-z]|\|->|\bbasis\b|\.(stale|seen|pending)|fault in Interlock")


def explored(workspace, reduce=True):
    return check(workspace, Options(engine=Engine.EXPLORER, reduce=reduce, timeout=20))


def errors(result):
    return [finding for finding in result.findings if finding.severity is Severity.ERROR]


def reduction(workspace):
    """The reduction changes neither the verdict nor a warning of how runs go, and each error has a trace."""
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
        | {(f.code, f.span) for f in result.findings if f.code is Code.MASKED_DEADLOCK}
        for result in (reduced, full)
    ]
    assert kinds[0] == kinds[1]
    assert all(finding.trace for finding in errors(reduced) + errors(full))
    for finding in reduced.findings + full.findings:
        assert_is_explained(finding)
    masked = (finding for finding in reduced.findings if finding.code is Code.MASKED_DEADLOCK)
    return next((finding.code for finding in (*errors(reduced), *masked)), reduced.verdict)


def assert_is_explained(finding):
    """In the user's terms and on the user's lines, and not by the code's summary for want of better."""
    steps = finding.trace.steps if finding.trace else ()
    words = [finding.message, finding.detail, *(note.text for note in finding.notes)]
    words += [text for step in steps for text in (step.text, *step.changes, *step.changes.values())]
    assert not [text for text in words if _BOOKKEEPING.search(text)]
    assert finding.message.lower() != finding.code.summary.lower()
    places = [finding.span, *(each.span for each in (*finding.notes, *steps))]
    assert {place.source.name for place in places} <= {"Protocol.tla", "Protocol.cfg", "ir.json"}


def tlc(workspace):
    """TLC agrees on all that it checks, and on the number of states."""
    ours, theirs = explored(workspace, reduce=False), check(workspace, Options(engine=Engine.TLC))
    if any(finding.code is Code.CANNOT_FINISH for finding in ours.findings):
        assert theirs.engines[0].complete
    else:
        assert ours.verdict == theirs.verdict, theirs.findings
    if theirs.engines[0].complete:
        assert ours.engines[0].states == theirs.engines[0].states
    for finding in errors(theirs):
        assert finding.trace
        assert_is_explained(finding)
    return next((finding.code for finding in errors(theirs)), theirs.verdict)


def survey(workspace):
    """Stronger than a verdict, which the first fault decides: the reduced search meets *every* state in
    which nobody can move or all must give up, and a trap or a faulty step if there is one. The judge is a
    naive search."""
    machine = Machine(analyse(workspace).protocol)
    search = _Surveyor(Space(machine, 16, True, Budget(120, 2000, Control())))
    expected = _naive_survey(machine)
    try:
        search.run(machine.initial_states())
    except ErrorSightedError:
        assert expected is None
        return "fault"
    assert expected is not None
    ends, standstills, has_trap = expected
    assert search.ends == {search.space.pack(state) for state in ends}
    assert search.standstills == {search.space.pack(state) for state in standstills}
    assert bool(search.trap) == has_trap
    return "trap" if has_trap else "standstill" if standstills else f"{min(len(ends), 3)} ends"


class _Surveyor(Search):
    def __init__(self, space):
        super().__init__(space)
        self.ends, self.standstills = set(), set()

    def _note_standstill(self, number, turns):
        if all(turn.only_gives_up for turn in turns if turn.moves or turn.cuts):
            self.standstills.add(self.states[number])

    def _end(self, number):
        self.ends.add(self.states[number])
        self.exits.add(number)

    def _fault_at_end(self, state):
        return None


def _naive_survey(machine):
    """The states with no move, those in which every move gives up, and whether some state reaches neither an
    end nor the bound. None on a fault."""
    properties, evaluator = machine.protocol.properties, machine.evaluator
    watched = [each for each in properties.invariants if machine.protocol.completing or not each.when_done]

    def is_broken(state):
        return not all(machine.satisfies(state, each) for each in watched)

    def is_within(state):
        fits = all(
            len(state[machine.layout.globals[ch]]) <= bound.most for ch, bound in properties.bounds.items()
        )
        return fits and all(evaluator.holds(each, evaluator.scope(state)) for each in properties.constraints)

    queue = list(machine.initial_states())
    if any(map(is_broken, queue)):
        return None
    sources, ends, standstills, exits = {state: [] for state in queue}, [], [], []
    for state in queue:
        attempts = [each for agent in machine.protocol.agents for each in machine.attempts(state, agent)]
        following = [each.after(state) for each in attempts if isinstance(each, Move)]
        if any(isinstance(each, Fault) for each in attempts) or any(map(is_broken, following)):
            return None
        inside = list(filter(is_within, following))
        ends += [] if following else [state]
        if following and all(given_up(each.path) for each in attempts if isinstance(each, Move)):
            standstills.append(state)
        exits += [state] if len(inside) < len(following) or not following else []
        for after in inside:
            queue += [] if after in sources else [after]
            sources.setdefault(after, []).append(state)
    hopeful = set(exits)
    for state in exits:
        exits += set(sources[state]) - hopeful
        hopeful.update(sources[state])
    return ends, standstills, len(hopeful) < len(sources)


def sample(oracle, generator, first, last):
    tally = Counter()
    for seed in range(int(first), int(last)):
        try:
            tally[str(oracle(generator(Random(seed))))] += 1
        except Exception as error:
            tally["FAILED"] += 1
            print(f"seed {seed}: {error!r}"[:300], flush=True)
    print(dict(tally))
    sys.exit("FAILED" in tally)


if __name__ == "__main__":
    chosen = {"reduction": reduction, "survey": survey, "tlc": tlc}[sys.argv[1]]
    sample(chosen, generate_sharing if sys.argv[4:] == ["sharing"] else generate, *sys.argv[2:4])
