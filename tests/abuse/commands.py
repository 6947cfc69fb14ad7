"""Runs a command in this process, with no fixture, so that a sweep or a forked child can too."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

from interlock.cli import main
from tests.cli.conftest import Outcome

SIGNS_OF_A_CRASH = "internal error:", "Interlock failed", "Traceback (most recent call last)"


def interlock(*arguments):
    """Fails if the command crashes, however politely."""
    # As strict as the real streams, which half of a character would break.
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", errors) for errors in ("strict", "backslashreplace"))
    words = ["interlock", *map(str, arguments)]
    with patch.object(sys, "argv", words), redirect_stdout(out), redirect_stderr(err):
        try:
            main()
        except SystemExit as ended:
            status = ended.code
    outcome = Outcome(status, *(stream.detach().getvalue().decode() for stream in (out, err)))
    lines = (outcome.out + outcome.err).splitlines()
    crashes = [line.strip()[:300] for line in lines if any(sign in line for sign in SIGNS_OF_A_CRASH)]
    assert not crashes, f"{' '.join(words)}: {crashes[-1]}"
    return outcome


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def files_in(folder):
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
