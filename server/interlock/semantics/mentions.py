"""What a protocol's text mentions, found without evaluating it."""

import re
from collections import Counter

from interlock.pluscal.expressions import Expr, Name, walk
from interlock.pluscal.tree import Procedure, Process
from interlock.protocol import Protocol


def names_in(protocol: Protocol, expr: Expr) -> list[str]:
    """Also those in the definitions that it uses."""
    names: dict[str, None] = {}
    pending = [expr]
    for current in pending:
        for part in walk(current):
            if isinstance(part, Name) and part.name not in names:
                names[part.name] = None
                if definition := protocol.definitions.get(part.name):
                    pending.append(definition.body)
    return list(names)


def keeps_labels(protocol: Protocol) -> bool:
    """Whether `pc` holds the labels as the user wrote them, even those that the translator renames.

    It does not if the text counts on a new name, such as "edit_".
    """
    algorithm = protocol.algorithm
    owners: tuple[Process | Procedure, ...] = (*algorithm.processes, *algorithm.procedures)
    steps = {step.span: label for role in protocol.roles for label, step in role.steps.items()}
    names = Counter(steps.values())
    names.update(variable.name.name for variable in algorithm.variables)
    for owner in owners:
        names.update(each.name.name for each in (owner, *owner.variables))
    clashing = {label for label in steps.values() if names[label] > 1}
    strings = set(re.findall(r'"(\w+)"', protocol.module.plain.text)) - set(steps.values())
    return not any(text.startswith(f"{label}_") for label in clashing for text in strings)
