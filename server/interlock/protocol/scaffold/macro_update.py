"""The edits that bring the standard macros up to date. A macro of the user's own is never touched."""

import re
from collections.abc import Iterator

from interlock.core import Edit, Span
from interlock.pluscal import tree
from interlock.pluscal.plain import PlainText
from interlock.protocol.bookkeeping import HEADING
from interlock.protocol.scaffold.layout import above_comments, past_comments
from interlock.protocol.standard import is_same_macro
from interlock.protocol.vocabulary import Vocabulary, called_by, is_generated, macro_texts, parsed
from interlock.topology import Topology

_GAP = re.compile(r"\s*;?\s*")
_HEADING = re.compile(re.escape(HEADING) + r".*\s*")


def macro_edits(topology: Topology, algorithm: tree.Algorithm, plain: PlainText) -> Iterator[Edit]:
    vocabulary = Vocabulary(topology, algorithm)
    own = [macro for macro in algorithm.macros if not is_generated(macro)]
    called = set[str]().union(*map(called_by, (*own, *algorithm.owners)))
    wanted = macro_texts(topology, called)

    first: tree.Macro | tree.Owner = (algorithm.macros or algorithm.owners)[0]
    top = above_comments(plain, first.span)
    if heading := _HEADING.search(top.source.text, top.start, first.span.start):
        top = top.source.span(heading.end(), heading.end())
    elif vocabulary.generated and not any(map(is_generated, algorithm.macros)):
        # Only with the first of them, so that a heading which the user deletes stays away.
        yield Edit(top, f"{HEADING}\n\n")

    kept: dict[str, tree.Macro] = {}
    for macro in algorithm.macros:
        name, comments = macro.name.name, "".join(f"{each.text}\n" for each in plain.comments_in(macro.span))
        if name not in vocabulary.texts and is_generated(macro):
            yield Edit(macro.span if comments else _with_gap(macro), comments)
            continue
        kept[name] = macro
        is_changed = name in vocabulary.texts and not is_same_macro(macro, vocabulary.macros[name])
        if is_changed and vocabulary.is_outdated(macro):
            yield Edit(macro.span, comments + vocabulary.texts[name])

    # A macro must stand below those that it calls.
    for name in (name for name in wanted if name not in kept):
        needed = [kept[each].span for each in called_by(parsed(wanted[name]).macros[0]) if each in kept]
        if needed:
            yield Edit(past_comments(plain, max(needed, key=lambda span: span.end)), f"\n\n{wanted[name]}")
        else:
            yield Edit(top, f"{wanted[name]}\n\n")


def _with_gap(macro: tree.Macro) -> Span:
    """With the blank lines after it, and the semicolon that may end it."""
    source = macro.span.source
    gap = _GAP.match(source.text, macro.span.end)
    return source.span(macro.span.start, gap.end() if gap else macro.span.end)
