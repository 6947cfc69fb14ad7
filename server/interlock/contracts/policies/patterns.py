"""The user's regular expressions. They run on text that an outsider may write, so each has a time limit."""

from interlock.contracts.policies.kinds import Stretch

MOST_SECONDS = 1.0


def stretches_of(pattern: str, text: str, *, in_any_case: bool = False) -> list[Stretch]:
    """A text that the pattern cannot get through counts as one match, so that none of it slips by."""
    import regex  # `re` has no time limit.

    flags = regex.IGNORECASE if in_any_case else 0
    try:
        return [match.span() for match in regex.finditer(pattern, text, flags, timeout=MOST_SECONDS)]
    except (TimeoutError, regex.error):
        return [(0, len(text))]
