import os
import stat
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interlock.core import MAX_BYTES, Code, FindingError, Source
from interlock.protocol.files import find_workspaces, read_workspace, workspace_folder, write_source

TOPOLOGY = '{"agents": [{"id": "writer"}],\r\n"resources": [], "channels": []} // café €\n'
ENCODINGS = [
    *(
        (codec, bom)
        for codec in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
        for bom in ("", "\ufeff")
    ),
    ("cp1252", ""),
]

posix = pytest.mark.skipif(os.name != "posix", reason="needs symlinks, FIFOs or permission bits")
unprivileged = pytest.mark.skipif(os.name != "posix" or os.getuid() == 0, reason="needs enforced permissions")


def workspace(folder, text=TOPOLOGY):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "ir.json").write_bytes(text.encode())
    return folder


def refusal(action, *arguments):
    with pytest.raises(FindingError) as caught:
        action(*arguments)
    return caught.value.finding


def test_workspace_folder(tmp_path):
    assert workspace_folder(tmp_path) is None
    workspace(tmp_path)
    (tmp_path / "spec").mkdir()
    assert workspace_folder(tmp_path) == workspace_folder(tmp_path / "Protocol.cfg") == tmp_path
    assert workspace_folder(tmp_path / "Other.tla") is None
    spec = workspace(tmp_path / "spec")
    assert {workspace_folder(each) for each in (tmp_path, spec, spec / "Protocol.tla")} == {spec}
    assert workspace_folder(tmp_path / "ir.json") == tmp_path


def test_search(tmp_path):
    wanted = [workspace(tmp_path / name) for name in ("a/spec", "b c", "b c/inner", "history")]
    wanted.append(workspace(tmp_path / "z", "broken"))
    (tmp_path / "z/Protocol.tla").touch()
    for name in ("a", "a/spec/history/attempt_1", ".git/x", "node_modules/x", "env/lib/x"):
        workspace(tmp_path / name)
    (tmp_path / "env/pyvenv.cfg").touch()
    workspace(tmp_path / "compiler", '{"functions": []}')
    assert find_workspaces(tmp_path) == wanted
    assert find_workspaces(tmp_path / ".git") == [tmp_path / ".git/x"]
    assert find_workspaces(tmp_path / "z/Protocol.tla") == [tmp_path / "z"]
    assert find_workspaces(tmp_path / "absent") == []


@posix
def test_search_follows_each_link_once(tmp_path):
    root = tmp_path / "root"
    run = workspace(root / "ws-run/spec")
    workspace(tmp_path / "not-searched")
    (root / "ws-latest").symlink_to(run.parent)
    (root / "linked").symlink_to(workspace(tmp_path / "elsewhere"))
    (run / "up").symlink_to(tmp_path)
    (root / "itself").symlink_to("itself")
    assert find_workspaces(root) == [root / "linked", run]


@pytest.mark.parametrize(("codec", "bom"), ENCODINGS)
def test_an_encoding_is_read_and_kept(tmp_path, codec, bom):
    path = tmp_path / "ir.json"
    path.write_bytes((bom + TOPOLOGY).encode(codec))
    assert read_workspace(tmp_path).topology == Source("ir.json", TOPOLOGY)
    write_source(tmp_path, Source("ir.json", TOPOLOGY + "// é"))
    assert path.read_bytes() == (bom + TOPOLOGY + "// é").encode(codec)


def test_unsaved_text_wins(tmp_path):
    (workspace(tmp_path) / "Protocol.tla").write_bytes(b"\0")
    read = read_workspace(tmp_path, {"Protocol.tla": "\ufeffnew"})
    assert (read.spec, read.config) == (Source("Protocol.tla", "new"), None)


def test_a_missing_topology(tmp_path):
    finding = refusal(read_workspace, tmp_path)
    assert (finding.code, finding.message) == (Code.UNREADABLE, "ir.json is missing")


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (Path.mkdir, "is a folder"),
        (lambda path: path.write_bytes(bytes(range(256))), "binary"),
        (lambda path: path.write_bytes(bytes(64)), "binary"),
        (lambda path: path.write_bytes(b"\xff\xd8\xff\xe0\x01\x02"), "binary"),
        (lambda path: path.write_bytes(b"SPECIFICATION\0Spec"), "binary"),
        pytest.param(lambda path: os.mkfifo(path), "is a pipe", marks=posix),
        pytest.param(lambda path: path.symlink_to("gone"), "link to a missing file", marks=posix),
        pytest.param(lambda path: path.symlink_to(path), "cannot be read", marks=posix),
        pytest.param(lambda path: path.touch(0), "cannot be read", marks=unprivileged),
    ],
)
def test_an_unreadable_file_is_neither_taken_as_absent_nor_overwritten(tmp_path, make, words):
    make(workspace(tmp_path) / "Protocol.cfg")
    finding = refusal(read_workspace, tmp_path)
    assert (finding.code, finding.span.source.name) == (Code.UNREADABLE, "Protocol.cfg")
    assert words in finding.message
    assert refusal(write_source, tmp_path, Source("Protocol.cfg", "new")) == finding


def test_the_size_limit(tmp_path):
    assert len(read_workspace(workspace(tmp_path, " " * MAX_BYTES)).topology.text) == MAX_BYTES
    assert refusal(read_workspace, tmp_path, {"ir.json": "é" * (MAX_BYTES // 2 + 1)}).code is Code.TOO_LARGE
    os.truncate(tmp_path / "ir.json", MAX_BYTES + 1)
    assert refusal(read_workspace, tmp_path).code is Code.TOO_LARGE


@settings(deadline=None)
@given(st.sampled_from([b"", b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf", b"{\0"]), st.binary())
def test_any_bytes_are_refused_or_survive_an_edit(tmp_path_factory, start, rest):
    folder = tmp_path_factory.mktemp("bytes")
    (folder / "ir.json").write_bytes(start + rest)
    try:
        text = read_workspace(folder).topology.text
    except FindingError:
        return
    write_source(folder, Source("ir.json", text + "\n"))
    assert (folder / "ir.json").read_bytes().startswith(start + rest)


def test_a_new_file_is_utf8_with_its_own_line_endings(tmp_path):
    write_source(tmp_path, Source("Protocol.tla", "é\r\n\n"))
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "Protocol.tla": "é\r\n\n".encode()
    }


def test_text_that_the_old_encoding_cannot_hold_is_not_lost(tmp_path):
    (tmp_path / "ir.json").write_bytes(TOPOLOGY.encode("cp1252"))
    write_source(tmp_path, Source("ir.json", "é 日本"))
    assert read_workspace(tmp_path).topology.text == "é 日本"


def test_the_same_text_leaves_the_file_alone(tmp_path):
    path = workspace(tmp_path, "\ufeff" + TOPOLOGY) / "ir.json"
    os.utime(path, (1000, 1000))
    write_source(tmp_path, Source("ir.json", TOPOLOGY))
    assert path.stat().st_mtime == 1000


@posix
def test_a_link_and_permissions_are_kept(tmp_path):
    real = workspace(tmp_path / "real") / "ir.json"
    real.chmod(0o640)
    (tmp_path / "ir.json").symlink_to(real)
    write_source(tmp_path, Source("ir.json", "new"))
    assert (tmp_path / "ir.json").is_symlink()
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("new", 0o640)


def test_a_read_only_file_is_not_replaced(tmp_path):
    (workspace(tmp_path) / "ir.json").chmod(0o444)
    assert refusal(write_source, tmp_path, Source("ir.json", "new")).code is Code.UNWRITABLE


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    workspace(tmp_path)
    monkeypatch.setattr(os, "fsync", full_disk)
    assert "No space left" in refusal(write_source, tmp_path, Source("ir.json", "new")).message
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"ir.json": TOPOLOGY.encode()}


@pytest.mark.parametrize("text", ["a\0b", "a\ud800", "é" * 2_500_001], ids=["nul", "half", "large"])
def test_what_could_not_be_read_again_is_not_written(tmp_path, text):
    before = read_workspace(workspace(tmp_path))
    assert refusal(write_source, tmp_path, Source("ir.json", text)).code is Code.UNWRITABLE
    assert read_workspace(tmp_path) == before


@pytest.mark.parametrize(("codec", "text"), [("cp1252", "a lot of Ã©"), ("utf-16-le", "日本語" * 9)])
def test_an_encoding_that_would_be_misread_gives_way(tmp_path, codec, text):
    (tmp_path / "ir.json").write_bytes("a lot of é".encode(codec))
    write_source(tmp_path, Source("ir.json", text))
    assert read_workspace(tmp_path).topology.text == text
