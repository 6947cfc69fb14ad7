"""Edits to statements that keep the user's comments, indentation and line endings."""

import re
from collections.abc import Sequence
from itertools import count

from interlock.core import Edit, Span
from interlock.pluscal import Module, tree
from interlock.protocol.scaffold.layout import above_comments, past_comments, removal
from interlock.repair.search.outline import Place, Segment, Side


class Rewriter:
    def __init__(self, module: Module) -> None:
        self.source, self.plain = module.source, module.plain
        self.newline = module.source.newline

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
        if self.plain.text[whole.end : self.source.line(whole.after.line).end].strip():
            return [Edit(whole.after, f"; {code}" if whole == span else f" {code};")]
        comments, line = (
            whole.after.to(past_comments(self.plain, whole)),
            self.newline + self._column_of(span),
        )
        if whole == span:
            return [Edit(comments, f";{comments.text}{line}{code}")]
        return [Edit(comments.after, f"{line}{code};")]

    def insert_step(self, place: Place, code: str, suffix: str) -> list[Edit]:
        """Before a step, as a step of its own, so that the user's label keeps its meaning.

        Where a `goto` would then jump past it, or the place is within a step, it is a plain `insert`.
        """
        gotos = (each for each in tree.statements(place.role.process.body) if isinstance(each, tree.Goto))
        step, first = place.role.steps[place.label].span, place.statement.span
        begins_step = re.fullmatch(r"\s*:[+-]?\s*", self.plain.text[step.end : first.start])
        if (
            place.side is not Side.BEFORE
            or not begins_step
            or any(g.target.name == place.label for g in gotos)
        ):
            return self.insert(place, code)
        start, name = above_comments(self.plain, step), self.fresh_name(f"{place.label}_{suffix}")
        return [Edit(start, f"{name}:{self._gap(first)}{code};{self._gap(start)}")]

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
        outdented = own[: max(len(own) - depth, len(theirs))]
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

    def _indent(self, span: Span) -> str:
        line = self.source.line(span.line).text
        return line[: len(line) - len(line.lstrip())]

    def _column_of(self, span: Span) -> str:
        """White space that reaches to the span."""
        return re.sub(r"\S", " ", self._lead(span))

    def _gap(self, span: Span) -> str:
        return f"{self.newline}{self._indent(span)}" if self._starts_line(span) else " "
