"""A patch may move a statement, but not remove it, unless the statement is itself the fault."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from interlock.core import Code, Finding, Span, listed
from interlock.pluscal import tree
from interlock.pluscal.expressions import Apply, shape
from interlock.protocol.acts import Act
from interlock.protocol.standard import Op
from interlock.repair.version import Version

_ITS_OWN_FAULT = (Code.FOREIGN_RELEASE, Code.UNDECLARED_LABEL, Code.WRONG_ENDPOINT)


def objections(old: Version, new: Version, faults: Sequence[Finding]) -> Iterator[str]:
    spared = faulty_statements(old, faults)
    owners = {owner.name.name: owner for owner in new.bodies}
    for owner, body in old.bodies.items():
        role = next((role for role in old.protocol.roles if role.process is owner), None)
        heirs = {new.protocol.role_of[agent].process for agent in role.agents} if role else set()
        whose = listed(role.agents) if role else owner.name.name
        for heir in heirs or [owners.get(owner.name.name)]:
            left = Counter(key for key, _ in _parts(new, new.bodies[heir], ())) if heir else Counter()
            # What is at fault comes last, so that it is what turns out to be missing.
            for key, statement in sorted(
                _parts(old, body, ()), key=lambda part: is_among(part[1].span, spared)
            ):
                left[key] -= 1
                if left[key] < 0 and not (
                    is_among(statement.span, spared) and key != _any_message(statement)
                ):
                    yield f"removes {_described(statement)} from {whose}"
    yield from _lost_comments(old, new)


def faulty_statements(version: Version, faults: Sequence[Finding]) -> list[Span]:
    found = {(finding.code, finding.span) for finding in faults} | (
        version.survey.faulty if version.survey else set()
    )
    surplus = [
        span
        for code, span in found
        if code is Code.COUNTER_IMBALANCE and span.text.startswith(Op.RELEASE_COUNTER)
    ]
    return [span for code, span in found if code in _ITS_OWN_FAULT] + surplus


def is_among(statement: Span, spans: list[Span]) -> bool:
    return any(statement.contains(span) for span in spans)


def identity(version: Version, statement: tree.Statement) -> Hashable:
    """Equal for a simple statement and its moved copy. A pin is a choice of the tool, and more."""
    exprs = tree.expressions(statement)
    if isinstance(statement, tree.MacroCall):
        name = statement.macro.name
        return Act.CHOOSE_TOOL if name == Act.PIN_TOOL else name, *map(shape, exprs)
    return type(statement).__name__, *map(shape, exprs), version.remark(statement.span) if not exprs else ""


def quoted_at(statement: tree.Statement) -> str:
    return f"`{' '.join(statement.span.text.split())[:60]}` (line {statement.span.line})"


def _any_message(statement: tree.Statement) -> Hashable:
    """A send with a wrong label or channel may be corrected, but a message must still go out."""
    return "a message" if isinstance(statement, tree.MacroCall) and statement.macro.name == Op.SEND else None


def _parts(
    version: Version, block: tree.Block, within: tuple[Hashable, ...]
) -> Iterator[tuple[Hashable, tree.Statement]]:
    """`within` is what must hold for the block to be reached in its step."""
    for statement in block:
        inner = within
        match statement:
            case tree.Label():
                within = ()
                yield ("label", statement.name), statement
            case tree.Assert():
                yield (identity(version, statement), within), statement
            case tree.Either():
                yield from [("branch", statement)] * len(statement.branches)
                inner += ("either",)
            case tree.With():
                inner += tuple(map(shape, tree.expressions(statement)))
                for variable in (each for each in statement.variables if each.chosen):
                    is_listed = (
                        isinstance(variable.value, Apply) and variable.value.form == "finite_set_literal"
                    )
                    yield ("with", variable.value and is_listed and shape(variable.value)), statement
            case tree.If() | tree.While():
                yield from [("decision", statement)] if _has_two_ways(statement) else []
                inner += (shape(statement.condition),)
            case tree.Goto():
                pass
            case tree.Skip() if version.is_idle(statement):
                pass
            case _:
                yield identity(version, statement), statement
                yield from [(key, statement)] if (key := _any_message(statement)) else []
                yield from [(("pin", identity(version, statement)), statement)] if _pins(statement) else []
                within += (shape(statement.condition),) if isinstance(statement, tree.Await) else ()
        for index, nested in enumerate(tree.blocks(statement)):
            yield from _parts(version, nested, (*inner, index) if isinstance(statement, tree.If) else inner)


def _pins(statement: tree.Statement) -> bool:
    return isinstance(statement, tree.MacroCall) and statement.macro.name == Act.PIN_TOOL


def _has_two_ways(statement: tree.Statement) -> bool:
    return isinstance(statement, tree.If) and bool(statement.otherwise)


def _described(statement: tree.Statement) -> str:
    line = statement.span.line
    match statement:
        case tree.Label():
            return f"the step {statement.name}"
        case tree.Either() | tree.With() | tree.If():
            return f"a choice (line {line})"
        case tree.Assert():
            return f"or weakens the assertion at line {line}"
        case tree.Skip():
            return f"the work at line {line}"
    return quoted_at(statement)


def _lost_comments(old: Version, new: Version) -> Iterator[str]:
    """Those beside the declarations may change, since they repeat the topology."""
    left = Counter(" ".join(comment.text.split()) for comment in new.protocol.module.plain.comments)
    section = old.protocol.algorithm.declarations
    for comment in old.protocol.module.plain.comments:
        left[text := " ".join(comment.text.split())] -= 1
        if left[text] < 0 and not (section and section.line <= comment.line <= section.after.line):
            yield f"removes the comment at line {comment.line}"
    if _config_comments(old) - _config_comments(new):
        yield "removes a comment from the cfg"


def _config_comments(version: Version) -> Counter[str]:
    config = version.workspace.config
    comments = re.findall(r"\\\*[^\r\n]*|\(\*.*?\*\)", config.text if config else "", re.DOTALL)
    return Counter(" ".join(comment.split()) for comment in comments)
