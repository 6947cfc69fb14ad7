"""`interlock audit`."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from interlock.assurance.audit import audit as audit_file
from interlock.assurance.audit.json_report import audits_json
from interlock.assurance.audit.rules import rules_in
from interlock.assurance.metrics import SIGNATURE, measure, metrics_json, metrics_page
from interlock.cli.arguments.pages import PageFile
from interlock.cli.arguments.paths import require_workspace
from interlock.cli.console.output import print_plain
from interlock.cli.console.terminal import Terminal
from interlock.cli.status import ExitStatus, exit_status
from interlock.cli.views.audit import show_audits
from interlock.cli.views.findings import show_refusal
from interlock.core import FindingError, Source
from interlock.protocol import read_workspace


def audit(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", readable=False, help="Recordings, or OTLP JSON.")
    ],
    against: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", readable=False, help="An ir.json, or its folder, in place of the recorded one."
        ),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on a warning too.")] = False,
    to_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the figures as a page.")] = None,
) -> None:
    """Find the first step at which a finished run broke a rule, and measure many runs.

    Exits 0 if clean, 1 if violated, 2 if invalid and 3 if only a part of a run is there.
    """
    rules = _rules_at(against) if against else None
    page = PageFile(html, SIGNATURE, "an audit's report", "--html") if html else None
    try:
        if page:
            page.check()
        once = {os.path.realpath(file): file for file in files}
        runs = [run for file in once.values() for run in audit_file(file, rules)]
        metrics = measure(runs)
        if to_json:
            print_plain(json.dumps(audits_json(runs) | {"metrics": metrics_json(metrics)}, indent=2))
        else:
            show_audits(runs, metrics)
        if page:
            page.write(metrics_page(metrics))
            Terminal(stderr=True).say(f"Wrote {html}")
    except FindingError as error:
        show_refusal(error.finding, html or Path())
        raise typer.Exit(ExitStatus.INVALID) from None
    raise typer.Exit(exit_status([run.result for run in runs], strict=strict))


def _rules_at(path: Path) -> Source:
    folder = path
    try:
        folder = require_workspace(path)
        source = read_workspace(folder).topology
        rules_in(source)
    except FindingError as error:
        show_refusal(error.finding, folder)
        raise typer.Exit(ExitStatus.INVALID) from None
    return source
