"""`python -m benchmarks.workflows.service FOLDER`: stands in for every API and model that the cases call.

Each case scripts its own in `replies.json`, a list of rules. The first rule that fits a request answers it.
GET /outbox lists the writes that were accepted. POST /reset forgets them, and how often each rule was used.
"""

import json
import re
import sys
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Lock
from typing import Annotated, Any

import typer

CHAT = "POST /v1/chat/completions"
CHARACTERS_PER_TOKEN = 4
TYPES = {"string": (str,), "number": (int, float), "array": (list,)}


@dataclass(frozen=True, eq=False)
class Rule:
    request: str = CHAT
    """The method and the path."""
    when: Sequence[str] = ()
    """Patterns that must all be found in the query, headers and body as sent, or in a chat's transcript."""
    times: int | None = None
    """It answers only so many requests, which makes a fault pass."""
    needs: Mapping[str, str] = field(default_factory=dict)
    """The types of the fields that the body must have. A request without them gets a 422."""
    delay: float = 0
    status: int = 200
    reply: Any = field(default_factory=lambda: {"ok": True})
    """Text, or else JSON. In a chat: the model's text, or the `name` and `arguments` of a tool to call."""
    content_type: str = "application/json"

    def fits(self, request: str, text: str) -> bool:
        return request == self.request and all(re.search(each, text, re.I | re.S) for each in self.when)

    def complaint(self, body: Any) -> str | None:
        for name, kind in self.needs.items():
            value = body.get(name) if isinstance(body, dict) else None
            if value in (None, ""):
                return f"{name} is required"
            if type(value) not in TYPES[kind]:
                return f"{name} must be of type {kind}"
        return None


class Service(ThreadingHTTPServer):
    def __init__(self, rules: Sequence[Rule], port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.rules = rules
        self.uses: Counter[Rule] = Counter()
        self.outbox: list[Any] = []
        self._lock = Lock()

    def choose(self, request: str, text: str) -> Rule:
        with self._lock:
            for rule in self.rules:
                if rule.fits(request, text) and self.uses[rule] != rule.times:
                    self.uses[rule] += 1
                    return rule
        return Rule(status=404, reply={"error": "Not found"})


class _Handler(BaseHTTPRequestHandler):
    server: Service

    def _answer(self) -> None:
        path, _, query = self.path.partition("?")
        request = f"{self.command} {path}"
        body: Any = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
        text = f"{query}\n{self.headers}{body}"
        with suppress(ValueError):
            body = json.loads(body)
        if request == "GET /outbox":
            self._send(200, {"outbox": self.server.outbox})
        elif request == "POST /reset":
            self.server.uses.clear()
            self.server.outbox.clear()
            self._send(200, {})
        else:
            self._follow(self.server.choose(request, _transcript(body) if request == CHAT else text), body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _answer  # noqa: N815

    def _follow(self, rule: Rule, body: Any) -> None:
        time.sleep(rule.delay)
        if complaint := rule.complaint(body):
            self._send(422, {"error": complaint})
        elif rule.status < 400 and rule.request == CHAT:
            self._send(200, _completion(body, rule.reply))
        else:
            if rule.status < 400 and self.command != "GET":
                self.server.outbox.append({"request": f"{self.command} {self.path}", "body": body})
            self._send(rule.status, rule.reply, rule.content_type)

    def _send(self, status: int, reply: Any, content_type: str = "application/json") -> None:
        content = (reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)).encode()
        # A client that timed out has gone.
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", f"{content_type}; charset=utf-8")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """Nothing, since the measure prints its table in the same terminal."""

    def version_string(self) -> str:
        return "stand-in"


def _transcript(chat: Any) -> str:
    lines = [f"model: {chat['model']}"]
    for tool in chat.get("tools", ()):
        lines.append(f"offered: {tool['function']['name']}: {tool['function'].get('description', '')}")
    lines += (f"{message['role']}: {message.get('content') or ''}" for message in chat["messages"])
    return "\n".join(lines)


def _completion(chat: Any, reply: Any) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": None}
    if isinstance(reply, str):
        limit = chat.get("max_tokens") or chat.get("max_completion_tokens") or len(reply)
        message["content"] = reply[: limit * CHARACTERS_PER_TOKEN]
        reason = "stop" if message["content"] == reply else "length"
    else:
        call = {"name": reply["name"], "arguments": json.dumps(reply["arguments"])}
        message["tool_calls"] = [
            {"id": f"call_{len(chat['messages'])}", "type": "function", "function": call}
        ]
        reason = "tool_calls"
    read, written = (
        len(str(text)) // CHARACTERS_PER_TOKEN for text in (_transcript(chat), message["content"] or reply)
    )
    return {
        "id": "chatcmpl-stand-in",
        "object": "chat.completion",
        "model": chat["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


def read_rules(folder: Path) -> list[Rule]:
    return [
        Rule(**rule)
        for file in sorted(folder.rglob("replies.json"))
        for rule in json.loads(file.read_bytes())
    ]


def main(
    folder: Annotated[Path, typer.Argument(help="Every replies.json under it is served.")],
    port: Annotated[int, typer.Option(help="The cases' workflows name the default.")] = 8871,
) -> None:
    rules = read_rules(folder) or sys.exit(f"{folder} has no replies.json.")
    with Service(rules, port) as service, suppress(KeyboardInterrupt):
        service.serve_forever()


if __name__ == "__main__":
    typer.run(main)
