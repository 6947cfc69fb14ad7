"""The hover on a node's name: its assertions, and what the run made of them."""

import re
from collections import defaultdict
from collections.abc import Iterator

from interlock.core import Span, counted
from interlock.workflows.diagnosis import Diagnosis
from interlock.workflows.specify import Author, Check, Outcome

MOST_CHECKS = 20
_LONGEST = 400

# In the order in which they are shown.
_OUTCOMES = {
    Outcome.VIOLATED: "✗ **Violated**",
    Outcome.ERROR: "? **Undecided**",
    Outcome.HOLDS: "✓ **Holds**",
    Outcome.UNUSED: "○ **Not tested**",
}
_AUTHORS = {Author.DERIVED: "derived", Author.USER: "yours", Author.CLAUDE: "Claude's"}


def cards_of(diagnosis: Diagnosis) -> Iterator[tuple[Span, str]]:
    by_node = defaultdict(list)
    for check in sorted(diagnosis.checks, key=lambda check: list(_OUTCOMES).index(check.outcome)):
        by_node[check.assertion.node].append(check)
    against = f"in {_plain(diagnosis.run.name)}" if diagnosis.run else "with no run to test"
    for node in diagnosis.workflow.nodes.values():
        checks = by_node[node.id]
        title = f"**{_plain(node.name)}**: {counted(len(checks), 'assertion')}"
        rest = [f"and {len(checks) - MOST_CHECKS:,} more"] if len(checks) > MOST_CHECKS else []
        parts = [f"{title}, {against}" if checks else title, *map(_entry, checks[:MOST_CHECKS]), *rest]
        yield node.span, "\n\n".join(parts)


def _entry(check: Check) -> str:
    assertion = check.assertion
    step = f" at step {check.violations[0].execution.index + 1:,}" if check.violations else ""
    words = "; ".join(_plain(text) for text in (assertion.meaning, check.error) if text)
    heading = f"{_OUTCOMES[check.outcome]}{step} ({assertion.kind}, {_AUTHORS[assertion.author]})"
    # Unlike a fence, an indented line cannot be ended by what it holds.
    return f"{heading}: {words}".removesuffix(": ") + f"\n\n    {_line(assertion.text)}"


def _plain(text: str) -> str:
    """A workflow's or a model's words must not become a link or an image."""
    return re.sub(r"[\\`*_\[\]<>&~|:@]|(?<=www)\.", r"\\\g<0>", _line(text))


def _line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST else f"{line[:_LONGEST]}…"
