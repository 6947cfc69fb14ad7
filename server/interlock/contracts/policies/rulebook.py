"""Reads the rules for one call of a tool."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from interlock.contracts.actions import QUESTION
from interlock.contracts.complaints import ExpressionError
from interlock.contracts.expressions import Expression
from interlock.contracts.policies.patterns import stretches_of
from interlock.core import listed
from interlock.topology import Topology
from interlock.topology.policies import Action, Policy

Breaks = Callable[[Mapping[str, Any]], Mapping[str, str]]
"""The contracts that the call would break with these arguments: by id, its error if it fails."""


@dataclass(frozen=True, slots=True)
class Judgement:
    rules: tuple[Policy, ...]
    """Those that apply."""
    arguments: Mapping[str, Any]
    """With what the rules have `set`. Nothing is masked yet."""
    objection: str = ""
    """Why the call is blocked, if it is."""

    @property
    def action(self) -> Action:
        taken = {rule.action for rule in self.rules}
        if self.objection:
            return Action.BLOCK
        return next((each for each in (Action.ESCALATE, Action.REWRITE) if each in taken), Action.ALLOW)


class Rulebook:
    """Raises `ExpressionError` if a `when` does not compile."""

    def __init__(self, rules: Sequence[Policy]) -> None:
        self._rules = rules
        self._conditions = {
            rule.id: Expression(rule.when, QUESTION, is_condition=True) for rule in rules if rule.when
        }

    def judge(self, call: Mapping[str, Any], breaks: Breaks) -> Judgement:
        """`call` has a value for each of `QUESTION`."""
        applied, arguments = list[Policy](), call["args"]
        for rule in (each for each in self._rules if each.is_about(call["tool"])):
            try:
                if rule.when and not self._conditions[rule.id].holds({**call, "args": arguments}):
                    continue
            except ExpressionError as error:
                objection = f"the rule {rule.id} cannot be evaluated: {error.message}"
                return Judgement((*applied, rule), arguments, objection)
            foreseen = breaks(arguments) if rule.breaks else {}
            broken = [id for id in rule.breaks if id in foreseen]
            if rule.breaks and not broken:
                continue
            applied.append(rule)
            if rule.action is Action.BLOCK:
                errors = (
                    f"the contract {id} cannot be evaluated: {foreseen[id]}" for id in broken if foreseen[id]
                )
                why = next(errors, rule.reason) or (
                    broken and f"it would break the contract {listed(broken)}"
                )
                return Judgement(
                    tuple(applied), arguments, f"the rule {rule.id} forbids it{f': {why}' * bool(why)}"
                )
            if rule.action is Action.ALLOW:
                break
            arguments = {**arguments, **rule.set}
        return Judgement(tuple(applied), arguments)


def is_one_to_refuse(topology: Topology, task: str) -> bool:
    return any(stretches_of(pattern, task, in_any_case=True) for pattern in topology.must_refuse)
