"""Runs a workflow file in the `n8n` on your PATH, and prints the execution. Exits 1 if the run fails.

    interlock diagnose flow.json --run run.json --verify-with "python run_in_n8n.py"

The run is real: it uses your instance's credentials, and sends what the workflow sends.
The workflow needs a Manual Trigger.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

# An import overwrites the workflow with the same id, so the copy gets one of its own.
TRIAL = {"id": "interlockTrial01", "name": "Interlock trial", "active": False}


def n8n(*arguments: str, log: Path) -> str:
    program = shutil.which("n8n") or sys.exit("There is no n8n on the PATH.")
    # To a file, since n8n can exit before a pipe has taken all of its output.
    with log.open("wb") as output:
        subprocess.run([program, *arguments], stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    return log.read_text(encoding="utf-8", errors="replace")


def main(workflow: Path) -> None:
    with TemporaryDirectory() as scratch:
        copy, log = Path(scratch, "workflow.json"), Path(scratch, "log")
        copy.write_text(json.dumps(json.loads(workflow.read_bytes()) | TRIAL), encoding="utf-8")
        said = n8n("import:workflow", f"--input={copy}", log=log)
        # Going on would run the copy that an earlier call left.
        if "Successfully imported" not in said:
            sys.exit(f"n8n did not import the workflow:\n{said}")
        said = n8n("execute", "--rawOutput", f"--id={TRIAL['id']}", log=log)
    start = re.search(r"^\{$", said, re.MULTILINE) or sys.exit(f"n8n did not run the workflow:\n{said}")
    execution, _ = json.JSONDecoder().raw_decode(said, start.start())
    print(json.dumps(execution))
    result = execution["data"]["resultData"]
    if error := result.get("error"):
        sys.exit(f"{result.get('lastNodeExecuted', 'The run')} failed: {error['message']}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
