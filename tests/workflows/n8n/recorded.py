"""What n8n 2.41.1 did with each workflow of `faults.py`, and with its patch."""

import json
from pathlib import Path

from interlock.core import Source
from interlock.workflows.diagnosis import diagnose
from interlock.workflows.patch import patches_by_rule
from interlock.workflows.platforms import read_run, read_workflow

RUNS = Path(__file__).parent / "runs"


def recording(name):
    return json.loads((RUNS / f"{name}.json").read_bytes())


def diagnosed(text, run=None, **options):
    workflow = read_workflow(Source("flow.json", text))
    return diagnose(workflow, run and read_run(Source("run.json", json.dumps(run)), workflow), **options)


def patches(diagnosis):
    return patches_by_rule(diagnosis, diagnosis.suspects[0]) if diagnosis.suspects else []


def patched(diagnosis, patch):
    return diagnosis.workflow.document.edited(patch.fix.edits).text
