"""How n8n records that something went wrong: on the execution, or in an item that it passed on."""

import re
from typing import Any

from interlock.workflows.model import Failure, Item, Node, OnError, Ports, Role, Surfaced
from interlock.workflows.platforms.steps import fields, whole, word

_STATUS = re.compile(r"(?:^|status code |HTTP )([45]\d\d)\b")
_LINE = re.compile(r" \[line (\d{1,9})(?:, for item (\d{1,9}))?\]")
_FIRST_HTTP_ERROR = 400
_ERROR_TITLE = re.compile(r"<title>\s*([45]\d\d\b[^<]*)")
_ERROR_WORDS = re.compile(
    r"unavailable|too many|not found|error|invalid|unauthori|forbidden|timed? ?out", re.I
)
_ERROR_KEYS = frozenset({"message", "detail", "title", "code", "status", "type", "errors", "details"})


def thrown(error: Any, surfaced: Surfaced = Surfaced.THROWN, item: int | None = None) -> Failure:
    record = error if isinstance(error, dict) else {"message": word(error)}
    cause, context = fields(record.get("cause")), fields(record.get("context"))
    message, _, more = (word(record.get("message")) or "n8n gives no reason").partition("\n\n")
    said = record.get("messages")
    details = [
        word(record.get("description")) or more,
        word(record.get("code")),
        *(map(word, said) if isinstance(said, list) else ()),
    ]
    codes = (each.get(key) for each in (record, cause) for key in ("httpCode", "status", "statusCode"))
    first_line = word(record.get("stack")).partition("\n")[0]
    status = next(filter(None, map(_STATUS.search, (*map(word, codes), message, *details, first_line))), None)
    line = _LINE.search(message)
    index = int(line[2]) if line and line[2] else whole(context.get("itemIndex"))
    return Failure(
        surfaced,
        _LINE.sub("", message),
        detail="\n".join(dict.fromkeys(each for each in details if each and each != message)),
        http_status=int(status[1]) if status else None,
        line=int(line[1]) if line else None,
        item=item if index is None else index,
    )


def passed_on(node: Node, inputs: Ports, outputs: Ports, marked: dict[Item, Any]) -> Failure | None:
    """The failure of an execution that n8n counts as a success. `marked` has the errors beside the items."""
    handling = node.handling
    came_in = [fields(item.value).get("error") for items in inputs.values() for item in items[:100]]
    for port, items in outputs.items():
        for item in items:
            value = item.value if isinstance(item.value, dict) else {}
            error, index = (
                marked.get(item) or value.get("error"),
                item.parents[0].position if item.parents else None,
            )
            if port == handling.error_port:
                return thrown(error, Surfaced.ROUTED, index)
            is_a_row = (
                item not in marked and node.role is Role.HTTP and value.keys() - _ERROR_KEYS - {"error"}
            )
            if error and handling.on_error is not OnError.STOP and error not in came_in and not is_a_row:
                return thrown(error, Surfaced.SWALLOWED, index)
            if node.role is Role.HTTP and handling.ignores_status:
                status = whole(value.get("statusCode"))
                if status and status >= _FIRST_HTTP_ERROR:
                    return Failure(
                        Surfaced.STATUS, f"the reply has status {status}", http_status=status, item=index
                    )
                if not status and (error := error or _error_page(value)):
                    return thrown(error, Surfaced.STATUS, index)
    return None


def _error_page(body: dict[str, Any]) -> str:
    """Without the full response, only the body shows that a request failed."""
    if title := _ERROR_TITLE.search(word(body.get("data"))[:1_000]):
        return title[1]
    said = word(body.get("message") or body.get("detail") or body.get("title"))
    return said if body.keys() <= _ERROR_KEYS and _ERROR_WORDS.search(said) else ""
