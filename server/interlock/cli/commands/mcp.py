"""`interlock mcp`."""


def mcp() -> None:
    """Offer check, repair and scaffold to coding agents, over MCP."""
    from interlock.mcp.server import create_server  # The SDK is too slow to import for the sake of --help.

    create_server().run()
