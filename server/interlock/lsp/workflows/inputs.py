"""All that a diagnosis is made from, in a form that can be sent to a worker."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from interlock.core import Source
from interlock.lsp.stamp import Stamp

if TYPE_CHECKING:
    from interlock.workflows.specify import Assertion


@dataclass(frozen=True, slots=True)
class Choice:
    """A run that the user has asked about. It stands while they edit the workflow."""

    run: Path
    workflow: Source
    """The text when they asked. The run says nothing of a node that differs from this."""
    stamp: Stamp
    """Of the run's file at that time."""
    task: str = ""
    by_claude: tuple[Assertion, ...] = ()


@dataclass(frozen=True, slots=True)
class Inputs:
    workflow: Source
    assertions: Source | Path | None = None
    """The user's own: the open text, or else the file, which need not exist."""
    choice: Choice | None = None
