"""A private folder in which to run commands. This is our end of the pipe to `supervisor`."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from queue import Empty, SimpleQueue

from interlock.system import supervisor

_WATCH_SECONDS = 0.05


class StartError(Exception):
    """The command could not be started. Its text is the system's reason."""


class SupervisorKilledError(Exception):
    pass


class Scratch:
    def __init__(self) -> None:
        self.folder = Path(tempfile.gettempdir(), f"interlock-{os.urandom(8).hex()}")
        self._running: int | None = None
        self._answers: SimpleQueue[str | None] = SimpleQueue()
        # In a session of its own, it survives a signal to our process group long enough to clean up.
        self._supervisor = subprocess.Popen(
            [sys.executable, "-I", "-S", supervisor.__file__, self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            process_group=0,
            creationflags=supervisor.NO_WINDOW,
        )
        threading.Thread(target=self._listen, daemon=True).start()

    def wait_until_ready(self) -> None:
        """Raises OSError if the folder cannot be made."""
        if problem := self._answer():
            raise OSError(problem)

    def execute(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        watch: Callable[[], None],
        cwd: Path | None = None,
    ) -> int:
        """Gives the exit code; stdout and stderr go to `supervisor.OUTPUT`.

        `watch` is called while the command runs, and raises to give up on it.
        """
        self._send(json.dumps([command, environment, str(cwd or self.folder)]))
        started = self._answer()
        if not started.isdigit():
            raise StartError(started)
        self._running = int(started)
        while True:
            with contextlib.suppress(Empty):
                exit_code = int(self._answer(_WATCH_SECONDS))
                self._running = None
                return exit_code
            watch()

    def close(self) -> None:
        """Returns once the command and the folder are gone."""
        assert self._supervisor.stdin
        self._send("")  # Closing the pipe is not enough if a fork of this process holds it too.
        with contextlib.suppress(OSError):
            self._supervisor.stdin.close()
        if self._supervisor.wait():  # It was killed, so its job falls to us.
            if self._running:
                supervisor.kill(self._running)
            supervisor.remove(str(self.folder))

    def _send(self, line: str) -> None:
        assert self._supervisor.stdin
        with contextlib.suppress(OSError):  # A dead supervisor is noticed by its missing answer.
            self._supervisor.stdin.write(f"{line}\n".encode())
            self._supervisor.stdin.flush()

    def _listen(self) -> None:
        assert self._supervisor.stdout
        with self._supervisor.stdout as lines:
            for line in lines:
                self._answers.put(line.decode(errors="replace").strip())
        self._answers.put(None)

    def _answer(self, timeout: float | None = None) -> str:
        answer = self._answers.get(timeout=timeout)
        if answer is None:
            raise SupervisorKilledError
        return answer
