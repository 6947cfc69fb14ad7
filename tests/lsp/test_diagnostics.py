from dataclasses import replace

import pytest
from pygls.workspace import Workspace

from interlock.core import Code
from interlock.lsp.diagnostics import MAX_STEPS, diagnostics_by_file
from interlock.lsp.folder import Folder
from tests.report.findings import deadlock


def on_the_protocol(findings, tmp_path):
    return diagnostics_by_file(findings, Folder(Workspace(None), tmp_path, tmp_path.as_uri()))["Protocol.tla"]


def test_a_long_trace_keeps_its_end_and_its_numbers(tmp_path):
    error, *steps = on_the_protocol([deadlock(steps=735)], tmp_path)
    assert len(steps) == MAX_STEPS
    assert steps[-1].message == "735. writer acquires page"
    *related_steps, wait, note = error.related_information
    assert len(related_steps) == MAX_STEPS
    assert wait.message == "ed waits for page"
    assert note.location.uri == (tmp_path / "ir.json").as_uri()


def test_only_the_gravest_trace_is_numbered_on_its_lines(tmp_path):
    warning = replace(deadlock(steps=5), code=Code.SPLIT_STEP)
    _, _, *steps = on_the_protocol([warning, deadlock(steps=2)], tmp_path)
    assert [step.code for step in steps] == ["deadlock"] * 2


@pytest.mark.parametrize("code", [Code.CHANNEL_BOUND, Code.COUNTER_IMBALANCE])
def test_the_run_behind_a_warning_is_only_related_information(tmp_path, code):
    [warning] = on_the_protocol([replace(deadlock(steps=5), code=code)], tmp_path)
    assert warning.related_information[4].message.startswith("5. ")
