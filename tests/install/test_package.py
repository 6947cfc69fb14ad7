"""Installs as a user does: outside the checkout, and with the newest dependencies that the bounds allow."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def wheel(stranger, published):
    # uv builds the wheel from the sdist, so this tests both.
    stranger.uv("build", "--python", sys.executable, "--out-dir", "dist", published)
    [built] = stranger.home.glob("dist/*.whl")
    return built


def git_url(_, published):
    return f"git+{published.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_installs_and_verifies_a_new_workspace_with_no_java_of_the_users(source, stranger, published):
    venv = stranger.home / "venv"
    stranger.uv("venv", "--python", sys.executable, venv)
    stranger.uv("pip", "install", "--python", venv, source(stranger, published))

    scripts = venv / ("Scripts" if os.name == "nt" else "bin")
    bare = dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(stranger.home / "empty"))
    bare |= {"PATH": str(scripts), "SYSTEMROOT": os.environ.get("SYSTEMROOT", ""), "PYTHONUTF8": "1"}

    def interlock(*arguments):
        return stranger.run(shutil.which("interlock", path=scripts), *arguments, env=bare).stdout

    interlock("new", "team")
    [result] = json.loads(interlock("check", "team", "--json"))["results"]
    assert result["verdict"] == "verified"
    engines = {each["name"]: each["verdict"] for each in result["engines"]}
    assert engines == {"explorer": "verified", "tlc": "verified"}

    entry, _, place = interlock("explain", "deadlock").rpartition("\nFrom ")
    assert "none can move" in entry
    assert Path(place.rpartition(":")[0]).resolve().is_relative_to(venv.resolve())
