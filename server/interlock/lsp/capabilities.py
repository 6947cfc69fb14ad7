"""What the client can do."""

from functools import reduce

from pygls.lsp.server import LanguageServer


def client_supports(server: LanguageServer, capability: str) -> bool:
    """`capability` is a dotted path into `ClientCapabilities`, any part of which a client may leave out."""
    root: object = server.client_capabilities
    return bool(reduce(lambda parent, name: parent and getattr(parent, name), capability.split("."), root))


def client_has(server: LanguageServer, feature: str) -> bool:
    """Whether the client declares one of our own features, under `experimental`."""
    experimental = server.client_capabilities.experimental
    return isinstance(experimental, dict) and experimental.get(feature) is True
