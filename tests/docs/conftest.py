import os
import shutil

import pytest

from tests.cli.conftest import interlock  # noqa: F401
from tests.docs.pages import ROOT
from tests.docs.reader import Reader


@pytest.fixture
def reader(interlock, monkeypatch):  # noqa: F811
    """In an empty folder, and with no key, so that no command can reach a model."""
    for name in [name for name in os.environ if name.upper().startswith("ANTHROPIC_")]:
        monkeypatch.delenv(name)
    return Reader(interlock)


@pytest.fixture
def examples(tmp_path):
    """A copy, in the reader's folder."""
    leftovers = shutil.ignore_patterns("failures", "prompts", "__pycache__")
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=leftovers)
