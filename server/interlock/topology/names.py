"""Whether the ids can become names in a protocol."""

import re
from collections.abc import Iterator

from interlock.core import Code, Finding
from interlock.topology.model import Topology, tla_name


def label_fault(label: str) -> str | None:
    return None if label.isprintable() else "a label cannot hold a control character"


def name_findings(topology: Topology) -> Iterator[Finding]:
    seen = set()
    names = [(a.constant, a.span) for a in topology.agents]
    names += [(tla_name(r.id), r.span) for r in topology.resources]
    names += [(tla_name(c.id), c.span) for c in topology.channels]
    for name, span in names:
        if not re.fullmatch(r"\w*[A-Za-z]\w*", name, re.ASCII):
            yield Finding(Code.BAD_NAME, "this id cannot become a name in the protocol", span)
        elif name in seen:
            yield Finding(Code.DUPLICATE_NAME, f"two ids give the name {name}", span)
        seen.add(name)
