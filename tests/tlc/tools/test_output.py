from pathlib import Path

import pytest

from interlock.tlc.tools import MessageKind
from interlock.tlc.tools.output import read_output

versions = pytest.mark.parametrize("version", ["1.7.4", "1.8"])


def recorded(name, version):
    return (Path(__file__).parent / "recorded" / f"{name}.{version}.txt").read_text(encoding="utf-8")


def frame(code, kind, text):
    return f"@!@!@STARTMSG {code}:{kind} @!@!@\n{text}\n@!@!@ENDMSG {code} @!@!@\n"


@versions
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_failed_assertion_gives_its_errors_and_states(version, newline):
    stream = recorded("stdio-tool-client-broken", version)
    output = read_output(stream.replace("\n", newline), "", 14)
    assert [error.code for error in output.errors] == [2132, 2103]
    assert output.errors[0].text.endswith('was:\n"Failure of assertion at line 34, column 9."')
    assert len(output.states) == 6
    assert all(state.startswith("/\\ ") and "/\\ pc = " in state for state in output.states)
    assert "Semantic processing of module" in output.unframed
    assert "@!@!@" not in output.unframed
    assert not output.complete


@versions
def test_a_finished_search_is_complete(version):
    output = read_output(recorded("workflow-store-fixed", version), "", 0)
    assert (output.complete, output.distinct_states, output.errors, output.states) == (True, 153, (), ())


@versions
@pytest.mark.parametrize(
    ("spoil", "exit_code"),
    [
        pytest.param(lambda text: text, 137, id="exit code"),
        pytest.param(lambda text: text.replace(" 0 states left", " 1,000 states left"), 0, id="queue"),
        pytest.param(lambda text: text.replace("MSG 2193", "MSG 2194"), 0, id="no success"),
        pytest.param(lambda text: text[: text.index("@!@!@STARTMSG 2199")], 0, id="no totals"),
        pytest.param(lambda text: text + frame(9999, 1, "An unknown error"), 0, id="error"),
        pytest.param(lambda text: text + frame(9999, 2, "A bug in TLC"), 0, id="bug"),
        pytest.param(lambda text: "", 0, id="silence"),
    ],
)
def test_complete_takes_every_piece_of_proof(version, spoil, exit_code):
    assert not read_output(spoil(recorded("workflow-store-fixed", version)), "", exit_code).complete


def test_a_nested_message_is_listed_and_stays_in_the_text_around_it():
    output = read_output(frame(1000, 1, f"Outer: {frame(2132, 0, 'inner')}tail") + "after\n", "", 75)
    assert [(message.code, message.kind, message.text) for message in output.messages] == [
        (1000, MessageKind.ERROR, "Outer: inner\ntail"),
        (2132, MessageKind.INFO, "inner"),
    ]
    assert output.unframed == "after\n"


def test_output_that_was_cut_short_keeps_what_it_has():
    progress = "Progress(9): 9,000 states generated, 1,234 distinct states found, 5 states left on queue."
    output = read_output(frame(2200, 0, progress) + "@!@!@STARTMSG 1000:1 @!@!@\nTLC thr", "", -9)
    assert output.distinct_states == 1234
    assert [error.text for error in output.errors] == ["TLC thr"]


def test_the_initial_state_is_told_from_the_error_before_it():
    text = "Cannot evaluate\ny = z\nWhile working on the initial state:\n/\\ x = 0\n/\\ y = 1"
    assert read_output(frame(2102, 1, text), "", 75).states == ("/\\ x = 0\n/\\ y = 1",)
