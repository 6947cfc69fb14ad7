"""Finds and runs the Java tools, and reads their output. Knows nothing of protocols."""

from interlock.tlc.tools.errors import KilledError, LimitError, ToolchainError
from interlock.tlc.tools.output import Message, MessageKind, TlcOutput
from interlock.tlc.tools.run import Run, Translation, open_run
from interlock.tlc.tools.toolchain import Toolchain, find_toolchain

__all__ = [
    "KilledError",
    "LimitError",
    "Message",
    "MessageKind",
    "Run",
    "TlcOutput",
    "Toolchain",
    "ToolchainError",
    "Translation",
    "find_toolchain",
    "open_run",
]
