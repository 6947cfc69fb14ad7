import re

import pytest
from lsprotocol import types

from tests.cli.samples import MISSPELT, SOUND, TOPOLOGY, changed, lay_out
from tests.lsp.editor import started, until

AWKWARD = changed(MISSPELT, "send(draffts", "(* 🦀 é \u2028 \f *) send(draffts")
ONE_LINE_TOPOLOGY = "\ufeff" + changed(TOPOLOGY, '"to": "editor"', '"to": "editer"').replace("\n", " ")


def marked(text, where, codec):
    """What a client that counts in this codec's units would underline."""
    unit = len("a".encode(codec))
    line = re.split(r"\r\n|\r|\n", text)[where.start.line].encode(codec)
    return line[where.start.character * unit : where.end.character * unit].decode(codec)


@pytest.mark.parametrize(
    ("encoding", "codec"), [(None, "utf-16-le"), ("utf-8", "utf-8"), ("utf-32", "utf-32-le")]
)
async def test_ranges_count_as_a_bare_client_does(tmp_path, encoding, codec):
    general = types.GeneralClientCapabilities(position_encodings=[encoding]) if encoding else None
    spec, topology = lay_out(tmp_path, SOUND) / "Protocol.tla", tmp_path / "ir.json"
    async with started({"lintOnly": True}, types.ClientCapabilities(general=general)) as editor:
        for ending in ("\n", "\r\n", "\r"):
            text = "\ufeff" + AWKWARD.replace("\n", ending)
            editor.open(spec, text)
            [error] = await until(lambda: editor.errors(spec))
            assert marked(text, error.range, codec) == "draffts"
            [action] = await editor.fixes(spec, error.range)
            assert action.edit.changes[spec.as_uri()][0].range == error.range
            editor.close(spec)
            await editor.settle()

        editor.open(topology, ONE_LINE_TOPOLOGY)
        [error] = await until(lambda: editor.errors(topology))
        assert marked(ONE_LINE_TOPOLOGY, error.range, codec).strip('"') == "editer"
        assert editor.registrations == []
