"""Does what a page says, in the current folder, and checks what comes of it.

A command must exit with 0 or 1, unless its comment is a verdict: then it must end with that verdict.
In shown output, `...` stands for any text, and a time for any time.
"""

import glob
import json
import os
import re
import runpy
import shlex
import subprocess
import sys
from itertools import takewhile
from pathlib import Path
from unittest.mock import patch

_STATUSES = {
    "verified": 0, "clean": 0, "same": 0, "contained": 0, "passed": 0,
    "violated": 1, "failed": 1, "invalid": 2, "inconclusive": 3,
}  # fmt: skip
_TIME = re.compile(r"\b\d+(?:\.\d+)? m?s\b")
_PROCESS = re.compile(r"^fair process \((\w+) .*?^\}\n", re.MULTILINE | re.DOTALL)


class Reader:
    def __init__(self, interlock):
        self._interlock = interlock
        self.outputs = []

    def follow(self, block):
        if block.excuse:
            return
        if block.file:
            _write(Path(block.file), block)
        elif block.language == "python":
            _run_python(block.text)
        for command, shown in block.commands:
            self.run(command, shown)

    def run(self, command, shown=""):
        status, out, err = self._outcome(command)
        self.outputs.append(out + err)
        story = f"$ {command}\n{out}{err}"
        verdict = command.partition(" # ")[2].strip()
        assert status in ([_STATUSES[verdict]] if verdict in _STATUSES else [0, 1]), story
        assert "Traceback" not in err, story
        # A command that is refused prints only the finding.
        if verdict in _STATUSES and out:
            assert re.search(rf"\b{verdict}\b", out.splitlines()[-1]), story
        assert not shown or fits(shown, out + err), story

    def _outcome(self, command):
        words = shlex.split(command, comments=True)
        settings = list(takewhile(lambda word: re.match(r"[A-Z_]+=", word), words))
        program, *arguments = words[len(settings) :]
        needs_more = {"serve", "lsp", "mcp", "design", "--llm", "--claude", "--install-tlc"} & set(arguments)
        needs_more |= {"make", "pip", "pipx", "uv", "npm", "code", "git", "pre-commit"} & {program}
        assert not needs_more or "--help" in arguments, f"say why this is not run: {command}"
        assert arguments[:1] != ["run"] or "--simulate" in arguments, f"this needs a key: {command}"
        if program == "interlock" and not {">", "|", "&&", "||"} & set(arguments):
            # In this process, since starting Python would be most of the cost.
            expanded = [each for word in arguments for each in _expanded(word)]
            with patch.dict(os.environ, [each.split("=", 1) for each in settings]):
                return self._interlock(*expanded)
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        ran = subprocess.run(
            command, shell=True, capture_output=True, text=True, env=os.environ | {"PATH": path}
        )
        return ran.returncode, ran.stdout, ran.stderr


def _expanded(word):
    return sorted(glob.glob(word)) or [word] if "*" in word else [word]  # noqa: PTH207


def fits(shown, printed):
    def plain(text):
        return " ".join(_TIME.sub("TIME", text).split())

    parts = (re.escape(part.strip()) for part in plain(shown).split("..."))
    return re.fullmatch(".*".join(parts), plain(printed)) is not None


def _write(file, block):
    """A diff edits the file, processes replace those of their names, and settings are added."""
    if block.language == "diff":
        lines = block.text.splitlines()
        old, new = ("\n".join(line[1:] for line in lines if line[0] in kinds) for kinds in ("- ", "+ "))
        text = file.read_text(encoding="utf-8")
        assert text.count(old) == 1, f"{file} must hold this once: {old}"
        text = text.replace(old, new)
    elif block.language == "tla":
        written = {each[1]: each[0] for each in _PROCESS.finditer(block.text)}
        text = _PROCESS.sub(lambda each: written.pop(each[1], each[0]), file.read_text(encoding="utf-8"))
        assert not written
    elif block.language == "cfg":
        text = file.read_text(encoding="utf-8") + block.text
    else:
        text = block.text
        if block.language == "json":
            json.loads(text)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")


def _run_python(text):
    Path("from_the_page.py").write_text(text, encoding="utf-8")
    for name, value in runpy.run_path("from_the_page.py", run_name="__main__").items():
        if name.startswith("test_"):
            value()
