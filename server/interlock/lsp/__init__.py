"""The editor adapter. `docs/lsp.md` describes what it says and hears."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from interlock.lsp.server import Server


def create_server() -> "Server":
    # Workers import `repairs.work` from this package, and should not wait for pygls.
    from interlock.lsp.handlers import server_with_handlers

    return server_with_handlers()
