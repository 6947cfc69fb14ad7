"""pygls's end of the connection, less its leak."""

from pygls.protocol import LanguageServerProtocol
from pygls.protocol.json_rpc import RPCMessage


class Connection(LanguageServerProtocol):
    def handle_message(self, message: RPCMessage) -> None:
        super().handle_message(message)
        # pygls files a future for every notification that it handles, and so for each keystroke, for good.
        pending = self._request_futures
        for key in [key for key, future in pending.items() if future.done() and not future.cancelled()]:
            del pending[key]
