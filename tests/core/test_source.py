import pytest
from hypothesis import given
from hypothesis import strategies as st

from interlock.core import Source

texts = st.text("ab é😀\t\r\n\f\u2028", max_size=20)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_each_line_ending_breaks_a_line(ending):
    source = Source("f", f"ab{ending}c\fd\u2028e{ending}")
    assert source.position(source.text.index("e")) == (2, 5)
    assert [source.line(n).text for n in (1, 2, 3)] == ["ab", "c\fd\u2028e", ""]
    assert source.newline == ending


@pytest.mark.parametrize(("place", "offset"), [((0, 0), 0), ((1, 99), 2), ((2, 2), 5), ((99, 1), 4)])
def test_a_place_outside_the_text_moves_inside(place, offset):
    assert Source("f", "ab\r\ncd").offset(*place) == offset


@given(texts, st.data())
def test_byte_ranges_map_back_to_characters(text, data):
    start = data.draw(st.integers(0, len(text)))
    span = Source("f", text).byte_span(len(text[:start].encode()), len(text.encode()))
    assert (span.start, span.end) == (start, len(text))


def test_spans_join_and_nest():
    source = Source("f", "one two")
    one, two = source.span(0, 3), source.span(4, 7)
    assert one.to(two).text == "one two"
    assert one.to(two).contains(two)
    assert not one.contains(two)
    assert not one.contains(Source("g", "one two").span(0, 3))
