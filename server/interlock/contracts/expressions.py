"""CEL over plain JSON values. The library loads when the first expression is compiled."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from interlock.contracts.complaints import NOT_JSON, ExpressionError, compile_error, evaluation_error, kind_of
from interlock.contracts.limits import check_limits
from interlock.contracts.reach import Reach
from interlock.contracts.tokens import tokens_of
from interlock.core import listed

if TYPE_CHECKING:
    from cel_expr_python import cel

_UNFIT = re.compile("[\0\ud800-\udfff]")
_MOST_SHORTCUTS = 4096
_LONGEST_TAG = 200
_OPEN = object()
_NO_LIBRARY = "expressions need the package cel-expr-python, which is missing or does not run on this machine"

UNKNOWN: Any = object()
"""In place of a variable's value. An expression then fails, unless no value would have mattered."""


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    type: str
    """As CEL spells it: `string`, `int`, `bool`, `list<dyn>`, `map<string,dyn>`, or `dyn` for any value."""
    meaning: str = ""
    is_tag: bool = False
    """It is a string that takes few values, so what follows from it alone is worth remembering."""


class Expression:
    """Raises `ExpressionError` if it does not compile, or `is_condition` and cannot be true or false.

    It has no value where that could depend on data that stands behind one of the `masks`.
    """

    def __init__(
        self,
        text: str,
        variables: tuple[Variable, ...],
        *,
        is_condition: bool = False,
        masks: Sequence[str] = (),
    ) -> None:
        self.text, tokens = text, tokens_of(text)
        check_limits(text, tokens)
        try:
            self._program = _environment(variables).compile(text)
        except ImportError:
            raise ExpressionError(_NO_LIBRARY, 0, len(text)) from None
        except RuntimeError as error:
            raise compile_error(str(error), text, tokens, [each.name for each in variables]) from None
        if is_condition and (type_ := self._program.return_type().name()) not in ("BOOL", "DYN"):
            raise ExpressionError(f"this must be true or false, but is {kind_of(type_)}", 0, len(text))
        words = {token.text for token in tokens}
        self.reads = tuple(each.name for each in variables if each.name in words)
        self._reach = Reach(text, self.reads, masks) if masks else None
        self._tags = tuple(each.name for each in variables if each.name in words and each.is_tag)
        self._tags_of: Callable[[Mapping[str, Any]], object] = (
            itemgetter(*self._tags) if self._tags else lambda _: ()
        )
        self._shortcuts: dict[object, object] = {}

    def value(self, values: Mapping[str, Any]) -> Any:
        """Raises `ExpressionError` if it has none, or one that JSON cannot hold."""
        masked = self._reach.masked_in(values) if self._reach else {}
        try:
            data = _known({**values, **dict.fromkeys(masked, UNKNOWN)} if masked else values, self.reads)
            return _plain(self._program.eval(data=data))
        except (RuntimeError, ValueError) as error:
            if masked:
                message = f"it reads {listed(masked.values())}, where a policy has masked data"
                raise ExpressionError(message, 0, len(self.text)) from None
            raise evaluation_error(str(error), self.text) from None

    def holds(self, values: Mapping[str, Any]) -> bool:
        """Raises `ExpressionError` unless it is true or false."""
        if (answer := self._shortcuts.get(self._tags_of(values))) is None:
            answer = self._shortcut(values)
        if answer is _OPEN:
            answer = self.value(values)
        if not isinstance(answer, bool):
            message = f"it gives {kind_of(type(answer).__name__)}, not true or false"
            raise ExpressionError(message, 0, len(self.text))
        return answer

    def _shortcut(self, values: Mapping[str, Any]) -> object:
        """A missing variable is an error, which CEL passes over only where no value would have mattered."""
        tags = _known(values, self._tags)
        if len(self._shortcuts) >= _MOST_SHORTCUTS or sum(map(len, tags.values())) > _LONGEST_TAG:
            return _OPEN
        try:
            answer = self._program.eval(data=tags)
        except RuntimeError:
            return _OPEN
        settled = answer.value() if answer.type().name() == "BOOL" else _OPEN
        return self._shortcuts.setdefault(self._tags_of(values), settled)


@cache
def _environment(variables: tuple[Variable, ...]) -> cel.Env:
    from cel_expr_python import cel
    from cel_expr_python.ext import ext_optional, ext_strings

    types = {each.name: cel.Type(each.type) for each in variables}
    return cel.NewEnv(variables=types, extensions=[ext_optional.ExtOptional(), ext_strings.ExtStrings()])


def _plain(value: cel.Value) -> Any:
    """The library's own conversion can crash the process, as on an optional inside a map."""
    match value.type().name().partition("<")[0]:
        case "BOOL" | "STRING" | "INT" | "UINT" | "DOUBLE" | "NULL":
            return value.value()
        case "LIST":
            return [_plain(each) for each in value.value()]
        case "MAP":
            return {key: _plain(each) for key, each in value.value().items()}
        case "ERROR":
            raise ValueError(value.value())
    raise ValueError(NOT_JSON)


def _known(values: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: _fitted(values[name]) for name in names if values[name] is not UNKNOWN}


def _fitted(value: Any) -> Any:
    """The library cuts a string short at a NUL, and refuses half a character or a very large integer."""
    if isinstance(value, str):
        return str(value) if value.isprintable() else _UNFIT.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_fitted(key): _fitted(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_fitted(each) for each in value]
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return float(value) if value.bit_length() < 1024 else math.inf if value > 0 else -math.inf
    return value
