import pytest

from interlock.check import Options
from interlock.lsp.settings import Settings, read_settings


@pytest.mark.parametrize("given", [None, {}, [], {"java": "", "jar": None}])
def test_nothing_given_means_the_defaults(given):
    assert read_settings(given) == (Settings(), [])


def test_every_option_is_read():
    given = {"java": "/opt/java", "jar": "tools.jar", "timeout": 5, "lintOnly": True}
    assert read_settings(given) == (Settings(Options(java="/opt/java", jar="tools.jar", timeout=5), True), [])


@pytest.mark.parametrize("timeout", [0, -1, True, "60", [60], float("nan"), float("inf"), 10**400])
def test_a_bad_option_does_not_cost_the_good_ones(timeout):
    settings, [problem] = read_settings({"timeout": timeout, "lintOnly": True})
    assert settings == Settings(lint_only=True)
    assert problem.startswith("timeout must be a number of seconds")


@pytest.mark.parametrize(
    ("given", "named"), [("fast", "must be an object"), ({"lintonly": True}, "lintonly")]
)
def test_a_misshapen_option_is_named(given, named):
    settings, [problem] = read_settings(given)
    assert settings == Settings()
    assert named in problem
