"""What an editor asks about a workspace: a file's name and an offset in, plain data out.

Everything but rename answers on half-typed text.
"""

from interlock.language.completion import Completion, complete
from interlock.language.hover import hover
from interlock.language.navigation import definitions, references
from interlock.language.rename import RenameError, prepare_rename, rename
from interlock.language.signature import signature
from interlock.language.structure import Entry, Fold, document_symbols, folds
from interlock.language.symbols import Kind

__all__ = [
    "Completion",
    "Entry",
    "Fold",
    "Kind",
    "RenameError",
    "complete",
    "definitions",
    "document_symbols",
    "folds",
    "hover",
    "prepare_rename",
    "references",
    "rename",
    "signature",
]
