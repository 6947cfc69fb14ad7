"""A stand-in for the Messages API on the loopback interface, which gives prepared replies in order.

`python tests/model_server.py REPLIES.json` prints its URL, and serves until it is ended. The file holds a
list of replies, and `GET /requests` gives the bodies of the requests so far. A reply has these keys:

    json, text   what the model says: a value, or raw text
    calls        the tools that it then calls: a list of [name, arguments]
    stop         the stop reason; the default is "tool_use" after calls, and otherwise "end_turn"
    status       an HTTP error in place of a stream; `message` is its text
    body         a page of text in place of a stream
    then         what happens after half of the text: "end", "drop", "hang", or the type of an error event

For several agents at once, the file holds an object. Each key is a text to look for in the system prompt,
and its value is that agent's list of replies.

The SDK's own retries of a request get the same reply again.
"""

import json
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Thread
from uuid import uuid4

INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 100, 20, 30


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 128  # A team's agents all connect at once.

    def __init__(self, replies=()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies = [] if isinstance(replies, dict) else list(replies)
        self.scripts = dict(replies) if isinstance(replies, dict) else {}
        self.requests = []
        self.keys = []
        self.hanging, self.hung_up = Event(), Event()

    def __enter__(self):
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def will_say(self, *values):
        self.replies += [{"json": value} for value in values]

    def reply_to(self, request):
        """A test may put a function of its own in this one's place."""
        spare = {"status": 400, "message": "the stand-in has no reply left"}
        mark = next((mark for mark in self.scripts if mark in request["system"]), None)
        replies, asked = (
            (self.scripts[mark], self.requests_of(mark)) if mark else (self.replies, self.requests)
        )
        return next(iter(replies[len(asked) - 1 :]), spare)

    def requests_of(self, mark):
        return [request for request in self.requests if mark in request["system"]]

    def prompt(self, number=-1):
        """The last thing that the user said in a request."""
        return self.requests[number]["messages"][-1]["content"]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self._whole(200, "application/json", json.dumps(self.server.requests))

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.headers.get("x-stainless-retry-count", "0") == "0":
            server.requests.append(request)
            server.keys.append(self.headers["authorization"])
        fault = _fault_in(request["messages"])
        reply = {"status": 400, "message": fault} if fault else server.reply_to(request)
        if "status" in reply:
            error = _error("api_error", reply.get("message", "no"))
            self._whole(reply["status"], "application/json", json.dumps(error))
        elif "body" in reply:
            self._whole(200, "text/html", reply["body"])
        else:
            with suppress(ConnectionError):
                self._stream(reply, request["model"])

    def _whole(self, status, kind, text):
        self._begin(status, {"content-type": kind, "content-length": len(text.encode())})
        self.wfile.write(text.encode())

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in {**headers, "retry-after-ms": 1, "connection": "close"}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _stream(self, reply, model):
        calls = reply.get("calls", [])
        text = reply.get("text", "" if calls else json.dumps(reply.get("json", {})))
        usage = {"input_tokens": INPUT_TOKENS, "cache_read_input_tokens": CACHED_TOKENS, "output_tokens": 1}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "content": []}
        self._begin(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        self._event(type="message_start", message={**message, "stop_reason": None, "usage": usage})
        self._event(type="content_block_start", index=0, content_block={"type": "text", "text": ""})
        self._say(text[: len(text) // 2])
        match reply.get("then"):
            case None:
                self._say(text[len(text) // 2 :])
                self._event(type="content_block_stop", index=0)
                for index, (name, arguments) in enumerate(calls, 1):
                    self._call(index, name, json.dumps(arguments))
                stop = reply.get("stop", "tool_use" if calls else "end_turn")
                delta = {"stop_reason": stop, "stop_sequence": None}
                self._event(type="message_delta", delta=delta, usage={"output_tokens": OUTPUT_TOKENS})
                self._event(type="message_stop")
            case "drop":
                return
            case "hang":
                self.server.hanging.set()
                with suppress(ConnectionError):
                    self.rfile.read(1)
                self.server.hung_up.set()
                return
            case kind if kind != "end":
                self._event(**_error(kind, "in mid-stream"))
        self._chunk(b"")

    def _say(self, text):
        self._event(type="content_block_delta", index=0, delta={"type": "text_delta", "text": text})

    def _call(self, index, name, arguments):
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": name, "input": {}}
        self._event(type="content_block_start", index=index, content_block=block)
        for part in (arguments[: len(arguments) // 2], arguments[len(arguments) // 2 :]):
            delta = {"type": "input_json_delta", "partial_json": part}
            self._event(type="content_block_delta", index=index, delta=delta)
        self._event(type="content_block_stop", index=index)

    def _event(self, **data):
        self._chunk(f"event: {data['type']}\ndata: {json.dumps(data)}\n\n".encode())

    def _chunk(self, data):
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def log_message(self, *_):
        pass


def _fault_in(messages):
    """What the service would refuse in a conversation with tools."""
    called = []
    for message in messages:
        blocks = message["content"]
        blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
        if not blocks or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            return "a message or a text is empty"
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if answered != called or any(block["type"] != "tool_result" for block in blocks[: len(called)]):
            return "each tool_use needs a tool_result at the start of the next message"
        called = [block["id"] for block in blocks if block["type"] == "tool_use"]
    return None


def _error(kind, message):
    return {"type": "error", "error": {"type": kind, "message": message}}


if __name__ == "__main__":
    standalone = ModelServer(json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")))
    print(standalone.url, flush=True)
    with suppress(KeyboardInterrupt):
        standalone.serve_forever()
