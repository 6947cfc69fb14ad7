"""How a Code or Template node uses each of its variables, read from the text alone."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from interlock.workflows.model import FieldPath, Script, ValueType

_STRING_METHODS = frozenset(
    {"split", "splitlines", "strip", "lower", "upper", "replace", "startswith", "endswith"}
)
_CONDITIONAL = (ast.If, ast.IfExp, ast.While, ast.BoolOp, ast.Try, ast.Match, ast.For, ast.With, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)?")

Range = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Lookup:
    """Such as `order["lines"][0]`. Places are offsets in the script."""

    path: FieldPath
    place: Range
    steps: tuple[Range, ...]
    guarded: bool


@dataclass(slots=True)
class Use:
    guarded: bool = True
    """It tests the variable before it depends on it, or never reads it."""
    expects: ValueType | None = None
    """Annotations do not count, as nothing enforces them."""
    lookups: list[Lookup] = field(default_factory=list)


def uses(script: Script, names: list[str]) -> dict[str, Use]:
    text = script.text.value
    if script.language != "python":
        return {name: _textual_use(text, name) for name in names}
    main = _main(text)
    return _Function(text, main).uses(names) if main else {}


def parameter_flaws(script: Script, names: list[str]) -> Iterator[str]:
    """Dify calls `main` with each variable as a keyword."""
    if script.language != "python":
        return
    main = _main(script.text.value)
    if not main:
        yield "has code that does not parse, or has no function main"
        return
    positional, keywords = main.args.args, main.args.kwonlyargs
    if not main.args.kwarg:
        taken = {each.arg for each in (*positional, *keywords)}
        yield from (
            f"has the variable {name}, which main does not take" for name in names if name not in taken
        )
    required = positional[: len(positional) - len(main.args.defaults)]
    yield from (
        f"has no variable for the parameter {each.arg} of main" for each in required if each.arg not in names
    )


def _textual_use(text: str, name: str) -> Use:
    """JavaScript and Jinja, by their idioms."""
    named = rf"(?<![\w$.]){re.escape(name)}(?![\w$])"
    tested = re.search(
        rf"(?:\b(?:if|elif|or|typeof)\b[\s(]*(?:not\s+)?|!|\|\|\s*|\?\?\s*){named}"
        rf"|{named}\s*(?:\?|\|\||&&|[!=]==?\s*(?:null|undefined)|\|\s*d(?:efault)?\b|(?:or|is)\b)|\btry\b",
        text,
    )
    guarded = bool(tested) or not re.search(named, text)
    parsed = not guarded and re.search(rf"JSON\.parse\(\s*{named}\s*\)", text)
    return Use(guarded, ValueType.STRING if parsed else None)


def _main(text: str) -> ast.FunctionDef | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    functions = (each for each in reversed(module.body) if isinstance(each, ast.FunctionDef))
    return next((each for each in functions if each.name == "main"), None)


class _Function:
    def __init__(self, text: str, main: ast.FunctionDef) -> None:
        self._main = main
        self._lines = _LINE.findall(text)
        self._starts = [0, *accumulate(map(len, self._lines))]
        self._parents = {child: node for node in ast.walk(main) for child in ast.iter_child_nodes(node)}
        returns = [each for each in self._parents if isinstance(each, ast.Return | ast.Raise)]
        self._first_exit = min((each.end_lineno or each.lineno for each in returns), default=len(self._lines))

    def uses(self, names: list[str]) -> dict[str, Use]:
        found = {name: Use() for name in names}
        mentions = [each for each in self._parents if isinstance(each, ast.Name) and each.id in found]
        rebound: dict[str, int] = {}
        for each in mentions:
            if self._changes(each):
                rebound[each.id] = min(each.lineno, rebound.get(each.id, each.lineno))
        for name in mentions:
            if isinstance(name.ctx, ast.Load) and name.lineno <= rebound.get(name.id, name.lineno):
                self._add(found[name.id], name)
        return found

    def _changes(self, name: ast.Name) -> bool:
        """After this, the variable may no longer be what came in."""
        node: ast.expr = name
        while isinstance(parent := self._parents[node], ast.Subscript) and parent.value is node:
            node = parent
        filled = isinstance(parent, ast.Attribute) and parent.attr in {
            "update",
            "setdefault",
            "append",
            "extend",
        }
        return filled or not isinstance(getattr(node, "ctx", None), ast.Load)

    def _add(self, use: Use, name: ast.Name) -> None:
        guarded = self._is_conditional(name)
        if not guarded:
            use.guarded = False
            use.expects = use.expects or self._expected(name)
        node: ast.expr = name
        keys: list[ast.Constant] = []
        while (
            isinstance(parent := self._parents[node], ast.Subscript)
            and parent.value is node
            and isinstance(parent.ctx, ast.Load)
            and isinstance(key := parent.slice, ast.Constant)
            and (type(key.value) is int or self._is_plain_string(key))
        ):
            keys.append(key)
            node = parent
        path = tuple(key.value for key in keys if isinstance(key.value, str | int))
        if any(isinstance(step, str) for step in path):  # `text[0]` may be a character.
            steps = tuple(self._place(key, trim=isinstance(key.value, str)) for key in keys)
            use.lookups.append(Lookup(path, self._place(node), steps, guarded))

    def _is_conditional(self, name: ast.Name) -> bool:
        node: ast.AST = name
        while (parent := self._parents[node]) is not self._main:
            if isinstance(parent, ast.For | ast.comprehension) and parent.iter is node:
                return self._is_after_exit(name) or not self._is_top(parent)
            if isinstance(parent, (*_CONDITIONAL, *_COMPREHENSIONS, ast.FunctionDef)):
                return True
            node = parent
        return self._is_after_exit(name)

    def _is_top(self, node: ast.AST) -> bool:
        while (node := self._parents[node]) is not self._main:
            if isinstance(node, (*_CONDITIONAL, ast.FunctionDef)):
                return False
        return True

    def _is_after_exit(self, name: ast.Name) -> bool:
        return name.lineno > self._first_exit

    def _expected(self, name: ast.Name) -> ValueType | None:
        match self._parents[name]:
            case ast.Call(func=ast.Attribute(value=ast.Name(id="json"), attr="loads")):
                return ValueType.STRING
            case ast.Attribute(attr=method) if method in _STRING_METHODS:
                return ValueType.STRING
            case ast.Attribute(attr="get" | "items" | "keys" | "values"):
                return ValueType.OBJECT
            case ast.Subscript(slice=ast.Constant(value=str())):
                return ValueType.OBJECT
            case ast.BinOp(op=ast.Div() | ast.FloorDiv() | ast.Sub() | ast.Pow()):
                return ValueType.NUMBER
        return None

    def _is_plain_string(self, key: ast.Constant) -> bool:
        start, end = self._place(key)
        return isinstance(key.value, str) and end - start == len(key.value) + 2

    def _place(self, node: ast.expr, *, trim: bool = False) -> Range:
        start = self._offset(node.lineno, node.col_offset)
        end = self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return start + trim, end - trim

    def _offset(self, line: int, byte: int) -> int:
        return self._starts[line - 1] + len(self._lines[line - 1].encode()[:byte].decode())
