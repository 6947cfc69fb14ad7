"""Coze: the canvas, and a run as the results of `get_process`."""

from interlock.workflows.model import Platform
from interlock.workflows.platforms.coze.definition import owns_workflow, read_workflow
from interlock.workflows.platforms.coze.run import owns_run, read_run, unpack
from interlock.workflows.platforms.reader import Reader

READER = Reader(Platform.COZE, owns_workflow, read_workflow, owns_run, read_run, unpack)
