"""The least of an editor, so that the time measured is the server's."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import psutil

from benchmarks.runs import Run
from interlock.lsp.session import TYPING_PAUSE
from interlock.lsp.status import STATUS
from interlock.protocol import SPEC_FILE

Json = dict[str, Any]


class Client:
    """Has one protocol open. `status` is the latest word on its present text."""

    def __init__(self, spec: Path, to_server: IO[bytes], from_server: IO[bytes]) -> None:
        self.text = spec.read_text(encoding="utf-8")
        self.document = {"uri": spec.as_uri()}
        self.status: Json = {}
        self.busy: set[str] = set()
        """The folders that are being checked."""
        self._to_server, self._from_server = to_server, from_server
        self._version = self._published_version = self._last_id = 0

    def notify(self, method: str, params: Json | None = None) -> None:
        self._send({"method": method, "params": params})

    def ask(self, method: str, params: Json | None = None) -> None:
        """A request whose answer is not waited for."""
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})

    def request(self, method: str, params: Json | None = None) -> Any:
        self.ask(method, params)
        while (message := self._receive()).get("id") != self._last_id:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']['message']}")
        return message["result"]

    def edit(self) -> Run:
        """Types a text that the server has never seen, and waits for its verdict."""
        self._version += 1
        text = self.text.replace("\n", f"\n\\* edit {self._version}\n", 1)
        document = {**self.document, "version": self._version}
        self.status, started = {}, time.perf_counter()
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})
        self.wait_for(lambda status: status["state"] != "checking")
        seconds = time.perf_counter() - started - TYPING_PAUSE
        return Run(seconds, self.status["state"], sum(engine["states"] for engine in self.status["engines"]))

    def wait_for(self, condition: Callable[[Json], bool]) -> None:
        while not (self.status and condition(self.status)):
            self._receive()

    def _send(self, message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._to_server.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._to_server.flush()

    def _receive(self) -> Json:
        headers = {}
        while line := self._from_server.readline().strip():
            name, _, value = line.partition(b":")
            headers[name] = value
        if not headers:
            raise RuntimeError("the server has exited")
        message: Json = json.loads(self._from_server.read(int(headers[b"Content-Length"])))
        method, params = message.get("method"), message.get("params", {})
        if method == "textDocument/publishDiagnostics" and params["uri"] == self.document["uri"]:
            self._published_version = params.get("version")
        elif method == STATUS:
            is_busy = params["running"] or params["state"] == "checking"
            (self.busy.add if is_busy else self.busy.discard)(params["folder"])
            if self._published_version == self._version:
                self.status = params
        return message


@contextmanager
def serving(spec: Path) -> Iterator[tuple[Client, int]]:
    """A server with nothing open yet, and its process id."""
    command = sys.executable, "-m", "interlock", "lsp"
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdin
        assert server.stdout
        client = Client(spec, server.stdin, server.stdout)
        client.request("initialize", {"capabilities": {}})
        client.notify("initialized", {})
        yield client, server.pid
        client.request("shutdown")
        client.notify("exit")


@contextmanager
def editing(folder: Path) -> Iterator[Client]:
    """A warm server with the workspace open, and nothing running."""
    with serving(folder / SPEC_FILE) as (client, pid):
        item = {**client.document, "languageId": "interlock", "version": 0, "text": client.text}
        client.notify("textDocument/didOpen", {"textDocument": item})
        client.edit()  # This also stops the full check that opening asked for.
        _wait_until_quiet(pid)
        yield client


def _wait_until_quiet(pid: int) -> None:
    """Spare workers take a moment to start."""
    before, now = -1.0, 0.0
    while now != before:
        time.sleep(0.1)
        before, now = now, sum(child.cpu_times().user for child in psutil.Process(pid).children())
