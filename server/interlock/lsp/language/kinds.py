"""The icon of each kind of name."""

from lsprotocol.types import CompletionItemKind, SymbolKind

from interlock.language import Kind

# LSP's two lists have these names in common.
_ICONS = {
    Kind.AGENT: "Class",
    Kind.CHANNEL: "Interface",
    Kind.LOCK: "Field",
    Kind.COUNTER: "Field",
    Kind.STORE: "Struct",
    Kind.TOOL: "Module",
    Kind.CONTRACT: "Operator",
    Kind.MESSAGE: "EnumMember",
    Kind.STEP: "Event",
    Kind.PROCESS: "Class",
    Kind.PROCEDURE: "Method",
    Kind.MACRO: "Method",
    Kind.DEFINITION: "Function",
    Kind.CONSTANT: "Constant",
    Kind.VARIABLE: "Variable",
    Kind.PARAMETER: "Variable",
    Kind.KEY: "Property",
    Kind.VALUE: "EnumMember",
}


def completion_kind(kind: Kind) -> CompletionItemKind:
    return CompletionItemKind[_ICONS.get(kind, "Keyword")]


def symbol_kind(kind: Kind) -> SymbolKind:
    return SymbolKind[_ICONS[kind]]
