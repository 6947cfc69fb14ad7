"""Follows all that a process starts, since an orphan can no longer be found through its parent."""

import os
import threading
import time
from contextlib import suppress

import psutil

from tests.cli.processes import is_alive

PATIENCE = 60
TRANSLATOR, TLC, SUPERVISOR, WORKER = "pcal.trans", "tlc2.TLC", "supervisor.py", "interlock.check.worker"


class Family:
    """Start the first process with `environment`, and `follow` it."""

    def __init__(self, temporary):
        temporary.mkdir()
        self.temporary = temporary
        self.environment = os.environ | dict.fromkeys(["TMPDIR", "TEMP", "TMP"], str(temporary))
        self.most_jvms = self.most_workers = 0
        self._seen = set()
        self._over = threading.Event()

    def follow(self, pid):
        self._head = psutil.Process(pid)
        self._seen.add(self._head)
        threading.Thread(target=self._watch, daemon=True).start()

    def running(self, *roles):
        return [process for process, command in self._look() if any(role in command for role in roles)]

    def assert_gone(self):
        deadline = time.monotonic() + PATIENCE
        while (left := [*self._alive(), *self.temporary.iterdir()]) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert left == []

    def close(self):
        """A test that fails must not leave an endless check behind."""
        self._over.set()
        for process in self._alive():
            with suppress(psutil.Error):
                process.kill()

    def _alive(self):
        return list(filter(is_alive, self._seen.copy()))

    def _look(self):
        found = []
        with suppress(psutil.Error):
            for process in self._head.children(recursive=True):
                self._seen.add(process)
                with suppress(psutil.Error):
                    found.append((process, " ".join(process.cmdline()), process.ppid()))
        # Between fork and exec, a child looks like its parent.
        commands = {process.pid: command for process, command, _ in found}
        return [(process, command) for process, command, parent in found if commands.get(parent) != command]

    def _watch(self):
        while not self._over.wait(0.1):
            commands = [command for process, command in self._look() if is_alive(process)]
            self.most_jvms = max(self.most_jvms, sum(TLC in each or TRANSLATOR in each for each in commands))
            self.most_workers = max(self.most_workers, sum(WORKER in each for each in commands))
