import pytest

from tests.cli.samples import MISLABELLED, MISSPELT, SOUND, lay_out

QUICKLY = "--engine", "explorer"


def test_it_writes_a_page_with_no_path_of_this_machine(interlock, tmp_path):
    folder = lay_out(tmp_path / "private")
    status, out, _ = interlock("trace", folder)
    assert (status, out.partition(":")[0]) == (0, "Wrote trace.html (deadlock, 2 steps)")
    page = (tmp_path / "trace.html").read_text("utf-8")
    assert "acquire_lock(index);" in page
    assert "private" not in page
    assert "/interlock" not in page


def test_mermaid_goes_to_standard_output_or_a_file(interlock, tmp_path):
    lay_out(tmp_path)
    status, out, err = interlock("trace", "--mermaid", *QUICKLY)
    assert (status, err, out.split()[0]) == (0, "", "sequenceDiagram")
    assert interlock("trace", "--mermaid", "-o", "run.mmd", *QUICKLY).status == 0
    assert (tmp_path / "run.mmd").read_text() == out
    assert not (tmp_path / "trace.html").exists()


def test_with_a_budget_it_draws_the_cheapest_break(interlock, tmp_path):
    lay_out(tmp_path, SOUND)
    status, out, err = interlock("trace", "--budget", "1", "--mermaid")
    assert (status, "crashes" in out, "cheapest way to break it costs 1" in err) == (0, True, True)
    assert interlock("trace", "--budget", "1", "--engine", "tlc").status == 2


def test_it_replaces_an_earlier_trace_and_no_other_file(interlock, tmp_path):
    lay_out(tmp_path)
    assert [interlock("trace", *QUICKLY).status for _ in range(2)] == [0, 0]
    before = (tmp_path / "Protocol.tla").read_bytes()
    status, _, err = interlock("trace", "-o", "Protocol.tla", *QUICKLY)
    assert (status, (tmp_path / "Protocol.tla").read_bytes()) == (2, before)
    assert "Protocol.tla already exists" in err


@pytest.mark.parametrize(
    ("spec", "expected"),
    [(SOUND, 0), (MISLABELLED, 1), (MISSPELT, 2)],
    ids=["sound", "mislabelled", "misspelt"],
)
def test_with_no_schedule_it_says_so_and_exits_as_check_does(interlock, tmp_path, spec, expected):
    lay_out(tmp_path, spec)
    status, out, err = interlock("trace", *QUICKLY)
    assert (status, out) == (expected, "")
    assert "nothing was written" in err
    assert not (tmp_path / "trace.html").exists()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["missing"], "missing does not exist"),
        (["-o", "missing/trace.html"], "cannot be written"),
        (["-o", "."], "cannot be written"),
        (["--timeout", "0"], "seconds above 0"),
        (["--budget", "0"], "from 1 to 10,000"),
    ],
)
def test_bad_arguments_are_named(interlock, tmp_path, arguments, reason):
    lay_out(tmp_path)
    status, _, err = interlock("trace", *arguments, *QUICKLY)
    assert status == 2
    assert reason in err
