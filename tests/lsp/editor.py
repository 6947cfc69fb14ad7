"""A small editor that drives a real server process."""

import asyncio
import sys
from contextlib import asynccontextmanager

from lsprotocol import types
from pytest_lsp import client_capabilities, make_test_lsp_client

from tests.cli.processes import jvms, workers

SERVER = sys.executable, "-m", "interlock", "lsp", "--stdio"
PATIENCE = 90


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not (value := condition()):
            await asyncio.sleep(0.02)
    return value


class Editor:
    def __init__(self):
        self.client = make_test_lsp_client()
        self.statuses = []
        self.registrations = []
        self.lens_refreshes = []
        self._versions = {}
        self.client.feature(types.WORKSPACE_CODE_LENS_REFRESH)(lambda _: self.lens_refreshes.append(None))
        self.client.feature("interlock/status")(lambda status: self.statuses.append(status))
        self.client.feature(types.CLIENT_REGISTER_CAPABILITY)(
            lambda params: self.registrations.extend(params.registrations)
        )

    @property
    def process(self):
        return self.client._server

    def jvms(self):
        return jvms(self.process.pid)

    def workers(self):
        return workers(self.process.pid)

    def open(self, file, text=None, uri=None):
        self._versions[file] = 1
        text = file.read_bytes().decode() if text is None else text
        item = types.TextDocumentItem(uri or file.as_uri(), "plaintext", 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def type(self, file, text):
        self._versions[file] += 1
        document = types.VersionedTextDocumentIdentifier(version=self._versions[file], uri=file.as_uri())
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def save(self, file, text=None):
        if text is not None:
            self.type(file, text)
            file.write_bytes(text.encode())
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(_identifier(file)))

    def close(self, file):
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(_identifier(file)))

    def notice(self, file):
        change = types.FileEvent(file.as_uri(), types.FileChangeType.Changed)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([change]))

    async def check(self, file):
        return await self.client.protocol.send_request_async("interlock/check", {"uri": file.as_uri()})

    async def fixes(self, file, where, only=None):
        params = types.CodeActionParams(_identifier(file), where, types.CodeActionContext([], only))
        return await self.client.text_document_code_action_async(params)

    async def settle(self):
        """The server answers in order, so everything sent before has been handled."""
        await self.client.protocol.send_request_async("interlock/check", {"uri": "untitled:nothing"})

    def diagnostics(self, file):
        return list(self.client.diagnostics.get(file.as_uri(), ()))

    def errors(self, file):
        return [each for each in self.diagnostics(file) if each.severity == types.DiagnosticSeverity.Error]

    def states(self, folder):
        return [status.state for status in self.statuses if status.folder == folder.as_uri()]

    async def reaches(self, folder, state, running=()):
        def latest():
            status = next((each for each in reversed(self.statuses) if each.folder == folder.as_uri()), None)
            return status and (status.state, list(status.running)) == (state, list(running)) and status

        return await until(latest)


def _identifier(file):
    return types.TextDocumentIdentifier(file.as_uri())


@asynccontextmanager
async def started(options=None, capabilities=None, command=SERVER, **process_options):
    editor = Editor()
    capabilities = capabilities or client_capabilities("visual-studio-code")
    await editor.client.start_io(*command, **process_options)
    try:
        await editor.client.initialize_session(
            types.InitializeParams(capabilities, initialization_options=options)
        )
        yield editor
    finally:
        if editor.process.returncode is None:
            await asyncio.wait_for(editor.client.shutdown_session(), PATIENCE)
        await editor.client.stop()
