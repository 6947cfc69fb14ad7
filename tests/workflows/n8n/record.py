"""`python -m tests.workflows.n8n.record [NAME...]` runs faults, and their patches, in the `n8n` on the PATH.

Give that n8n a home of its own, since workflows and a credential are imported into it.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from benchmarks.workflows.effects import RUN_IN_N8N
from benchmarks.workflows.service import Rule, Service
from tests.workflows.n8n.canvas import CREDENTIAL, PORT, SERVICE
from tests.workflows.n8n.faults import FAULTS, HEALTHY, REPLIES
from tests.workflows.n8n.recorded import RUNS, diagnosed, patched, patches


def execute(text, service, scratch):
    service.uses.clear()
    file = scratch / "workflow.json"
    file.write_text(text, encoding="utf-8")
    printed = subprocess.run([sys.executable, RUN_IN_N8N, file], stdout=subprocess.PIPE).stdout
    execution = json.loads(printed, object_hook=without_paths)
    return {"status": execution["status"], "data": {"resultData": execution["data"]["resultData"]}}


def without_paths(value):
    return value | {"stack": value["stack"].partition("\n")[0]} if value.get("stack") else value


def record(name, service, scratch):
    text = HEALTHY.get(name) or FAULTS[name].text
    recording = {"run": execute(text, service, scratch)}
    diagnosis = diagnosed(text, recording["run"])
    for patch in patches(diagnosis)[:1]:
        recording |= {"diff": patch.diff, "rerun": execute(patched(diagnosis, patch), service, scratch)}
    (RUNS / f"{name}.json").write_text(json.dumps(recording, separators=(",", ":")) + "\n", encoding="utf-8")


def main(names):
    with TemporaryDirectory() as scratch, Service([Rule(**each) for each in REPLIES], PORT) as service:
        Thread(target=service.serve_forever, daemon=True).start()
        file = Path(scratch, "credential.json")
        secret = {"type": "openAiApi", "data": {"apiKey": "none", "url": f"{SERVICE}/v1"}}
        file.write_text(json.dumps([CREDENTIAL | secret]))
        subprocess.run(["n8n", "import:credentials", f"--input={file}"], check=True)
        for name in names or [*FAULTS, *HEALTHY]:
            print(name, flush=True)
            record(name, service, Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:])
