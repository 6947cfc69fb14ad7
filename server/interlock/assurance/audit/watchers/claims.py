"""`unsupported-claim`: a claim with no source that holds up reaches another agent, through the links."""

from collections.abc import Iterator
from dataclasses import dataclass

from interlock.assurance.audit.breaches import Breach, Report, Watcher, quoted
from interlock.assurance.audit.deeds import Deed
from interlock.assurance.audit.results import ClaimTally
from interlock.contracts import Impact, Sources
from interlock.core import Code
from interlock.runtime.ownership import USES
from interlock.runtime.recording import Claim

_OF_RESOURCES = ("acquired", "released")
"""Their links say who had the lock before, and carry nothing that an agent could read."""


@dataclass(frozen=True, slots=True)
class _Bearer:
    """A step with unsupported claims, or that depends on one, which no other agent has depended on yet."""

    agent: str
    claims: tuple[Claim, ...]
    links: tuple[int, ...]


class Claims(Watcher):
    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self._made = self._unsupported = self._carried = 0
        self._sources = Sources()
        self._hearsay: dict[int, int] = {}
        """The steps that only pass an unsupported claim on, each with the one that it has it from, or 0."""
        self._bearers: dict[int, _Bearer] = {}

    @property
    def tally(self) -> ClaimTally:
        return ClaimTally(self._made, self._unsupported, self._carried)

    def see(self, deed: Deed) -> None:
        record, action = deed.record, deed.action
        if action:
            self._sources.see(action)
            if action.impact is Impact.NONE:
                return
        if record.repeats:
            if record.repeats in self._hearsay:
                self._hearsay[record.step] = record.repeats
        elif record.claims or (record.links and self._unsupported):
            self._follow(deed)

    def _follow(self, deed: Deed) -> None:
        record = deed.record
        step, agent = record.step, record.agent
        links = () if deed.status in _OF_RESOURCES else record.links
        # A call that waits, or runs a tool, has its claims on each of its records.
        claims = record.claims if deed.is_done else ()
        weak = tuple(claim for claim in claims if not self._is_supported(claim, deed.began))
        self._made += len(claims)
        self._unsupported += len(weak)
        heard = next((link for link in links if link in self._hearsay), 0)
        is_evidence = record.operation in USES or deed.ends is not None or len(weak) < len(claims)
        if (weak or heard) and not is_evidence:
            self._hearsay[step] = heard
        for link in links:
            if link in self._bearers and self._bearers[link].agent != agent:
                self._carry(link, deed)
        own = tuple(link for link in links if link in self._bearers)
        if own or weak:
            self._bearers[step] = _Bearer(agent, weak, own)

    def _is_supported(self, claim: Claim, made: int) -> bool:
        return any(
            self._sources.is_source(each, made) and each not in self._hearsay for each in claim.sources
        )

    def _carry(self, link: int, reader: Deed) -> None:
        """Each bearer is dropped as it is visited, so none is visited twice."""
        pending, onward = [link], {link: reader.record.step}
        while pending:
            step = pending.pop()
            if bearer := self._bearers.pop(step, None):
                pending += bearer.links
                onward.update((each, step) for each in bearer.links if each not in onward)
                self._carried += len(bearer.claims)
                for claim in bearer.claims:
                    self._breach(step, bearer.agent, claim, reader.record.agent, self._route(step, onward))

    def _breach(self, step: int, agent: str, claim: Claim, reader: str, route: Iterator[int]) -> None:
        lack = "no source that holds up" if claim.sources else "no source"
        message = f"{agent} claims {quoted(claim.text)} with {lack}, and it reaches {reader}"
        self.report(Breach(Code.UNSUPPORTED_CLAIM, step, agent, message, causes=route))

    def _route(self, claimed: int, onward: dict[int, int]) -> Iterator[int]:
        """Back to where the hearsay began, and on to the other agent."""
        for following in (self._hearsay, onward):
            step = claimed
            while step := following.get(step, 0):
                yield step
