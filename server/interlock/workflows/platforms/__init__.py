"""Imports the files of n8n, Dify and Coze into the one model, and knows how each spells a change."""

from interlock.workflows.platforms.importing import (
    carries_run,
    is_workflow,
    patcher_of,
    read_run,
    read_workflow,
)
from interlock.workflows.platforms.patcher import Edits, Patcher, Wrapping

__all__ = [
    "Edits",
    "Patcher",
    "Wrapping",
    "carries_run",
    "is_workflow",
    "patcher_of",
    "read_run",
    "read_workflow",
]
