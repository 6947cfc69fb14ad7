from pathlib import Path

from tests.cli.samples import SOUND, TOPOLOGY, changed, lay_out


def test_says_what_it_created_and_then_that_nothing_changed(interlock):
    lay_out(Path(), spec=None)
    status, out, _ = interlock("scaffold")
    assert status == 0
    assert out.splitlines() == [
        "Protocol.tla: created",
        "Protocol.cfg: created",
        "Next, write what each agent does in place of 2 TODOs.",
    ]
    assert interlock("scaffold").out.count("already agrees with ir.json") == 2


def test_says_what_it_updated(interlock):
    grown = changed(TOPOLOGY, '"resources": [', '"resources": [{"id": "archive", "type": "Lock"},')
    spec = lay_out(Path("team"), SOUND, grown) / "Protocol.tla"
    status, out, _ = interlock("scaffold", "team")
    assert status == 0
    assert out.startswith(f"{spec}: updated (")
    assert 'archive = "FREE"' in spec.read_text()


def test_a_broken_topology_changes_nothing(interlock):
    lay_out(Path(), SOUND, changed(TOPOLOGY, '"to": "editor"', '"to": "editer"'))
    status, _, err = interlock("scaffold")
    assert status == 2
    assert "editer" in err
    assert Path("Protocol.tla").read_text() == SOUND


def test_needs_a_workspace(interlock):
    status, _, err = interlock("scaffold")
    assert status == 2
    assert "interlock new" in err


def test_one_read_only_file_stops_both(interlock):
    lay_out(Path(), spec=None)
    Path("Protocol.cfg").write_text("SPECIFICATION Spec\n")
    Path("Protocol.cfg").chmod(0o444)
    status, out, err = interlock("scaffold")
    assert (status, out, "Protocol.cfg is read-only" in err) == (2, "", True)
    assert not Path("Protocol.tla").exists()
