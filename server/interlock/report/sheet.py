"""A page of figures, tables and plots, as one HTML file with no script."""

from collections.abc import Iterable, Sequence

from interlock.report.document import document
from interlock.report.markup import Content, Markup, tag


def sheet(signature: str, title: str, lead: Content, *parts: Markup) -> str:
    body = tag("main", tag("h1", title), tag("p", lead, class_="lead"), *parts)
    return document(signature, title, ("theme.css", "sheet.css"), body)


def section(title: str, lead: Content, *parts: Markup) -> Markup:
    return tag("section", tag("h2", title), tag("p", lead, class_="lead"), *parts)


def tiles(*figures: tuple[str, str, str]) -> Markup:
    """The headline figures: the name of each, its value, and a remark."""
    each = (
        tag("div", tag("dt", name), tag("dd", tag("b", value), remark)) for name, value, remark in figures
    )
    return tag("dl", *each, class_="tiles")


def table(columns: Sequence[Content], rows: Iterable[Sequence[Content]], kind: str = "plain") -> Markup:
    """The first cell of a row names it."""
    head = tag("tr", *(tag("th", column, scope="col") for column in columns))
    body = (tag("tr", tag("th", row[0], scope="row"), *(tag("td", cell) for cell in row[1:])) for row in rows)
    whole = tag("table", tag("thead", head), tag("tbody", *body), class_=kind)
    return tag("div", whole, class_="wide", tabindex=0)
