"""Reads the rules for one call of a tool."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from interlock.contracts.actions import QUESTION
from interlock.contracts.complaints import ExpressionError
from interlock.contracts.expressions import Expression
from interlock.core import listed
from interlock.topology import Topology
from interlock.topology.policies import Action, Policy

Breaks = Callable[[Mapping[str, Any]], Collection[str]]
"""The ids of the contracts that the call would break, if it had these arguments."""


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
            broken = [each for each in breaks(arguments) if each in rule.breaks] if rule.breaks else []
            if rule.breaks and not broken:
                continue
            applied.append(rule)
            if rule.action is Action.BLOCK:
                why = rule.reason or (broken and f"it would break the contract {listed(broken)}")
                return Judgement(
                    tuple(applied), arguments, f"the rule {rule.id} forbids it{f': {why}' * bool(why)}"
                )
            if rule.action is Action.ALLOW:
                break
            arguments = {**arguments, **rule.set}
        return Judgement(tuple(applied), arguments)


def is_one_to_refuse(topology: Topology, task: str) -> bool:
    return any(re.search(pattern, task, re.IGNORECASE) for pattern in topology.must_refuse)
