import math
import re
from base64 import b64encode
from hashlib import sha256
from xml.etree import ElementTree

import pytest

from interlock.report.estimate import Estimate, amount, interval, percent
from interlock.report.plots import Row, curve_plot, interval_plot
from interlock.report.sheet import section, sheet, tiles

MARKUP = '</td><script>alert("&amp;")</script><!--'


def drawn(plot, kind, *attributes):
    found = ElementTree.fromstring(plot.html).iterfind(f".//line[@class='{kind}']")
    return [tuple(float(line.get(name).rstrip("%")) for name in attributes) for line in found]


@pytest.mark.parametrize(
    ("share", "words"),
    [
        (0, "0%"),
        (1, "100%"),
        (0.5, "50%"),
        (1 / 3, "33%"),
        (0.0123, "1.2%"),
        (1e-6, "0.0001%"),
        (0.9996, "99.96%"),
    ],
)
def test_a_share_is_never_rounded_to_none_or_all(share, words):
    assert percent(share) == words


def test_an_interval_is_rounded_outwards():
    assert interval(Estimate(0.5, 0.289, 0.701)) == "28% to 71%"
    assert interval(Estimate(0.5, 0.29, 0.7)) == "29% to 70%"
    assert interval(Estimate(50, 12.39, 1200.1), amount) == "12.3 to 1,201"
    assert interval(Estimate(math.inf, 99.99, math.inf), amount) == "99.9 or more"


def test_a_row_draws_its_interval_and_nothing_without_data():
    plot = interval_plot("Figure", [Row("some", Estimate(0.3, 0.1, 0.6), ""), Row("none", None, "")])
    assert drawn(plot, "range", "x1", "x2") == [(10, 60)]
    assert plot.html.count('class="mark"') == plot.html.count("no data") == 1


def test_a_curve_keeps_its_level_up_to_its_next_point():
    plot = curve_plot("Budget", "Held", {"a": {3: Estimate(0.2, 0.1, 0.4), 0: Estimate(1, 1, 1)}})
    assert drawn(plot, "level", "x1", "y1", "x2", "y2")[1:] == [(12.5, 0, 87.5, 0), (87.5, 0, 87.5, 80)]
    assert drawn(plot, "range", "y1", "y2") == [(0, 0), (90, 60)]
    assert "<td>100%</td>" in plot.html
    assert "<td>20% (10% to 40%)</td>" in plot.html


def test_a_long_axis_gets_few_ticks():
    plot = curve_plot("Budget", "Held", {"a": dict.fromkeys([3, 10_000], Estimate(1, 1, 1))})
    assert re.findall(r'class="tick">(\d+)', plot.html) == [str(each) for each in range(1000, 10_001, 1000)]


def test_text_stays_text_and_only_the_pages_own_style_may_load():
    plots = (
        tiles((MARKUP, MARKUP, "half \ud83d")),
        interval_plot(MARKUP, [Row(MARKUP, None, MARKUP)]),
        curve_plot(MARKUP, MARKUP, {MARKUP: {1: Estimate(1, 1, 1)}}),
    )
    page = sheet("Written by a test", MARKUP, MARKUP, section(MARKUP, MARKUP, *plots)).encode().decode()
    assert "<script" not in page
    body = ElementTree.fromstring(page[page.index("<main>") : page.index("</body>")])
    assert list(body.itertext()).count(MARKUP) == 14
    style = b64encode(sha256(re.search("<style>(.*)</style>", page, re.DOTALL)[1].encode()).digest()).decode()
    assert f"content=\"default-src 'none'; base-uri 'none'; style-src 'sha256-{style}'\"" in page
