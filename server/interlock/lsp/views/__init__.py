"""Ways to look at a protocol and its findings. `docs/views.md` describes the messages."""

from interlock.lsp.server import Server
from interlock.lsp.views import recordings, topology, traces
from interlock.lsp.views.offers import code_actions, code_lenses
from interlock.lsp.views.requests import answering

__all__ = ["code_actions", "code_lenses", "register"]


def register(server: Server) -> None:
    server.feature(traces.WALK)(answering(traces.walk))
    server.feature(recordings.RECORDING)(answering(recordings.Recordings().answer))
    server.feature(topology.TOPOLOGY)(answering(topology.topology))
