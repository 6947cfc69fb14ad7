"""Says in CEL what should be true of each node, and checks a run against it."""

from interlock.workflows.specify.assertion import Assertion, Author, Check, Kind, Outcome

__all__ = ["Assertion", "Author", "Check", "Kind", "Outcome"]
