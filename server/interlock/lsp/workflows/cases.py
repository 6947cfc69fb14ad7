"""Which open files are workflows, and which events reach each."""

from pathlib import Path

from interlock.core import Source
from interlock.lsp.folder import file_path, path_of
from interlock.lsp.server import Server
from interlock.lsp.workflows.case import Case

ASSERTIONS_FILES = "*.assertions.json"
_SUFFIXES = ".json", ".yml", ".yaml"


def changed(server: Server, uri: str) -> None:
    """A file was opened or edited, or has changed on disk."""
    file = path_of(uri)
    for case in server.cases.values():
        if file in (case.file, case.assertions):
            case.changed()
    if file not in server.cases and _may_be_workflow(uri, file) and _is_workflow(server, uri, file):
        open_case(server, uri)


def closed(server: Server, uri: str) -> None:
    if case := server.cases.pop(path_of(uri), None):
        case.close()
    changed(server, uri)


def open_case(server: Server, uri: str) -> Case:
    """For a file that is open, whatever it looks like."""
    from interlock.workflows.files import assertions_path  # It would slow the start of every server.

    file = path_of(uri)
    server.cases[file] = Case(server, server.checker, server.board, uri, file, assertions_path(file))
    return server.cases[file]


def _may_be_workflow(uri: str, file: Path) -> bool:
    return file.is_absolute() and file.suffix.lower() in _SUFFIXES and not file_path(uri)


def _is_workflow(server: Server, uri: str, file: Path) -> bool:
    from interlock.workflows.platforms import is_workflow

    document = server.open_document(uri)
    return document is not None and is_workflow(Source(file.name, document.source))
