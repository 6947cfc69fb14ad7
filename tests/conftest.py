import os

import pytest

from tests.model_server import ModelServer


@pytest.fixture
def claude(monkeypatch, tmp_path_factory):
    """A stand-in for the model service. Neither this process nor its children can see a real key or host."""
    for name in list(os.environ):
        if name.upper().startswith(("ANTHROPIC_", "INTERLOCK_MODEL")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    home = str(tmp_path_factory.mktemp("home"))
    for name in ("HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, home)
    with ModelServer() as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
        yield server
