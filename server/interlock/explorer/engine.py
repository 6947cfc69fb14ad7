"""Searches a protocol's states, within a budget."""

from collections.abc import Sequence
from operator import itemgetter

from interlock.core import Code, Control, Finding, counted
from interlock.explorer.budget import Budget, BudgetError
from interlock.explorer.packing import with_wide_enough_fields
from interlock.explorer.search import ErrorSightedError, Search, Sighting
from interlock.explorer.space import Space
from interlock.explorer.witnesses import trap_witness, witness
from interlock.semantics import Counterexample, Machine, Outcome, UndefinedError, UnsupportedError

_MOST_WARNINGS = 10
_MANY_VALUES = 200


def explore(machine: Machine, *, reduce: bool, timeout: float, megabytes: int, control: Control) -> Outcome:
    budget = Budget(timeout, megabytes, control)
    counts: list[int] = []

    def search(bits: int) -> Outcome:
        space = Space(machine, bits, reduce, budget)
        try:
            return _outcome(Search(space))
        finally:
            counts[:] = map(len, space.packing.values)

    try:
        _check_constants(machine)
        return with_wide_enough_fields(search)
    except UndefinedError as error:
        return Outcome(
            counterexamples=(Counterexample(Code.EVALUATION, (), span=error.span, reason=error.text),)
        )
    except UnsupportedError as error:
        message = f"the explorer does not support {error.text}"
        span = error.span or machine.protocol.algorithm.header
        return Outcome(
            budget.states, findings=(Finding(Code.INCOMPLETE, message, span, "only TLC can check this"),)
        )
    except BudgetError as error:
        message = f"the explorer stopped at {error}, after {counted(budget.states, 'state')}"
        return Outcome(budget.states, findings=(_cut_short(message, machine, counts),))


def _cut_short(message: str, machine: Machine, counts: Sequence[int]) -> Finding:
    """`counts` says how many values each slot has had."""
    count, slot = max(zip(counts, machine.layout.slots, strict=False), key=itemgetter(0), default=(0, None))
    if count > _MANY_VALUES and slot and slot.variable and not slot.target:
        detail = (
            f"{slot.title} has had {count:,} values; if it grows in a loop, the search is endless, "
            "so give that loop a limit, as in while (n < 3)"
        )
        return Finding(Code.INCOMPLETE, message, slot.variable.name.span, detail)
    detail = "a variable that grows in a loop makes the search endless; otherwise, try fewer agents or rounds"
    return Finding(Code.INCOMPLETE, message, machine.protocol.algorithm.header, detail)


def _check_constants(machine: Machine) -> None:
    for procedure in machine.protocol.algorithm.procedures:
        raise UnsupportedError("procedures", procedure.name.span)
    for assumption in machine.protocol.module.assumptions:
        try:
            holds = machine.evaluator.holds(assumption, machine.evaluator.scope(()))
        except IndexError:
            raise UndefinedError("an assumption cannot read a variable", assumption.span) from None
        if not holds:
            raise UndefinedError("this assumption is false", assumption.span)


def _outcome(search: Search) -> Outcome:
    error, complete = None, False
    try:
        search.run(search.space.machine.initial_states())
        complete = not search.trap
    except ErrorSightedError as sighted:
        error = sighted.sighting
    except BudgetError:
        if not search.trap:
            raise
    finally:
        search.space.budget.states = len(search.states)
    with search.space.budget.lifted():
        counterexamples = _counterexamples(search, error)
    return Outcome(len(search.states), counterexamples, complete=complete, finishes=search.finishes)


def _counterexamples(search: Search, error: Sighting | None) -> tuple[Counterexample, ...]:
    if error:
        return (witness(search, error),)
    if search.trap:
        return (trap_witness(search),)
    warnings = sorted(search.warnings.values(), key=lambda sighting: sighting.what.code is Code.CHANNEL_BOUND)
    return tuple(witness(search, each) for each in warnings[:_MOST_WARNINGS])
