import re
import shutil
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import client_capabilities

from tests.cli.samples import DEADLOCKED, MISSPELT, SOUND, TOPOLOGY, lay_out, line_of
from tests.lsp.editor import started


def with_views():
    capabilities = client_capabilities("neovim")
    capabilities.experimental = {"interlockViews": True}
    return capabilities


async def ask(editor, name, file, **params):
    return await editor.client.protocol.send_request_async(
        f"interlock/{name}", {"uri": file.as_uri(), **params}
    )


async def offers(editor, file):
    """The commands of the lenses, and of the actions on the deadlock's line."""
    params = types.CodeLensParams(types.TextDocumentIdentifier(file.as_uri()))
    lenses = await editor.client.text_document_code_lens_async(params)
    place = types.Position(line_of(DEADLOCKED, "w_index:"), 0)
    actions = await editor.fixes(file, types.Range(place, place))
    # lsprotocol reads an action that has a command as a bare command, so only its text is reliable.
    return [re.findall(r"interlock\.\w+", str(offered)) for offered in (lenses, actions)]


async def test_a_trace_is_offered_shown_and_left_for_a_walk(tmp_path):
    file = lay_out(tmp_path) / "Protocol.tla"
    async with started(capabilities=with_views()) as editor:
        editor.open(file)
        await editor.reaches(tmp_path, "violated")
        assert await offers(editor, file) == [
            ["interlock.showTrace", "interlock.showTopology", "interlock.walk"],
            ["interlock.showTrace"],
        ]
        shown = await ask(editor, "trace", file)
        assert (shown.trace.version, shown.trace.cycle) == (1, ["writer", "editor"])
        assert (await ask(editor, "trace", file, finding=1)).trace is None

        walk = await ask(editor, "walk", file, revision=shown.revision, choices=shown.choices[:2])
        assert walk.trace.caption.tone == "open"
        assert shown.choices[2] in [option.choice for option in walk.options]

        editor.type(file, SOUND)
        assert re.search(
            "files have changed",
            (await ask(editor, "walk", file, revision=shown.revision, choices=shown.choices)).problem,
        )
        after = await ask(editor, "trace", file)
        assert after.trace is None
        assert after.revision != shown.revision

        editor.type(file, MISSPELT)
        assert re.search(
            r"Mend the error in Protocol\.tla, line \d+ first", (await ask(editor, "walk", file)).problem
        )
        for name, params in [
            ("walk", {"choices": [1]}),
            ("trace", {"finding": "a"}),
            ("topology", {"uri": 1}),
        ]:
            with pytest.raises(JsonRpcException, match="must"):
                await ask(editor, name, file, **params)


async def test_a_client_without_the_views_is_offered_none(tmp_path):
    file = lay_out(tmp_path) / "Protocol.tla"
    async with started(capabilities=client_capabilities("neovim")) as editor:
        editor.open(file)
        await editor.reaches(tmp_path, "violated")
        assert await offers(editor, file) == [[], []]


async def test_the_topology_tells_who_uses_and_who_changes_a_store_or_tool(tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "examples" / "refund" / "broken", tmp_path / "refund")
    file = tmp_path / "refund" / "ir.json"
    async with started({"lintOnly": True}) as editor:
        editor.open(file, file.read_text("utf-8"))
        graph = await ask(editor, "topology", file)
        assert [(each.id, each.users, each.changers) for each in (*graph.stores, *graph.tools)] == [
            ("approval", ["cashier"], ["manager"]),
            ("pay", ["cashier"], []),
        ]
        assert (graph.tools[0].effect, graph.tools[0].may_time_out) == ("at-most-once", True)


async def test_under_lint_only_there_is_a_topology_but_no_walk(tmp_path):
    file = lay_out(tmp_path) / "ir.json"
    async with started({"lintOnly": True}) as editor:
        assert re.search("only linted", (await ask(editor, "walk", file)).problem)
        graph = await ask(editor, "topology", file)
        assert [(each.id, each.users) for each in graph.resources] == [
            ("page", ["writer", "editor"]),
            ("index", ["writer", "editor"]),
        ]
        assert graph.channels[1].at.line == line_of(TOPOLOGY, '"reviews"')

        editor.open(tmp_path / "Protocol.tla", MISSPELT)
        assert (await ask(editor, "topology", file)).resources[0].users is None
        editor.open(file, TOPOLOGY.replace('"Lock"', "", 1))
        assert re.search(r"ir\.json has an error at line \d+", (await ask(editor, "topology", file)).problem)
