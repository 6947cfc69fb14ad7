"""The table of tools."""

from inspect import cleandoc

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

from interlock import __version__
from interlock.mcp import tools
from interlock.repair.prompts import GATE_RULES, LANGUAGE

_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_MAY_WRITE = ToolAnnotations(read_only_hint=False, open_world_hint=False)


class _Server(MCPServer[None]):
    async def run_stdio_async(self) -> None:
        try:
            await super().run_stdio_async()
        except* ConnectionError:
            pass  # The client was killed, and there is nobody left to tell.


def create_server() -> MCPServer[None]:
    server = _Server("interlock", version=__version__, instructions=LANGUAGE, log_level="WARNING")
    for tool, annotations, more in (
        (tools.check, _READS, ""),
        (tools.repair, _MAY_WRITE, ""),
        (tools.judge_patch, _MAY_WRITE, f"\n\n{GATE_RULES}"),
        (tools.scaffold, _MAY_WRITE, ""),
        (tools.audit, _READS, ""),
        (tools.diagnose_workflow, _MAY_WRITE, ""),
    ):
        server.add_tool(tool, description=cleandoc(tool.__doc__ or "") + more, annotations=annotations)
    return server
