"""What a worker runs. The server only names these functions, so their imports wait until they are called."""

from dataclasses import dataclass
from pathlib import Path

from interlock.check import Options
from interlock.core import Control, Fix
from interlock.llm import Failure, ModelSettings, Tokens
from interlock.protocol import Workspace

MOST_FIXES = 3


@dataclass(frozen=True, slots=True)
class Reply:
    """What came of asking Claude."""

    message: str
    failure: Failure | None
    rounds: int
    tokens: Tokens


def search_fixes(workspace: Workspace, options: Options, control: Control) -> list[Fix]:
    from interlock.repair.gate import Gate
    from interlock.repair.search import search

    return search(Gate(workspace, options, control=control), most=MOST_FIXES, seconds=options.timeout)


def ask_for_fix(workspace: Workspace, options: Options, control: Control) -> tuple[Reply, Fix | None]:
    from interlock.repair.claude import repair_with_claude
    from interlock.repair.gate import Gate

    asked = repair_with_claude(Gate(workspace, options, control=control), ModelSettings(), control)
    return Reply(asked.message, asked.failure, asked.rounds, asked.tokens), asked.fix


def ask_for_design(description: str, folder: Path, control: Control) -> tuple[Reply, bool, str | None]:
    """Also whether the design is finished, and the name of the file to read first, if any was written."""
    from interlock.repair.design import design

    made = design(description, folder, ModelSettings(), control)
    first = (made.workspace.spec or made.workspace.topology).name if made.workspace else None
    return Reply(made.message, made.failure, made.rounds, made.tokens), made.finished, first
