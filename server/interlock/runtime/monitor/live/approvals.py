"""Asks a person or a verifier about a call. Whatever is not a yes is a no."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from interlock.core import listed
from interlock.runtime.monitor.live.tools import is_cancellation, value_of
from interlock.topology.policies import Approver, Policy


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    """A call that a rule has escalated. Its `arguments` are an agent's words, and may be meant to mislead."""

    agent: str
    tool: str
    arguments: Mapping[str, Any]
    """As the tool would get them."""
    rule: str
    reason: str
    """The rule's."""
    tainted: bool
    """The agent has taken in untrusted input."""


Approvers = Mapping[str, Callable[[Question], bool | str | Awaitable[bool | str]]]
"""By `Approver`. Only True is a yes, and a string says why not."""


class NoAnswerError(Exception):
    """An approver of ours could get no answer, for this reason."""


def check_approvers(approvers: object) -> None:
    if not (
        isinstance(approvers, Mapping)
        and all(k in list(Approver) and callable(v) for k, v in approvers.items())
    ):
        raise TypeError(f"approvers must map {listed(Approver, 'or')} to a function")


async def refusal_of(approvers: Approvers, rule: Policy, question: Question) -> str:
    """Empty for a yes."""
    if rule.to not in approvers:
        return f"this run has no {rule.to} to ask"
    limit = asyncio.timeout(rule.timeout)
    try:
        async with limit:
            refusal = _heard(rule.to, await value_of(partial(approvers[rule.to], question), {}))
    except NoAnswerError as error:
        refusal = f"the {rule.to} gave no answer: {error}"
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if is_cancellation(error):
            raise
        refusal = f"asking the {rule.to} failed: {type(error).__name__}: {error}"
    return f"the {rule.to} gave no answer within {rule.timeout} s" if limit.expired() else refusal


def _heard(approver: Approver, answer: object) -> str:
    if answer is True:
        return ""
    if isinstance(answer, str | bool):
        return f"the {approver} said no" + (f": {answer}" if answer else "")
    return f"the {approver}'s answer was {type(answer).__name__}, not True"
