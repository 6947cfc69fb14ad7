"""A clean two-agent workspace to spoil, and ways to read what comes of it."""

from dataclasses import replace

from interlock.core import Source, apply_edits
from interlock.protocol import analyse
from tests.workspaces import workspace


def sample(body="skip;", **parts):
    """`body` is the step `s` of the agent `a`, which comes after it has used everything once."""
    processes = {
        "a": f'open: acquire_lock(page); send(jobs, "go");\ns: {body}',
        "b": "take: receive(jobs, msg);\nborrow: acquire_counter(slots);",
    }
    shared = {"channels": {"jobs": ("a", "b", ["go", "stop"])}, "locks": ["page"], "counters": {"slots": 2}}
    return workspace(processes, **shared, **{"variables": "x = 0; y = 0;", **parts})


def edited(files, old, new, file="spec"):
    source = getattr(files, file)
    assert old in source.text
    return replace(files, **{file: Source(source.name, source.text.replace(old, new))})


def found(files):
    return [(finding.code, finding.span.text) for finding in analyse(files).findings]


def fixed(files):
    """With the first fix of its only finding."""
    [finding] = analyse(files).findings
    fix = finding.fixes[0]
    return replace(
        files, spec=apply_edits(files.spec, fix.edits), config=apply_edits(files.config, fix.edits)
    )
