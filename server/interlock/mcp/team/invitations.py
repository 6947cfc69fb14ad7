"""Each agent's address and token, in a private file of the form that MCP clients read."""

import json
import os
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from interlock.core import Code
from interlock.protocol.files import read_text
from interlock.runtime.recording.errors import refusal
from interlock.system.replacing import replace_file

_NAME = "interlock"
_URL = re.compile(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[!-~]*)?", re.ASCII)
_AUTHORIZATION = re.compile(r"Bearer ([\w.~+/=-]{32,})", re.ASCII)
_FORM = (
    '{"mcpServers": {"interlock": {"url": "http://...", "headers": {"Authorization": "Bearer TOKEN"}}}}, '
    "with a token of 32 characters or more"
)


@dataclass(frozen=True, slots=True)
class Invitation:
    url: str
    token: str = field(repr=False)


def default_folder(workspace: Path) -> Path:
    """Outside the workspace, where neither git nor an agent that works there comes upon it."""
    place = workspace.resolve()
    return user_state_path(_NAME) / "tokens" / f"{place.name}-{sha256(os.fsencode(place)).hexdigest()[:8]}"


def invite(folder: Path, agents: Sequence[str], url: str) -> dict[str, str]:
    """Writes a file for each agent, and gives the tokens. One that is there is kept. Raises FindingError."""
    tokens: dict[str, str] = {}
    for agent in agents:
        path = folder / f"{agent}.json"
        text = read_text(path)
        document = _new_document(url) if text is None else _parsed(path, text)
        token = _invitation(path, document).token
        if twin := next((other for other in tokens if tokens[other] == token), None):
            advice = "each agent needs a file of its own; remove one of them, and a new token is made"
            raise refusal(path, f"gives {agent} the token of {twin}", advice)
        tokens[agent] = token
        document["mcpServers"][_NAME]["url"] = url
        _write_privately(path, json.dumps(document, indent=2) + "\n")
    return tokens


def read_invitation(path: Path) -> Invitation:
    """Raises FindingError."""
    if (text := read_text(path)) is None:
        raise refusal(path, "does not exist", "`interlock serve PATH` writes one for each agent")
    return _invitation(path, _parsed(path, text))


def _new_document(url: str) -> Any:
    headers = {"Authorization": f"Bearer {secrets.token_urlsafe(32)}"}
    return {"mcpServers": {_NAME: {"type": "http", "url": url, "headers": headers}}}


def _parsed(path: Path, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise refusal(path, f"is not JSON: {error}", f"an agent's file has the form {_FORM}") from None


def _invitation(path: Path, document: Any) -> Invitation:
    try:
        entry = document["mcpServers"][_NAME]
        url, bearer = (
            _URL.fullmatch(entry["url"]),
            _AUTHORIZATION.fullmatch(entry["headers"]["Authorization"]),
        )
    except (KeyError, TypeError):
        url = bearer = None
    if not (url and bearer):
        raise refusal(path, "does not hold an agent's address and token", f"its form must be {_FORM}")
    return Invitation(url[0], bearer[1])


def _write_privately(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(path, text.encode(), private=True)
    except OSError as error:
        advice = "name another folder with --tokens"
        raise refusal(path, f"cannot be written: {error.strerror}", advice, Code.UNWRITABLE) from None
