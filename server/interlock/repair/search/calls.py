"""The calls of the macros for stores and tools, where the user wrote them and as they expand."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from interlock.core import Code, Edit, listed
from interlock.pluscal import tree
from interlock.protocol.acts import Act
from interlock.protocol.model import Role
from interlock.repair.flow import Flow, act_of, assigned_by
from interlock.repair.search.candidate import Candidate
from interlock.repair.search.outline import Place
from interlock.repair.search.scene import Scene

_NOUNS = {Act.COMMIT: "commit to", Act.CALL_TOOL: "call of", Act.ISSUE: "issue of"}


@dataclass(frozen=True, slots=True)
class Call:
    place: Place
    """After the statement as it is written, which may call a macro of the user's."""
    statement: tree.MacroCall
    """In the flow, where those macros are expanded."""
    flow: Flow
    act: Act
    target: str

    @property
    def role(self) -> Role:
        return self.place.role

    @property
    def words(self) -> str:
        """Such as `the commit to budget`."""
        return f"the {_NOUNS[self.act]} {self.target}"


def calls(scene: Scene, *acts: Act) -> Iterator[Call]:
    for role in scene.protocol.roles:
        flow = scene.version.flow(role)
        for statement in flow.label_of:
            found = act_of(statement)
            if found and found[0] in acts and statement in flow.live:
                assert isinstance(statement, tree.MacroCall)
                yield Call(scene.place_of(role, statement), statement, flow, *found)


def at_fault(scene: Scene, code: Code, *acts: Act) -> list[Call]:
    """Each statement that some run shows the hazard at, once. Mending them together gives one plain fix."""
    survey, finding = scene.version.survey, scene.finding
    faulty = {(finding.code, finding.span), *(survey.faulty if survey else ())}
    starts = {span.start for its, span in faulty if its is code}
    found = {
        each.place: each for each in reversed([*calls(scene, *acts)]) if each.statement.span.start in starts
    }
    return [*reversed(found.values())]


def argument(scene: Scene, call: Call, index: int) -> str:
    """As it must be written in the process, even if a macro of the user's makes the call."""
    macros = {macro.name.name: macro for macro in scene.protocol.algorithm.macros}
    wanted = call.statement.macro

    def within(statement: tree.Statement, values: dict[str, str]) -> Iterator[str]:
        if not isinstance(statement, tree.MacroCall):
            return
        texts = [_filled(scene.rewriter.code(each.span), values) for each in statement.arguments]
        if statement.macro is wanted:
            yield texts[index]
        elif macro := macros.get(statement.macro.name):
            inner = dict(zip((each.name for each in macro.parameters), texts, strict=True))
            for each in tree.statements(macro.body):
                yield from within(each, inner)

    return next(within(call.place.statement, {}))


def _filled(text: str, values: dict[str, str]) -> str:
    def value(word: re.Match[str]) -> str:
        return (
            word[0]
            if word[0] not in values
            else values[word[0]]
            if word[0] == text
            else operand(values[word[0]])
        )

    return re.sub(r'"(?:\\.|[^"\\])*"|[.\\]?\w+(?!\w|\s*\|->)', value, text)


def operand(text: str) -> str:
    """In parentheses, unless it plainly needs none."""
    return text if re.fullmatch(r'[\w.]+|"[^"]*"|<<[^<>]*>>|\[[^][]*\]', text) else f"({text})"


def told_instead(scene: Scene, call: Call, answer: str) -> list[str]:
    """What a call that is left out must still tell its caller, if the caller ever looks."""
    if not any(scene.readers(call.role, name) for name in assigned_by(call.statement)):
        return []
    return [f'{argument(scene, call, 2)} := "{answer}"']


def where(chosen: Sequence[Call]) -> str:
    """Such as `the commit to budget in flights and hotels`."""
    return f"{listed(dict.fromkeys(each.words for each in chosen))} in {whose(chosen)}"


def whose(chosen: Sequence[Call]) -> str:
    return listed(dict.fromkeys(agent for each in chosen for agent in each.role.agents))


def using(scene: Scene, act: Act, cost: float, title: str, edits: Iterable[Edit]) -> Candidate:
    """A candidate that calls a standard macro, which the user may have deleted. Equal edits count once."""
    is_missing = all(macro.name.name != act for macro in scene.protocol.algorithm.macros)
    return Candidate(cost, title, [*dict.fromkeys(edits)], declares=is_missing)
