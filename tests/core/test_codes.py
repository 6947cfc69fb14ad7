import re
from pathlib import Path

from interlock.core import Code, Severity

PAGE = (Path(__file__).parents[2] / "docs" / "findings.md").read_text(encoding="utf-8")


def test_the_manual_has_one_entry_for_each_code_with_its_effect():
    entries = re.findall(r"^### (\S+)\n\n\*([^*]+)\.\*", PAGE, re.MULTILINE)
    effects = {code: ", ".join(filter(None, (code.severity, code.verdict))) for code in Code}
    assert sorted(entries) == sorted(effects.items())


def test_exactly_the_errors_force_a_verdict():
    assert {code for code in Code if code.verdict} == {c for c in Code if c.severity is Severity.ERROR}
