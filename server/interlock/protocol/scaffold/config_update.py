"""The edits that bring `Protocol.cfg` up to date."""

import re
from collections.abc import Collection, Iterable, Iterator

from interlock.core import Edit
from interlock.pluscal import Config
from interlock.pluscal.expressions import Literal
from interlock.protocol.scaffold import templates
from interlock.protocol.scaffold.layout import with_its_line
from interlock.topology import Topology


def config_edits(
    topology: Topology, config: Config, stale: Collection[str], added: Iterable[str]
) -> Iterator[Edit]:
    """`stale` are the constants that the module loses, and `added` the definitions that it gains."""
    source = config.source
    end = source.span(len(source.text))
    fresh_line = "\n" if source.text and not source.text.endswith(("\n", "\r")) else ""
    if not config.sections:
        yield Edit(end, fresh_line + templates.config(topology))
        return
    missing = {agent.constant: agent for agent in topology.agents}
    for constant in config.constants:
        agent = missing.pop(constant.name.name, None)
        if constant.name.name in stale:
            last = constant.span.end + source.text.startswith(",", constant.span.end)
            yield Edit(with_its_line(source.span(constant.span.start, last)), "")
        elif agent and not (isinstance(constant.value, Literal) and constant.value.value == agent.id):
            yield Edit(constant.span, templates.constant(agent))
    lines = "".join(f"\n  {templates.constant(agent)}" for agent in missing.values())
    section = next((section for section in config.sections if section.keyword == "CONSTANT"), None)
    named = {name.name for section in config.sections for name in section.names}
    appended = "".join(templates.setting(name) for name in added if name not in named)
    if section and lines:
        line = source.line(section.span.after.line)
        ends_line = re.fullmatch(r"\s*(?:\\\*.*)?", source.text[section.span.end : line.end])
        yield Edit(line.after if ends_line else section.span.after, lines)
    elif lines:
        appended += f"CONSTANTS{lines}\n"
    if appended:
        yield Edit(end, fresh_line + appended)
