"""Earlier patches and what the gate said of them, as examples for the prompt.

It is a cache: whatever cannot be read or written is passed over. Each lesson is a file of its own that
appears in one step, so several processes need no lock.
"""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from platformdirs import user_cache_path
from pydantic import BaseModel

from interlock.patching.edits import TextEdit
from interlock.system.replacing import replace_file

VERSION = 1
MAX_LESSONS = 200
_MAX_BYTES = 8_000
_RECALLED = 2


class Lesson(BaseModel):
    fault: str
    title: str
    edits: list[TextEdit]
    refusal: str | None
    """None if the patch was accepted."""


class Experience:
    def __init__(self, folder: Path | None = None) -> None:
        root = folder or user_cache_path("interlock", appauthor=False) / "experience"
        self._folder = root / f"v{VERSION}"

    def recall(self, shape: str) -> list[Lesson]:
        """The latest few accepted patches for faults of this shape, then the latest few refused ones."""
        lessons = list(filter(None, map(_read, self._newest_first(f"{_digest(shape)}-*.json"))))
        accepted = [lesson for lesson in lessons if lesson.refusal is None]
        refused = [lesson for lesson in lessons if lesson.refusal is not None]
        return accepted[:_RECALLED] + refused[:_RECALLED]

    def record(self, shape: str, lesson: Lesson) -> None:
        with suppress(OSError, ValueError):
            text = lesson.model_dump_json()
            if len(text.encode()) <= _MAX_BYTES:
                # Lessons quote the user's files.
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                replace_file(self._folder / f"{_digest(shape)}-{_digest(text)}.json", text.encode())
        for old in self._newest_first("*")[MAX_LESSONS:]:
            with suppress(OSError):
                old.unlink()

    def _newest_first(self, pattern: str) -> list[Path]:
        times = {}
        with suppress(OSError):
            for file in self._folder.glob(pattern):
                with suppress(OSError):
                    times[file] = file.stat().st_mtime_ns
        return sorted(times, key=times.__getitem__, reverse=True)


def _read(file: Path) -> Lesson | None:
    with suppress(OSError, ValueError):
        if file.is_file() and file.stat().st_size <= _MAX_BYTES:
            return Lesson.model_validate_json(file.read_bytes())
    return None


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:16]
