"""The editor adapter. `docs/lsp.md` describes what it says and hears."""

from interlock.lsp.handlers import create_server

__all__ = ["create_server"]
