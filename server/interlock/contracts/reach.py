"""Whether an expression looks at masked data, of which any answer would be about the mask."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from interlock.contracts.tokens import Token, closer, tokens_of

_EACH = "*"
_LOOPS = ("all", "exists", "exists_one", "map")
"""They see an item only through their variable, whereas `filter` hands it on."""

_Fields = tuple[str, ...]


class _Path(NamedTuple):
    fields: _Fields
    is_deep: bool
    """False if only the outline of what stands there is read: its size, keys or type."""


class Reach:
    """It errs towards yes: what is indexed, compared or passed to a function counts as read whole."""

    def __init__(self, text: str, variables: Sequence[str], masks: Sequence[str]) -> None:
        self._paths = list(dict.fromkeys(_paths(tokens_of(text), variables)))
        self._mask = re.compile(rf"\[(?:{'|'.join(map(re.escape, masks))}) \d+\.\d+\]")

    def masked_in(self, values: Mapping[str, Any]) -> dict[str, str]:
        """For each variable in which it reaches a mask: the way there, such as `args.to`."""
        return {
            fields[0]: ".".join(fields)
            for fields, is_deep in self._paths
            if self._meets_mask(values[fields[0]], fields[1:], is_deep)
        }

    def _meets_mask(self, value: Any, fields: _Fields, is_deep: bool) -> bool:
        if isinstance(value, str):
            return bool(self._mask.search(value))
        if isinstance(value, Mapping):
            if fields and fields[0] in value:
                return self._meets_mask(value[fields[0]], fields[1:], is_deep)
            parts = [*value, *(value.values() if is_deep and not fields else ())]
            return any(self._meets_mask(part, (), is_deep) for part in parts)
        if isinstance(value, list | tuple) and (fields or is_deep):
            return any(self._meets_mask(item, fields[1:], is_deep) for item in value)
        return False


def _paths(tokens: list[Token], variables: Sequence[str]) -> Iterator[_Path]:
    words = [*(token.text for token in tokens), "", "", "", ""]
    scopes = [(name, _Fields([name]), range(len(tokens))) for name in variables]
    for start, token in enumerate(tokens):
        meanings = [fields for name, fields, scope in scopes if name == token.text and start in scope]
        if token.kind != "name" or not meanings:
            continue
        fields, end = meanings[-1], start + 1
        while words[end] in (".", ".?") and words[end + 1].isidentifier() and words[end + 2] != "(":
            fields, end = (*fields, words[end + 1]), end + 2
        function = words[start - 2] if words[start - 1] == "(" and words[end] == ")" else ""
        method = words[end + 1] if words[end] == "." else ""
        if method in _LOOPS:
            scopes.append((words[end + 3], (*fields, _EACH), range(end + 4, closer(tokens, end + 2))))
        is_null_test = words[end] in ("==", "!=") and words[end + 1] == "null"
        if function == "has" and len(fields) > 1:
            yield _Path(fields[:-1], is_deep=False)
        else:
            is_outline = is_null_test or function in ("size", "type") or method in ("size", *_LOOPS)
            yield _Path(fields, is_deep=not is_outline)
