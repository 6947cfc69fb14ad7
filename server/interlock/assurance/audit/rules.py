"""An `ir.json` by itself, which is all that an audit needs of a workspace."""

from functools import lru_cache

from interlock.core import FindingError, Severity, Source
from interlock.protocol.analysis import read_whole_topology
from interlock.topology import Topology


@lru_cache(maxsize=4)
def rules_in(source: Source) -> Topology:
    """Raises `FindingError` with its first error."""
    topology, findings = read_whole_topology(source)
    for finding in findings:
        if finding.severity is Severity.ERROR:
            raise FindingError(finding)
    assert topology
    return topology
