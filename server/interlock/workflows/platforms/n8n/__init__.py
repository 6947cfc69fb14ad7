"""n8n: the exported workflow, and an execution from the API, the command line or the database."""

from interlock.workflows.model import Platform
from interlock.workflows.platforms.n8n.definition import carried_workflow, owns_workflow, read_workflow
from interlock.workflows.platforms.n8n.flatted import unpack
from interlock.workflows.platforms.n8n.run import owns_run, read_run
from interlock.workflows.platforms.reader import Reader

READER = Reader(Platform.N8N, owns_workflow, read_workflow, owns_run, read_run, unpack)

__all__ = ["READER", "carried_workflow"]
