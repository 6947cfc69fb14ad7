"""A service may never finish, so what waits for every agent to finish may never apply."""

from collections.abc import Iterator

from interlock.core import Code, Finding, Note, listed
from interlock.protocol.model import Protocol
from interlock.protocol.standard import DONE


def service_findings(protocol: Protocol) -> Iterator[Finding]:
    services = [agent for agent in protocol.topology.agents if agent.service and agent.id in protocol.role_of]
    resting = [a for a in services if any(s.awaited_channels for s in protocol.role_of[a.id].steps.values())]
    endless = [
        a for a in services if all(DONE not in s.next_labels for s in protocol.role_of[a.id].steps.values())
    ]
    for invariant in protocol.properties.invariants if endless or resting else ():
        if invariant.when_done:
            culprits = endless or resting
            names = listed(agent.id for agent in culprits)
            outcome = (
                "never applies" if endless else "is skipped in runs that end with a service still waiting"
            )
            yield Finding(
                Code.VACUOUS_INVARIANT,
                f"this part of {invariant.name} {outcome}",
                invariant.formula.span,
                f'it waits for {names} to finish too; name only the others, as in pc[A] = "Done" => ...',
                notes=tuple(Note(agent.span, f"{agent.id} is a service") for agent in culprits),
            )
