"""What a Python function `main` takes, and what it reads in that."""

import ast
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from interlock.workflows.model import EVERY, ValueType
from interlock.workflows.platforms.scripts.read import Range, Read

Function = ast.FunctionDef | ast.AsyncFunctionDef

_METHODS_OF = {
    ValueType.STRING: "split splitlines strip lower upper replace startswith endswith",
    ValueType.OBJECT: "get items keys values",
}
_OWNERS = {method: type_ for type_, methods in _METHODS_OF.items() for method in methods.split()}
_FILLERS = frozenset({"update", "setdefault", "append", "extend", "insert"})
_EXITS = (ast.Return, ast.Raise, ast.Continue, ast.Break)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)?")


def reads(text: str, holder: str | None) -> list[Read]:
    """`holder` is the field of the first argument that has the variables, unless each is an argument."""
    main = _main(text)
    if not main:
        return []
    walk = _Walk(text, main, holder)
    try:
        walk.block(main.body)
    except RecursionError:
        return []
    return walk.reads


def parameter_flaws(text: str, names: Collection[str]) -> Iterator[str]:
    """Why `main` cannot be called with these keywords."""
    main = _main(text)
    if not main:
        yield "has code that does not parse, or has no function main"
        return
    taken = [each.arg for each in (*main.args.args, *main.args.kwonlyargs)]
    for name in names:
        if name not in taken and not main.args.kwarg:
            yield f"has the variable {name}, which main does not take"
    for name in taken[: len(main.args.args) - len(main.args.defaults)]:
        if name not in names:
            yield f"has no variable for the parameter {name} of main"


def _main(text: str) -> Function | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    functions = (each for each in reversed(module.body) if isinstance(each, Function))
    return next((each for each in functions if each.name == "main"), None)


class _Walk:
    """Goes through the code in the order in which it runs, and keeps what each local name stands for."""

    def __init__(self, text: str, main: Function, holder: str | None) -> None:
        self.reads: list[Read] = []
        self._lines = _LINE.findall(text)
        self._starts = [0, *accumulate(map(len, self._lines))]
        self._is_unsure = False
        parameters = [each.arg for each in (*main.args.args, *main.args.kwonlyargs)]
        self._holder = (parameters[0], holder) if holder and parameters else None
        self._names = {} if holder else {name: Read().member(name, (0, 0)) for name in parameters}
        if main.args.kwarg:
            self._names[main.args.kwarg.arg] = Read()

    def block(self, statements: Sequence[ast.AST]) -> None:
        before = self._is_unsure
        for statement in statements:
            self._use(statement)
            if not isinstance(statement, Function):
                self._is_unsure |= any(isinstance(each, _EXITS) for each in ast.walk(statement))
        self._is_unsure = before

    def _all(self, syntax: Iterable[ast.AST]) -> None:
        for each in syntax:
            self._use(each)

    def _maybe(self, syntax: Iterable[ast.AST]) -> None:
        before, self._is_unsure = self._is_unsure, True
        self._all(syntax)
        self._is_unsure = before

    def _use(self, syntax: ast.AST, expects: ValueType | None = None) -> None:
        self._note(self._value(syntax), expects)

    def _note(self, read: Read | None, expects: ValueType | None = None) -> None:
        if read:
            self.reads.append(replace(read, guarded=read.guarded or self._is_unsure, expects=expects))

    def _test(self, syntax: ast.expr) -> None:
        """A variable that is tested may be null, but a key that is looked up must still be there."""
        first = len(self.reads)
        self._use(syntax)
        self.reads[first:] = [
            replace(each, guarded=True) if each.is_bare else each for each in self.reads[first:]
        ]

    def _value(self, syntax: ast.AST) -> Read | None:
        """What an expression stands for, if that is a variable or a part of one."""
        if not isinstance(syntax, ast.expr):
            self._statement(syntax)
            return None
        found = self._expression(syntax)
        return found and replace(found, place=self._place(syntax))

    def _expression(self, syntax: ast.expr) -> Read | None:
        match syntax:
            case ast.Name(id=name, ctx=ast.Load()):
                return self._names.get(name)
            case ast.Name() | ast.Subscript(ctx=ast.Store() | ast.Del()):
                self._bind(syntax, None)
            case ast.Attribute(ast.Name(name), field) | ast.Subscript(
                ast.Name(name), ast.Constant(str(field))
            ) if (name, field) == self._holder:
                return Read()
            case ast.Subscript(owner, key):
                return self._member(self._value(owner), key)
            case ast.Call(ast.Attribute(ast.Name("json"), "loads") | ast.Name("loads"), [text], []):
                return self._parsed(self._value(text))
            case ast.Call(ast.Attribute(owner, method), arguments, keywords):
                return self._method(self._value(owner), method, [*arguments, *keywords])
            case ast.BinOp(left, ast.Div() | ast.FloorDiv() | ast.Sub() | ast.Pow(), right):
                self._use(left, ValueType.NUMBER)
                self._use(right)
            case ast.BoolOp(values=[first, *rest]):
                self._test(first)
                self._maybe(rest)
            case ast.IfExp(test, body, orelse):
                self._test(test)
                self._maybe([body, orelse])
            case ast.ListComp(each, loops) | ast.SetComp(each, loops) | ast.GeneratorExp(each, loops):
                self._comprehension(loops, [each])
            case ast.DictComp(key, each, loops):
                self._comprehension(loops, [key, each])
            case ast.Lambda():
                self._function(syntax)
            case _:
                self._all(ast.iter_child_nodes(syntax))
        return None

    def _statement(self, syntax: ast.AST) -> None:
        match syntax:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                read = self._value(value)
                self._note(None if read and read.is_bare else read)
                self._bind(target, read)
            case ast.If(test, body, orelse) | ast.While(test, body, orelse):
                self._test(test)
                self._maybe([*body, *orelse])
            case ast.For(target, items, body, orelse):
                self._each(target, items)
                self.block([*body, *orelse])
            case ast.With(items, body):
                self.block([*items, *body])
            case ast.Try() | ast.TryStar() | ast.Match() | ast.Assert():
                self._maybe(ast.iter_child_nodes(syntax))
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._function(syntax)
            case _:
                self._all(ast.iter_child_nodes(syntax))

    def _member(self, owner: Read | None, key: ast.AST) -> Read | None:
        if owner and isinstance(key, ast.Constant):
            start, end = self._place(key)
            if type(key.value) is int:
                return owner.member(key.value, (start, end))
            if isinstance(key.value, str) and end - start == len(key.value) + 2:
                return owner.member(key.value, (start + 1, end - 1))
        self._note(owner)
        self._use(key)
        return None

    def _parsed(self, text: Read | None) -> Read | None:
        if not text or text.parsed is not None:
            self._note(text)
            return None
        parsed = replace(text, parsed=())
        self._note(parsed, ValueType.STRING)
        return parsed

    def _method(self, owner: Read | None, method: str, arguments: list[ast.AST]) -> Read | None:
        if owner and not owner.path and method == "get" and arguments:  # Each variable is always passed.
            return self._member(owner, arguments[0])
        self._note(owner, _OWNERS.get(method))
        self._all(arguments)
        if owner and method in _FILLERS:
            self._forget(owner)
        return owner if method == "strip" and not arguments else None

    def _comprehension(self, loops: list[ast.comprehension], results: list[ast.expr]) -> None:
        names, before = dict(self._names), self._is_unsure
        for loop in loops:
            self._each(loop.target, loop.iter)
            self._maybe(loop.ifs)
            self._is_unsure |= bool(loop.ifs)
        self._all(results)
        self._names, self._is_unsure = names, before

    def _each(self, target: ast.expr, items: ast.expr) -> None:
        self._note(whole := self._value(items))
        end = self._place(items)[1]
        self._bind(target, whole.member(EVERY, (end, end)) if whole and whole.path else None)

    def _function(self, syntax: ast.AST) -> None:
        names = self._names
        own = {each.arg for each in ast.walk(syntax) if isinstance(each, ast.arg)}
        self._names = {name: read for name, read in names.items() if name not in own}
        self._maybe(ast.iter_child_nodes(syntax))
        self._names = names

    def _bind(self, target: ast.expr, read: Read | None) -> None:
        match target:
            case ast.Name(name) if read:
                self._names[name] = replace(read, guarded=read.guarded or self._is_unsure)
            case ast.Name(name):
                self._names.pop(name, None)
            case ast.Subscript(owner):
                if changed := self._value(owner):
                    self._note(changed)
                    self._forget(changed)
            case _:
                self._use(target)

    def _forget(self, changed: Read) -> None:
        """From here on, the variable is no longer what came in."""
        self._names = {name: read for name, read in self._names.items() if read.path[:1] != changed.path[:1]}

    def _place(self, syntax: ast.expr) -> Range:
        end = self._offset(syntax.end_lineno or syntax.lineno, syntax.end_col_offset or 0)
        return self._offset(syntax.lineno, syntax.col_offset), end

    def _offset(self, line: int, byte: int) -> int:
        text = self._lines[line - 1]
        column = byte if text.isascii() else len(text.encode()[:byte].decode(errors="ignore"))
        return self._starts[line - 1] + column
