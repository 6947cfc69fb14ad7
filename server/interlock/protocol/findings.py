"""Gathers a workspace's findings, and puts them in the order in which they are shown."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import islice

from interlock.core import Code, Finding, Severity, Source, Span, unknown_name

MOST_FINDINGS = 100
_MOST_CANDIDATES = 600
_COMMENT = re.compile(r"\\\*|//")
_IGNORE = re.compile(r"\binterlock:\s*ignore\[([\w, -]+)\]")


class Findings(list[Finding]):
    def unknown(self, code: Code, message: str, span: Span, known: Collection[str], detail: str = "") -> None:
        """Adds a name that is not among the known ones. The slow search for a near miss is rationed."""
        is_affordable = len(self) < MOST_FINDINGS and len(known) <= _MOST_CANDIDATES
        self.append(unknown_name(code, message, span, known if is_affordable else (), detail=detail))


def tidied(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Errors first and in the order of the text, without repeats or the warnings that the user silenced."""
    distinct = {(finding.code, finding.span, finding.message): finding for finding in findings}
    order = list(Severity)
    ranked = sorted(
        distinct.values(), key=lambda f: (order.index(f.severity), f.span.source.name.lower(), f.span.start)
    )
    return tuple(islice((finding for finding in ranked if not _is_silenced(finding)), MOST_FINDINGS))


def _is_silenced(finding: Finding) -> bool:
    span = finding.span
    return finding.severity is Severity.WARNING and finding.code in _ignored_on(span.source, span.line)


@lru_cache(maxsize=1)
def _ignored_on(source: Source, line: int) -> frozenset[str]:
    """The codes in a comment on the line, or on the one above if that is only a comment."""
    own, above = source.line(line).text, source.line(line - 1).text.lstrip()
    comment = _COMMENT.search(own)
    comments = f"{own[comment.start() :] if comment else ''}\n{above if _COMMENT.match(above) else ''}"
    return frozenset(code for codes in _IGNORE.findall(comments) for code in re.split(r"[, ]+", codes))
