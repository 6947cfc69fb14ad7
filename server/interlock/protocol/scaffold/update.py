"""Brings existing files up to date by the smallest edits. No process, comment or definition is lost."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from interlock.core import Code, Edit, Finding, FindingError, Severity, Source, Span, apply_edits
from interlock.pluscal import Config, parse_config, parse_module, tree
from interlock.pluscal.expressions import Literal
from interlock.pluscal.plain import without_strings
from interlock.protocol.constants import agents_of, bind_constants, definitions_of
from interlock.protocol.files import CONFIG_FILE, SPEC_FILE, Workspace
from interlock.protocol.lints.declarations import variable_findings
from interlock.protocol.scaffold import conjuncts, templates
from interlock.topology import Agent, Topology, read_topology


def scaffold(workspace: Workspace) -> Workspace:
    """Raises `FindingError` if a file has an error that makes a safe update impossible."""
    edits = scaffold_edits(workspace)
    spec = apply_edits(workspace.spec or Source(SPEC_FILE, ""), edits)
    config = apply_edits(workspace.config or Source(CONFIG_FILE, ""), edits)
    if not parse_module(spec)[0].whole or parse_config(config)[1]:
        message = "the declarations are laid out in a way that the scaffold cannot update"
        raise FindingError(
            Finding(Code.SYNTAX, message, edits[0].span, "nothing was changed; edit them by hand")
        )
    return replace(workspace, spec=spec, config=config)


def scaffold_edits(workspace: Workspace) -> list[Edit]:
    """An absent file counts as an empty one."""
    topology, findings = read_topology(workspace.topology)
    _refuse_errors(findings)
    assert topology
    spec, config_source = workspace.spec or Source(SPEC_FILE, ""), workspace.config or Source(CONFIG_FILE, "")
    config, findings = parse_config(config_source)
    _refuse_errors(findings)
    if spec.text.strip():
        update = _ModuleUpdate(topology, spec, config)
        edits, stale, added = list(update.edits()), update.stale, update.added
    else:
        edits, stale = [Edit(spec.span(0, len(spec.text)), templates.module(topology, {}))], set()
        added = [name for name, parts in templates.definitions(topology).items() if parts]
    edits += _config_edits(topology, config, stale, added)
    return [replace(edit, text=re.sub(r"\r?\n", edit.span.source.newline, edit.text)) for edit in edits]


def _refuse_errors(findings: tuple[Finding, ...]) -> None:
    if error := next((finding for finding in findings if finding.severity is Severity.ERROR), None):
        raise FindingError(error)


class _ModuleUpdate:
    def __init__(self, topology: Topology, source: Source, config: Config) -> None:
        module, findings = parse_module(source)
        _refuse_errors(findings)
        if not (module.algorithm and module.algorithm.braced and module.algorithm.processes):
            message = "only an algorithm that has processes, written with braces, can be updated"
            detail = f"edit the declarations by hand, or move {SPEC_FILE} away to get a new one"
            raise FindingError(Finding(Code.SYNTAX, message, module.header or source.span(), detail))
        self.topology, self.module, self.algorithm = topology, module, module.algorithm
        self.definitions = definitions_of(module, bind_constants(topology, module, config, []))
        self.parts = conjuncts.generated_parts(module)
        self.wanted = templates.definitions(topology, conjuncts.usual_bound(self.parts))
        self.added = [name for name, parts in self.wanted.items() if parts and name not in self.definitions]
        self.declarations = templates.declarations(topology)
        self.stale = self._stale(config)

    def _stale(self, config: Config) -> set[str]:
        """What was generated for something that has left the topology, once nothing else mentions it."""
        generated = [part for parts in self.parts.values() for part in parts if part.subject]
        plain = without_strings(self.module.plain.text)
        mentions = Counter(re.findall(r"\w+", plain))
        mentions.subtract(
            word for part in generated for word in re.findall(r"\w+", plain[part.span.start : part.span.end])
        )
        values = {constant.name.name: constant.value for constant in config.constants}
        former = {part.subject for part in generated} - self.declarations.keys() - {"pc"}
        for name in self.module.constant_names:
            value = values.get(name.name)
            if value is None or (
                isinstance(value, Literal) and Agent(str(value.value), name.span).constant == name.name
            ):
                former.add(name.name)
        return {
            name
            for name in former - {agent.constant for agent in self.topology.agents}
            if mentions[name] <= 1
        }

    def edits(self) -> Iterator[Edit]:
        module, algorithm = self.module, self.algorithm
        yield from self._constants()
        yield from self._variables()
        present = {macro.name.name for macro in algorithm.macros}
        first: tree.Macro | tree.Procedure | tree.Process = (
            algorithm.macros or algorithm.procedures or algorithm.processes
        )[0]
        for op in templates.needed_macros(self.topology):
            if op not in present:
                yield Edit(self._above_comments(first.span), f"{op.definition}\n\n")
        running = {
            a
            for process in algorithm.processes
            for a in agents_of(process, self.topology, self.definitions, [])
        }
        for agent in self.topology.agents:
            if agent.id not in running:
                stub = templates.process(agent, templates.stub(agent, self.topology))
                yield Edit(self._past_comments(algorithm.processes[-1].span), f"\n\n{stub}")
        managed = {"pc", *self.declarations, *self.stale}
        for definition, parts in self.parts.items():
            yield from conjuncts.definition_edits(
                module, definition, parts, self.wanted[definition.name.name], managed
            )
        assert module.footer
        for name in self.added:
            yield Edit(module.footer.before, f"{templates.definition(name, self.wanted[name].values())}\n\n")

    def _constants(self) -> Iterator[Edit]:
        module = self.module
        missing = [agent.constant for agent in self.topology.agents if agent.constant not in self.definitions]
        lists = [
            statement for statement in module.constants if statement.span.end < self.algorithm.span.start
        ]
        for statement in lists:
            kept = [name for name in statement.names if name.name not in self.stale]
            if not kept:
                yield Edit(*self._code_only(statement.span))
                continue
            for name in statement.names:
                if name.name in self.stale:
                    yield from self._without_item(name.span, is_last=name.span.start > kept[-1].span.start)
            if missing:
                yield Edit(statement.span.after, "".join(f", {name}" for name in missing))
                missing = []
        if missing:
            above = module.extends.span if module.extends else module.header
            assert above
            yield Edit(self._past_comments(above), f"\n\nCONSTANTS {', '.join(missing)}")

    def _variables(self) -> Iterator[Edit]:
        algorithm = self.algorithm
        for finding in variable_findings(self.topology, algorithm, self.definitions):
            yield from (edit for fix in finding.fixes for edit in fix.edits)
        declared = {variable.name.name for variable in algorithm.variables}
        lines = "".join(f"\n  {text};" for name, text in self.declarations.items() if name not in declared)
        section = algorithm.declarations
        if section is None:
            empty = re.compile(r"\s*variables?\b").match(self.module.plain.text, algorithm.header.end)
            place = algorithm.header.source.span(empty.end()) if empty else algorithm.header
            yield from (
                [Edit(self._past_comments(place), lines if empty else f"\nvariables{lines}")] if lines else []
            )
        elif declared <= self.stale and not lines:
            yield Edit(*self._code_only(section))
        else:
            for variable in algorithm.variables:
                if variable.name.name in self.stale:
                    yield from self._without_item(variable.span, is_last=False)
            if lines:
                is_open = section.text[-1] not in ";," and algorithm.variables[-1].name.name not in self.stale
                yield from [Edit(section.after, ";")] if is_open else []
                yield Edit(self._past_comments(section), lines)

    def _without_item(self, item: Span, is_last: bool) -> Iterator[Edit]:
        """Removes one of a list with its separator: the one before it, if it is the last."""
        plain, source = self.module.plain.text, item.source
        if is_last:
            span = source.span(plain.rindex(",", 0, item.start), item.end)
        else:
            separator = re.compile(r"\s*[;,]").match(plain, item.end)
            end = separator.end() if separator else item.end
            span = source.span(item.start, end + source.text.startswith(" ", end))
        yield Edit(*self._code_only(span))

    def _code_only(self, span: Span) -> tuple[Span, str]:
        """How to remove a range but keep the comments in it."""
        kept = "".join(
            f"{comment.text}\n" for comment in self.module.plain.comments if span.contains(comment)
        )
        return (span, kept) if kept else (_with_its_line(span), "")

    def _past_comments(self, span: Span) -> Span:
        """The end of a range, or of the comments that follow it on its line."""
        end = span.after
        for comment in self.module.plain.comments:
            if comment.start >= end.end and not span.source.text[end.end : comment.start].strip(" \t"):
                end = comment.after
        return end

    def _above_comments(self, span: Span) -> Span:
        """The start of a range, or of the comment lines that introduce it."""
        start = span.before
        for comment in reversed(self.module.plain.comments):
            has_own_line = not span.source.text[span.source.offset(comment.line) : comment.start].strip()
            if (
                has_own_line
                and comment.end <= start.start
                and not span.source.text[comment.end : start.start].strip()
            ):
                start = comment.before
        return start


def _with_its_line(span: Span) -> Span:
    """The whole line with the ending before it, if the span is all that is on it."""
    source, line = span.source, span.source.line(span.line)
    if span.line > 1 and line.text.strip() == span.text.strip():
        return source.span(source.line(span.line - 1).end, line.end)
    return span


def _config_edits(topology: Topology, config: Config, stale: set[str], added: list[str]) -> Iterator[Edit]:
    source = config.source
    end = source.span(len(source.text))
    fresh_line = "\n" if source.text and not source.text.endswith(("\n", "\r")) else ""
    if not config.sections:
        yield Edit(end, fresh_line + templates.config(topology))
        return
    agents = {agent.constant: agent for agent in topology.agents}
    for constant in config.constants:
        agent = agents.pop(constant.name.name, None)
        if constant.name.name in stale:
            yield Edit(_with_its_line(constant.span), "")
        elif agent and not (isinstance(constant.value, Literal) and constant.value.value == agent.id):
            yield Edit(constant.span, templates.constant(agent))
    lines = "".join(f"\n  {templates.constant(agent)}" for agent in agents.values())
    section = next((section for section in config.sections if section.keyword == "CONSTANT"), None)
    named = {name.name for section in config.sections for name in section.names}
    appended = "".join(templates.setting(name) for name in added if name not in named)
    if section and lines:
        line = source.line(section.span.after.line)
        ends_line = re.fullmatch(r"\s*(?:\\\*.*)?", source.text[section.span.end : line.end])
        yield Edit(line.after if ends_line else section.span.after, lines)
    elif lines:
        appended += f"CONSTANTS{lines}\n"
    if appended:
        yield Edit(end, fresh_line + appended)
