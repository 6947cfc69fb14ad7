"""JSON and YAML as one kind of tree, with spans, within limits, and with secrets masked."""

from interlock.workflows.documents.document import MASK, Document, MovedSecretError, Syntax
from interlock.workflows.documents.parsing import encoding_of, load, parse_document, refusal
from interlock.workflows.documents.scalars import content, locate
from interlock.workflows.documents.tree import Tree, find, list_at, members_at, text_at, walk

__all__ = [
    "MASK",
    "Document",
    "MovedSecretError",
    "Syntax",
    "Tree",
    "content",
    "encoding_of",
    "find",
    "list_at",
    "load",
    "locate",
    "members_at",
    "parse_document",
    "refusal",
    "text_at",
    "walk",
]
