"""Gets a ruling for each call that the checkpoint holds: from the rules, and from whoever they ask."""

import asyncio
import json
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from interlock.contracts.policies import Judgement, Rulebook, revealed
from interlock.runtime.monitor.calls import Call
from interlock.runtime.monitor.gate.checkpoint import Review
from interlock.runtime.monitor.live.approvals import Approvers, Question, refusal_of
from interlock.runtime.monitor.live.masks import Masks
from interlock.runtime.monitor.live.tools import Tools, problem_with
from interlock.runtime.monitor.referee.referee import Referee
from interlock.runtime.recording import Ruling
from interlock.topology.policies import Action, Policy


@dataclass(slots=True)
class _Case:
    """One call. It may be reviewed again after a wait, and nobody should be asked the same thing twice."""

    call: Call
    approved: set[tuple[str, str]] = field(default_factory=set)
    """Each rule that has had a yes, with the arguments that it was for."""
    asking: asyncio.Task[None] | None = None
    ruling: Ruling | None = None
    """What it comes to if the open question gets no yes."""
    is_withdrawn: bool = False


class Guard:
    """`wake` is called when a question has been answered, and so a ruling may be `due`."""

    def __init__(
        self, referee: Referee, masks: Masks, tools: Tools, approvers: Approvers, wake: Callable[[], None]
    ) -> None:
        self._referee, self._masks, self._tools = referee, masks, tools
        self._approvers, self._wake = approvers, wake
        self._reviews = referee.checkpoint.reviews
        self._rulebook = Rulebook(referee.protocol.topology.policies)
        self._cases: dict[str, _Case] = {}

    @property
    def questions(self) -> list[asyncio.Task[None]]:
        """Those that are open."""
        return [case.asking for case in self._cases.values() if case.asking]

    def due(self) -> Call | None:
        """The next ruling that can be given. The referee must have it before the next is asked for."""
        for agent in [agent for agent, case in self._cases.items() if case.asking]:
            if agent not in self._reviews:
                self.withdraw(agent, "its agent is gone")
        for agent, review in self._reviews.items():
            if agent not in self._cases or self._cases[agent].call is not review.call:
                self._cases[agent] = _Case(review.call)
            case = self._cases[agent]
            if not case.asking and (ruling := self._ruling(review, case)):
                return ruling
        return None

    def withdraw(self, agent: str, reason: str) -> None:
        if (case := self._cases.get(agent)) and case.asking:
            case.asking.cancel()
            case.is_withdrawn = True
            _refuse(case, f"there was no answer before {reason}")

    def close(self) -> None:
        for agent in self._cases:
            self.withdraw(agent, "the monitor closed")

    def _ruling(self, review: Review, case: _Case) -> Call | None:
        if case.ruling and case.is_withdrawn:
            return review.ended_by(case.ruling, interrupted=True)
        if case.ruling:
            return self._ending(review, case.ruling)
        judgement = self._judge(review)
        ruling = Ruling(judgement.action, tuple(rule.id for rule in judgement.rules), judgement.objection)
        if judgement.objection:
            return self._ending(review, ruling)
        arguments = self._masks.for_tool(judgement.arguments, ruling.rules)
        is_changed = json.dumps(arguments) != json.dumps(revealed(review.arguments))
        problem = is_changed and problem_with(self._referee.protocol, self._tools, review.tool, arguments)
        if problem:
            return self._ending(review, Ruling(Action.BLOCK, ruling.rules, f"once rewritten, {problem}"))
        for rule in (each for each in judgement.rules if each.action is Action.ESCALATE):
            ruling = replace(ruling, approved=True)
            if (asked := (rule.id, json.dumps(arguments))) not in case.approved:
                question = Question(
                    agent=review.call.agent,
                    tool=review.tool,
                    arguments=deepcopy(arguments),
                    rule=rule.id,
                    reason=rule.reason,
                    tainted=self._is_tainted(review),
                )
                case.ruling, case.asking = ruling, asyncio.create_task(self._ask(case, rule, question, asked))
                return None
        return self._ending(review, ruling, arguments if is_changed else None)

    def _ending(self, review: Review, ruling: Ruling, arguments: Mapping[str, Any] | None = None) -> Call:
        ruling = replace(ruling, reason=self._masks.hidden(ruling.reason))
        return review.ended_by(ruling, arguments=self._masks.hidden(arguments))

    async def _ask(self, case: _Case, rule: Policy, question: Question, asked: tuple[str, str]) -> None:
        refusal = await refusal_of(self._approvers, rule, question)
        if case.asking is not asyncio.current_task():  # It was withdrawn, and the approver took no notice.
            return
        if refusal:
            _refuse(case, f"the rule {rule.id} needs a yes, and {refusal}")
        else:
            case.approved.add(asked)
            case.asking = case.ruling = None
        self._wake()

    def _judge(self, review: Review) -> Judgement:
        call = review.call
        known = {
            "agent": call.agent,
            "tool": review.tool,
            "operation": call.operation,
            "args": review.arguments,
            "claims": [asdict(claim) for claim in call.claims],
            "untrusted": call.untrusted,
            "refusal": call.refusal or "",
            "step": review.step,
        }

        def breaks(arguments: Mapping[str, Any]) -> dict[str, str]:
            assert self._referee.contracts
            return self._referee.contracts.would_break(known | {"args": self._masks.hidden(arguments)})

        return self._rulebook.judge(revealed(known) | {"tainted": self._is_tainted(review)}, breaks)

    def _is_tainted(self, review: Review) -> bool:
        return self._referee.checkpoint.taint.source(review.call.agent) is not None


def _refuse(case: _Case, reason: str) -> None:
    assert case.ruling
    case.asking, case.ruling = None, replace(case.ruling, approved=False, reason=reason)
