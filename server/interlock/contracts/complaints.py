"""What the CEL library complains of, in a Python user's words and on the word at fault."""

import re
from collections.abc import Sequence

from interlock.contracts.tokens import Token

FUNCTIONS = ("size", "has", "int", "double", "string", "type", "timestamp", "duration")
METHODS = (
    *("all", "exists", "exists_one", "filter", "map", "size", "orValue"),
    *("contains", "startsWith", "endsWith", "matches", "lowerAscii", "upperAscii", "trim", "split"),
)

_PLACED = re.compile(r"<input>:(\d+):(\d+): (?:Syntax error: )?(.*?)(?: \[\w+\])?$", re.MULTILINE)
_STATUS = re.compile(r"^[A-Z_]+: | \[[A-Z_]+\]$")
_MISFIT = re.compile(
    r"no matching overloads? (?:for '(.+)' applied to '\((.*)\)'|found : (.+?)\((.*)\))", re.I
)
_ABSENT = re.compile(r"Key not found in map : (.*)", re.DOTALL)
_OPERATORS = {"and": "&&", "or": "||", "not": "!", "=": "==", "is": "==", "&": "&&", "|": "||"}
_FROM_PYTHON = (
    _OPERATORS
    | {"True": "true", "False": "false", "None": "null", "len": "size", "float": "double", "str": "string"}
    | {"lower": "lowerAscii", "upper": "upperAscii", "strip": "trim"}
)
NOT_JSON = "it gives something that is not a JSON value"
_FAILURES = {
    "Applying SELECT": "it takes a field of something that has none, such as null",
    "Invalid container type": "it takes an item of something that is no list or map",
    "<iter_range>": "it loops over something that is no list or map",
    "Iteration budget": "its loops go over more than 10,000 items",
    "Unimplemented type": NOT_JSON,
}
_KINDS = {
    **dict.fromkeys(("string", "str"), "a string"),
    **dict.fromkeys(("int", "uint", "double", "float"), "a number"),
    **dict.fromkeys(("map", "dict"), "a map"),
    **dict.fromkeys(("null", "nonetype"), "null"),
    "list": "a list",
}


class ExpressionError(Exception):
    """`start` and `end` index the expression's text."""

    def __init__(self, message: str, start: int, end: int, meant: Sequence[str] = (), sure: str = "") -> None:
        super().__init__(message)
        self.message, self.start, self.end = message, start, end
        self.meant = meant
        """The names that could stand there."""
        self.sure = sure
        """What must stand there, if that is known."""


def kind_of(type_name: str) -> str:
    return _KINDS.get(type_name.partition("<")[0].lower(), "another kind of value")


def compile_error(
    complaint: str, text: str, tokens: list[Token], variables: Sequence[str]
) -> ExpressionError:
    placed = _PLACED.search(complaint)
    if not placed or not tokens:
        message = "this is nested too deeply" if "recursion" in complaint else _STATUS.sub("", complaint)
        return ExpressionError(message if tokens else "this expression is empty", 0, len(text))
    offset = sum(len(line) + 1 for line in text.split("\n")[: int(placed[1]) - 1]) + int(placed[2]) - 1
    index = next((index for index, each in enumerate(tokens) if each.end > offset), len(tokens) - 1)
    if "undeclared reference" in placed[3]:
        is_call = tokens[index].text == "("
        index -= is_call
        while not is_call and index and (tokens[index].text == "." or tokens[index].kind == "member"):
            index -= 1  # To CEL, all of `a.b.c` could have been one name.
        return _undeclared(tokens[index], variables, is_call=is_call)
    token = tokens[index]
    if misfit := _misfit(placed[3]):
        token = tokens[index - 1] if token.text == "(" else token
        return ExpressionError(misfit, token.start, token.end)
    if habit := next((each for each in tokens[max(index - 1, 0) : index + 1] if _is_operator(each)), None):
        return _habit(habit)
    if token.end <= offset or "<EOF>" in placed[3]:
        return ExpressionError("the expression ends too soon", token.start, token.end)
    return ExpressionError(placed[3], token.start, token.end)


def evaluation_error(complaint: str, text: str) -> ExpressionError:
    known = (words for sign, words in _FAILURES.items() if sign in complaint)
    absent = _ABSENT.search(complaint)
    message = f"there is no field {absent[1]}" if absent else next(known, "") or _misfit(complaint)
    message = message or _STATUS.sub("", complaint)
    return ExpressionError(message if len(message) <= 200 else f"{message[:197]}...", 0, len(text))


def _is_operator(token: Token) -> bool:
    return token.kind != "member" and token.text in _OPERATORS


def _habit(token: Token) -> ExpressionError:
    sure = _FROM_PYTHON[token.text]
    # `!` binds tighter than `not`, and `is not` is no `== not`, so a blind change could alter the meaning.
    fix = "" if token.text in ("not", "is") else sure
    return ExpressionError(f"CEL writes {token.text} as {sure}", token.start, token.end, sure=fix)


def _undeclared(token: Token, variables: Sequence[str], *, is_call: bool) -> ExpressionError:
    if token.text in _FROM_PYTHON:
        return _habit(token)
    known = variables if not is_call else METHODS if token.kind == "member" else FUNCTIONS
    message = f"there is no {'function' if is_call else 'field'} {token.text}"
    return ExpressionError(message, token.start, token.end, known)


def _misfit(complaint: str) -> str:
    if not (misfit := _MISFIT.search(complaint)):
        return ""
    name, types = (misfit[1] or misfit[3]).strip("_@"), (misfit[2] or misfit[4] or "").replace("64", "")
    is_mixed = set(types.split(", ")) == {"int", "double"}
    return f"{name} does not take ({types})" + ("; convert the int with double()" if is_mixed else "")
