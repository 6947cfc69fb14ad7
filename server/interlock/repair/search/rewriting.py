"""Edits to statements that keep the user's comments, indentation and line endings."""

import re
from collections.abc import Sequence
from itertools import count

from interlock.core import Edit, Span
from interlock.pluscal import Module, tree
from interlock.pluscal.plain import without_strings
from interlock.protocol.scaffold.layout import above_comments, past_comments, removal
from interlock.repair.search.outline import Place, Segment, Side

Branches = Sequence[tuple[str, Sequence[str]]]
"""Each `else` with its condition, which may be empty, and its statements."""


class Rewriter:
    def __init__(self, module: Module) -> None:
        self.source, self.plain = module.source, module.plain
        self.newline = module.source.newline
        self.processes = module.algorithm.processes if module.algorithm else ()

    def insert(self, place: Place, code: str) -> list[Edit]:
        """`code` is one statement, without its semicolon."""
        span = place.statement.span
        if place.side is Side.ELSE:
            return [Edit(span.after, self._else(place.statement, code))]
        if not self._is_in_braces(place.neighbours[0].span):
            text = f"{code}; {span.text}" if place.side is Side.BEFORE else f"{span.text}; {code}"
            return [Edit(span, f"{{ {text} }}")]
        if place.side is Side.BEFORE:
            start = above_comments(self.plain, span) if self._starts_line(span) else span.before
            return [Edit(start, f"{code};{self._gap(start)}")]
        whole = self._with_semicolon(span)
        if not self._ends_line(whole):
            return [Edit(whole.after, f"; {code}" if whole == span else f" {code};")]
        leader = next(each.span for each in place.neighbours if each.span.after.line >= span.line)
        comments = whole.after.to(past_comments(self.plain, whole))
        line = self.newline + self._column_of(leader)
        if whole == span:
            return [Edit(comments, f";{comments.text}{line}{code}")]
        return [Edit(comments.after, f"{line}{code};")]

    def insert_step(self, place: Place, code: str, suffix: str) -> list[Edit]:
        """Before a step, as a step of its own, so that the user's label keeps its meaning.

        Where a `goto` would then jump past it, or the place is within a step, it is a plain `insert`.
        """
        gotos = (each for each in tree.statements(place.role.process.body) if isinstance(each, tree.Goto))
        step, first = place.role.steps[place.label].span, place.statement.span
        if (
            place.side is not Side.BEFORE
            or not self.begins_step(step, first)
            or any(g.target.name == place.label for g in gotos)
        ):
            return self.insert(place, code)
        start, name = above_comments(self.plain, step), self.fresh_name(f"{place.label}_{suffix}")
        return [Edit(start, f"{name}:{self._gap(first)}{code};{self._gap(start)}")]

    def guard(self, place: Place, last: tree.Statement, ask: str, test: str, otherwise: Branches) -> Edit:
        """Puts the statements from a place to `last` under an `if`, after the statement `ask`, if any."""
        whole = place.statement.span.to(last.span)
        heads = [f"}} else if ({condition}) {{" if condition else "} else {" for condition, _ in otherwise]
        parts = [
            (head, [f"{each};" for each in code]) for head, (_, code) in zip(heads, otherwise, strict=True)
        ]
        opening = [*[f"{ask};"] * bool(ask), f"if ({test}) {{"]
        closed = self._with_semicolon(whole)
        comments = closed.after.to(past_comments(self.plain, closed))
        is_bare = not self._is_in_braces(place.neighbours[0].span)
        has_room = (self._starts_line(whole) or comments.text) and self._ends_line(closed)
        is_short = not has_room and whole.line == whole.after.line
        if is_bare or is_short:
            rest = (each for head, code in parts for each in (head, *code))
            text = " ".join([*opening, f"{whole.text};", *rest, "}"])
            return Edit(whole, f"{{ {text}; }}" if is_bare else text)
        margin = self._column_of(whole)
        unit = "\t" if "\t" in margin else "  "
        kept = re.sub(r"\n(?=[^\r\n])", f"\n{unit}", f"{unit}{whole.text};{comments.text}")
        others = (each for head, code in parts for each in (head, *(unit + line for line in code)))
        return Edit(closed.to(comments), (self.newline + margin).join([*opening, kept, *others, "};"]))

    def declare(self, process: tree.Process, declaration: str) -> Edit:
        if process.variables:
            return Edit(process.variables[-1].span.after, f", {declaration}")
        head = self.source.span(self.plain.text.index(")", process.identity.span.end) + 1)
        return Edit(head, f"{self.newline}variables {declaration};")

    def flag(self, process: tree.Process, otherwise: str) -> tuple[str, list[Edit]]:
        """A variable for a macro's answer, and its declaration: `ok`, unless that name has a use here."""
        text = self.plain.text
        for other in reversed([each.span for each in self.processes if each is not process]):
            text = text[: other.start] + text[other.end :]
        uses = re.findall(r"\bok\b", without_strings(text))
        spare = (each for each in process.variables if self.code(each.span) == "ok = FALSE")
        if len(uses) == 1 and any(spare):
            return "ok", []
        name = self.fresh_name(otherwise) if uses else "ok"
        return name, [self.declare(process, f"{name} = FALSE")]

    def begins_step(self, label: Span, statement: Span) -> bool:
        return bool(re.fullmatch(r"\s*:[+-]?\s*", self.plain.text[label.end : statement.start]))

    def code(self, span: Span) -> str:
        """On one line, and without its comments."""
        return re.sub(r"\s*[\r\n]\s*", " ", self.plain.text[span.start : span.end])

    def move(self, statement: tree.Statement, neighbours: tree.Block, goal: Place, suffix: str) -> list[Edit]:
        return self.insert_step(goal, statement.span.text, suffix) + self.remove(statement, neighbours)

    def remove(self, statement: tree.Statement, neighbours: tree.Block) -> list[Edit]:
        if len(neighbours) == 1:
            return [Edit(statement.span, "skip")]
        whole = self._with_semicolon(statement.span)
        gap = re.compile(r"[ \t]*(?=\S)").match(self.source.text, whole.end)
        return [removal(self.plain, self.source.span(whole.start, gap.end()) if gap else whole)]

    def label(self, statement: Span, step: Span, name: str) -> Edit:
        """Begins a new step at a statement, in the style of the label of the step that it is in."""
        if not self._starts_line(statement):
            return Edit(statement.before, f"{name}: ")
        start = above_comments(self.plain, statement)
        is_alone = re.fullmatch(r"\s*\w+\s*:\s*", self._code_of_line(step))
        own, theirs = self._indent(start), self._indent(step)
        first_in_step = re.compile(r":\s*").search(self.plain.text, step.end)
        depth = (
            len(self._column_of(self.source.span(first_in_step.end()))) - len(theirs) if first_in_step else 0
        )
        between = self.plain.text[step.end : statement.start]
        is_nested = not is_alone and between.count("{") > between.count("}")
        outdented = own if is_nested else own[: max(len(own) - depth, len(theirs))]
        line_start = self.source.span(start.start - len(own), start.start)
        if is_alone or start != statement.before:
            return Edit(line_start, f"{outdented}{name}:{self.newline}{own}")
        return Edit(line_start, f"{outdented}{name}: ")

    def swap(self, first: Sequence[Segment], second: Sequence[Segment], body: tree.Block) -> list[Edit]:
        """Two neighbouring runs of steps change places. A goto from elsewhere still goes to their top."""
        one, two = self.extent(first), self.extent(second)
        outside = (each for each in tree.statements(body) if not one.to(two).contains(each.span))
        gotos = (each for each in outside if isinstance(each, tree.Goto))
        edits = [Edit(one, self._closed(two, second)), Edit(two, self._closed(one, first))]
        old, new = first[0].label.name, second[0].label.name
        return edits + [Edit(each.target.span, new) for each in gotos if each.target.name == old]

    def either_order(self, first: Sequence[Segment], second: Sequence[Segment]) -> list[Edit]:
        """Both runs must begin with their receive, so that the one whose message has come goes first."""
        indent, whole = self._indent(first[0].label.span), self.extent([*first, *second])
        labels = [
            each.name for s in (*first, *second) for each in s.everything if isinstance(each, tree.Label)
        ]
        copies = {label: self.fresh_name(f"{label}_swapped") for label in labels}

        def branch(early: Sequence[Segment], late: Sequence[Segment], renamed: dict[str, str]) -> list[str]:
            opening = self._closed(self.extent(early), early)
            text = re.sub(rf"\b{early[0].label.name}\s*:[ \t]*", "", opening, count=1)
            text = f"{indent}{text}{self.newline}{indent}{self._closed(self.extent(late), late)}"
            text = re.sub(
                r"\b\w+(?=\s*:(?!=))|(?<=goto )\w+", lambda word: renamed.get(word[0], word[0]), text
            )
            return [f"  {line}" for line in text.split(self.newline) if line.strip()]

        lines = [f"{first[0].label.name}:", f"{indent}  either {{", *branch(first, second, {})]
        lines += [f"{indent}  }} or {{", *branch(second, first, copies), f"{indent}  }};"]
        return [Edit(whole, self.newline.join(lines))]

    def extent(self, run: Sequence[Segment]) -> Span:
        """With the comments above it and beside its last line."""
        last = past_comments(self.plain, self._with_semicolon(run[-1].statements[-1].span))
        return above_comments(self.plain, run[0].label.span).to(last)

    def fresh_name(self, wanted: str) -> str:
        taken = set(re.findall(r"\w+", self.plain.text))
        names = (f"{wanted}_{number}" if number > 1 else wanted for number in count(1))
        return next(name for name in names if name not in taken)

    def _closed(self, extent: Span, run: Sequence[Segment]) -> str:
        """Its text, with the last semicolon that the end of a block may do without."""
        last = run[-1].statements[-1].span
        cut = last.end - extent.start
        return (
            extent.text if self._with_semicolon(last) != last else f"{extent.text[:cut]};{extent.text[cut:]}"
        )

    def _else(self, statement: tree.Statement, code: str) -> str:
        if statement.span.after.line == statement.span.line:
            return f" else {{ {code}; }}"
        outer = self._indent(statement.span.after)
        first = tree.blocks(statement)[0][0]
        inner = self._indent(first.span) if self._starts_line(first.span) else outer
        inner = inner if inner != outer else f"{outer}  "
        return f" else {{{self.newline}{inner}{code};{self.newline}{outer}}}"

    def _with_semicolon(self, span: Span) -> Span:
        found = re.compile(r"\s*;").match(self.plain.text, span.end)
        return self.source.span(span.start, found.end()) if found else span

    def _is_in_braces(self, first: Span) -> bool:
        """False for the one bare statement of `if (x) skip;`."""
        before = re.sub(r"\w+\s*:[+-]?\s*$", "", self.plain.text[max(0, first.start - 2000) : first.start])
        return before.rstrip().endswith(("{", ";"))

    def _code_of_line(self, span: Span) -> str:
        line = self.source.line(span.line)
        return self.plain.text[line.start : line.end]

    def _lead(self, span: Span) -> str:
        return self.source.text[self.source.offset(span.line) : span.start]

    def _starts_line(self, span: Span) -> bool:
        return not self._lead(span).strip()

    def _ends_line(self, span: Span) -> bool:
        """But for comments."""
        return not self.plain.text[span.end : self.source.line(span.after.line).end].strip()

    def _indent(self, span: Span) -> str:
        line = self.source.line(span.line).text
        return line[: len(line) - len(line.lstrip())]

    def _column_of(self, span: Span) -> str:
        """White space that reaches to the span."""
        return re.sub(r"\S", " ", self._lead(span))

    def _gap(self, span: Span) -> str:
        return f"{self.newline}{self._indent(span)}" if self._starts_line(span) else " "
