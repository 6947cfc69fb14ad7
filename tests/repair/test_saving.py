from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from interlock.core import FindingError, Source
from interlock.protocol import read_workspace, write_source
from interlock.repair import saving
from tests.claude_replies import contents, copy_of_review


@pytest.fixture
def change(tmp_path):
    folder = copy_of_review(tmp_path)
    old = read_workspace(folder)
    topology, spec = (Source(each.name, each.text + "\n") for each in (old.topology, old.spec))
    return folder, old, replace(old, topology=topology, spec=spec)


def test_only_what_changed_is_written(change):
    folder, _, new = change
    assert saving.save(*change) == ["ir.json", "Protocol.tla"]
    assert read_workspace(folder) == new


def test_an_edit_to_any_file_meanwhile_stops_it(change):
    folder = change[0]
    (folder / "Protocol.cfg").write_text("SPECIFICATION Spec\n")
    before = contents(folder)
    with pytest.raises(FindingError, match="edited meanwhile"):
        saving.save(*change)
    assert contents(folder) == before


def test_an_interruption_between_two_files_leaves_none_changed(change, monkeypatch):
    folder, _, new = change
    before = contents(folder)

    def interrupted(folder, source):
        if source == new.spec:
            raise KeyboardInterrupt
        write_source(folder, source)

    monkeypatch.setattr(saving, "write_source", interrupted)
    with pytest.raises(KeyboardInterrupt):
        saving.save(*change)
    with pytest.raises(KeyboardInterrupt):
        saving.save_new(folder.parent / "new", new)
    assert (contents(folder), contents(folder.parent / "new")) == (before, {})


def test_of_saves_side_by_side_one_wins_whole(change):
    folder, old, new = change
    rivals = [replace(new, spec=Source(new.spec.name, f"{new.spec.text}{number}")) for number in range(8)]
    with ThreadPoolExecutor(len(rivals)) as pool:
        saves = [pool.submit(saving.save, folder, old, rival) for rival in rivals]
    winners = [rival for rival, save in zip(rivals, saves, strict=True) if not save.exception()]
    assert winners == [read_workspace(folder)]
