"""The trace view as one HTML file that needs nothing else."""

import json
import re
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files

from interlock.core import Trace
from interlock.report.caption import Caption
from interlock.report.trace_json import trace_json

SIGNATURE = "Written by interlock trace"

_STYLES = "theme.css", "view.css", "diagram.css", "page.css"
_IMPORT = re.compile(r'^import \{[\w\s,]+\} from "\./(\w+\.js)";\n', re.MULTILINE)


def as_html(trace: Trace, caption: Caption) -> str:
    places = (caption.span, *trace.starts.values(), *(each.span for each in trace.steps + trace.waits))
    sources = {span.source.name: span.source.text for span in places if span}
    data = {"trace": trace_json(trace, caption), "sources": list(sources.items())}
    # With no `<` in it, the data cannot end its element.
    inert = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    style, script = "".join(map(_read, _STYLES)), _joined("page.js", set())
    policy = f"default-src 'none'; base-uri 'none'; style-src {_hash(style)}; script-src {_hash(script)}"
    return f"""<!doctype html>
<!-- {SIGNATURE} -->
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(f"{caption.label}: {caption.message}")}</title>
<style>{style}</style>
</head>
<body>
<noscript>This trace is drawn by a script. Save the file and open it in a browser.</noscript>
<script type="application/json" id="data">{inert}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def _joined(module: str, seen: set[str]) -> str:
    """A module after those that it imports, all in one scope: their top-level names must differ."""
    if module in seen:
        return ""
    seen.add(module)
    text = _read(module)
    return "".join(_joined(each, seen) for each in _IMPORT.findall(text)) + _IMPORT.sub("", text)


def _read(name: str) -> str:
    return (files("interlock.report") / "view" / name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
