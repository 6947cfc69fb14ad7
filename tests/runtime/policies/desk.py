"""A clerk `a` who may refund and then tells `b`, under the rules that a test gives."""

import asyncio
from contextlib import asynccontextmanager

from interlock.runtime.admission import admit
from interlock.runtime.api.monitor import monitor_of
from interlock.runtime.operations import Mode
from interlock.runtime.recording import Reader
from interlock.runtime.replay import Replay
from interlock.runtime.resume import resume
from tests.hazards.teams import link, team

MAY_REFUND = 'either { call_tool(refund, "k", r); send(ab, "go") } or { send(ab, "stop") }'
MUST_REFUND = 'call_tool(refund, "k", r) | send(ab, "go")'
AGENTS = [{"id": "a", "tools": ["look", "note"]}, {"id": "b", "tools": ["note", "ship"]}]


def rule(action, *tools, id=None, **more):
    return {"id": id or action, "action": action, **({"tools": tools} if tools else {}), **more}


def files(*rules, a=MAY_REFUND, b="receive(ab, msg)", **keys):
    keys = {"tools": [{"id": "refund"}], "agents": AGENTS, **keys}
    return team(a, b, channels=link("ab"), policies=rules, **keys)


class Desk:
    def __init__(self, path):
        self.path, self.ran = path, []
        self.tools = {name: self._tool(name) for name in ("refund", "look", "note", "ship")}

    def _tool(self, name):
        async def tool(**arguments):
            self.ran.append((name, arguments))
            return arguments

        return tool

    @asynccontextmanager
    async def open(self, *rules, mode="order", approvers=None, **parts):
        """Whatever a test does, its recording must replay, with no tool and nobody to ask."""
        admission = admit(files(*rules, **parts), force=True)
        session, _ = await resume(
            self.path, admission, mode=Mode(mode), tools=self.tools, approvers=approvers
        )
        self.session, monitor = session, monitor_of(session)
        self.a, self.b = monitor.agent("a"), monitor.agent("b")
        async with asyncio.timeout(30), monitor:
            yield monitor
        reader = Reader(self.path)
        assert Replay(reader).first_difference(reader) is None

    @property
    def rulings(self):
        """One for each call."""
        ended = (each for each in Reader(self.path) if each.policy and each.status != "running")
        return [(each.policy.action, *each.policy.rules) for each in ended]


def use(agent, tool, **arguments):
    return agent.call_tool(tool, arguments=arguments)
