"""An HTML file that needs nothing else, and that may load and run nothing but its own style and script."""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from importlib.resources import files

from interlock.report.markup import Markup, tag


def document(signature: str, title: str, styles: Iterable[str], body: Markup, script: str = "") -> str:
    """`signature` stands at the top, so that a command can tell its own file from one of the user's."""
    style = "".join(map(view_file, styles))
    policy = f"default-src 'none'; base-uri 'none'; style-src {_hash(style)}"
    if script:
        policy += f"; script-src {_hash(script)}"
        body = Markup(f'{body.html}\n<script type="module">{script}</script>')
    return f"""<!doctype html>
<!-- {signature} -->
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
{tag("title", title).html}
<style>{style}</style>
</head>
<body>
{body.html}
</body>
</html>
"""


def view_file(name: str) -> str:
    return (files("interlock.report") / "view" / name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
