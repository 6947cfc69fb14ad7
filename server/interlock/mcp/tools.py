"""The tools. A docstring here is what the calling model reads."""

import os
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from interlock import protocol
from interlock.assurance.audit import audit as audit_file
from interlock.assurance.audit.json_report import audits_json
from interlock.check import Engine, Options
from interlock.check import check as check_workspace
from interlock.core import Control
from interlock.mcp.work import Queue, in_thread
from interlock.patching import EditError, TextEdit, located
from interlock.repair import changes
from interlock.repair.gate import Gate, Stage
from interlock.repair.mending import mend, result_json
from interlock.repair.saving import save, sources_of
from interlock.report.json_report import Json
from interlock.workflows.files import examine

Where = Annotated[str, Field(description="The absolute path of the folder that holds ir.json.")]
Write = Annotated[bool, Field(description="Whether to change the files. If false, you only get the diff.")]

_DEFAULTS = Options()


async def check(
    path: Where,
    context: Context,
    engine: Annotated[
        Engine, Field(description="explorer is the quickest; both adds TLC.")
    ] = _DEFAULTS.engine,
    timeout: Annotated[float, Field(gt=0, le=86_400, description="In seconds.")] = _DEFAULTS.timeout,
) -> Json:
    """Try every schedule of a team of agents, and find those that deadlock, race or leave work undone.

    With stores and tools, it also finds work generated from a stale read, an effect that rests on a retracted
    write, effects out of order, a call of a tool that has changed, and an effect that a retry runs twice.
    Call it after any edit to ir.json, Protocol.tla or Protocol.cfg. `verdict` is verified, violated, invalid
    (the files have errors) or inconclusive (a limit was hit; this is not a pass). Each finding has its file
    and line, the `steps` that lead to it, and who `waits` for whom. It reads the saved files and writes none.
    """
    folder, options = _folder(path), Options(engine=engine, timeout=timeout)

    def work(control: Control) -> Json:
        result = check_workspace(protocol.read_workspace(folder), options, control)
        return result_json(folder, result)

    return await in_thread(work, context, Queue.EXPLORER if engine is Engine.EXPLORER else Queue.TLC)


async def repair(path: Where, context: Context, write: Write = False) -> Json:
    """Search for a small fix for a violated protocol. Any fix that it gives is already verified.

    Try it before editing by hand: it keeps every agent, work step, message and effect, and calls no model.
    It mends locks and messages, and prevents the hazards of stores and tools: it locks or validates a read,
    awaits final writes or earlier effects, pins or checks a tool, and looks before a retry. `status` is
    found, mended (written), no-fix, nothing-to-mend, inconclusive or invalid; `fix` has a title and a
    diff; `before` is the check of the files as they were. After no-fix, write a patch for judge_patch.
    """
    folder = _folder(path)
    return await in_thread(
        lambda control: mend(folder, control, write=write).as_json(folder), context, Queue.REPAIR
    )


async def judge_patch(path: Where, edits: list[TextEdit], context: Context, write: Write = False) -> Json:
    """Test your own patch for a violated protocol, before any file changes.

    Unlike check, it also refuses a patch that verifies only because it deletes work, weakens a rule or
    hides a hazard. If `accepted` is false, nothing is written, `stage` and `reason` say why, and `after` may
    hold the check of the patched text. Each call starts from the saved files, so send the whole patch.
    """
    folder = _folder(path)
    return await in_thread(lambda control: _judged(folder, edits, write, control), context, Queue.REPAIR)


async def scaffold(path: Where, context: Context, write: Write = False) -> Json:
    """Create Protocol.tla and Protocol.cfg from ir.json, or update their declarations after ir.json changed.

    Process bodies, comments and definitions are kept. A new agent gets a body marked TODO that lists the
    operations open to it: replace that, then call check. ir.json looks like this:
    {"agents": [{"id": "a"}, {"id": "b"}],
     "resources": [{"id": "page", "type": "Lock"},
                   {"id": "gpu", "type": "Counter", "config": {"initial": 2}}],
     "channels": [{"id": "drafts", "from": "a", "to": "b", "labels": ["draft"]}],
     "stores": [{"id": "plan", "initial": "none", "retractable": true}],
     "tools": [{"id": "pay", "effect": "at-most-once", "may_time_out": true}]}
    Stores and tools are optional. An effect is none, repeatable, at-most-once or idempotent. Their macros
    are generated, so call this again after you change one, or first use receive_or_timeout or try_lock.
    """
    folder = _folder(path)

    def work(_: Control) -> Json:
        old = protocol.read_workspace(folder)
        new = protocol.scaffold(old)
        return {"diff": changes.diff(old, new), "written": save(folder, old, new) if write else []}

    return await in_thread(work, context)


async def audit(
    file: Annotated[str, Field(description="The absolute path of a recording, or of OTLP JSON.")],
    context: Context,
    against: Annotated[str, Field(description="A folder whose ir.json has the rules; spans need one.")] = "",
) -> Json:
    """Find the first step at which a finished run broke a contract, or failed in another way.

    There is one result for each run. `verdict` is clean (for that run alone, less what is `unchecked`),
    violated, invalid, or inconclusive (part of the run is missing). `audit.first` has the step and the agent,
    and each finding's `notes` tell how it came about. It writes nothing.
    """

    def work(control: Control) -> Json:
        rules = protocol.read_workspace(_folder(against)).topology if against else None
        return audits_json(audit_file(Path(file), rules, control))

    return await in_thread(work, context)


async def diagnose_workflow(
    workflow: Annotated[str, Field(description="The absolute path of an n8n, Dify or Coze export.")],
    context: Context,
    run: Annotated[str, Field(description="The absolute path of the file of one of its runs.")] = "",
    task: Annotated[str, Field(description="What the workflow should do, in a sentence or two.")] = "",
    write: Write = False,
) -> Json:
    """Find the node at fault in a run of an n8n, Dify or Coze workflow, and patch it if a rule can.

    The node that throws is often not the one at fault, and a run that ends in success may hide an error.
    `verdict` is violated, clean or invalid. Findings come most suspect first, each with its `node`, `cause`,
    and `notes` that lead to the harm. With no run, there are only warnings from the definition. A patch is
    assessed, not run: run the workflow again to be sure. It executes nothing and calls no model. Credentials
    are masked as •, so never copy a mask into the file.
    """

    def work(control: Control) -> Json:
        files = _expanded(workflow), _expanded(run) if run else None
        return examine(*files, task=task, write=write, control=control).as_json()

    return await in_thread(work, context)


def _judged(folder: Path, edits: list[TextEdit], write: bool, control: Control) -> Json:
    old = protocol.read_workspace(folder)
    answer: Json = {"accepted": False, "stage": Stage.APPLIES, "diff": "", "after": None, "written": []}
    try:
        spans = located(edits, sources_of(old).values())
    except EditError as error:
        return answer | {"reason": str(error)}
    judgement = Gate(old, control=control).judge(spans)
    answer |= {"accepted": judgement.accepted, "stage": judgement.stage, "reason": judgement.reason}
    if judgement.result:
        answer["after"] = result_json(folder, judgement.result)
    if judgement.patched:
        answer["diff"] = changes.diff(old, judgement.patched)
        if write and judgement.accepted:
            control.raise_if_cancelled()
            answer["written"] = save(folder, old, judgement.patched)
    return answer


def _expanded(path: str) -> Path:
    # Unlike Path's method, this does not raise on an unknown user.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _folder(path: str) -> Path:
    place = _expanded(path)
    if folder := protocol.workspace_folder(place):
        return folder
    problem = f"has no {protocol.TOPOLOGY_FILE}" if os.path.lexists(place) else "does not exist"
    raise ToolError(f"{place.absolute()} {problem}; give the folder that holds {protocol.TOPOLOGY_FILE}")
