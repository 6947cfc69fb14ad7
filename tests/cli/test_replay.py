import pytest

from tests.runtime.recording.runs import SALE, VERSION_1, lay_out, recorded, shop, simulated


@pytest.fixture
def sale(tmp_path):
    return recorded(tmp_path / "run.jsonl", SALE)


def test_a_recording_of_version_1_replays(interlock):
    status, out, err = interlock("replay", VERSION_1)
    assert (status, err) == (0, "")
    assert "12 steps; the run ended as violated, with orphan-lock and deadlock" in out


@pytest.mark.parametrize("mode", ["topology", "order", "mediated", "observe"])
def test_a_run_with_tools_and_wrong_calls_replays(interlock, tmp_path, mode):
    file = simulated(tmp_path / "run.jsonl", "refund/fixed", mode, seed=2, error_rate=0.2)
    status, out, err = interlock("replay", file)
    assert (status, out.split()[0], err) == (0, "same:", "")


def test_against_a_workspace_only_a_change_in_meaning_differs(interlock, tmp_path, sale):
    moved = shop('\\* A new line.\norder: send(orders, "buy"); done: receive(receipts, msg);')
    assert interlock("replay", sale, "--against", lay_out(tmp_path / "team", moved)).status == 0
    lay_out(tmp_path / "team", shop('order: send(orders, "buy"); more: send(orders, "ask");'))
    status, out, _ = interlock("replay", sale, "--against", "team")
    assert (status, out.splitlines()[-1]) == (1, f"differs: {sale} (first at step 7)")
    assert 'recorded: clerk receives "paid" from receipts' in out
    assert 'result.status: "received" is now "error"' in out


def test_an_edited_reply_is_the_first_step_that_differs(interlock, sale):
    sale.write_bytes(sale.read_bytes().replace(b'"status":"acquired"', b'"status":"timeout"'))
    status, out, err = interlock("replay", sale)
    assert (status, out.splitlines()[0]) == (1, "step 3")
    assert "line 4 was edited" in err


def test_a_run_that_was_cut_off_replays_and_is_shown(interlock, tmp_path, sale):
    sale.write_bytes(sale.read_bytes()[:-10])
    status, out, err = interlock("replay", sale)
    assert (status, "the run had not ended" in out, "line 11 breaks off" in err) == (0, True, True)
    status, out, err = interlock("trace", sale)
    assert (status, out.partition(":")[0]) == (0, "Wrote trace.html (unfinished, 9 steps)")
    assert "line 11 breaks off" in err
    assert "acquire_lock(till);" in (tmp_path / "trace.html").read_text("utf-8")


@pytest.mark.parametrize("command", ["replay", "trace"])
def test_another_file_is_refused(interlock, tmp_path, command):
    (tmp_path / "chat.jsonl").write_text('{"role": "user"}\n')
    status, out, err = interlock(command, "chat.jsonl")
    assert (status, out, "chat.jsonl is not a recording" in err) == (2, "", True)


@pytest.mark.parametrize(
    ("new", "words"),
    [(b'"mode":"calm"', "unknown mode"), (b'"mode":"order","settings":{"tools":1}', "settings")],
)
def test_a_header_that_starts_no_monitor_is_refused(interlock, sale, new, words):
    sale.write_bytes(sale.read_bytes().replace(b'"mode":"order"', new))
    status, _, err = interlock("replay", sale)
    assert (status, words in err) == (2, True)


def test_a_workspace_that_cannot_be_run_is_refused(interlock, tmp_path, sale):
    status, _, err = interlock("replay", sale, "--against", lay_out(tmp_path / "team", shop("a: goto b;")))
    assert (status, "unknown-label" in err, "Protocol.tla:" in err) == (2, True, True)
