import pytest

from interlock.core import Edit, Source, apply_edits

SOURCE = Source("f", "one two")


def test_edits_apply_in_any_order_and_insertions_keep_theirs():
    edits = [(4, 7, "2"), (0, 0, "a"), (0, 3, "1"), (0, 0, "b")]
    assert apply_edits(SOURCE, [Edit(SOURCE.span(a, b), text) for a, b, text in edits]).text == "ab1 2"


def test_edits_of_other_files_are_passed_over():
    assert apply_edits(SOURCE, [Edit(Source("g", "x").span(0, 1), "")]) == SOURCE


@pytest.mark.parametrize(
    ("spans", "complaint"),
    [([SOURCE.span(0, 5), SOURCE.span(4, 7)], "overlap"), ([Source("f", "old").span()], "has changed")],
)
def test_edits_that_could_garble_the_text_are_refused(spans, complaint):
    with pytest.raises(ValueError, match=complaint):
        apply_edits(SOURCE, [Edit(span, "") for span in spans])
