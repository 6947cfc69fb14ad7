"""One check: the translator and TLC, run in a private folder and within limits."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from interlock.core import Control, Progress
from interlock.tlc.tools import jvm
from interlock.tlc.tools.errors import LimitError
from interlock.tlc.tools.output import TlcOutput, read_output
from interlock.tlc.tools.scratch import Scratch
from interlock.tlc.tools.toolchain import Toolchain


@dataclass(frozen=True, slots=True)
class Translation:
    text: str | None
    """The module with its translation, or None if the translator failed."""
    output: str
    """The translator's own words."""


class Run:
    def __init__(self, toolchain: Toolchain, scratch: Scratch, timeout: float, control: Control) -> None:
        self._toolchain = toolchain
        self._scratch = scratch
        self._deadline = time.monotonic() + timeout
        self._control = control
        (scratch.folder / "tmp").mkdir()
        (scratch.folder / ".tlaplus").mkdir()
        self._write(".tlaplus/esc.txt", "NO_STATISTICS\n")

    def translate(self, text: str) -> Translation:
        self._write("Protocol.tla", text)
        code = self._java("translating", ["pcal.trans", "-nocfg", "Protocol.tla"])
        return Translation(None if code else self._read("Protocol.tla"), self._read("output.txt"))

    def check(self, module: str, config: str) -> TlcOutput:
        self._write("Protocol.tla", module)
        self._write("Protocol.cfg", config)
        self._write("printed.txt", "")
        code = self._java(
            "checking",
            [
                "tlc2.TLC",
                "-tool",
                "-fp",
                "0",
                "-fpmem",
                "0.02",
                "-userFile",
                "printed.txt",
                "-metadir",
                "states",
                "Protocol",
            ],
        )
        return read_output(self._read("output.txt"), self._read("printed.txt"), code)

    def _java(self, activity: str, arguments: list[str]) -> int:
        self._control.report(Progress("tlc", activity))
        command = [
            str(self._toolchain.java),
            *jvm.common_flags(),
            "-cp",
            str(self._toolchain.jar),
            *arguments,
        ]
        return self._scratch.execute(command, jvm.clean_environment(), self._watch)

    def _watch(self) -> None:
        self._control.raise_if_cancelled()
        if time.monotonic() > self._deadline:
            raise LimitError("TLC reached its time limit.")

    def _write(self, name: str, text: str) -> None:
        (self._scratch.folder / name).write_text(text, encoding="utf-8", errors="replace")

    def _read(self, name: str) -> str:
        return (self._scratch.folder / name).read_text(encoding="utf-8", errors="replace")


@contextmanager
def open_run(toolchain: Toolchain, *, timeout: float, control: Control) -> Iterator[Run]:
    """`timeout` is in seconds, for the whole run. No JVM or file outlives the block."""
    with closing(Scratch()) as scratch:
        scratch.wait_until_ready()
        yield Run(toolchain, scratch, timeout, control)
