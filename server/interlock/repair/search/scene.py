"""What a counterexample tells the strategies: who did what, who holds what, and who waits for what."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from interlock.core import EventKind, Finding, Span, Step, Trace
from interlock.pluscal import tree
from interlock.protocol import steps
from interlock.protocol.model import Role
from interlock.protocol.standard import Op
from interlock.repair.flow import act_of, assigned_by, is_wait, operation_of
from interlock.repair.grounds import is_receive
from interlock.repair.search.outline import Place, Side, acquire_of, places, release_of
from interlock.repair.search.rewriting import Rewriter
from interlock.repair.version import Version
from interlock.topology import Channel, Resource, tla_name


class Scene:
    def __init__(self, version: Version, finding: Finding) -> None:
        self.version, self.finding, self.protocol = version, finding, version.protocol
        self.trace = finding.trace or Trace(self.protocol.agents, ())
        self.rewriter = Rewriter(self.protocol.module)
        self.places = {role: places(role) for role in self.protocol.roles}

    def role(self, agent: str) -> Role:
        return self.protocol.role_of[agent]

    def taken_by(self, agent: str) -> list[Step]:
        return [step for step in self.trace.steps if step.agent == agent and not step.is_completion]

    def labels_of(self, agent: str) -> list[str]:
        """The steps that the agent took, and the one that it stands at."""
        taken = self.taken_by(agent)
        standing = taken[-1].then if taken else self.trace.starts.get(agent)
        waiting = [wait.span for wait in self.trace.waits if wait.agent == agent] + (
            [standing] if standing else []
        )
        here = [
            label for label, step in self.role(agent).steps.items() if any(_has(step, s) for s in waiting)
        ]
        return [step.label for step in taken] + here[:1]

    def since_taking(self, agent: str, resource: Resource) -> list[str]:
        """The same, from the step in which it last took or released a resource."""
        taken = self.taken_by(agent)
        uses = [
            index for index, step in enumerate(taken) if any(e.target == resource.id for e in step.events)
        ]
        return self.labels_of(agent)[uses[-1] if uses else 0 :]

    @cached_property
    def holdings(self) -> list[tuple[str, Resource]]:
        """Where the trace ends. A counter's taker holds it until it releases one itself."""
        resources = {resource.id: resource for resource in self.protocol.topology.resources}
        held: list[tuple[str, Resource]] = []
        for step in self.trace.steps:
            for event in (each for each in step.events if each.target in resources):
                pair = step.agent, resources[event.target]
                if event.kind is EventKind.ACQUIRE:
                    held.append(pair)
                elif pair in held:
                    held.remove(pair)
        return list(dict.fromkeys(held))

    @cached_property
    def waits(self) -> list[tuple[str, str, list[Channel | Resource]]]:
        """Each stuck agent, the label that it stands at, and what it could take there."""
        found = []
        for wait in self.trace.waits:
            for label in self.labels_of(wait.agent)[-1:]:
                start = self.role(wait.agent).steps[label].start
                nodes = steps.reachable(start, steps.can_block)
                found.append((wait.agent, label, [node.target for node in nodes if steps.can_block(node)]))
        return found

    @cached_property
    def culprit(self) -> tuple[str, Place] | None:
        """The agent and the statement that the finding points at."""
        span, agents = self.finding.span, [step.agent for step in reversed(self.trace.steps)]
        for agent in (*agents, *self.protocol.agents):
            around = [
                p
                for p in self.places[self.role(agent)]
                if p.side is Side.AFTER and p.statement.span.contains(span)
            ]
            if around:
                return agent, around[0]
        return None

    @cached_property
    def subject(self) -> Channel | Resource | None:
        """The channel or resource of the statement that the finding points at."""
        events = (event for step in reversed(self.trace.steps) for event in step.events)
        named = [tla_name(event.target) for event in events if event.span.start == self.finding.span.start]
        operation = operation_of(self.culprit[1].statement) if self.culprit else None
        return next(
            filter(None, map(self.protocol.shared.get, [*(operation[1:] if operation else ()), *named])), None
        )

    def is_placeholder(self, statement: tree.Statement) -> bool:
        """A `skip` that stands for nothing is a likely place for a statement that is missing."""
        return isinstance(statement, tree.Skip) and "domain:" not in self.version.remark(statement.span)

    def takes(self, role: Role, statement: tree.Statement, resource: Resource) -> bool:
        """Itself, or through a macro."""
        return (acquire_of(resource), resource.variable) in self._operations(role, statement)

    def releases(self, role: Role, statement: tree.Statement, resource: Resource) -> bool:
        return (release_of(resource), resource.variable) in self._operations(role, statement)

    def held_at(self, role: Role, statement: tree.Statement) -> frozenset[str]:
        """The variables of the resources that are held there on every path."""
        holdings = self.version.flow(role).holdings
        return next(
            (holdings[each].held for each in self.expansion(role, statement) if each in holdings),
            frozenset(),
        )

    def _operations(self, role: Role, statement: tree.Statement) -> list[tuple[Op, str] | None]:
        own = (each for each in self.expansion(role, statement) if each.span == statement.span)
        return [operation_of(each) for each in own]

    def may_wait(self, role: Role, statement: tree.Statement) -> bool:
        """For a message, a resource, a write or an effect."""
        parts = self.expansion(role, statement)
        return any(is_wait(each) or ((found := act_of(each)) and found[0].waits) for each in parts)

    def awaits_message(self, role: Role, statement: tree.Statement) -> bool:
        return any(map(is_receive, self.expansion(role, statement)))

    def expansion(self, role: Role, statement: tree.Statement) -> Iterator[tree.Statement]:
        """What a written statement and those in it come to in the flow, in the order of the text."""
        return (each for each in self.version.flow(role).label_of if statement.span.contains(each.span))

    def place_of(self, role: Role, statement: tree.Statement) -> Place:
        """After a statement as it is written, or after the call of the macro that it comes from."""
        own = (place for place in self.places[role] if place.statement.span == statement.span)
        return max(own, key=lambda place: place.side is Side.AFTER)

    def label_at(self, role: Role, statement: tree.Statement) -> tree.Label:
        name = self.place_of(role, statement).label
        labels = (each for each in tree.statements(role.process.body) if isinstance(each, tree.Label))
        return next(each for each in labels if each.name == name)

    def written_where(self, role: Role, test: Callable[[tree.Statement], bool]) -> list[tree.Statement]:
        """The statements that pass a test, or call a macro that does."""
        spans = {each.span for each in self.version.flow(role).label_of if test(each)}
        return [each for each in tree.statements(role.process.body) if each.span in spans]

    def mentioning(self, role: Role, variables: Collection[str]) -> list[tree.Statement]:
        names = self.version.names
        return self.written_where(role, lambda each: not names(tree.expressions(each)).isdisjoint(variables))

    def readers(self, role: Role, variable: str) -> list[tree.Statement]:
        """Those of the flow that look at a variable, and do not set it."""
        own = (each for each in self.version.flow(role).label_of if variable not in assigned_by(each))
        return [each for each in own if variable in self.version.names(tree.expressions(each))]

    def users(self, target: Channel | Resource) -> Iterator[str]:
        for agent, role in self.protocol.role_of.items():
            if any(each.target is target for step in role.steps.values() for each in step.operations):
                yield agent


def _has(step: steps.StepGraph, span: Span) -> bool:
    sites = (node.site for node in step.nodes if not isinstance(node, steps.Jump))
    return step.span.start == span.start or any(site.start == span.start for site in sites)
