from benchmarks.design import main
from tests.claude_replies import DESCRIPTION, TOPOLOGY, processes


def test_each_outcome_is_counted(claude, tmp_path, capsys):
    for task in ("1E", "2E", "3E"):
        (tmp_path / task).mkdir()
        (tmp_path / task / "description.md").write_text(DESCRIPTION)
    claude.will_say(TOPOLOGY, processes(), TOPOLOGY, processes(baker_order=("tray", "oven")))
    claude.replies.append({"stop": "refusal"})

    main(tmp_path, keep=tmp_path / "kept")

    out = capsys.readouterr().out
    rows = (
        "| 1E | first try | 2 |",
        "| 2E | repaired | 2 | 240 | 60 | deadlock |",
        "| 3E | model failed: refusal |",
    )
    for part in (*rows, "First try: 1 of 3 (33%)", "Verified: 2 of 3", "Faults: deadlock 1"):
        assert part in out
    assert (tmp_path / "kept" / "2E" / "Protocol.tla").is_file()
