"""Claude as every agent of a stress test. The SDK takes seconds to import, so this loads only on demand."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from interlock.assurance.stress.stage import Stage
from interlock.assurance.stress.teams import Cast, UnavailableError, afresh, approvers_in
from interlock.core import Code, Finding, FindingError, Source
from interlock.llm import Failure, Limits, ModelError, ModelSettings, Tokens
from interlock.runtime.claude.team import Team
from interlock.runtime.monitor import RunResult
from interlock.runtime.monitor.live.approvals import Approvers
from interlock.runtime.toolbox import TOOL_TIMEOUT, Toolbox, imported, toolbox_of
from interlock.topology import Topology
from interlock.topology.policies import Approver

_OWN_DOING = Failure.REFUSAL, Failure.TRUNCATED
"""A fault can bring these about. Any other failure is the service's."""


class ClaudeTeam:
    name, patience = "claude", TOOL_TIMEOUT

    def __init__(self, topology: Topology, prompts: Mapping[str, str], tools: Path | None) -> None:
        self._topology, self._prompts, self._tools = topology, prompts, tools
        self.tokens: Tokens | None = None

    @contextmanager
    def cast(self, task: str, seed: int) -> Iterator[Cast]:
        async def play(stage: Stage) -> RunResult:
            outcome = await team.run(stage)
            if outage := next((each for each in team.failures if each.failure not in _OWN_DOING), None):
                raise UnavailableError(str(outage))
            return outcome

        with afresh(*filter(None, [self._tools])):
            toolbox: Toolbox = {}
            approvers: Approvers = {}
            if self._tools:
                module = imported(self._tools)
                toolbox = toolbox_of(module, self._tools, self._topology)
                approvers = approvers_in(module, self._tools)
            try:
                team = Team(self._prompts, task, toolbox, Limits(), ModelSettings())
            except ModelError as error:
                advice = "--simulate and --agents need no model"
                raise FindingError(
                    Finding(Code.CANNOT_RUN, str(error), Source("", "").span(), advice)
                ) from None
            approvers = {Approver.VERIFIER: team.verifier.verify, **approvers}
            try:
                yield Cast(team.functions, play, reads_task=True, approvers=approvers)
            finally:
                self.tokens = (self.tokens or Tokens()) + team.tokens
