"""PlusCal's rules on where a step must begin, and where it cannot."""

from collections.abc import Iterator

from interlock.core import Code, Edit, Finding, Fix, Note, Span, unknown_name
from interlock.pluscal import tree
from interlock.pluscal.expressions import root_variable
from interlock.protocol.standard import DONE, Op

_RESERVED = (DONE, "Error")
_ENDS_STEP = tree.Label | tree.Goto | tree.ProcedureCall | tree.Return
_KEYWORD = {tree.Goto: "goto", tree.ProcedureCall: "call", tree.Return: "return"}


def label_findings(body: tree.Block, owner: str, taken: set[str]) -> list[Finding]:
    """`body` is expanded. `taken` holds the names that a new label must avoid, and grows."""
    rules = _Rules(owner, taken)
    rules.block(body, {}, "the first statement needs a label", in_with=False)
    return [*rules.findings, *_naming(body, owner)]


def _naming(body: tree.Block, owner: str) -> Iterator[Finding]:
    statements = list(tree.statements(body))
    labels: dict[str, tree.Label] = {}
    for label in (statement for statement in statements if isinstance(statement, tree.Label)):
        if label.name in _RESERVED:
            message = f"{label.name} is a label that PlusCal keeps for itself"
            yield Finding(Code.DUPLICATE_NAME, message, label.span, "choose another name")
        elif (first := labels.setdefault(label.name, label)) is not label:
            message = f"{owner} has two labels called {label.name}"
            yield Finding(
                Code.DUPLICATE_NAME, message, label.span, notes=(Note(first.span, "the first one"),)
            )
    for statement in statements:
        if isinstance(statement, tree.Goto) and (target := statement.target).name not in (*labels, DONE):
            message = f"{owner} has no label {target.name}"
            yield unknown_name(Code.UNKNOWN_LABEL, message, target.span, [*labels, DONE])


def _assigned(statement: tree.Statement) -> list[str]:
    targets = statement.targets if isinstance(statement, tree.Assign) else ()
    if isinstance(statement, tree.MacroCall):
        targets = statement.arguments[: 2 if statement.macro.name == Op.RECEIVE else 1]
    return [root.name for target in targets if (root := root_variable(target))]


class _Rules:
    def __init__(self, owner: str, taken: set[str]) -> None:
        self.findings: list[Finding] = []
        self.taken = taken
        self.current = owner

    def block(
        self, block: tree.Block, changed: dict[str, Span], needed: str, in_with: bool
    ) -> dict[str, Span]:
        """`changed` is what this step may have assigned so far; `needed` is why a label must come next."""
        previous: tree.Statement | None = None
        for statement in block:
            if isinstance(statement, tree.Label):
                self._label(statement, previous, in_with)
                changed, needed, previous = {}, "", statement
                continue
            if isinstance(previous, tree.ProcedureCall) and isinstance(statement, tree.Goto | tree.Return):
                needed = ""
            if isinstance(statement, tree.While) and not isinstance(previous, tree.Label):
                needed = "a while loop needs a label, since each round is a step of its own"
            twice = next((name for name in _assigned(statement) if name in changed), None)
            if needed or twice:
                self._missing(statement, needed, twice, changed, in_with)
                changed = {}
            changed = self._statement(statement, changed, in_with)
            needed, previous = _needed_after(statement), statement
        return changed

    def _statement(
        self, statement: tree.Statement, changed: dict[str, Span], in_with: bool
    ) -> dict[str, Span]:
        after = changed | dict.fromkeys(_assigned(statement), statement.span)
        for block in tree.blocks(statement):
            inner = self.block(block, changed, "", in_with or isinstance(statement, tree.With))
            if not isinstance(statement, tree.While):
                after |= inner
        return after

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
        changed: dict[str, Span],
        in_with: bool,
    ) -> None:
        site = statement.span
        first = changed[twice] if twice and not needed else None
        message = needed or f"{twice} changes twice in one step"
        if in_with or first == site:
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
                notes=(Note(first, f"{twice} first changes here"),) if first else (),
                fixes=(Fix(f"Add the label {name}", (Edit(site.before, f"{name}: "),)),),
            )
        )


def _needed_after(statement: tree.Statement) -> str:
    if keyword := _KEYWORD.get(type(statement)):
        return f"a statement after {keyword} needs a label"
    if isinstance(statement, tree.If | tree.Either | tree.With):
        inner = (nested for block in tree.blocks(statement) for nested in tree.statements(block))
        if ender := next((nested for nested in inner if isinstance(nested, _ENDS_STEP)), None):
            kind, held = type(statement).__name__.lower(), _KEYWORD.get(type(ender), "label")
            return f"this needs a label, since the {kind} before it holds a {held}"
    return ""
