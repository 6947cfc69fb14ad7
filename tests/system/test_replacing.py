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
