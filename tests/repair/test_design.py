import pytest

from interlock.check import check
from interlock.core import CancelledError, Control, FindingError
from interlock.llm import Failure, ModelSettings
from interlock.protocol import read_workspace
from interlock.repair import design as designing
from tests.claude_replies import DESCRIPTION, TOPOLOGY, contents, patch, processes

STRANGER = {**TOPOLOGY, "agents": [{"id": "cook"}]}
OPPOSITE = processes(baker_order=("tray", "oven"))


@pytest.fixture
def design(claude, tmp_path):
    def run(control=None):
        settings = ModelSettings(base_url=claude.url, api_key="dummy")
        return designing.design(DESCRIPTION, tmp_path, settings, control or Control())

    return run


def test_each_stage_is_retried_with_its_findings_and_the_search_mends_the_rest(claude, design, tmp_path):
    one_missing = {"processes": processes()["processes"][:1]}
    no_value = processes(baker_last="receive(news, msg); assert 1 \\div 0 = 1;")
    claude.will_say(STRANGER, TOPOLOGY, one_missing, no_value, OPPOSITE)

    made = design()

    assert (made.finished, made.rounds, len(made.fixes)) == (True, 5, 1)
    assert made.faults == ("unknown-agent", "unfinished-body", "evaluation", "deadlock")
    assert "error[unknown-agent]" in claude.prompt(1)
    assert all(part in claude.prompt(2) for part in (DESCRIPTION, "TODO: write the steps of baker"))
    result = check(read_workspace(tmp_path))
    assert (result.verdict, result.findings, len(result.engines)) == ("verified", (), 2)


def test_claude_mends_what_the_search_cannot(claude, design, monkeypatch):
    claude.will_say(TOPOLOGY, OPPOSITE)

    def finds_nothing(gate):
        lines = gate.workspace.spec.text.splitlines()
        tray = lines.index("  baker_tray: acquire_counter(tray);") + 1
        other = {"line": tray + 1, "expect": lines[tray]}
        swap = {"file": "Protocol.tla", "op": "swap", "line": tray, "expect": lines[tray - 1], "other": other}
        claude.will_say(patch(swap, title="Take the oven first"))
        return []

    monkeypatch.setattr(designing, "search", finds_nothing)
    made = design()
    assert (made.finished, made.fixes, made.rounds) == (True, ("Take the oven first",), 3)


def test_agents_that_do_nothing_are_no_design(claude, design):
    texts = {
        name: f"fair process ({name}_proc \\in {{{name.title()}}}) {{ {name}_idle: skip; }}"
        for name in ("cook", "baker")
    }
    idle = {"processes": [{"agent": name, "text": text} for name, text in texts.items()]}
    claude.will_say(TOPOLOGY, *[idle] * 4)
    made = design()
    assert (made.finished, set(made.faults)) == (False, {"unused-channel", "unused-resource"})


def drafted(**bodies):
    head = 'fair process ({0}_proc \\in {{{1}}})\nvariables x = 0, ok = FALSE, msg = "";'
    texts = {name: f"{head.format(name, name.title())}\n{{\n{body}\n}}" for name, body in bodies.items()}
    return {"processes": [{"agent": name, "text": text} for name, text in texts.items()]}


def test_a_design_may_use_stores_tools_and_timeouts(claude, design, tmp_path):
    stores, tools = [{"id": "stock", "initial": 2}], [{"id": "bill", "effect": "at-most-once"}]
    take = "look: read(stock, x);\nsave: commit(stock, x - 1);"
    bill, tell = 'pay: call_tool(bill, "dinner", msg);', 'tell: send(news, "done");'
    poll = "poll: receive_or_timeout(news, msg, ok); if (~ok) { goto poll; };"
    claude.will_say(
        {**TOPOLOGY, "resources": [], "stores": stores, "tools": tools},
        drafted(cook=f"{take}\n{tell}", baker=poll),
        drafted(cook=f"{take}\n{bill}\n{tell}", baker=f"{poll}\nmore: receive_or_timeout(news, msg, ok);"),
        drafted(cook=f"{take}\n{bill}\n{tell}", baker=f"{take}\n{poll}"),
    )
    made = design()
    assert (made.finished, made.faults) == (True, ("unused-tool", "masked-deadlock", "stale-generation"))
    assert "stock_lock" in read_workspace(tmp_path).spec.text


def test_a_topology_that_never_validates_is_kept(claude, design, tmp_path):
    claude.will_say(*[STRANGER] * 4)
    made = design()
    assert (made.finished, list(contents(tmp_path))) == (False, ["ir.json"])
    assert "no valid topology in 4 rounds" in made.message


def test_a_failure_half_way_keeps_the_scaffold(claude, design, tmp_path):
    claude.replies += [{"json": TOPOLOGY}, {"status": 429}]
    made = design()
    assert (made.finished, made.failure) == (False, Failure.RATE_LIMIT)
    assert "TODO" in read_workspace(tmp_path).spec.text


@pytest.mark.parametrize("name", ["ir.json", "Protocol.tla", "Protocol.cfg", "spec/ir.json"])
def test_it_asks_nothing_if_it_would_overwrite(claude, design, tmp_path, name):
    (tmp_path / "spec").mkdir()
    (tmp_path / name).write_text("mine")
    with pytest.raises(FindingError, match="already exists"):
        design()
    assert ((tmp_path / name).read_text(), claude.requests) == ("mine", [])


def test_a_file_that_appears_meanwhile_is_not_overwritten(claude, design, tmp_path):
    claude.will_say(TOPOLOGY, processes())
    with pytest.raises(FindingError, match="already exists"):
        design(Control(report=lambda _: (tmp_path / "Protocol.cfg").write_text("mine")))
    assert contents(tmp_path) == {"Protocol.cfg": b"mine"}


def test_a_cancel_writes_nothing(claude, design, tmp_path):
    claude.replies += [{"json": TOPOLOGY}, {"then": "hang"}]
    with pytest.raises(CancelledError):
        design(Control(cancelled=claude.hanging.is_set))
    assert contents(tmp_path) == {}
