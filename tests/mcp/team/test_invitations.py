import json
import os
import stat

import pytest

from interlock.core import FindingError
from interlock.mcp.team.invitations import default_folder, invite, read_invitation

URL = "http://127.0.0.1:1/mcp"
TOKEN = "t" * 32


def file_with(url=URL, authorization=f"Bearer {TOKEN}"):
    return json.dumps(
        {"mcpServers": {"interlock": {"url": url, "headers": {"Authorization": authorization}}}}
    )


def test_tokens_differ_and_outlive_a_change_of_address(tmp_path):
    tokens = invite(tmp_path, ["a", "b"], URL)
    assert tokens["a"] != tokens["b"]
    (tmp_path / "b.json").unlink()
    again = invite(tmp_path, ["a", "b"], "http://127.0.0.1:2/mcp")
    assert (again["a"], again["b"] in tokens.values()) == (tokens["a"], False)
    invitation = read_invitation(tmp_path / "a.json")
    assert (invitation.url, invitation.token) == ("http://127.0.0.1:2/mcp", tokens["a"])
    assert tokens["a"] not in repr(invitation)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_the_files_are_private(tmp_path):
    folder = tmp_path / "tokens"
    invite(folder, ["a"], URL)
    (folder / "a.json").chmod(0o644)
    invite(folder, ["a", "b"], URL)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())]
    assert modes == [0o700, 0o600, 0o600]


def test_the_users_additions_are_kept(tmp_path):
    document = json.loads(file_with())
    document["mcpServers"]["search"] = {"command": "search"}
    (tmp_path / "a.json").write_text(json.dumps(document), encoding="utf-16")
    assert invite(tmp_path, ["a"], URL) == {"a": TOKEN}
    assert json.loads((tmp_path / "a.json").read_text()) == document


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '{"notes": 1}',
        file_with()[:-1],
        file_with(url="file:///x"),
        file_with(url=1),
        file_with(url="http://localhost:port/mcp"),
        file_with(authorization="Bearer short"),
        file_with(authorization=f"Bearer {TOKEN}\n"),
    ],
)
def test_any_other_file_is_refused_and_left_alone(tmp_path, text):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(FindingError) as refused:
        invite(tmp_path, ["a"], URL)
    finding = refused.value.finding
    assert "a.json" in finding.message
    assert TOKEN not in finding.message + finding.detail
    assert (tmp_path / "a.json").read_text() == text


def test_two_agents_cannot_share_a_token(tmp_path):
    for agent in "ab":
        (tmp_path / f"{agent}.json").write_text(file_with())
    with pytest.raises(FindingError, match="gives b the token of a"):
        invite(tmp_path, ["a", "b"], URL)


def test_each_workspace_has_a_folder_of_its_own_outside_it(tmp_path):
    one, other = default_folder(tmp_path / "a" / "spec"), default_folder(tmp_path / "b" / "spec")
    assert one != other
    assert not one.is_relative_to(tmp_path)
