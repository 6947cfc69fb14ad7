"""A long day's edits in a hurry, against a real server and real TLC."""

import asyncio
import sys
from contextlib import closing
from pathlib import Path

import pytest
from lsprotocol import types

from benchmarks.typist import Typist
from interlock.check import Engine, Options, check
from interlock.lsp.checker import PLACES
from interlock.protocol import find_workspaces, read_workspace
from interlock.report import full_message
from tests.abuse.family import Family
from tests.lsp.editor import started, until

EXAMPLES = Path(__file__).parents[2] / "examples"
FILES = "ir.json", "Protocol.tla", "Protocol.cfg"
WORKSPACES, EDITS, SEED = 20, 1000, 1
# Lint, both searches, TLC and the search for fixes, and the idle ones.
MOST_WORKERS = 5 * PLACES + 3
# The real server, whose quick search gets its answer however busy the machine is.
SERVER = """
from interlock.lsp import checker, create_server

checker.QUICK_SECONDS = 30
create_server().start_io()
"""


def perform(editor, act, requests):
    place = types.Position(act.line, 8)
    match act.kind:
        case "open" | "type":
            getattr(editor, act.kind)(act.file, act.text)
        case "save" | "close":
            getattr(editor, act.kind)(act.file)
        case "hover":
            params = types.HoverParams(types.TextDocumentIdentifier(act.file.as_uri()), place)
            requests.append(editor.client.text_document_hover_async(params))
        case "fixes":
            requests.append(editor.fixes(act.file, types.Range(types.Position(0, 0), place)))
    requests[-1:] = map(asyncio.ensure_future, requests[-1:])


def shown(editor, folder):
    status = next(each for each in reversed(editor.statuses) if each.folder == folder.as_uri())
    marks = [
        (name, each.range.start.line + 1, each.code, each.message)
        for name in FILES
        for each in editor.diagnostics(folder / name)
        if each.code_description  # The others number the steps of a trace.
    ]
    return status, sorted(marks)


def fresh(typist, folder, with_tlc):
    unsaved = {file.name: text for file, text in typist.open.items() if file.parent == folder}
    options = Options(Engine.BOTH if with_tlc else Engine.EXPLORER)
    result = check(read_workspace(folder, unsaved), options)
    marks = [(f.span.source.name, f.span.line, f.code.value, full_message(f)) for f in result.findings]
    return result.verdict.value, sorted(marks)


async def at_rest(editor, folders):
    def is_idle():
        statuses = [shown(editor, folder)[0] for folder in folders]
        return all(status.state != "checking" and not status.running for status in statuses)

    # The last edit may be waiting out the typing pause, or be held back against a flicker.
    while True:
        heard = len(editor.statuses)
        await asyncio.sleep(1)
        await editor.settle()
        if len(editor.statuses) == heard and is_idle():
            return
        await until(is_idle)


@pytest.mark.slow
async def test_after_a_storm_of_edits_each_workspace_shows_its_last_text(tmp_path, capsys):
    typist = Typist(find_workspaces(EXAMPLES), tmp_path / "teams", WORKSPACES, SEED)
    requests = []
    with closing(Family(tmp_path / "temporary")) as family:
        async with started(command=[sys.executable, "-c", SERVER], env=family.environment) as editor:
            family.follow(editor.process.pid)
            for act in typist.begin():
                perform(editor, act, requests)
            for number in range(EDITS):
                for act in typist.edit():
                    perform(editor, act, requests)
                # Bursts that outrun the server, and gaps in which an engine gets going.
                await asyncio.sleep(1 if number % 200 == 100 else 0.03 * (number % 4 == 0))
            await asyncio.gather(*requests)
            await at_rest(editor, typist.folders)
            last = {folder: shown(editor, folder) for folder in typist.folders}
            # A search for fixes shows in no status, and may still be running.
            await until(lambda: len(editor.workers()) <= 3 and not any(family.temporary.iterdir()))
            assert editor.client.messages == []
        family.assert_gone()
    assert capsys.readouterr().err == ""
    assert 0 < family.most_jvms <= 2 * PLACES
    assert family.most_workers <= MOST_WORKERS

    for folder, (status, marks) in last.items():
        with_tlc = any(engine.name == "tlc" for engine in status.engines)
        assert (status.state, marks) == fresh(typist, folder, with_tlc), folder.name
        is_saved = all(
            text == file.read_text("utf-8") for file, text in typist.open.items() if file.parent == folder
        )
        assert with_tlc or not (is_saved and status.engines), folder.name
    assert {status.state for status, _ in last.values()} >= {"verified", "violated", "invalid"}
