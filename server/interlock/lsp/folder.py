"""A folder's files as the editor sees them: their URIs, unsaved text and positions."""

from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import TextDocument
from pygls.workspace import Workspace as Editor

from interlock.core import FindingError, Source, Span
from interlock.protocol import SPEC_FILE, TOPOLOGY_FILE, WORKSPACE_FILES, Workspace, read_workspace
from interlock.topology import looks_like_topology

BOM = "\ufeff"

# Each with the bytes of one unit. pygls counts one character at a time: too slow for a one-line file.
_CODECS: dict[str | None, tuple[str, int]] = {
    types.PositionEncodingKind.Utf8: ("utf-8", 1),
    types.PositionEncodingKind.Utf32: ("utf-32-le", 4),
}
_UTF16 = "utf-16-le", 2


def path_of(uri: str) -> Path:
    """The path behind a URI, however it is spelt. It is absolute only if the URI names a file."""
    return Path(to_fs_path(uri) or "")


def file_path(uri: str) -> Path | None:
    """The path behind a URI, if it could be a file of a workspace."""
    path = path_of(uri)
    return path if path.name in WORKSPACE_FILES else None


class Files:
    """A snapshot: those of the named documents that are open in one folder now."""

    def __init__(self, editor: Editor, path: Path, uri: str, names: Collection[str]) -> None:
        self.path = path
        self._uri = uri
        self._codec, self._unit = _CODECS.get(editor.position_encoding, _UTF16)
        self.documents: dict[str, TextDocument] = {
            file.name: document
            for document in editor.text_documents.values()
            if (file := path_of(document.uri)).name in names and file.parent == path
        }

    def uri(self, name: str) -> str:
        """In the client's own spelling, since some clients compare URIs as strings."""
        return self.documents[name].uri if name in self.documents else f"{self._uri}/{quote(name)}"

    def version(self, name: str) -> int | None:
        return self.documents[name].version if name in self.documents else None

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri(span.source.name), self.range(span))

    def range(self, span: Span) -> types.Range:
        return types.Range(self._position(span), self._position(span.after))

    def _position(self, span: Span) -> types.Position:
        # Lines are counted by Source: pygls would also break them at form feeds and U+2028.
        line, column = span.source.position(span.start)
        before = self._text_of(span.source)[span.start - column + 1 : span.start]
        document = self.documents.get(span.source.name)
        if line == 1 and document and document.source.startswith(BOM):
            before = BOM + before
        return types.Position(line - 1, len(before.encode(self._codec, "surrogatepass")) // self._unit)

    def _text_of(self, source: Source) -> str:
        return source.text


class Folder(Files):
    """Those of a workspace."""

    def __init__(self, editor: Editor, path: Path, uri: str) -> None:
        super().__init__(editor, path, uri, WORKSPACE_FILES)

    def read(self) -> Workspace | None:
        """The text as the user sees it, or None if these files belong to some other tool."""
        if not self._has(TOPOLOGY_FILE):
            return None
        unsaved = {name: document.source.removeprefix(BOM) for name, document in self.documents.items()}
        try:
            workspace = read_workspace(self.path, unsaved)
        except FindingError:
            if self._has(SPEC_FILE):
                raise
            return None
        return workspace if workspace.spec or looks_like_topology(workspace.topology.text) else None

    def has_on_disk(self, workspace: Workspace) -> bool:
        try:
            return read_workspace(self.path) == workspace
        except FindingError:
            return False

    def _has(self, name: str) -> bool:
        return name in self.documents or (self.path / name).exists()
