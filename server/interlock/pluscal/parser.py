"""Parses `Protocol.tla`. A process with a syntax error is set aside, so that the rest is still read."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from tree_sitter import Node

from interlock.core import Code, Finding, FindingError, Source
from interlock.pluscal import dialect, grammar
from interlock.pluscal.algorithm_reader import DEFINITIONS, AlgorithmReader
from interlock.pluscal.expression_reader import ExpressionReader, parts
from interlock.pluscal.expressions import Expr, Name
from interlock.pluscal.grammar import ParserInput
from interlock.pluscal.mistakes import describe_error, unbalanced_brace
from interlock.pluscal.plain import PlainText, blank, strip_comments, without_strings
from interlock.pluscal.tree import Module, NameList

_PROCESS = re.compile(r"\b(?:fair\s*+\+?\s*+)?process\s*\(")
_MACRO = re.compile(r"\b(?:macro|procedure)\s+\w+\s*\(")
_WRAPPERS = ("source_file", "ERROR", "block_comment", "local_definition", "pcal_algorithm")
_MOST_ERRORS = 5

_Range = tuple[int, int]


def parse_module(source: Source) -> tuple[Module, tuple[Finding, ...]]:
    plain = PlainText(blank(source.text))
    try:
        plain = strip_comments(source)
        text = ParserInput(source, dialect.respelt(plain))
        root, findings = _parse_around_errors(text, plain)
        reader = AlgorithmReader(text)
        module = _module(reader, root, Module(source, plain, whole=not findings, sound=not root.has_error))
    except FindingError as error:
        return Module(source, plain), (error.finding,)
    return module, (*findings, *reader.findings)


def parse_expression(text: str) -> Expr | None:
    """A lone expression, such as a value that TLC printed. None if it does not parse."""
    source = Source("expression", f"---- MODULE M ----\nE ==\n{text}\n====")
    try:
        parser_input = ParserInput(source, without_strings(source.text))
        root = grammar.parse(parser_input.code)
        units = [] if root.has_error else [n for n in root.children[0].children if n.type in DEFINITIONS]
        return ExpressionReader(parser_input).definition(units[0]).body if len(units) == 1 else None
    except FindingError:
        return None


def _parse_around_errors(text: ParserInput, plain: PlainText) -> tuple[Node, list[Finding]]:
    code, findings = text.code, list[Finding]()
    macros, processes, below = _regions(code) if plain.algorithm else ([], [], None)
    unpaired = {part: found for part in macros + processes if (found := unbalanced_brace(text, *part))}
    # Even with no error: after a surplus brace, the grammar takes the rest of the algorithm for a comment.
    while ((root := grammar.parse(code)).has_error or unpaired) and len(findings) < _MOST_ERRORS:
        position = grammar.first_error(code) if root.has_error else len(code)
        position = root.end_byte if position is None else position
        # A lost brace shows only further down.
        if damaged := next((part for part in unpaired if part[0] < position), None):
            findings.append(unpaired.pop(damaged))
        else:
            findings.append(describe_error(text, code, position))
            parts = [*processes, below] if below else processes
            damaged = next((part for part in parts if part[0] < position <= part[1]), None)
        if damaged in processes and len(processes) > 1:
            processes.remove(damaged)
        elif damaged and damaged == below:
            # If the error outlives what is set aside, its cause is further up.
            if grammar.parse(_blanked(code, below)).has_error:
                break
            below = None
        else:
            break
        code = _blanked(code, damaged)
    return root, findings


def _blanked(code: str, part: _Range) -> str:
    start, end = part
    return code[:start] + blank(code[start:end]) + code[end:]


def _regions(code: str) -> tuple[list[_Range], list[_Range], _Range | None]:
    """The macros and procedures, the processes, and all below the algorithm. Known only with braces."""
    comment_end = code.find("*)")
    processes = [found.start() for found in _PROCESS.finditer(code, 0, comment_end)]
    closing = code.rfind("}", processes[-1], comment_end) if processes else -1
    if closing < 0 or re.search(r"\bend\s+algorithm\b", code):
        return [], [], None
    macros = [found.start() for found in _MACRO.finditer(code, 0, processes[0])]
    below = comment_end + len("*)"), len(code.rstrip().rstrip("="))
    return list(pairwise([*macros, processes[0]])), list(pairwise([*processes, closing])), below


def _module(reader: AlgorithmReader, root: Node, module: Module) -> Module:
    units = _units(root)

    def of_type(*kinds: str) -> list[Node]:
        return [unit for unit in units if unit.type in kinds and not unit.has_error]

    def name_lists(kind: str) -> tuple[NameList, ...]:
        return tuple(
            NameList(reader.span(unit), tuple(map(reader.declared_name, parts(unit))))
            for unit in of_type(kind)
        )

    for nested in of_type("module"):
        message = "a module inside the module is not supported"
        reader.findings.append(Finding(Code.SYNTAX, message, reader.span(nested.children[0])))
    header = of_type("header_line")
    algorithm = next((unit.parent for unit in units if unit.type == "pcal_algorithm_start"), None)
    return replace(
        module,
        name=next(map(reader.name, of_type("identifier")), None),
        header=reader.span(header[0]).to(reader.span(header[1])) if len(header) > 1 else None,
        extends=next(iter(name_lists("extends")), None),
        constants=name_lists("constant_declaration"),
        variables=name_lists("variable_declaration"),
        recursive=tuple(_recursive_names(module)),
        definitions=tuple(map(reader.definition, of_type(*DEFINITIONS))),
        assumptions=tuple(reader.expression(parts(unit)[-1]) for unit in of_type("assumption")),
        instances=tuple(reader.name(parts(unit)[0]) for unit in of_type("instance")),
        algorithm=reader.algorithm(algorithm) if algorithm else None,
        footer=next(map(reader.span, of_type("double_line")), None),
    )


def _recursive_names(module: Module) -> Iterator[Name]:
    """From the text, since the grammar is not shown those of a `define` block."""
    if "RECURSIVE" in module.plain.text:
        code = without_strings(module.plain.text)
        for declaration in dialect.RECURSIVE.finditer(code):
            for name in re.compile(r"\b(?!_\b)\w+").finditer(code, *declaration.span(1)):
                yield Name(module.source.span(*name.span()), name[0])


def _units(root: Node) -> list[Node]:
    """The module's parts, out of whatever wraps them."""
    units, pending = list[Node](), [root]
    while pending:
        node = pending.pop()
        is_outermost = node.type == "module" and not units
        if is_outermost or node.type in _WRAPPERS:
            pending += reversed(node.children)
        else:
            units.append(node)
    return units
