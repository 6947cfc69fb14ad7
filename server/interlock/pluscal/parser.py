"""Parses `Protocol.tla`. A process with a syntax error is set aside, so that the rest is still read."""

import re
from dataclasses import replace

from tree_sitter import Node

from interlock.core import Code, Finding, FindingError, Source
from interlock.pluscal import grammar
from interlock.pluscal.algorithm_reader import DEFINITIONS, AlgorithmReader
from interlock.pluscal.expression_reader import ExpressionReader, parts
from interlock.pluscal.expressions import Expr
from interlock.pluscal.grammar import ParserInput
from interlock.pluscal.mistakes import describe_error, unbalanced_brace
from interlock.pluscal.plain import PlainText, blank, strip_comments
from interlock.pluscal.tree import Module, NameList

_PROCESS = re.compile(r"\b(?:fair\s*\+?\s*)?process\s*\(")
_MOST_ERRORS = 5


def parse_module(source: Source) -> tuple[Module, tuple[Finding, ...]]:
    plain = PlainText(blank(source.text))
    try:
        plain = strip_comments(source)
        text = ParserInput(source, plain.text)
        root, findings = _parse_around_errors(text)
        reader = AlgorithmReader(text)
        module = _module(reader, root, Module(source, plain, whole=not findings))
    except FindingError as error:
        return Module(source, plain), (error.finding,)
    return module, (*findings, *reader.findings)


def parse_expression(text: str) -> Expr | None:
    """A lone expression, such as a value that TLC printed. None if it does not parse."""
    source = Source("expression", f"---- MODULE M ----\nE ==\n{text}\n====")
    parser_input = ParserInput(source, source.text)
    root = grammar.parse(parser_input.code)
    units = [] if root.has_error else [n for n in root.children[0].children if n.type in DEFINITIONS]
    return ExpressionReader(parser_input).definition(units[0]).body if len(units) == 1 else None


def _parse_around_errors(text: ParserInput) -> tuple[Node, list[Finding]]:
    code, findings = text.code, list[Finding]()
    processes = _process_ranges(code)
    if not (root := grammar.parse(code)).has_error:
        # After a surplus brace, the grammar takes the rest of the algorithm for a comment.
        unpaired = (unbalanced_brace(text, *process) for process in processes)
        return root, [finding for finding in unpaired if finding][:1]
    while len(findings) < _MOST_ERRORS and (position := grammar.first_error(code)) is not None:
        begun = [(start, end) for start, end in processes if start < position]
        # A lost brace shows only in the next process, or at the end of the algorithm.
        braces = ((unbalanced_brace(text, *process), process) for process in begun)
        finding, damaged = next((pair for pair in braces if pair[0]), (None, begun[-1] if begun else None))
        findings.append(finding or describe_error(text, code, position))
        if damaged is None or len(processes) == 1 or not (finding or position <= damaged[1]):
            break
        processes.remove(damaged)
        start, end = damaged
        code = code[:start] + blank(code[start:end]) + code[end:]
    return grammar.parse(code), findings


def _process_ranges(code: str) -> list[tuple[int, int]]:
    starts = [found.start() for found in _PROCESS.finditer(code)]
    closing = re.compile(r"\}[^{}]*?\*\)").search(code, starts[-1]) if starts else None
    return list(zip(starts, [*starts[1:], closing.start()], strict=True)) if closing else []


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
    in_define = [part for block in of_type("pcal_definitions") for part in parts(block)]
    recursive = [
        unit for unit in of_type("recursive_declaration") + in_define if unit.type.startswith("recur")
    ]
    return replace(
        module,
        name=next(map(reader.name, of_type("identifier")), None),
        header=reader.span(header[0]).to(reader.span(header[1])) if len(header) > 1 else None,
        extends=next(iter(name_lists("extends")), None),
        constants=name_lists("constant_declaration"),
        variables=name_lists("variable_declaration"),
        recursive=tuple(reader.declared_name(part) for unit in recursive for part in parts(unit)),
        definitions=tuple(map(reader.definition, of_type(*DEFINITIONS))),
        assumptions=tuple(reader.expression(parts(unit)[-1]) for unit in of_type("assumption")),
        instances=tuple(reader.name(parts(unit)[0]) for unit in of_type("instance")),
        algorithm=reader.algorithm(algorithm) if algorithm else None,
        footer=next(map(reader.span, of_type("double_line")), None),
    )


def _units(root: Node) -> list[Node]:
    """The module's parts, out of whatever wraps them."""
    units, pending = list[Node](), [root]
    while pending:
        node = pending.pop()
        is_outermost = node.type == "module" and not units
        if is_outermost or node.type in (
            "source_file",
            "ERROR",
            "block_comment",
            "local_definition",
            "pcal_algorithm",
        ):
            pending += reversed(node.children)
        else:
            units.append(node)
    return units
