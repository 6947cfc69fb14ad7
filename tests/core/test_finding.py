import pytest

from interlock.core import Code, Source, apply_edits, counted, listed, unknown_name


@pytest.mark.parametrize(("written", "meant"), [("draftz", ["drafts"]), ("PAGE", ["page"]), ("zebra", [])])
def test_a_near_miss_gets_a_fix(written, meant):
    source = Source("f", written)
    finding = unknown_name(Code.UNKNOWN_NAME, "unknown", source.span(0, len(written)), ["drafts", "page"])
    assert [apply_edits(source, fix.edits).text for fix in finding.fixes] == meant
    assert finding.message == "unknown" + "".join(f"; did you mean {name}?" for name in meant)


def test_wording():
    assert [listed("abc"[:n]) for n in range(4)] == ["", "a", "a and b", "a, b and c"]
    assert [counted(n, "state") for n in (1, 2048)] == ["1 state", "2,048 states"]
