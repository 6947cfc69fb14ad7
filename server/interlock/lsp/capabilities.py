"""What the client can do."""

from functools import reduce

from pygls.lsp.server import LanguageServer


def client_supports(server: LanguageServer, capability: str) -> bool:
    """`capability` is a dotted path into `ClientCapabilities`, any part of which a client may leave out."""
    root: object = server.client_capabilities
    return bool(reduce(lambda parent, name: parent and getattr(parent, name), capability.split("."), root))
