"""The request behind Stress Test. `docs/stress.md` describes the messages."""

from functools import partial
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from interlock.check import Options
from interlock.core import Control, Finding, Progress, counted
from interlock.lsp.checker import Job
from interlock.lsp.server import Server
from interlock.lsp.views.requests import RefusalError, answering, revision_of, workspace_of
from interlock.lsp.watched import run_watched
from interlock.protocol import Workspace
from interlock.report import caption_of, full_message, place_json, trace_json
from interlock.stress import DEFAULT_BUDGET, MAX_BUDGET, stress, stress_json

STRESS = "interlock/stress"


def register(server: Server) -> None:
    server.feature(STRESS)(answering(_stress))


async def _stress(server: Server, params: Any) -> dict[str, Any]:
    budget = getattr(params, "budget", DEFAULT_BUDGET)
    if type(budget) is not int or not 1 <= budget <= MAX_BUDGET:
        raise JsonRpcInvalidParams(f"budget must be a whole number from 1 to {MAX_BUDGET:,}")
    workspace = workspace_of(server, params)
    if server.checker is None:
        raise RefusalError("A protocol is only linted here, so it cannot be stressed.")
    work = partial(_answer, workspace, budget, server.checker.options)
    return await run_watched(server, params, Job.STRESS, "Stress Test", work, _worded)


def _worded(progress: Progress) -> str:
    return (
        f"{progress.activity}, {counted(progress.states, 'state')}" if progress.states else progress.activity
    )


def _answer(workspace: Workspace, budget: int, options: Options, control: Control) -> dict[str, Any]:
    """Runs in a worker."""
    stressed = stress(workspace, budget, options, control)
    answer, findings = stress_json(stressed), stressed.result.findings
    for row, (_, trial) in zip(answer["single_faults"], stressed.singles, strict=True):
        row["trace"] = _trace(trial.finding)
    shown = next((finding for finding in findings if finding.trace and finding.code.verdict), None)
    return answer | {
        "revision": revision_of(workspace),
        "verdict": stressed.result.verdict.value,
        "trace": _trace(shown),
        "notes": [
            {"text": full_message(finding), "at": place_json(finding.span)}
            for finding in findings
            if finding is not shown
        ],
    }


def _trace(finding: Finding | None) -> dict[str, Any] | None:
    return trace_json(finding.trace, caption_of(finding)) if finding and finding.trace else None
