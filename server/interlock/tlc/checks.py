"""The TLA+ that makes TLC check the built-in properties. None of it adds a variable, or a state.

A fault within a step calls `FAIL`, which has no value. TLC then stops with the trace so far, and
prints the arguments in its complaint. A failed `Assert` would give no trace in TLC 2.15.
"""

from collections.abc import Iterable, Iterator

from interlock.core import Code
from interlock.pluscal.expressions import Expr
from interlock.protocol import Protocol
from interlock.protocol.bookkeeping import DUE, MESSAGE, completed
from interlock.protocol.lints.safety import PRIVATE_PREFIX
from interlock.protocol.model import Invariant, Role, written_label
from interlock.protocol.standard import DONE, FREE, Op
from interlock.protocol.steps import changed_by
from interlock.tlc.renames import Renames
from interlock.tlc.strings import encoded
from interlock.topology import Channel, Resource, ResourceKind, Tool

FAIL = f"{PRIVATE_PREFIX}Fail"
ASSERT = f"{PRIVATE_PREFIX}Assert"
NEXT = f"{PRIVATE_PREFIX}Next"
BOUND = f"{PRIVATE_PREFIX}Bound"
ENDED = f"{PRIVATE_PREFIX}Ended"
FINISHES = f"{PRIVATE_PREFIX}Finishes"
STOP = f"{PRIVATE_PREFIX}Stop"
AT_END = {f"{PRIVATE_PREFIX}Unlocked": Code.ORPHAN_LOCK, f"{PRIVATE_PREFIX}Drained": Code.UNDRAINED_CHANNEL}

_AGENT, _MESSAGE, _INDEX, _TEXT = (
    f"{PRIVATE_PREFIX}{name}" for name in ("agent", "message", "index", "text")
)
_LABEL = f"{PRIVATE_PREFIX}Label"


def invariants(protocol: Protocol) -> dict[str, Invariant]:
    """By the name that TLC checks each under."""
    return {f"{PRIVATE_PREFIX}Invariant{i}": each for i, each in enumerate(protocol.properties.invariants)}


def formulas(protocol: Protocol) -> dict[str, Expr]:
    """The user's invariants and constraints, by the names that the private copy must define them under."""
    own = {f"{name}Formula": invariant.formula for name, invariant in invariants(protocol).items()}
    return own | _constraints(protocol)


def _constraints(protocol: Protocol) -> dict[str, Expr]:
    return {f"{PRIVATE_PREFIX}Constraint{i}": each for i, each in enumerate(protocol.properties.constraints)}


def settings(protocol: Protocol) -> str:
    """The cfg, from the last of its constants on."""
    checked = " ".join([STOP, *AT_END, *invariants(protocol), FINISHES])
    return f"Assert <- {ASSERT}\nINIT Init\nNEXT {NEXT}\nCONSTRAINT {BOUND}\nINVARIANTS {checked}\n"


def stop(states: int) -> str:
    """An invariant that fails at one state, counted in the order of the search; for 0, at none."""
    counting = f"{BOUND} => (TLCSet(2, TLCGet(2) + 1) /\\ TLCGet(2) # {states})"
    return f"ASSUME TLCSet(2, 0)\n{STOP} == {_of_a_state(counting if states else 'TRUE')}"


def prelude(secret: str) -> str:
    """What the algorithm itself needs, so it goes before the translation."""
    return (
        f'{FAIL}({_TEXT}, {_AGENT}) == <<"{secret}", {_TEXT}, {_AGENT}>>[0]\n'
        f"{ASSERT}({_INDEX}, {_TEXT}) == IF {_INDEX} THEN TRUE ELSE {_fail(Code.ASSERTION, _TEXT)}\n"
    )


def release(lock: str) -> str:
    """What `release_lock` assigns, in place of "FREE"."""
    return f'IF {lock} = self THEN "{FREE}" ELSE {_fail(Code.FOREIGN_RELEASE, "self")}'


def definitions(protocol: Protocol, renames: Renames, secret: str) -> str:
    topology, properties = protocol.topology, protocol.properties
    bound = [f"Len({variable}) <= {bound.most}" for variable, bound in properties.bounds.items()]
    bound += _constraints(protocol)
    unlocked, drained = AT_END
    resting = (_is_resting(protocol, agent.id, agent.service, renames) for agent in topology.agents)
    return "\n".join(
        [
            # ToString is the one way to tell a record from a string without an error.
            f"{_LABEL}({_MESSAGE}) == ToString(",
            f'  IF SubSeq(ToString({_MESSAGE}), 1, 1) \\notin {{"[", "("}} THEN {_MESSAGE}',
            f'  ELSE IF "label" \\in DOMAIN {_MESSAGE} THEN {_MESSAGE}.label ELSE FALSE)',
            _all(ENDED, [*resting, *(f"{tool.variable}.pending = {{}}" for tool in protocol.completing)]),
            _all(unlocked, (_same(lock.variable, f'"{FREE}"') for lock in topology.locks), premise=ENDED),
            _all(drained, (f"Len({channel.variable}) = 0" for channel in topology.channels), premise=ENDED),
            _all(BOUND, bound),
            *(f"{name} == {_of_a_state(f'{name}Formula')}" for name in invariants(protocol)),
            "ASSUME TLCSet(1, FALSE)",
            f'{FINISHES} == (~TLCGet(1) /\\ {ENDED} /\\ {BOUND}) => (TLCSet(1, TRUE) /\\ PrintT("{secret}"))',
            f"{NEXT} ==",
            *(f"  \\/ {_moves(protocol, role, renames)}" for role in protocol.roles),
            *(f"  \\/ {_completes(tool, renames)}" for tool in protocol.completing),
            f"  \\/ {ENDED} = TRUE /\\ UNCHANGED vars",
            "",
        ]
    )


def _fail(code: Code, agent: str) -> str:
    return f'{FAIL}("{code}", {agent})'


def _of_a_state(formula: str) -> str:
    """TLC refuses an invariant that reads no variable."""
    return f"IF TRUE THEN {formula} ELSE pc"


def _same(left: str, right: str) -> str:
    """Unlike `=`, this does not fail on values of different kinds."""
    return f"ToString({left}) = ToString({right})"


def _all(name: str, parts: Iterable[str], premise: str = "TRUE") -> str:
    return "\n  /\\ ".join([f"{name} == {premise} =>", "TRUE", *parts])


def _among(value: str, strings: Iterable[str]) -> str:
    return f"{value} \\in {{{', '.join(map(encoded, strings))}}}"


def _action(protocol: Protocol, role: Role, agent: str, renames: Renames) -> str:
    process = renames.action(role.process.name.name) + (f"({agent})" if role.process.is_set else "")
    procedures = (
        f"{renames.action(procedure.name.name)}({agent})" for procedure in protocol.algorithm.procedures
    )
    return "(" + " \\/ ".join([process, *procedures]) + ")"


def _is_resting(protocol: Protocol, agent: str, is_service: bool, renames: Renames) -> str:
    place, role = f"pc[{encoded(agent)}]", protocol.role_of[agent]
    waits = [
        " /\\ ".join(
            [
                f'{place} = "{renames.place(role, label)}"',
                *(f"Len({ch.variable}) = 0" for ch in step.awaited_channels),
            ]
        )
        for label, step in role.steps.items()
        if is_service and step.awaited_channels
    ]
    idle = " \\/ ".join(f"({wait})" for wait in waits)
    stuck = (
        f" \\/ (({idle}) /\\ ~ENABLED {_action(protocol, role, encoded(agent), renames)})" if waits else ""
    )
    return f'({place} = "{DONE}"{stuck})'


def _moves(protocol: Protocol, role: Role, renames: Renames) -> str:
    carries = protocol.topology.has_retractions
    checks = [check for target in _unproven(protocol, role) if (check := _keeps_to(target, carries))]
    return f"\\E {_among(_AGENT, role.agents)}: " + " /\\ ".join(
        [_action(protocol, role, _AGENT, renames), *checks]
    )


def _completes(tool: Tool, renames: Renames) -> str:
    name = tool.variable
    others = ", ".join(variable for variable in renames.variables if variable != name)
    change = f"{name}' = {' '.join(completed(name).split())} /\\ UNCHANGED <<{others}>>"
    return f"\\E {DUE} \\in {{{{{_INDEX}}} : {_INDEX} \\in {name}.pending}}: {change}"


def _unproven(protocol: Protocol, role: Role) -> Iterator[Channel | Resource]:
    """What the role might misuse in a way that the lints cannot rule out."""
    doubtful = set(protocol.assigned_directly)
    for operation in (operation for step in role.steps.values() for operation in step.operations):
        doubtful.update(protocol.shared.keys() & changed_by(operation)[1:])  # where a receive puts it
        if isinstance(channel := operation.target, Channel):
            sends = operation.op is Op.SEND
            is_computed = sends and not (operation.argument and written_label(operation.argument))
            if is_computed or not set(role.agents) <= set(channel.senders if sends else channel.receivers):
                doubtful.add(channel.variable)
    return (protocol.shared[variable] for variable in sorted(doubtful))


def _keeps_to(target: Channel | Resource, carries_basis: bool) -> str:
    """The same test of a step's effect that `semantics.moves` makes."""
    old, new = target.variable, f"{target.variable}'"
    if isinstance(target, Resource):
        if target.kind is ResourceKind.COUNTER:
            return ""
        free = _same(old, f'"{FREE}"')
        own = f"{_same(new, old)} \\/ {_same(old, _AGENT)} \\/ ({free} /\\ {_same(new, _AGENT)})"
        return f"(IF {own} THEN TRUE ELSE {_fail(Code.FOREIGN_RELEASE, _AGENT)})"
    sends = f"Len({new}) >= Len({old}) /\\ {_among(_AGENT, target.senders)}"
    receives = f"Len({new}) <= Len({old}) /\\ {_among(_AGENT, target.receivers)}"
    labels = ", ".join(f"ToString({encoded(label)})" for label in target.labels)
    message = f"{new}[{_INDEX}]" + f".{MESSAGE}" * carries_basis
    declared = f"\\A {_INDEX} \\in 1..Len({new}): {_LABEL}({message}) \\in {{{labels}}}"
    # Anyone's retraction changes what a message rests on, and nothing may assign such a channel directly.
    is_unchanged = f"Len({new}) = Len({old})" if carries_basis else f"{new} = {old}"
    return (
        f"(IF {is_unchanged} THEN TRUE"
        f" ELSE IF ~(({sends}) \\/ ({receives})) THEN {_fail(Code.WRONG_ENDPOINT, _AGENT)}"
        f" ELSE IF {declared} THEN TRUE ELSE {_fail(Code.UNDECLARED_LABEL, _AGENT)})"
    )
