"""Workspaces with a `$0` cursor in one of their files."""

from dataclasses import replace
from pathlib import Path

from interlock.core import Source, apply_edits
from interlock.protocol import Workspace, find_workspaces, read_workspace
from tests.workspaces import workspace

CURSOR = "$0"
EXAMPLES = {
    folder.as_posix().partition("examples/")[2]: read_workspace(folder)
    for folder in find_workspaces(Path(__file__).parents[2] / "examples")
}

WRITER = """w_send: send(drafts, "draft");
w_wait: receive(reviews, msg);
w_decide: if (msg = "revise") { goto w_send; };"""
EDITOR = """e_wait: receive(drafts, msg);
e_take: acquire_lock(page);
e_reply: release_lock(page);
  either { send(reviews, "accept"); } or { send(reviews, "revise"); goto e_wait; };"""
CHANNELS = {
    "drafts": ("writer", "editor", ["draft"]),
    "reviews": ("editor", "writer", ["accept", "revise"]),
}


def team(writer=WRITER, editor=EDITOR, **parts):
    parts = {"channels": CHANNELS, "locks": ["page"], "counters": {"slots": 2}} | parts
    return workspace({"writer": writer, "editor": editor}, **parts)


def sources(files):
    return [source for source in (files.topology, files.spec, files.config) if source]


def changed(files, change):
    return Workspace(*(source and change(source) for source in (files.topology, files.spec, files.config)))


def edited(files, old, new):
    """The first place that has `old`, in the first file that has one, gets `new`."""
    target = next(source for source in sources(files) if old in source.text)
    text = target.text.replace(old, new, 1)
    return changed(files, lambda source: replace(source, text=text) if source is target else source)


def applied(files, edits):
    return changed(files, lambda source: apply_edits(source, edits))


def at(files, marked=None):
    """The arguments of a request. `marked` is a piece of the text with the cursor put in, if it has none."""
    if marked:
        files = edited(files, marked.replace(CURSOR, ""), marked)
    (target,) = (source for source in sources(files) if CURSOR in source.text)
    clean = changed(files, lambda source: Source(source.name, source.text.replace(CURSOR, "")))
    return clean, target.name, target.text.index(CURSOR)


def marked_line(span):
    line = span.source.line(span.line)
    return f"{line.text[: span.column - 1]}«{span.text}»{line.text[span.end - line.start :]}".strip()
