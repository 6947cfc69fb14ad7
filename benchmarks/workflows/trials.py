"""One case: a workflow with a planted fault, its repaired twin, and a recorded run of each."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any


class CaseError(Exception):
    """A case that cannot be measured."""


@dataclass(frozen=True)
class Blame:
    node: str
    cause: str

    def __str__(self) -> str:
        return f"{self.node} ({self.cause})"


@dataclass(frozen=True)
class Case:
    folder: Path
    label: Blame

    def workflow(self, version: str) -> Path:
        for file in (self.folder / version).glob("workflow.*"):
            return file
        raise CaseError(f"{self.folder / version} has no workflow.json or workflow.yml.")


@dataclass(frozen=True)
class Trial:
    case: Case
    blame: Blame | None
    false_blame: Blame | None
    """What the twin's healthy run was blamed for."""
    is_patched: bool
    is_repaired: bool

    @property
    def is_attributed(self) -> bool:
        return self.blame is not None and self.blame.node == self.case.label.node

    @property
    def is_explained(self) -> bool:
        return self.blame == self.case.label


def read_cases(folder: Path) -> list[Case]:
    labels = json.loads((folder / "cases.json").read_bytes())
    return [
        Case(folder / label["path"], Blame(label["node"], label["cause"]))
        for label in labels
        if "node" in label
    ]


def attempt(case: Case, command: Sequence[str] | None) -> Trial:
    """Diagnoses and patches a copy. `command` runs a workflow, and prints its effects a line each."""
    with TemporaryDirectory() as scratch:
        copy = Case(
            shutil.copytree(case.folder, Path(scratch, "case"), copy_function=shutil.copyfile), case.label
        )
        broken, twin = copy.workflow("broken"), copy.workflow("fixed")
        blame, false_blame = _blame(broken), _blame(twin)
        before = broken.read_bytes()
        if blame:
            _diagnose(broken, "--write")
        is_patched = broken.read_bytes() != before
        is_repaired = (
            is_patched and command is not None and _act_alike(command, broken, case.workflow("fixed"))
        )
    return Trial(case, blame, false_blame, is_patched, is_repaired)


def _blame(workflow: Path) -> Blame | None:
    for finding in _diagnose(workflow)["findings"]:
        if finding["severity"] == "error":
            return Blame(finding.get("node") or "no node", finding.get("cause") or finding["code"])
    return None


def _diagnose(workflow: Path, *flags: str) -> Any:
    files = str(workflow), "--run", str(workflow.with_name("run.json"))
    done = subprocess.run(
        [sys.executable, "-m", "interlock", "diagnose", *files, "--json", *flags],
        capture_output=True,
        encoding="utf-8",
    )
    if not done.stdout:
        raise CaseError(f"interlock diagnose gave no result:\n{done.stderr}")
    return json.loads(done.stdout)["results"][0]


def _act_alike(command: Sequence[str], patched: Path, twin: Path) -> bool:
    expected = _effects(command, twin)
    # With nothing to compare, a patch that does nothing would count as a repair.
    if not expected:
        raise CaseError(f"The command failed on {twin}, or printed no effects.")
    return _effects(command, patched) == expected


def _effects(command: Sequence[str], workflow: Path) -> Counter[bytes] | None:
    """In no order, since a node sends the requests for its items all at once."""
    done = subprocess.run([*command, str(workflow)], stdout=subprocess.PIPE)
    return None if done.returncode else Counter(done.stdout.splitlines())
