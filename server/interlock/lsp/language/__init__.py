"""Help with reading and writing the files. `docs/language.md` describes it."""

from lsprotocol import types

from interlock.lsp.language import reading, writing
from interlock.lsp.server import Server


def register(server: Server) -> None:
    completion = types.CompletionOptions(trigger_characters=["(", '"', "'", ",", " ", "."])
    server.feature(types.TEXT_DOCUMENT_COMPLETION, completion)(writing.completion)
    signature = types.SignatureHelpOptions(trigger_characters=["(", ","])
    server.feature(types.TEXT_DOCUMENT_SIGNATURE_HELP, signature)(writing.signature_help)
    server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)(writing.prepare_rename)
    server.feature(types.TEXT_DOCUMENT_RENAME)(writing.rename)
    server.feature(types.TEXT_DOCUMENT_DEFINITION)(reading.definition)
    server.feature(types.TEXT_DOCUMENT_REFERENCES)(reading.references)
    server.feature(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)(reading.highlights)
    server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)(reading.symbols)
    server.feature(types.TEXT_DOCUMENT_FOLDING_RANGE)(reading.folding_ranges)
