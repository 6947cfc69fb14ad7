"""Claude as every agent of a protocol."""

from collections.abc import Mapping
from contextlib import AsyncExitStack
from functools import partial

from interlock.llm import Limits, ModelError, ModelSettings, Tokens
from interlock.llm.client import Client
from interlock.llm.conversation import Conversation
from interlock.runtime.claude.driver import Driver
from interlock.runtime.claude.verifier import Verifier
from interlock.runtime.monitor import RunResult, Session
from interlock.runtime.offer import Offer
from interlock.runtime.toolbox import Toolbox, functions_of


class Team:
    """Raises ModelError at once if there is no key, so that no run is begun for nothing."""

    def __init__(
        self, prompts: Mapping[str, str], task: str, toolbox: Toolbox, limits: Limits, settings: ModelSettings
    ) -> None:
        self._prompts, self.task, self._toolbox, self._limits = prompts, task, toolbox, limits
        self._clients = {agent: Client(settings) for agent in prompts}
        self.functions = functions_of(toolbox)
        """The `tools` that its monitor must be given."""
        self.verifier = Verifier()
        self._drivers: list[Driver] = []
        for client in self._clients.values():
            client.connect()

    @property
    def failures(self) -> list[ModelError]:
        return [driver.failure for driver in self._drivers if driver.failure]

    @property
    def turns(self) -> int:
        return sum(client.rounds for client in self._clients.values())

    @property
    def tokens(self) -> Tokens:
        return sum((client.tokens for client in self._clients.values()), self.verifier.tokens)

    async def run(self, session: Session) -> RunResult:
        async def live(agent: str) -> None:
            offer = Offer(session, agent, self._toolbox, retries=False)
            instructions = offer.instructions(self._prompts[agent])
            conversation = Conversation(self._clients[agent], instructions, [*offer.forms], self._limits)
            self._drivers.append(driver := Driver(offer, conversation))
            await driver.live(self.task)

        async with AsyncExitStack() as clients:
            for client in self._clients.values():
                await clients.enter_async_context(client)
            return await session.run({agent: partial(live, agent) for agent in self._clients})
