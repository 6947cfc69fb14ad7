"""The engine that hands a private copy of the protocol to the real TLC."""

from interlock.tlc.engine import run_tlc

__all__ = ["run_tlc"]
