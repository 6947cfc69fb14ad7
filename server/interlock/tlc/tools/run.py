"""One check: the translator and TLC, run in a private folder and within limits."""

import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

from interlock.core import Control, Progress
from interlock.system.scratch import Scratch, StartError, SupervisorKilledError
from interlock.system.supervisor import OUTPUT
from interlock.tlc.tools import jvm
from interlock.tlc.tools.errors import KilledError, LimitError, ToolchainError
from interlock.tlc.tools.output import TlcOutput, read_output
from interlock.tlc.tools.toolchain import Toolchain

HEAP_MEGABYTES = 2048
DISK_MEGABYTES = 4096
OUTPUT_MEGABYTES = 32

_MODULE = "Protocol.tla"
_PRINTED = "printed.txt"
_STATES = "states"
_TRANSLATOR = ("pcal.trans", "-nocfg", _MODULE)
# With one worker and nothing left to chance, the counterexample is a shortest one, and always the same.
_TLC = (
    *("tlc2.TLC", "-tool", "-workers", "1", "-fp", "0", "-seed", "0", "-fpmem", "0.01", "-checkpoint", "0"),
    *("-metadir", _STATES, "-userFile", _PRINTED, _MODULE),
)
_BANNERS = ("pcal.trans Version", "@!@!@STARTMSG")
_OUT_OF_MEMORY = "Terminating due to java.lang.OutOfMemoryError"
_TRACE_BYTES_PER_STATE = 13
# Java, or a script around it, exits with 128 more than SIGHUP, SIGINT, SIGKILL or SIGTERM.
_SIGNALLED = 129, 130, 137, 143
_KILLED = "TLC was killed before it had finished, perhaps for lack of memory. Run the check again."
_SMALLER = "Lower the queue bound, or check fewer agents or rounds."


@dataclass(frozen=True, slots=True)
class Translation:
    text: str | None
    """The module with its translation, or None if the translator failed."""
    output: str
    """The translator's own words."""


class Run:
    """Each method may raise `LimitError`, `CancelledError` or `ToolchainError`, which ends the run."""

    def __init__(self, toolchain: Toolchain, scratch: Scratch, timeout: float, control: Control) -> None:
        self._toolchain = toolchain
        self._scratch = scratch
        self._folder = scratch.folder
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout
        self._control = control
        self._states = 0
        with _system_errors():
            # The jar's manifest loads any CommunityModules.jar beside it, and that can run commands.
            shutil.copyfile(toolchain.jar, self._folder / jvm.JAR)
            (self._folder / jvm.TEMPORARY).mkdir()
        self._write(".tlaplus/esc.txt", "NO_STATISTICS\n")

    def translate(self, text: str) -> Translation:
        self._write(_MODULE, text)
        exit_code, output = self._java("translating", *jvm.TRANSLATOR_FLAGS, *_TRANSLATOR)
        return Translation(None if exit_code else self._read(_MODULE), output)

    def check(self, module: str, config: str) -> TlcOutput:
        self._write(_MODULE, module)
        self._write("Protocol.cfg", config)
        self._write(_PRINTED, "")
        bundled_flags = jvm.BUNDLED_TLC_FLAGS if self._toolchain.bundled else ()
        exit_code, stream = self._java("checking", *jvm.TLC_FLAGS, *bundled_flags, *_TLC)
        output = read_output(stream, self._read(_PRINTED), exit_code)
        if output.broke_off:  # On Windows, the exit code does not tell that it was killed.
            raise KilledError(_KILLED, self._states)
        return output

    def _java(self, activity: str, *arguments: str) -> tuple[int, str]:
        self._states = 0
        shutil.rmtree(self._folder / _STATES, ignore_errors=True)  # An earlier counterexample leaves it.
        self._control.report(Progress("tlc", activity))
        self._watch()
        command = [str(self._toolchain.java), f"-Xmx{HEAP_MEGABYTES}m", *jvm.COMMON_FLAGS, *arguments]
        with _system_errors():
            exit_code = self._scratch.execute(command, jvm.clean_environment(), self._watch)
        self._limit_output()
        output = self._read(OUTPUT)
        if exit_code and _OUT_OF_MEMORY in output:
            raise LimitError(f"TLC used up its {HEAP_MEGABYTES:,} MB of memory. {_SMALLER}", self._states)
        # What it had written by then could pass for a refusal, or for a whole trace.
        if exit_code < 0 or exit_code in _SIGNALLED:
            raise KilledError(_KILLED, self._states)
        if exit_code and not any(banner in output for banner in _BANNERS):
            raise ToolchainError(
                f"{self._toolchain.java} could not run {self._toolchain.jar}. Choose another Java or jar "
                f"with INTERLOCK_JAVA or INTERLOCK_JAR. Java said:\n{output.strip() or '(nothing)'}"
            )
        return exit_code, output

    def _watch(self) -> None:
        self._control.raise_if_cancelled()
        # TLC reports once a minute, but its trace file grows by one record for each distinct state.
        states = self._bytes_in(f"{_STATES}/*/*.st") // _TRACE_BYTES_PER_STATE
        if states > self._states:
            self._states = states
            self._control.report(Progress("tlc", "checking", states))
        if time.monotonic() > self._deadline:
            raise LimitError(
                f"TLC did not finish within {self._timeout:g} s. Allow more time, or lower the queue bound.",
                self._states,
            )
        if self._bytes_in(f"{_STATES}/*/*") > DISK_MEGABYTES * 2**20:
            raise LimitError(f"TLC used up its {DISK_MEGABYTES:,} MB of disk space. {_SMALLER}", self._states)
        self._limit_output()

    def _limit_output(self) -> None:
        if self._bytes_in(OUTPUT) + self._bytes_in(_PRINTED) > OUTPUT_MEGABYTES * 2**20:
            raise LimitError(
                f"TLC wrote more than {OUTPUT_MEGABYTES} MB of output. Remove any `print` from the protocol.",
                self._states,
            )

    def _bytes_in(self, pattern: str) -> int:
        total = 0
        with suppress(OSError):  # TLC removes files as it goes; the next look will do.
            for file in self._folder.glob(pattern):
                total += file.stat().st_size
        return total

    def _write(self, name: str, text: str) -> None:
        """With the system's own line endings, which the translator expects."""
        file = self._folder / name
        with _system_errors():
            file.parent.mkdir(exist_ok=True)
            file.write_text(text.replace("\r\n", "\n"), encoding="utf-8", errors="replace")

    def _read(self, name: str) -> str:
        with _system_errors():
            return (self._folder / name).read_text(encoding="utf-8", errors="replace")


@contextmanager
def open_run(toolchain: Toolchain, *, timeout: float, control: Control) -> Iterator[Run]:
    """`timeout` is in seconds, for the whole run. No JVM or file outlives the block."""
    with _system_errors():
        scratch = Scratch()
    with closing(scratch):
        with _system_errors():
            scratch.wait_until_ready()
        yield Run(toolchain, scratch, timeout, control)


@contextmanager
def _system_errors() -> Iterator[None]:
    try:
        yield
    except StartError as error:
        raise ToolchainError(f"Could not start Java: {error}. Run `interlock doctor`.") from None
    except SupervisorKilledError:
        raise KilledError(_KILLED) from None
    except OSError as error:
        raise ToolchainError(
            f"Could not use TLC's temporary folder: {error}. Free some space, or set TMPDIR."
        ) from error
