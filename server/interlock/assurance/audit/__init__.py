"""Checks a run after the fact, from a recording or from OpenTelemetry spans."""

from interlock.assurance.audit.files import audit
from interlock.assurance.audit.results import ClaimTally, ContractTally, FaultTally, RunAudit, Violation

__all__ = ["ClaimTally", "ContractTally", "FaultTally", "RunAudit", "Violation", "audit"]
