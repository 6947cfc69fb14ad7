"""The messages by which a client says which runs are open, and asks for a violation's trace."""

from dataclasses import replace
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams
from pygls.uris import from_fs_path

from interlock.core import Verdict
from interlock.lsp.audits.home import holds_runs
from interlock.lsp.audits.watch import Watch
from interlock.lsp.audits.work import Mark
from interlock.lsp.folder import file_path, path_of
from interlock.lsp.server import Server
from interlock.lsp.views.requests import RefusalError, answering, files_json
from interlock.protocol import TOPOLOGY_FILE
from interlock.report import caption_of, full_message, sources_of, trace_json

RUNS = "interlock/runs"
AUDIT = "interlock/audit"


def register(server: Server) -> None:
    server.feature(RUNS)(_runs)
    server.feature(AUDIT)(answering(_audit))


def opened(server: Server, uri: str, text: str) -> None:
    if holds_runs(text):
        _watch(server, uri)
    edited(server, uri)


def edited(server: Server, uri: str) -> None:
    if (file := file_path(uri)) and file.name == TOPOLOGY_FILE:
        for watch in server.audits.values():
            watch.rules_edited(file)


def closed(server: Server, uri: str) -> None:
    if (file := path_of(uri)) in server.audits:
        server.audits.pop(file).stop()
    edited(server, uri)


def _runs(server: Server, params: Any) -> None:
    uris = getattr(params, "uris", None)
    if not isinstance(uris, list) or not all(isinstance(uri, str) for uri in uris):
        raise JsonRpcInvalidParams("uris must be a list of strings")
    for file in server.audits.keys() - map(path_of, [*uris, *server.workspace.text_documents]):
        server.audits.pop(file).stop()
    for uri in uris:
        _watch(server, uri)


async def _audit(server: Server, params: Any) -> dict[str, Any]:
    uri, key = getattr(params, "uri", None), getattr(params, "violation", None)
    if server.checker is None:
        raise RefusalError("A protocol is only linted here, so its runs cannot be audited.")
    if not isinstance(uri, str) or not (watch := server.audits.get(path_of(uri))):
        raise JsonRpcInvalidParams(f"uri must name an open file of runs, or one that {RUNS} has listed")
    if key is None:
        watch.refresh()
    audited = await watch.result()
    if audited is None:
        raise RefusalError(f"The audit of {watch.file.name} was cancelled.")
    if audited.verdict is Verdict.INVALID:
        raise RefusalError(full_message(audited.marks[-1].finding))
    mark = next((each for each in audited.marks if each.key and key in (None, each.key)), None)
    if key and not mark:
        raise RefusalError("The file or its rules have changed, and this is no longer a violation.")
    answer = {"verdict": audited.verdict.value, "summary": audited.summary, "violation": mark and mark.key}
    return answer | (_view(watch, mark) if mark else {})


def _view(watch: Watch, mark: Mark) -> dict[str, Any]:
    trace = mark.finding.trace
    assert trace
    caption = replace(caption_of(mark.finding), span=mark.rule)
    sources, folder, present = sources_of(trace, caption), watch.folder(), watch.workspace()
    is_present = folder and present and all(each in present.sources for each in sources)
    return files_json(sources) | {
        "remarks": [] if trace.fatal else [f"Step {mark.step:,} is not among those that are shown."],
        "trace": trace_json(trace, caption),
        "workspace": from_fs_path(str(folder.path)) if folder and is_present else None,
    }


def _watch(server: Server, uri: str) -> None:
    file = path_of(uri)
    if server.checker and file.is_absolute() and file not in server.audits and not file_path(uri):
        server.audits[file] = Watch(server, server.checker, server.board, file, uri)
