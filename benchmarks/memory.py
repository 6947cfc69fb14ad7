"""`python -m benchmarks.memory`: whether the language server's memory levels off over a long day's edits."""

import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Annotated

import psutil
import typer

from benchmarks import tables
from benchmarks.client import Client, serving
from benchmarks.typist import Act, Typist
from interlock.protocol import SPEC_FILE, find_workspaces

_PAUSE = 0.02
_VERSIONS = count(1)


def main(
    samples: Annotated[Path, typer.Argument(exists=True, help="A folder to search for workspaces.")],
    workspaces: Annotated[int, typer.Option(min=1, help="How many are open.")] = 20,
    edits: Annotated[int, typer.Option(min=1, help="The edits in each round.")] = 1000,
    rounds: Annotated[int, typer.Option(min=1)] = 8,
    seed: int = 1,
) -> None:
    tables.machine()
    tables.header("edits", "server", "children", "their memory", "all, against the first row")
    with tempfile.TemporaryDirectory() as scratch:
        typist = Typist(find_workspaces(samples), Path(scratch), workspaces, seed)
        with serving(typist.folders[0] / SPEC_FILE) as (client, pid):
            for act in typist.begin():
                _send(client, act)
            first = 0
            for done in range(edits, edits * rounds + 1, edits):
                _type(client, typist, edits)
                own, children = _at_rest(client, pid)
                first = first or own + sum(children)
                ratio = f"{(own + sum(children)) / first:.2f}x"
                tables.row(f"{done:,}", _megabytes(own), str(len(children)), _megabytes(sum(children)), ratio)


def _type(client: Client, typist: Typist, edits: int) -> None:
    for _ in range(edits):
        for act in typist.edit():
            _send(client, act)
        _catch_up(client)
        time.sleep(_PAUSE)


def _send(client: Client, act: Act) -> None:
    document = {"uri": act.file.as_uri(), "version": next(_VERSIONS)}
    place = {"line": act.line, "character": 8}
    match act.kind:
        case "open":
            item = document | {"languageId": "interlock", "text": act.text}
            client.notify("textDocument/didOpen", {"textDocument": item})
        case "type":
            changes = [{"text": act.text}]
            client.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})
        case "save" | "close":
            client.notify(f"textDocument/did{act.kind.title()}", {"textDocument": document})
        case "hover":
            client.ask("textDocument/hover", {"textDocument": document, "position": place})
        case "fixes":
            where = {"range": {"start": {"line": 0, "character": 0}, "end": place}}
            asked = {"textDocument": document, "context": {"diagnostics": []}}
            client.ask("textDocument/codeAction", asked | where)


def _catch_up(client: Client) -> None:
    """Reads what the server has said, which it would otherwise wait to write."""
    client.request("interlock/check", {"uri": "untitled:nothing"})


def _at_rest(client: Client, pid: int) -> tuple[int, list[int]]:
    """The resident bytes of the server and of each child, once every check has ended."""
    server, before = psutil.Process(pid), None
    while True:
        time.sleep(1)
        _catch_up(client)
        with suppress(psutil.NoSuchProcess):
            children = server.children(recursive=True)
            # The search for fixes shows in no status, only in the time that its worker takes.
            now = [child.cpu_times().user for child in children]
            if now == before and not client.busy:
                return server.memory_info().rss, [child.memory_info().rss for child in children]
            before = now


def _megabytes(size: int) -> str:
    return f"{size / 2**20:.1f} MB"


if __name__ == "__main__":
    typer.run(main)
