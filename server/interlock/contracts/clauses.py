"""The expressions of one contract, asked about a step."""

from interlock.contracts.actions import STEP, Action
from interlock.contracts.complaints import ExpressionError
from interlock.contracts.expressions import Expression
from interlock.contracts.keys import NO_KEY, Key, key_of
from interlock.core import Span
from interlock.topology import Contract, ContractKind, Formula


class ClauseError(Exception):
    def __init__(self, name: str, formula: Formula | None, action: Action, problem: Exception) -> None:
        super().__init__(f'"{name}" fails on {action.words}: {problem}')
        self.span: Span | None = formula.span if formula else None


class Clauses:
    """Each method raises `ClauseError` if its expression has no fit value."""

    def __init__(self, contract: Contract) -> None:
        self._contract = contract
        # Equal masks mean equal values, which is all that an order needs. A limit needs the converse too,
        # and a value's mask changes at a resume, or once the value is seen in a masked field.
        key_masks = contract.masks if contract.kind is ContractKind.AT_MOST else ()
        self._when = _compiled(contract.when, contract.masks)
        self._condition = _compiled(contract.condition, contract.masks)
        self._key = _compiled(contract.key, key_masks)

    def applies(self, action: Action) -> bool:
        try:
            return self._when is None or self._when.holds(vars(action))
        except ExpressionError as error:
            raise ClauseError("when", self._contract.when, action, error) from None

    def matches(self, action: Action) -> bool:
        assert self._condition
        try:
            return self._condition.holds(vars(action))
        except ExpressionError as error:
            raise ClauseError(self._contract.kind, self._contract.condition, action, error) from None

    def key(self, action: Action) -> Key:
        try:
            return key_of(self._key.value(vars(action))) if self._key else NO_KEY
        except (ExpressionError, ValueError) as error:
            raise ClauseError("key", self._contract.key, action, error) from None


def _compiled(formula: Formula | None, masks: tuple[str, ...]) -> Expression | None:
    return Expression(formula.text, STEP, masks=masks) if formula else None
