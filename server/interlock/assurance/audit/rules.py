"""An `ir.json` by itself, which is all that an audit needs of a workspace."""

from collections.abc import Mapping
from functools import lru_cache

from interlock.core import FindingError, Severity, Source, Span
from interlock.protocol.analysis import read_whole_topology
from interlock.topology import Topology
from interlock.topology.jsontree import parse_json


@lru_cache(maxsize=4)
def rules_in(source: Source) -> Topology:
    """Raises `FindingError` with its first error."""
    topology, findings = read_whole_topology(source)
    for finding in findings:
        if finding.severity is Severity.ERROR:
            raise FindingError(finding)
    assert topology
    return topology


@lru_cache(maxsize=8)
def entries_of(source: Source, key: str) -> Mapping[str, Span]:
    """Where each string of a top-level list stands."""
    return {each.value: each.inner for each in parse_json(source).entries(key)}
