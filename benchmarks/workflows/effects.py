"""`python -m benchmarks.workflows.effects SERVICE WORKFLOW`: what an n8n workflow sends, a request a line."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Annotated
from urllib.request import urlopen

import typer

RUN_IN_N8N = Path(__file__).parents[2] / "examples" / "n8n" / "run_in_n8n.py"


def main(
    service: Annotated[
        str, typer.Argument(help="The URL of a stand-in with POST /reset, and GET /outbox for its writes.")
    ],
    workflow: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
) -> None:
    try:
        urlopen(f"{service}/reset", data=b"{}").close()
    except OSError as error:
        sys.exit(f"No stand-in answers at {service}: {error}")
    if subprocess.run([sys.executable, RUN_IN_N8N, workflow], stdout=subprocess.DEVNULL).returncode:
        raise typer.Exit(1)
    with urlopen(f"{service}/outbox") as reply:
        for request in json.load(reply)["outbox"]:
            print(json.dumps(request, sort_keys=True))


if __name__ == "__main__":
    typer.run(main)
