import pytest

from tests.claude_replies import DESCRIPTION, TOPOLOGY, processes


@pytest.mark.parametrize("argument", [DESCRIPTION, f"{DESCRIPTION} Both read menu.md", "my task.md"])
def test_from_words_or_a_file_to_a_verified_workspace(interlock, claude, tmp_path, argument):
    (tmp_path / "my task.md").write_text(DESCRIPTION, encoding="utf-16")
    claude.will_say(TOPOLOGY, processes())
    outcome = interlock("design", argument, "-o", "teams/kitchen")
    assert (outcome.status, DESCRIPTION in claude.prompt(0)) == (0, True)
    assert "The design is verified. (2 rounds; 240 tokens in, 60 out)" in outcome.out
    assert interlock("check", "teams/kitchen", "--engine", "explorer").status == 0


def test_an_unfinished_draft_is_named_as_one(interlock, claude):
    claude.will_say(TOPOLOGY, *[{"processes": []}] * 4)
    outcome = interlock("design", DESCRIPTION, "-o", "kitchen")
    assert (outcome.status, "unfinished draft is in kitchen" in outcome.out) == (1, True)


def test_without_a_key_no_folder_is_made(interlock, claude, monkeypatch, tmp_path):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    outcome = interlock("design", DESCRIPTION, "-o", "kitchen")
    assert (outcome.status, "no API key" in outcome.err, list(tmp_path.iterdir())) == (2, True, [])


@pytest.mark.parametrize(
    ("argument", "folder", "words"),
    [
        ("tsak.md", "kitchen", "cannot be read"),
        (" ", "kitchen", "empty"),
        ("my tsak.md", "kitchen", "cannot be read"),
        ("binary", "kitchen", "binary data"),
        ("huge", "kitchen", "larger than 5 MB"),
        (DESCRIPTION, "kitchen/ir.json", "names a file"),
        (DESCRIPTION, "binary/kitchen", "not a folder"),
    ],
)
def test_a_slip_costs_no_tokens(interlock, claude, tmp_path, argument, folder, words):
    (tmp_path / "binary").write_bytes(b"\xff\xfe\x00")
    (tmp_path / "huge").write_bytes(b"x" * 5_000_001)
    outcome = interlock("design", argument, "-o", folder)
    assert (outcome.status, words in outcome.err, claude.requests) == (2, True, [])
