"""What the engines are doing, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Self

from interlock.cli.console.terminal import Terminal
from interlock.core import Progress
from interlock.report import progress_line

if TYPE_CHECKING:
    from rich.status import Status


class Spinner:
    """Shows only on a terminal, and leaves nothing behind. Each engine reports from its own thread."""

    def __init__(self, folder: Path) -> None:
        self._terminal = Terminal(stderr=True)
        self._title = f"checking {folder}"
        self._latest: dict[str, Progress] = {}
        self._lock = Lock()
        self._status: Status | None = None

    def __enter__(self) -> Self:
        if self._terminal.file.isatty():
            with self._lock:
                self._status = self._terminal.status("", spinner="line")
                self._draw()
                self._status.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._status:
            self._status.stop()

    def report(self, progress: Progress) -> None:
        with self._lock:
            self._latest[progress.engine] = progress
            self._draw()

    @contextmanager
    def making_way_for(self, engine: str) -> Iterator[None]:
        """Clears the line while the verdict of an engine that has finished is printed."""
        self.__exit__()
        yield
        with self._lock:
            self._latest.pop(engine, None)
        self.__enter__()

    def _draw(self) -> None:
        if self._status:
            doing = progress_line(self._latest.values())
            self._status.update(self._terminal.styled(f"{self._title} ({doing})" if doing else self._title))
