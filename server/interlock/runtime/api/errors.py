"""The one exception that the public API raises of its own."""

from collections.abc import Iterator
from contextlib import contextmanager

from interlock.core import FindingError


class InterlockError(Exception):
    """A run cannot start or go on. The message says why, and its wording may change."""


@contextmanager
def public_errors() -> Iterator[None]:
    """A traceback shows only the message, so that must hold the place and the advice too."""
    try:
        yield
    except FindingError as error:
        span = error.finding.span
        place = f" ({span.source.name}:{span.line})" if span.source.name and span.source.text else ""
        raise InterlockError(f"{error}{place}\n{error.finding.detail}".rstrip()) from None
