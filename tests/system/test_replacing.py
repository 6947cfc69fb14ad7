from pathlib import Path

import pytest

from interlock.system import replacing


@pytest.fixture
def held(monkeypatch, tmp_path):
    """A file that another program has open on Windows, for the given number of attempts."""

    def hold(attempts):
        refusals, replace = iter(range(attempts)), Path.replace

        def refusing(draft, path):
            if next(refusals, None) is not None:
                raise PermissionError
            return replace(draft, path)

        monkeypatch.setattr(Path, "replace", refusing)
        monkeypatch.setattr(replacing, "_PAUSES", (0, 0))
        (tmp_path / "file").write_bytes(b"old")
        return tmp_path / "file"

    return hold


def test_a_file_that_is_open_for_a_moment_is_replaced(held, tmp_path):
    replacing.replace_file(held(2), b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"new"]


def test_a_file_that_stays_open_is_left_as_it_was(held, tmp_path):
    with pytest.raises(PermissionError):
        replacing.replace_file(held(3), b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("has_links", [True, False])
def test_a_new_file_takes_no_other_files_place(has_links, monkeypatch, tmp_path):
    def refuse(*_):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    replacing.create_file(tmp_path / "file", b"first")
    with pytest.raises(FileExistsError):
        replacing.create_file(tmp_path / "file", b"second")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"first"]
