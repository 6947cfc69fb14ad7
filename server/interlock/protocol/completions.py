"""The moves in which an issued effect completes by itself, between the steps of the agents.

The macros let an effect complete at once or at `await_effects`. That shows an invariant every combination of
complete and pending effects. But a process that looks at a tool's effects can tell more: it can see one
pending, act on that, and have it complete afterwards. Only for such a tool are these moves added.
"""

from collections.abc import Mapping
from dataclasses import replace

from interlock.core import Span
from interlock.pluscal import tree
from interlock.pluscal.expressions import Apply, Expr, Literal, Name, walk
from interlock.protocol import steps
from interlock.protocol.acts import Act
from interlock.protocol.bookkeeping import completion
from interlock.protocol.model import Protocol, Role
from interlock.protocol.standard import DONE
from interlock.protocol.vocabulary import parsed
from interlock.topology import Tool


def with_completions(protocol: Protocol) -> Protocol:
    issues = {role: _first_issues(role) for role in protocol.roles}
    if not any(issues.values()):
        return protocol
    watched = _watched(protocol)
    roles = (
        replace(
            role, completions=_graphs(role, {tool: own[tool] for tool in own if tool.variable in watched})
        )
        for role, own in issues.items()
    )
    return replace(protocol, roles=tuple(roles))


def _first_issues(role: Role) -> dict[Tool, Span]:
    found: dict[Tool, Span] = {}
    for action in (action for step in role.steps.values() for action in step.actions):
        if action.act is Act.ISSUE and isinstance(action.target, Tool):
            found.setdefault(action.target, action.site)
    return found


def _watched(protocol: Protocol) -> set[str]:
    """The variables whose `.ran` or `.ran_twice` decides what a process does, or where the search stops."""
    pending: list[Expr] = list(protocol.properties.constraints)
    for step in (step for role in protocol.roles for step in role.steps.values()):
        pending += (e for node in step.nodes if node not in step.bookkeeping for e in steps.expressions(node))
        pending += (each for action in step.actions for each in (action.argument, action.output) if each)
        pending += (operation.argument for operation in step.operations if operation.argument)
        if any(isinstance(node, steps.Transfer) for node in step.nodes):
            return set(protocol.records)  # The graph does not hold a procedure's arguments.
    found, unfolded = set(), set()
    for part in (part for expr in pending for part in walk(expr)):
        match part:
            case Apply(form="index", arguments=(Name(name=name), Literal(value="ran" | "ran_twice"))):
                found.add(name)
            case Name(name=name) if name in protocol.definitions and name not in unfolded:
                unfolded.add(name)
                pending.append(protocol.definitions[name].body)
    return found


def _graphs(role: Role, issues: Mapping[Tool, Span]) -> Mapping[str, tuple[steps.Completion, ...]]:
    labels = (*role.steps, DONE) if issues else ()
    return {
        label: tuple(completion_graph(tool, label, site) for tool, site in issues.items()) for label in labels
    }


def completion_graph(tool: Tool, label: str, site: Span) -> steps.Completion:
    """For an agent that stands at a label."""
    (statement,) = parsed(f"macro m() {{ {completion(tool.variable, whole=False)} }}").macros[0].body
    assert isinstance(statement, tree.With)
    (due,), (assignment,) = statement.variables, statement.body
    assert isinstance(assignment, tree.Assign)
    write = steps.Write(site, assignment.targets, assignment.values, steps.Jump(label))
    start = steps.Bind(site, due, write)
    return steps.Completion(label, site, start, "", frozenset({start, write}), tool=tool)
