"""The hook as `docs/ci.md` sets it up, under real pre-commit and git."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.docs.pages import ROOT, blocks, read

pytestmark = pytest.mark.slow


def test_a_commit_is_blocked_only_by_a_broken_workspace_that_it_changes(stranger, published):
    """One story, since pre-commit takes most of the time to install the hook."""
    project = stranger.home / "project"
    # Compiling every module would only cost time. For pip, 0 turns a `no` option on.
    stranger.env |= {"PRE_COMMIT_HOME": str(stranger.home / "hooks"), "PIP_NO_COMPILE": "0"}

    def commit(status=0):
        stranger.run("git", "add", ".", cwd=project)
        return stranger.run("git", "commit", "--message", "Change", cwd=project, status=status).stderr

    def write(name, text):
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text, encoding="utf-8")

    [config] = [each.text for each in blocks(read("docs/ci.md")) if each.text.startswith("repos:")]
    revision = stranger.run("git", "rev-parse", "HEAD", cwd=published).stdout.strip()
    config = config.replace("URL", published.as_uri()).replace("COMMIT", revision)
    write(".pre-commit-config.yaml", f"{config}        verbose: true\n")
    stranger.run("git", "init", cwd=project)
    stranger.run(sys.executable, "-m", "pre_commit", "install", cwd=project)

    write("compiler/ir.json", '{"functions": []}')
    write("interlock/__init__.py", "raise SystemExit('a module of the project was run')")
    assert "Passed" in commit()

    shutil.copytree(ROOT / "examples/trip-planner/fixed", project / "my team")
    shutil.copytree(ROOT / "examples/review", project / "my team/history/attempt_1")
    write("compiler/ir.json", '{"functions": ["main"]}')
    said = commit()
    assert said.count("\nverified: my team") == 1
    assert "compiler" not in said

    shutil.copytree(ROOT / "examples/review", project / "review")
    said = commit(status=1)
    assert "error[deadlock]" in said
    assert str(Path("review/Protocol.tla")) in said
    assert "my team" not in said
