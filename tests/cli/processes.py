"""Watching the processes that a command starts."""

from contextlib import suppress

import psutil


def jvms(pid):
    found = []
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            if child.name().startswith("java") and is_alive(child):
                found.append(child)
    return found


def workers(pid):
    return [child for child in psutil.Process(pid).children() if is_alive(child) and _is_worker(child)]


def _is_worker(process):
    with suppress(psutil.Error):
        return "interlock.check.worker" in " ".join(process.cmdline())
    return False


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
