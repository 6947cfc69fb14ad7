"""Code lenses and code actions that open a violation in the trace view."""

from collections.abc import Iterator

from lsprotocol import types
from pygls.uris import to_fs_path

from interlock.lsp.audits.watch import Watch
from interlock.lsp.server import Server

_COMMAND = "interlock.audit"


def audit_lenses(server: Server, uri: str, top: types.Range) -> Iterator[types.CodeLens]:
    for watch in server.audits.values():
        if _is_same(watch.uri, uri):
            yield types.CodeLens(top, types.Command(_state(watch), _COMMAND, arguments=[watch.uri]))
    for diagnostic, command in audit_offers(server, uri):
        yield types.CodeLens(diagnostic.range, command)


def audit_offers(server: Server, uri: str) -> Iterator[tuple[types.Diagnostic, types.Command]]:
    """Each violation that is marked in this file, with the command that shows it."""
    for watch in server.audits.values():
        where = "" if _is_same(watch.uri, uri) else f" of {watch.file.name}"
        for each in watch.placed:
            if each.mark.key and _is_same(each.uri, uri):
                title = f"Show step {each.mark.step:,}{where} ({each.mark.finding.code})"
                yield each.diagnostic, types.Command(title, _COMMAND, arguments=[watch.uri, each.mark.key])


def _state(watch: Watch) -> str:
    if watch.audited:
        return f"Audit: {watch.audited.summary}"
    return "Auditing…" if watch.is_busy else "Audit: cancelled"


def _is_same(one: str, other: str) -> bool:
    return to_fs_path(one) == to_fs_path(other)
