"""Standard output as other systems have it."""

import errno
import io
import sys
from types import SimpleNamespace

import pytest

from interlock.cli.console import output, terminal


def pretend(monkeypatch, platform, stream):
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(sys, "stdout", stream)
    monkeypatch.setattr(output, "sys", SimpleNamespace(platform=platform, stdout=stream, stderr=None))


@pytest.mark.parametrize(("platform", "written"), [("win32", "é写".encode()), ("linux", b"\xe9\\u5199")])
def test_any_text_can_be_printed_to_a_pipe_with_a_legacy_encoding(monkeypatch, platform, written):
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252")
    pretend(monkeypatch, platform, pipe)
    output.choose_encoding()
    output.print_plain("é写")
    assert pipe.buffer.getvalue().strip() == written


class ClosedOnWindows(io.StringIO):
    def write(self, text):
        if text:
            raise OSError(errno.EINVAL, "Invalid argument")


@pytest.mark.parametrize("say", [output.print_plain, lambda text: terminal.Terminal().say(text)])
def test_a_closed_pipe_is_no_error_on_windows(monkeypatch, say):
    discarded = []
    for module in (output, terminal):
        monkeypatch.setattr(module, "discard_output", lambda: discarded.append(True))
    pretend(monkeypatch, "win32", ClosedOnWindows())
    say("verified")
    assert discarded
    pretend(monkeypatch, "linux", ClosedOnWindows())
    with pytest.raises(OSError, match="Invalid argument"):
        say("verified")
