"""A workspace's files as the editor sees them: their URIs, unsaved text and positions."""

from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import TextDocument
from pygls.workspace import Workspace as Editor

from interlock.core import FindingError, Span
from interlock.protocol import CONFIG_FILE, SPEC_FILE, TOPOLOGY_FILE, Workspace, read_workspace
from interlock.topology import looks_like_topology

FILES = TOPOLOGY_FILE, SPEC_FILE, CONFIG_FILE
_BOM = "\ufeff"


def file_path(uri: str) -> Path | None:
    """The path behind a URI, however it is spelt, if it could be a file of a workspace."""
    path = Path(to_fs_path(uri) or "")
    return path if path.name in FILES else None


class Folder:
    """A snapshot: the documents that are open in one folder now."""

    def __init__(self, editor: Editor, path: Path, uri: str) -> None:
        self.path = path
        self._uri = uri
        self._codec = editor.position_codec
        self.documents: dict[str, TextDocument] = {
            file.name: document
            for document in editor.text_documents.values()
            if (file := file_path(document.uri)) and file.parent == path
        }

    def read(self) -> Workspace | None:
        """The text as the user sees it, or None if these files belong to some other tool."""
        if not self._has(TOPOLOGY_FILE):
            return None
        unsaved = {name: document.source.removeprefix(_BOM) for name, document in self.documents.items()}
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

    def uri(self, name: str) -> str:
        """In the client's own spelling, since some clients compare URIs as strings."""
        return self.documents[name].uri if name in self.documents else f"{self._uri}/{name}"

    def version(self, name: str) -> int | None:
        return self.documents[name].version if name in self.documents else None

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri(span.source.name), self.range(span))

    def range(self, span: Span) -> types.Range:
        return types.Range(self._position(span), self._position(span.after))

    def _position(self, span: Span) -> types.Position:
        # Lines are counted by Source: pygls would also break them at form feeds and U+2028.
        line, column = span.source.position(span.start)
        before = span.source.text[span.start - column + 1 : span.start]
        document = self.documents.get(span.source.name)
        if line == 1 and document and document.source.startswith(_BOM):
            before = _BOM + before
        return types.Position(line - 1, self._codec.client_num_units(before))

    def _has(self, name: str) -> bool:
        return name in self.documents or (self.path / name).exists()
