"""A small program that owns a temporary folder and the commands that use it, so that none outlives Interlock.

It makes the folder named on its command line and says so with an empty line. Each line of input is
then a command to run, as JSON; it answers with the process id and, later, the exit code.
At an empty line or the end of input, which the system delivers however the parent dies, it kills
what is running and removes the folder.

It runs as a script, without site-packages, and every check waits for it to start: hence no pathlib.
"""

# ruff: noqa: PTH110, PTH102, PTH118, PTH123
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time

OUTPUT = "output.txt"

if sys.platform == "win32":
    NO_WINDOW = subprocess.CREATE_NO_WINDOW
else:
    NO_WINDOW = 0


def kill(pid: int) -> None:
    """This also ends what the process has started, such as the JVM behind a wrapper script."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            # By its whole path, since Windows would look in the user's current folder first.
            taskkill = os.path.join(os.environ.get("SYSTEMROOT", "C:\\Windows"), "System32", "taskkill.exe")
            try:
                subprocess.run(
                    [taskkill, "/F", "/T", "/PID", str(pid)],
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    check=True,
                    creationflags=NO_WINDOW,
                )
            except (OSError, subprocess.CalledProcessError):  # It may be missing, or barred by a policy.
                os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


def remove(folder: str) -> None:
    # Windows holds on to a dead process's files for a moment.
    for pause in (0, 0.05, 0.2, 1):
        time.sleep(pause)
        shutil.rmtree(folder, ignore_errors=True)
        if not os.path.exists(folder):
            return


def _answer(value: object) -> None:
    with contextlib.suppress(OSError):  # The parent may be gone.
        os.write(sys.stdout.fileno(), f"{value}\n".encode())


def _start(request: bytes, folder: str) -> subprocess.Popen[bytes]:
    command, environment, cwd = json.loads(request)
    with open(os.path.join(folder, OUTPUT), "wb") as output:
        return subprocess.Popen(
            command,
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=0,
            creationflags=NO_WINDOW,
        )


def _see_out(child: subprocess.Popen[bytes]) -> None:
    exit_code = child.wait()
    if sys.platform != "win32":
        kill(child.pid)  # Its group outlives it if it left something running.
    _answer(exit_code)


def _supervise(folder: str) -> None:
    child = None
    os.mkdir(folder, 0o700)
    try:
        _answer("")
        while request := sys.stdin.buffer.readline().strip():
            child = _start(request, folder)
            _answer(child.pid)
            threading.Thread(target=_see_out, args=[child]).start()
    finally:
        if child and child.returncode is None:
            kill(child.pid)
            child.wait()
        remove(folder)


if __name__ == "__main__":
    # A signal to the whole tree of processes ends the parent too, and then there is cleaning up to do.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: None)
    try:
        _supervise(sys.argv[1])
    except OSError as error:
        _answer(error)
