from interlock import __version__
from interlock.cli.app import COMMANDS


def test_version(interlock):
    assert interlock("--version") == (0, f"interlock {__version__}\n", "")


def test_help_lists_every_command(interlock):
    status, out, _ = interlock("--help")
    assert status == 0
    assert [line.split()[0] for line in out.partition("Commands:\n")[2].splitlines()] == list(COMMANDS)


def test_a_misspelt_command_gets_a_suggestion(interlock):
    status, _, err = interlock("chekc")
    assert status == 2
    assert "'check'" in err
