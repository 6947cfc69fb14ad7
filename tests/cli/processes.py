"""Watching the JVMs that a command starts."""

from contextlib import suppress

import psutil


def jvms(pid):
    found = []
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            if child.name().startswith("java") and is_alive(child):
                found.append(child)
    return found


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
