from interlock.core import Code, Severity


def test_exactly_the_errors_force_a_verdict():
    assert {code for code in Code if code.verdict} == {c for c in Code if c.severity is Severity.ERROR}
