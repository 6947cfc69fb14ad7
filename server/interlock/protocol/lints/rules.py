"""A rule of the user's own says what its writer means. With a misspelt string it would hold for nothing."""

import re
from collections.abc import Iterator
from functools import cached_property

from interlock.core import Code, Edit, Finding, Fix, listed
from interlock.pluscal.expressions import Apply, Expr, Literal, Name, root_variable, walk
from interlock.pluscal.plain import STRING
from interlock.protocol.constants import unfold
from interlock.protocol.findings import Findings
from interlock.protocol.lints.results import compared
from interlock.protocol.model import Protocol, Role
from interlock.protocol.standard import DONE, quoted

_MAKES_STRINGS = re.compile(r'ToString|" *\\(?:o|circ)\b|\\(?:o|circ) *"')
_FIELD = re.compile(r"(\w+) *\|->")
_ARITHMETIC = "lt", "gt", "leq", "geq", "plus", "minus", "mul"
_MOST_LISTED = 8


def user_rule_findings(protocol: Protocol) -> list[Finding]:
    rules = _Rules(protocol)
    for part in _parts(protocol):
        rules.check_whose(part)
        for subject, literal in compared(part):
            if isinstance(literal.value, str):
                rules.check_string(subject, literal)
        match part:
            case Apply(form="in" | "notin", arguments=(Literal(value=str()) as literal, collection)):
                rules.check_string(collection, literal, "never holds")
    return rules.findings


def _parts(protocol: Protocol) -> Iterator[Expr]:
    """Of the invariants and the definitions that they use, below the algorithm.

    Further up, a parameter may have the name of a variable.
    """
    pending = [invariant.formula for invariant in protocol.properties.invariants]
    unmet, end = dict(protocol.definitions), protocol.algorithm.span.after
    for formula in pending:
        for part in walk(formula):
            if isinstance(part, Name) and part.name in unmet:
                pending.append(unmet.pop(part.name).body)
            if part.span.source is end.source and part.span.start >= end.start:
                yield part


class _Rules:
    def __init__(self, protocol: Protocol) -> None:
        self.protocol, self.findings = protocol, Findings()
        self.constants = {agent.id: agent.constant for agent in protocol.topology.agents}
        self.globals = {variable.name.name for variable in protocol.algorithm.variables}
        self.owners: dict[str, list[Role]] = {}
        for role in protocol.roles:
            for variable in role.process.variables:
                self.owners.setdefault(variable.name.name, []).append(role)

    @cached_property
    def strings(self) -> list[str] | None:
        return _strings_in_play(self.protocol)

    def check_whose(self, part: Expr) -> None:
        match part:
            case Apply(form="index", arguments=(Name(name=name), key)) if len(self._owners_of(name)) > 1:
                # The translator renames every such variable but the last.
                if (role := self._role(key)) and role is not self.owners[name][-1]:
                    message = f"several processes have a variable {name}, so a rule cannot read this one"
                    detail = f"give the {name} of {role.process.name.name} a name that no other process uses"
                    self.findings.append(Finding(Code.UNKNOWN_NAME, message, part.span, detail))
            case Apply(form="index", arguments=(agent, Literal(value=str(name)))) if self._role(agent):
                if name in self.owners or name == "pc":
                    self._misspelt(part, name, agent.span.text)
            case Apply(form=form, arguments=sides) if form in _ARITHMETIC or any(compared(part)):
                for side in (each for each in sides if isinstance(each, Name)):
                    for role in (each for each in self._owners_of(side.name)[-1:] if each.process.is_set):
                        self._misspelt(side, side.name, self.constants[role.agents[0]])

    def check_string(self, subject: Expr, literal: Literal, verb: str = "is never") -> None:
        message = f"{subject.span.text[:80]} {verb} {literal.span.text[:80]}"
        match subject, root_variable(subject):
            case Apply(form="index", arguments=(Name(name="pc"), key)), _:
                role = self._role(key)
                labels = [label for each in ([role] if role else self.protocol.roles) for label in each.steps]
                # The translator adds to a label that two processes have, and procedures can end in "Error".
                if not re.fullmatch(rf"(?:{'|'.join(labels)})(?:_\w*)?|{DONE}|Error", str(literal.value)):
                    known = [*map(quoted, labels), quoted(DONE)]
                    detail = f"pc holds a label, such as {listed(known[:_MOST_LISTED], 'or')}"
                    self.findings.unknown(Code.IMPOSSIBLE_VALUE, message, literal.span, known, detail)
            case _, Name(name=name) if name in self.globals or name in self.owners:
                if self.strings is not None and quoted(str(literal.value)) not in self.strings:
                    detail = "no step gives a variable that value, so this comparison never changes"
                    self.findings.unknown(Code.IMPOSSIBLE_VALUE, message, literal.span, self.strings, detail)

    def _misspelt(self, wrong: Expr, name: str, agent: str) -> None:
        meant = f"{name}[{agent}]"
        fix = Fix(f"Change to {meant}", (Edit(wrong.span, meant),))
        message = f"in a rule, an agent's own {name} is written {meant}"
        self.findings.append(Finding(Code.UNKNOWN_NAME, message, wrong.span, fixes=(fix,)))

    def _owners_of(self, name: str) -> list[Role]:
        return [role for role in self.owners.get(name, ()) if role.agents]

    def _role(self, agent: Expr) -> Role | None:
        identity = unfold(agent, self.protocol.definitions)
        return self.protocol.role_of.get(str(identity.value)) if isinstance(identity, Literal) else None


def _strings_in_play(protocol: Protocol) -> list[str] | None:
    """Every string that a variable may come to hold, in quotes. None if some are computed."""
    text = protocol.module.plain.text[: protocol.algorithm.span.end]
    if _MAKES_STRINGS.search(text):
        return None
    text += " ".join(constant.span.text for constant in protocol.constants)
    return sorted({*STRING.findall(text), *map(quoted, (*protocol.agents, *_FIELD.findall(text)))})
