"""One step of a run, as expressions see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from interlock.contracts.expressions import Variable

CALL = (
    Variable("agent", "string", "The id of the agent that makes the call.", is_tag=True),
    Variable("tool", "string", "The tool that is called or issued. Empty on other steps.", is_tag=True),
    Variable("args", "map<string,dyn>", "The tool's arguments. On other steps, the operation's."),
    Variable("operation", "string", "The call, such as call_tool or send_message.", is_tag=True),
    Variable("claims", "list<dyn>", "What the agent asserts: each has text and sources."),
    Variable("untrusted", "bool", "Whether the agent marked the call as carrying untrusted input."),
    Variable("refusal", "string", "Why the agent declines its task. Empty if it does not."),
    Variable("step", "int", "The step's number in the recording."),
)
"""What is known before a call is carried out."""

QUESTION = (*CALL, Variable("tainted", "bool", "Whether the agent has taken in untrusted input."))
"""What the `when` of a policy's rule sees."""

STEP = (
    *CALL,
    Variable("result", "dyn", "What the tool returned, or null if it failed. On other steps, the reply."),
    Variable("status", "string", "The reply's status: for a tool, ok, timeout or error.", is_tag=True),
    Variable("channel", "string", "The channel of a send or receive. Empty on other steps.", is_tag=True),
    Variable("label", "string", "The label of a message. Empty on other steps.", is_tag=True),
    Variable("resource", "string", "The lock, counter or store used. Empty on other steps.", is_tag=True),
)


class Impact(Enum):
    NONE = auto()
    """It was rejected or blocked, or waited in vain. It takes a step's time, and matches no contract."""
    UNSURE = auto()
    """A tool ran, and failed or timed out. It can break a contract, but cannot fulfil one."""
    DONE = auto()


@dataclass(frozen=True)
class Action:
    """A call that has ended. `vars(action)` has a value for each of `STEP`."""

    step: int
    agent: str
    operation: str
    tool: str = ""
    args: Mapping[str, Any] = field(default_factory=dict)
    result: Any = None
    status: str = "ok"
    channel: str = ""
    label: str = ""
    resource: str = ""
    claims: Sequence[Mapping[str, Any]] = ()
    untrusted: bool = False
    refusal: str = ""
    impact: Impact = Impact.DONE
    began: int = 0
    """The step at which its tool started, if that was an earlier one."""
    failed: int = 0
    """The step at which its tool failed, if that was an earlier one."""

    @property
    def words(self) -> str:
        """Such as `clerk's call of refund`."""
        return f"{self.agent}'s call of {self.tool or self.operation}"
