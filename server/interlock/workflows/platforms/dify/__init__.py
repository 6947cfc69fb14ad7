"""Dify: the DSL, and a run as the console's node executions or the API's event stream."""

from interlock.workflows.model import Platform
from interlock.workflows.platforms.dify.definition import owns_workflow, read_workflow
from interlock.workflows.platforms.dify.run import owns_run, read_run, unpack
from interlock.workflows.platforms.reader import Reader

READER = Reader(Platform.DIFY, owns_workflow, read_workflow, owns_run, read_run, unpack)
