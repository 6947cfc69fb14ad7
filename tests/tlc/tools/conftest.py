import pytest

from interlock.tlc.tools import toolchain


@pytest.fixture(autouse=True)
def no_choices(monkeypatch, tmp_path):
    """Hides the developer's own choice of Java and TLC."""
    for name in ("INTERLOCK_JAVA", "INTERLOCK_JAR", "TLA_VERIFY_JAVA", "TLA_VERIFY_JAR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(toolchain, "user_data_path", lambda *_, **__: tmp_path / "data")
