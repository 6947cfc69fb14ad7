"""PlusCal's rules on where a step must begin, and where it cannot."""

import re
from collections import Counter
from collections.abc import Mapping

from interlock.core import Code, Edit, Finding, Fix, Note
from interlock.pluscal import Module, tree
from interlock.pluscal.expressions import Name, root_variable
from interlock.protocol.acts import ACTS, HEARD, outputs_of, shared_changes, written
from interlock.protocol.findings import MOST_FINDINGS, Findings
from interlock.protocol.lints.names import own_variables
from interlock.protocol.standard import DONE
from interlock.topology import Topology

_OWN_WORD = re.compile(r"(?:call|goto|return)\b")
_RESERVED = (DONE, "Error", "end")
_ENDS_STEP = tree.Label | tree.Goto | tree.ProcedureCall | tree.Return
_KEYWORD = {tree.Goto: "goto", tree.ProcedureCall: "call", tree.Return: "return"}

_Changes = dict[str, tree.Statement]


def label_findings(
    topology: Topology, module: Module, bodies: Mapping[tree.Owner, tree.Block]
) -> list[Finding]:
    """`bodies` are expanded."""
    findings = Findings()
    rules = _Rules(topology, findings, taken=set(re.findall(r"\w+", module.plain.text)))
    # The steps of every procedure share a table with those of each process.
    in_procedures: dict[str, tree.Label] = {}
    for owner, body in bodies.items():
        rules.enter(owner)
        rules.block(body, {}, "the first statement needs a label", in_with=False)
        labels = _labels(body, in_procedures, findings)
        _check_jumps(owner, body, labels, findings)
        if isinstance(owner, tree.Procedure):
            in_procedures |= labels
    return findings


def _labels(body: tree.Block, outer: Mapping[str, tree.Label], findings: Findings) -> dict[str, tree.Label]:
    labels: dict[str, tree.Label] = {}
    for label in (statement for statement in tree.statements(body) if isinstance(statement, tree.Label)):
        if label.name in _RESERVED:
            message = f"{label.name} is a label that PlusCal keeps for itself"
            findings.append(Finding(Code.DUPLICATE_NAME, message, label.span, "choose another name"))
        elif first := labels.get(label.name) or outer.get(label.name):
            message, note = f"there is already a label {label.name}", Note(first.span, "the first one")
            findings.append(Finding(Code.DUPLICATE_NAME, message, label.span, "choose another name", (note,)))
        labels.setdefault(label.name, label)
    return labels


def _check_jumps(
    owner: tree.Owner, body: tree.Block, labels: Mapping[str, tree.Label], findings: Findings
) -> None:
    targets = {DONE, *labels}
    for statement in tree.statements(body):
        if isinstance(statement, tree.Goto) and statement.target.name not in targets:
            message = f"{owner.name.name} has no label {statement.target.name}"
            findings.unknown(Code.UNKNOWN_LABEL, message, statement.target.span, targets)
        elif isinstance(statement, tree.Return) and isinstance(owner, tree.Process):
            fix = Fix("Change to goto Done", (Edit(statement.span, "goto Done"),))
            message = "only a procedure can return; a process ends with goto Done"
            fixes = (fix,) if statement.span.text == "return" else ()
            findings.append(Finding(Code.SYNTAX, message, statement.span, fixes=fixes))


def _own_targets(statement: tree.Statement) -> list[str]:
    """What the text itself shows to be assigned."""
    targets = statement.targets if isinstance(statement, tree.Assign) else ()
    if isinstance(statement, tree.MacroCall):
        targets = outputs_of(statement)
    return [root.name for target in targets if (root := root_variable(target))]


def _clash(name: str, first: tree.Statement, second: tree.Statement) -> tuple[str, str]:
    """Why two statements that both assign `name` need a label between them, and a note for the first."""
    if isinstance(first, tree.MacroCall) and isinstance(second, tree.MacroCall):
        has_act = first.macro.name in ACTS or second.macro.name in ACTS
        if name == HEARD or (has_act and name not in _own_targets(second)):
            message = f"{written(second)} cannot share a step with {written(first)}"
            return message, "this is in the same step"
    return f"{name} changes twice in one step", f"{name} first changes here"


class _Rules:
    def __init__(self, topology: Topology, findings: Findings, taken: set[str]) -> None:
        self.topology = topology
        self.findings = findings
        self.taken = taken
        """The names that a new label must avoid."""
        self.current = ""
        self.restored: list[str] = []
        """What a return, or a call of the procedure itself, assigns."""
        self.owner = ""

    def enter(self, owner: tree.Owner) -> None:
        self.current = self.owner = owner.name.name
        own = own_variables(owner) if isinstance(owner, tree.Procedure) else ()
        self.restored = [variable.name.name for variable in own]

    def _assigned(self, statement: tree.Statement) -> list[str]:
        shared = shared_changes(statement, self.topology) if isinstance(statement, tree.MacroCall) else []
        return shared + _own_targets(statement)

    def block(self, block: tree.Block, changed: _Changes, needed: str, in_with: bool) -> _Changes:
        """`changed` is what this step may have assigned so far; `needed` is why a label must come next."""
        previous: tree.Statement | None = None
        changed = dict(changed)
        for statement in block:
            if len(self.findings) >= MOST_FINDINGS:
                break
            if isinstance(statement, tree.Label):
                self._label(statement, previous, in_with)
                changed, needed, previous = {}, "", statement
                continue
            if previous and _is_tail_call(previous, statement):
                needed = ""
            if isinstance(statement, tree.While) and not isinstance(previous, tree.Label):
                needed = "a while loop needs a label, since each round is a step of its own"
            is_recursive = (
                isinstance(statement, tree.ProcedureCall) and statement.procedure.name == self.owner
            )
            assigned = (
                self.restored
                if is_recursive or isinstance(statement, tree.Return)
                else self._assigned(statement)
            )
            twice = next((name for name in assigned if name in changed), None)
            if needed or twice:
                self._missing(statement, needed, twice, changed, in_with)
                changed = {}
            self._statement(statement, changed, in_with)
            needed, previous = _needed_after(statement), statement
        return changed

    def _statement(self, statement: tree.Statement, changed: _Changes, in_with: bool) -> None:
        """Adds what the statement may assign to `changed`."""
        in_with = in_with or isinstance(statement, tree.With)
        for inner in [self.block(block, changed, "", in_with) for block in tree.blocks(statement)]:
            if not isinstance(statement, tree.While):
                changed |= inner
        changed |= dict.fromkeys(self._assigned(statement), statement)
        if isinstance(statement, tree.Assign | tree.MacroCall) and _own_targets(statement)[1:]:
            counts = Counter(_own_targets(statement))
            # The parts of one assignment may change different entries of a variable; a macro's may not.
            whole = (
                (target for target in statement.targets if isinstance(target, Name))
                if isinstance(statement, tree.Assign)
                else filter(None, map(root_variable, outputs_of(statement)))
            )
            if twice := next((name for name in whole if counts[name.name] > 1), None):
                message, detail = f"{twice.name} changes twice in one step", "keep one of the two"
                self.findings.append(Finding(Code.MISSING_LABEL, message, statement.span, detail))

    def _label(self, label: tree.Label, previous: tree.Statement | None, in_with: bool) -> None:
        self.current = label.name
        if in_with:
            message, detail = (
                "a with runs within one step",
                "copy its value into a variable, and go on after it",
            )
            self.findings.append(
                Finding(Code.MISPLACED_LABEL, f"{message}, so it holds no label", label.span, detail)
            )
        elif isinstance(previous, tree.Label):
            self.findings.append(
                Finding(Code.MISPLACED_LABEL, "this statement already has a label", label.span)
            )

    def _missing(
        self,
        statement: tree.Statement,
        needed: str,
        twice: str | None,
        changed: _Changes,
        in_with: bool,
    ) -> None:
        site = statement.span
        first = changed[twice] if twice and not needed else None
        message, note = _clash(twice, first, statement) if twice and first else (needed, "")
        if in_with or (first and first.span == site):
            detail = f"a {'with' if in_with else 'macro'} runs within one step, so move this part out of it"
            self.findings.append(Finding(Code.MISSING_LABEL, message, site, detail))
            return
        number = next(n for n in range(2, len(self.taken) + 3) if f"{self.current}_{n}" not in self.taken)
        self.taken.add(name := f"{self.current}_{number}")
        first_line = site.source.span(site.start, min(site.end, site.source.line(site.line).end))
        self.findings.append(
            Finding(
                Code.MISSING_LABEL,
                message,
                first_line,
                f"begin a new step here with a label, such as {name}:",
                notes=(Note(first.span, note),) if first else (),
                fixes=(Fix(f"Add the label {name}", (Edit(site.before, f"{name}: "),)),),
            )
        )


def _is_tail_call(call: tree.Statement, jump: tree.Statement) -> bool:
    """A goto or return may follow a call, if the two are written side by side: in one macro, or in none."""
    if not (isinstance(call, tree.ProcedureCall) and isinstance(jump, tree.Goto | tree.Return)):
        return False
    return call.span == jump.span or all(_OWN_WORD.match(each.span.text) for each in (call, jump))


def _needed_after(statement: tree.Statement) -> str:
    if keyword := _KEYWORD.get(type(statement)):
        return f"a statement after {keyword} needs a label"
    if isinstance(statement, tree.If | tree.Either | tree.With):
        inner = (nested for block in tree.blocks(statement) for nested in tree.statements(block))
        if ender := next((nested for nested in inner if isinstance(nested, _ENDS_STEP)), None):
            kind, held = type(statement).__name__.lower(), _KEYWORD.get(type(ender), "label")
            return f"this needs a label, since the {kind} before it holds a {held}"
    return ""
