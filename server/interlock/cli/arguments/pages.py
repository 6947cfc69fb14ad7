"""A command replaces only a file of its own kind, so that a slip in the name loses nothing."""

from dataclasses import dataclass
from pathlib import Path

from interlock.core import Code, Finding, FindingError, Source
from interlock.system.replacing import is_read_only, replace_file


@dataclass(frozen=True, slots=True)
class PageFile:
    """Its methods raise FindingError."""

    path: Path
    signature: str
    """What stands at the top of each file of this kind."""
    noun: str
    flag: str

    def check(self) -> None:
        """For a command that should not spend its time first."""
        try:
            if self.path.is_file() and is_read_only(self.path):
                raise self._unwritable("it is read-only")
            if self.path.is_file() and self.path.stat().st_size and not self._is_ours():
                advice = f"remove it, or name another with {self.flag}"
                raise self._refusal(f"already exists, and is not {self.noun}", advice)
        except OSError as error:
            raise self._unwritable(error.strerror) from None
        if self.path.is_dir() or not self.path.parent.is_dir():
            raise self._unwritable("Is a directory" if self.path.is_dir() else "No such file or directory")

    def write(self, text: str) -> None:
        self.check()
        data = text.encode("utf-8", "replace")
        try:
            if self.path.exists() and not self.path.is_file():
                self.path.write_bytes(data)  # A pipe or a device, such as /dev/stdout.
            else:
                replace_file(self.path, data)
        except OSError as error:
            raise self._unwritable(error.strerror) from None

    def _is_ours(self) -> bool:
        with self.path.open("rb") as file:
            return self.signature.encode() in file.read(100)

    def _unwritable(self, reason: str | None) -> FindingError:
        return self._refusal(f"cannot be written: {reason}", f"name another file with {self.flag}")

    def _refusal(self, problem: str, advice: str) -> FindingError:
        return FindingError(Finding(Code.UNWRITABLE, f"{self.path} {problem}", Source("", "").span(), advice))
