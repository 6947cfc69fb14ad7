"""Variations on the review example, for the tests of both adapters."""

import shutil
from pathlib import Path

REVIEW = Path(__file__).parents[2] / "examples" / "review"


def changed(text, old, new):
    assert old in text
    return text.replace(old, new, 1)


def line_of(text, fragment):
    """From 1."""
    return text[: text.index(fragment)].count("\n") + 1


TOPOLOGY = (REVIEW / "ir.json").read_text()
DEADLOCKED = (REVIEW / "Protocol.tla").read_text()
SOUND = changed(
    DEADLOCKED,
    "e_index:\n    acquire_lock(index);\n  e_page:\n    acquire_lock(page);",
    "e_page:\n    acquire_lock(page);\n  e_index:\n    acquire_lock(index);",
)
MISSPELT = changed(SOUND, "send(drafts,", "send(draffts,")
MISLABELLED = changed(SOUND, '"draft")', '"poem")')
ENDLESS = changed(
    changed(SOUND, 'variables msg = "";', 'variables msg = ""; count = 0;'),
    "  w_page:\n",
    "  w_count:\n    while (count < 2000000000) { count := count + 1; };\n  w_page:\n",
)


def lay_out(folder, spec=DEADLOCKED, topology=TOPOLOGY):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "ir.json").write_bytes(topology.encode())
    if spec is not None:
        (folder / "Protocol.tla").write_bytes(spec.encode())
        shutil.copy(REVIEW / "Protocol.cfg", folder)
    return folder
