import os
from pathlib import Path

import pytest


def test_a_new_workspace_verifies(interlock):
    status, out, _ = interlock("new", Path("teams", "first"))
    assert status == 0
    assert f"interlock check {Path('teams', 'first')}" in out
    assert interlock("check", "--strict", "teams").status == 0


@pytest.mark.parametrize("existing", ["team/Protocol.cfg", "team/spec/ir.json", "team"])
def test_nothing_is_overwritten_or_shadowed(interlock, existing):
    file = Path(existing)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("mine")
    status, _, err = interlock("new", "team")
    assert status == 2
    assert err.startswith("error[unwritable]: ")
    assert {path: path.read_text() for path in Path().rglob("*") if path.is_file()} == {file: "mine"}


def test_the_next_command_can_be_pasted(interlock):
    assert f"interlock check .{os.sep}-team" in interlock("new", "--", "-team").out
