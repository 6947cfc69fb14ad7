"""Help with reading and writing the files."""

from interlock.lsp.server import Server


def register(server: Server) -> None:
    """Add this package's features to the server."""
