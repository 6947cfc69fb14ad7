"""The trace view as one HTML file that needs nothing else."""

import json
import re

from interlock.core import Trace
from interlock.report.caption import Caption
from interlock.report.document import document, view_file
from interlock.report.markup import Markup
from interlock.report.trace_json import sources_of, trace_json

SIGNATURE = "Written by interlock trace"

_STYLES = "theme.css", "view.css", "diagram.css", "page.css"
_IMPORT = re.compile(r'^import \{[\w\s,]+\} from "\./(\w+\.js)";\n', re.MULTILINE)


def as_html(trace: Trace, caption: Caption) -> str:
    sources = [(source.name, source.text) for source in sources_of(trace, caption)]
    data = {"trace": trace_json(trace, caption), "sources": sources}
    # With no `<` in it, the data cannot end its element.
    inert = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    body = Markup(
        "<noscript>This trace is drawn by a script. Save the file and open it in a browser.</noscript>\n"
        f'<script type="application/json" id="data">{inert}</script>'
    )
    return document(
        SIGNATURE, f"{caption.label}: {caption.message}", _STYLES, body, _joined("page.js", set())
    )


def _joined(module: str, seen: set[str]) -> str:
    """A module after those that it imports, all in one scope: their top-level names must differ."""
    if module in seen:
        return ""
    seen.add(module)
    text = view_file(module)
    return "".join(_joined(each, seen) for each in _IMPORT.findall(text)) + _IMPORT.sub("", text)
