"""What the referee keeps for one agent."""

from dataclasses import dataclass, field

from interlock.runtime.monitor.calls import Call, RejectionError, Reply
from interlock.runtime.monitor.gate.requests import clipped
from interlock.runtime.monitor.state.journal import Answer

_CORRECTIONS = 3


@dataclass(slots=True)
class Seat:
    call: Call | None = None
    """Its own call that has no answer yet."""
    step: int = 0
    """The record of that call."""
    took_effect: bool = False
    """Of its last call that has an answer."""
    is_done: bool = False
    misses: int = 0
    answered: dict[str, tuple[Call, Reply, int]] = field(default_factory=dict)
    """By call id."""

    def repeated(self, call: Call) -> Answer | None:
        """The answer to a retry of a call that has taken effect."""
        if call.call_id not in self.answered:
            return None
        first, reply, step = self.answered[call.call_id]
        if (first.operation, first.arguments) != (call.operation, call.arguments):
            message = f"the call_id {clipped(call.call_id)} belongs to another call, at step {step}"
            raise RejectionError("bad_call", message)
        return Answer(reply, links=[step], repeats=step)

    def turned_back(self, rejection: RejectionError) -> Reply:
        """Counts the calls in a row that the protocol does not allow."""
        reply = dict(rejection.reply)
        if reply["error"] in ("out_of_order", "cannot_terminate"):
            self.misses += 1
            reply["correction_attempt"] = self.misses
            if self.misses >= _CORRECTIONS:
                reply["error"] = "correction_limit"
        return reply
