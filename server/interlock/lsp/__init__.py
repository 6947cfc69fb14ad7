"""The editor adapter. `docs/lsp.md` describes what it says and hears."""

from interlock.lsp.server import create_server

__all__ = ["create_server"]
