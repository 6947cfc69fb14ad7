from pathlib import Path

import pytest

from interlock.check import check
from interlock.core import Verdict
from interlock.protocol import read_workspace

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parent.parent / "examples"
FINDINGS = {
    "review": ["deadlock"],
    "chat-approval/broken": ["deadlock"],
    "chat-approval/fixed": [],
    "hedged-search": [],
    "stdio-tool-client/broken": ["assertion"],
    "stdio-tool-client/fixed": [],
    "trip-planner/broken": ["invariant"],
    "trip-planner/fixed": [],
}


@pytest.mark.parametrize(("name", "codes"), FINDINGS.items())
def test_verdict(name, codes):
    result = check(read_workspace(EXAMPLES / name))
    assert [finding.code for finding in result.findings] == codes
    assert result.verdict is (Verdict.VIOLATED if codes else Verdict.VERIFIED)
