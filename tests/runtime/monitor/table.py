"""A referee for tests, which keeps every record and each agent's last reply."""

from interlock.protocol import analyse
from interlock.runtime.monitor import Call, Referee
from interlock.runtime.operations import OPERATIONS
from tests.workspaces import workspace


def protocol_of(made):
    analysis = analyse(made)
    assert analysis.protocol, analysis.findings
    return analysis.protocol


def table(processes, mode="order", functions=(), **parts):
    return Table(protocol_of(workspace(processes, **parts)), mode, {"tools": list(functions)})


class Table:
    """`table.ann.acquire_lock("page")` makes a call, and gives its reply, or None while it has none."""

    def __init__(self, protocol, mode="order", settings=None):
        self.referee = Referee(protocol, mode, settings)
        self.records = []
        self.replies = {}

    def __getattr__(self, agent):
        assert agent in self.referee.protocol.agents, agent
        return _Caller(self, agent)

    def call(self, agent, operation, arguments=None, **notes):
        self.replies[agent] = None
        return self.befall(agent, operation, arguments, **notes)

    def befall(self, agent, operation, arguments=None, **notes):
        self.records += self.referee.apply(Call(agent, operation, arguments or {}, **notes))
        self.replies |= dict(self.referee.answers)
        return self.replies.get(agent)

    @property
    def running(self):
        """The record of each tool that has started and not replied."""
        replied = {each.arguments["step"] for each in self.records if each.operation == "tool_reply"}
        return [each for each in self.records if each.status == "running" and each.step not in replied]

    def reply(self, start=None, outcome="ok", **more):
        start = start or self.running[0]
        return self.befall(start.agent, "tool_reply", {"step": start.step, "outcome": outcome, **more})

    @property
    def codes(self):
        return [finding.code.value for finding in self.referee.findings]

    def snapshot(self):
        """All that a later call could depend on."""
        world = self.referee.world
        positions = {agent: list(own) for agent, own in world.order.positions.items()}
        return world.floor.state, world.order.state, positions, dict(world.order.claims)


class _Caller:
    def __init__(self, table, agent):
        self._table, self._agent = table, agent

    @property
    def last(self):
        return self._table.replies[self._agent]

    def __getattr__(self, operation):
        names = [each.name for each in OPERATIONS[operation].parameters]

        def call(*given, call_id=None, **named):
            arguments = dict(zip(names, given, strict=False)) | named
            return self._table.call(self._agent, operation, arguments, call_id=call_id)

        return call
