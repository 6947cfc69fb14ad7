"""The language server: it routes each message to its workspace, run or workflow."""

import logging
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from interlock.lsp import bulb, language, prompts, stress, views
from interlock.lsp.audits import requests as audits
from interlock.lsp.capabilities import client_supports
from interlock.lsp.checker import Checker
from interlock.lsp.folder import file_path, path_of
from interlock.lsp.language.reading import hover
from interlock.lsp.repairs import claude
from interlock.lsp.routing import by_file
from interlock.lsp.server import Server
from interlock.lsp.session import Session
from interlock.lsp.settings import read_settings
from interlock.lsp.views import traces
from interlock.lsp.views.requests import answering
from interlock.lsp.workflows import cases, offers
from interlock.lsp.workflows import requests as workflows
from interlock.protocol import WORKSPACE_FILES

CHECK = "interlock/check"

# pygls warns of these, but a client cannot know that it has been answered or that its message is late.
_HARMLESS = "Cancel notification for unknown message id", "Server shutting down"


def server_with_handlers() -> Server:
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_worth_logging)
    server = Server()
    server.feature(types.INITIALIZE)(_initialize)
    server.feature(types.INITIALIZED)(_watch_files)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_did_open)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_did_change)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(_did_save)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_did_close)
    server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(_did_change_files)
    offered = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix])
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, offered)(bulb.code_actions)
    server.feature(types.TEXT_DOCUMENT_CODE_LENS)(by_file(views.code_lenses, offers.code_lenses))
    server.feature(types.TEXT_DOCUMENT_HOVER)(by_file(hover, offers.hover))
    server.feature(traces.TRACE)(answering(by_file(traces.trace, workflows.trace)))
    server.feature(claude.REPAIR)(answering(by_file(claude.repair, workflows.repair)))
    server.feature(workflows.DIAGNOSE)(answering(workflows.diagnose))
    server.feature(CHECK)(_check)
    server.feature(types.SHUTDOWN)(_close_all)
    server.feature(types.EXIT)(_close_all)
    language.register(server)
    views.register(server)
    claude.register(server)
    stress.register(server)
    prompts.register(server)
    audits.register(server)
    return server


def _is_worth_logging(record: logging.LogRecord) -> bool:
    error = record.exc_info[1] if record.exc_info else None
    is_refusal = isinstance(error, JsonRpcException) and error.code == types.LSPErrorCodes.RequestFailed
    return not is_refusal and not str(record.msg).startswith(_HARMLESS)


def _initialize(server: Server, params: types.InitializeParams) -> None:
    settings, problems = read_settings(params.initialization_options)
    server.checker = None if settings.lint_only else Checker(settings.options)
    if problems:
        message = f"Interlock is using defaults in place of bad options: {'; '.join(problems)}."
        server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, message))


def _watch_files(server: Server, _: types.InitializedParams) -> None:
    if client_supports(server, "workspace.did_change_watched_files.dynamic_registration"):
        watchers = [
            types.FileSystemWatcher(f"**/{name}") for name in (*WORKSPACE_FILES, cases.ASSERTIONS_FILES)
        ]
        options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        registration = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([registration]))


def _did_open(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    uri = params.text_document.uri
    audits.opened(server, uri, params.text_document.text)
    cases.changed(server, uri)
    if file := file_path(uri):
        if file.parent not in server.sessions:
            folder_uri = uri.rpartition("/")[0]
            server.sessions[file.parent] = Session(
                server, server.checker, server.board, file.parent, folder_uri
            )
        server.sessions[file.parent].saved()


def _did_change(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    audits.edited(server, params.text_document.uri)
    cases.changed(server, params.text_document.uri)
    if session := server.session_of(params.text_document.uri):
        session.edited()


def _did_save(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    if session := server.session_of(params.text_document.uri):
        session.saved()


def _did_close(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    audits.closed(server, params.text_document.uri)
    cases.closed(server, params.text_document.uri)
    if session := server.session_of(params.text_document.uri):
        folder = session.folder
        if folder.documents:
            session.changed_on_disk()
        else:
            server.sessions.pop(folder.path).close()


def _did_change_files(server: Server, params: types.DidChangeWatchedFilesParams) -> None:
    for change in params.changes:
        cases.changed(server, change.uri)
    for session in {server.session_of(change.uri) for change in params.changes}:
        if session:
            session.changed_on_disk()


def _check(server: Server, params: Any) -> None:
    uri = getattr(params, "uri", None)
    if not isinstance(uri, str):
        raise JsonRpcInvalidParams(f'{CHECK} takes {{"uri": a file or folder of an open workspace}}')
    if session := server.session_of(uri) or server.sessions.get(path_of(uri)):
        session.saved(again=True)


def _close_all(server: Server, _: None) -> None:
    while server.audits:
        server.audits.popitem()[1].stop()
    while server.cases:
        server.cases.popitem()[1].close()
    while server.sessions:
        server.sessions.popitem()[1].close()
