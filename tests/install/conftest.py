import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# Each of these could lend the checkout's code, a Java, or this repository's settings to the stranger.
_OURS = ("ANTHROPIC_", "GIT_", "INTERLOCK_", "JAVA_", "PRE_COMMIT", "PYTHON", "TLA_VERIFY_", "VIRTUAL_ENV")
_AUTHOR = {f"GIT_{role}_{part}": "nobody" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


class Stranger:
    """Somebody with Python, git and a way to their package index, who has never run Interlock."""

    def __init__(self, home):
        self.home = home
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(_OURS)}
        self.env |= _AUTHOR | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    def run(self, *command, cwd=None, env=None, status=0):
        ran = subprocess.run(
            command,
            cwd=cwd or self.home,
            env=env or self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        assert ran.returncode == status, f"{command}\n{ran.stdout}{ran.stderr}"
        return ran

    def uv(self, *arguments):
        uv = shutil.which("uv", path=Path(sys.executable).parent)
        assert uv, "`make setup` installs uv"
        self.run(uv, "--cache-dir", self.home / "uv", *arguments)


@pytest.fixture
def stranger(tmp_path):
    home = tmp_path / "a strånger"
    home.mkdir()
    yield Stranger(home)
    shutil.rmtree(home, ignore_errors=True)  # pytest would keep it, and each environment holds a Java.


@pytest.fixture
def published(stranger, tmp_path):
    """A repository with the working tree as its one commit, so that uncommitted work is tested too."""
    repository = tmp_path / "published"
    listed = stranger.run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.stdout.split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name)
    for command in (["init"], ["add", "."], ["commit", "--message", "Publish"]):
        stranger.run("git", *command, cwd=repository)
    return repository
