import pytest

from tests.runtime.policies.desk import Desk


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path / "run.jsonl")
