import sys

from lsprotocol import types

from tests.cli.samples import MISSPELT, SOUND, lay_out
from tests.lsp.editor import started

# The real server, with one fault planted in its reading and one in its presenting.
FAULTY_SERVER = """
from interlock.lsp import create_server
from interlock.lsp.folder import Folder

read, range_of = Folder.read, Folder.range
Folder.read = lambda self: 1 / 0 if "boom" in read(self).spec.text else read(self)
Folder.range = lambda self, span: {}["boom"] if span.text == "draffts" else range_of(self, span)
create_server().start_io()
"""
# The real server, which can be asked how many objects it holds.
COUNTING_SERVER = """
import gc
from interlock.lsp import create_server

server = create_server()
server.feature("objects")(lambda _: gc.collect() * 0 + len(gc.get_objects()))
server.start_io()
"""


async def test_a_fault_of_our_own_is_a_diagnostic_and_the_server_lives_on(tmp_path):
    spec = lay_out(tmp_path, SOUND) / "Protocol.tla"
    async with started({"lintOnly": True}, command=[sys.executable, "-c", FAULTY_SERVER]) as editor:
        editor.open(spec)
        for text, exception in ((SOUND + "boom", "ZeroDivisionError"), (MISSPELT, "KeyError")):
            editor.type(spec, text)
            await editor.reaches(tmp_path, "invalid")
            [error] = editor.errors(spec)
            assert error.code == "internal-error"
            assert exception in error.message

            editor.type(spec, SOUND)
            await editor.reaches(tmp_path, "unchecked")
            assert editor.diagnostics(spec) == []


async def test_a_message_leaves_nothing_behind_in_the_server(tmp_path):
    spec, counts = lay_out(tmp_path, SOUND) / "Protocol.tla", []
    async with started({"lintOnly": True}, command=[sys.executable, "-c", COUNTING_SERVER]) as editor:
        for _ in range(2):
            for number in range(100):
                editor.open(spec)
                editor.type(spec, SOUND + " " * number)
                editor.close(spec)
            editor.open(spec, MISSPELT)
            await editor.reaches(tmp_path, "invalid")
            editor.close(spec)
            await editor.reaches(tmp_path, "unchecked")
            counts.append(await editor.client.protocol.send_request_async("objects", {}))
    assert counts[1] - counts[0] < 100


async def test_late_messages_are_not_logged(capsys):
    async with started({"lintOnly": True}) as editor:
        editor.client.cancel_request(types.CancelParams(12345))
        await editor.client.shutdown_async(None)
        editor.client.initialized(types.InitializedParams())
        editor.client.exit(None)
        await editor.process.wait()
    assert capsys.readouterr().err == ""
