"""The edge that touches the disk: finding a workspace, and reading and writing its files."""

import codecs
import os
import re
import stat
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

from interlock.core import MAX_BYTES, Code, Finding, FindingError, Source
from interlock.system.replacing import is_read_only, replace_file
from interlock.topology import looks_like_topology

TOPOLOGY_FILE = "ir.json"
SPEC_FILE = "Protocol.tla"
CONFIG_FILE = "Protocol.cfg"
WORKSPACE_FILES = TOPOLOGY_FILE, SPEC_FILE, CONFIG_FILE

_SPEC_FOLDER = "spec"
_BOM = "\ufeff"
# UTF-32 comes first, because its little-endian BOM begins with UTF-16's.
_WIDE_CODECS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")


@dataclass(frozen=True, slots=True)
class Workspace:
    topology: Source
    spec: Source | None
    config: Source | None

    @property
    def sources(self) -> list[Source]:
        return [source for source in (self.topology, self.spec, self.config) if source]


def workspace_folder(path: Path) -> Path | None:
    """The folder that holds a workspace's files, given its root, its `spec/` folder or one of the files."""
    folders = [path.parent] if path.name in WORKSPACE_FILES else [path / _SPEC_FOLDER, path]
    return next((folder for folder in folders if os.path.lexists(folder / TOPOLOGY_FILE)), None)


def find_workspaces(path: Path) -> list[Path]:
    """The folder of each workspace at or under a path."""
    found = {
        os.path.realpath(folder): folder
        for folder in reversed([workspace_folder(each) for each in _folders(path)])
        if folder and _is_ours(folder)
    }
    return sorted(found.values())


def read_workspace(folder: Path, unsaved: Mapping[str, str] = MappingProxyType({})) -> Workspace:
    """`unsaved` maps a file's name to an editor's text, which wins over the disk. Raises FindingError."""

    def read(name: str) -> Source | None:
        if name in unsaved:
            _check_size(name, len(unsaved[name]))
            _check_size(name, len(unsaved[name].encode("utf-8", "replace")))
            text = unsaved[name]
        elif stored := _read(folder / name):
            text, _ = stored
        else:
            return None
        return Source(name, text.removeprefix(_BOM))

    topology = read(TOPOLOGY_FILE)
    if topology is None:
        detail = "a workspace needs one; `interlock new` makes a small workspace to start from"
        problem = "is missing" if folder.is_dir() else f"is missing: there is no folder {folder}"
        raise _refusal(TOPOLOGY_FILE, problem, detail)
    return Workspace(topology, read(SPEC_FILE), read(CONFIG_FILE))


def write_source(folder: Path, source: Source) -> None:
    """Replace a file in one step, keeping its encoding, BOM, permissions and symlink. Raises FindingError."""
    path = folder / source.name
    old, codec = _read(path) or (None, "utf-8")
    text = _BOM + source.text if old and old.startswith(_BOM) else source.text
    if text == old:
        return
    if old is not None and is_read_only(path):
        raise _refusal(source.name, "is read-only", "make it writable and try again", Code.UNWRITABLE)
    data = _encode(source.name, text, codec)
    try:
        replace_file(path, data)
    except OSError as error:
        raise _unwritable(source.name, error.strerror) from error


def read_text(path: Path) -> str | None:
    """Any file of the user's, or None if there is no such file. Raises FindingError."""
    stored = _read(path)
    return stored and stored[0].removeprefix(_BOM)


def text_of(name: str, data: bytes) -> str:
    """Any file of the user's, decoded as a workspace's files are. Raises FindingError."""
    _check_size(name, len(data))
    return _decode(name, data)[0].removeprefix(_BOM)


def _folders(root: Path) -> Iterator[Path]:
    """Each folder once. Links wait until last, so a folder goes by its real name if it has one here."""
    pending, seen = deque([root]), set()
    while pending:
        folder = pending.popleft()
        real = Path(os.path.realpath(folder))
        if real in seen:
            continue
        seen.add(real)
        yield folder
        try:
            with os.scandir(folder) as entries:
                children = sorted(entries, key=lambda entry: entry.name)
        except OSError:
            continue
        for entry in children:
            child = folder / entry.name
            if not os.path.isdir(entry) or _is_skipped(child):  # noqa: PTH112 (Path.is_dir can raise)
                continue
            if not entry.is_symlink():
                pending.appendleft(child)
            elif not real.is_relative_to(os.path.realpath(child)):
                pending.append(child)


def _is_skipped(folder: Path) -> bool:
    return (
        folder.name.startswith(".")
        or folder.name == "node_modules"
        or (folder.parent.name == "history" and re.fullmatch(r"attempt_\d+", folder.name) is not None)
        or any(os.path.lexists(folder / marker) for marker in ("pyvenv.cfg", "conda-meta"))
    )


def _is_ours(folder: Path) -> bool:
    if os.path.lexists(folder / SPEC_FILE):
        return True
    try:
        stored = _read(folder / TOPOLOGY_FILE)
    except FindingError:
        return False
    return stored is not None and looks_like_topology(stored[0])


def _read(path: Path) -> tuple[str, str] | None:
    """A file's text, with its BOM, and the codec that it is stored in; None if there is no such file."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or device"
            raise _refusal(path.name, f"is {kind}, not a file", "put a text file in its place")
        _check_size(path.name, status.st_size)
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        if os.path.lexists(path):
            raise _refusal(path.name, "is a link to a missing file", "mend the link, or remove it") from None
        return None
    except OSError as error:
        raise _refusal(path.name, f"cannot be read: {error.strerror}", "check its permissions") from error
    return _decode(path.name, data)


def _decode(name: str, data: bytes) -> tuple[str, str]:
    for codec in _likely_codecs(data):
        try:
            text = data.decode(codec)
        except UnicodeDecodeError:
            continue
        if _is_text(text, codec):
            return text, codec
    raise _refusal(name, "holds binary data, or text in an unknown encoding", "save it as UTF-8 text")


def _likely_codecs(data: bytes) -> tuple[str, ...]:
    for codec in ("utf-8", *_WIDE_CODECS):
        if data.startswith(codecs.encode(_BOM, codec)):
            return (codec,)
    return _WIDE_CODECS if b"\0" in data else ("utf-8", "cp1252")


def _is_text(text: str, codec: str) -> bool:
    if codec == "utf-8" or text.startswith(_BOM):
        return "\0" not in text
    # Almost any bytes decode under a guessed codec, but a real file of ours has plenty of ASCII.
    return not _CONTROL.search(text) and 4 * len(text.encode("ascii", "ignore")) >= len(text)


def _encode(name: str, text: str, codec: str) -> bytes:
    """Bytes that will be read back as this very text. Better a new encoding than a lost character."""
    for each in (codec, "utf-8"):
        with suppress(UnicodeEncodeError, FindingError):
            data = text.encode(each)
            if text_of(name, data) == text.removeprefix(_BOM):
                return data
    raise _unwritable(name, "the text is too large, or holds a NUL or half of a character")


def _check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        detail = "a protocol that can be checked is far smaller; is this the right file?"
        raise _refusal(name, f"is larger than {MAX_BYTES // 1_000_000} MB", detail, Code.TOO_LARGE)


def _unwritable(name: str, reason: str | None) -> FindingError:
    return _refusal(name, f"cannot be written: {reason}", "it is unchanged", Code.UNWRITABLE)


def _refusal(name: str, problem: str, detail: str, code: Code = Code.UNREADABLE) -> FindingError:
    return FindingError(Finding(code, f"{name} {problem}", Source(name, "").span(), detail))
