"""A stand-in for a server of OpenAI's chat API, on loopback. It is slow and fails on request.

    with ModelServer(lambda request: "MOVE 1") as server:
        (folder / "arena.toml").write_text(server.settings())

The function gets a `Request`. It returns a text, or `completion(...)`, `failure(...)`, any other
`Response`, or HANG_UP. It may sleep, since each request has a thread.
"""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = object()


@dataclass
class Request:
    number: int
    """From 1."""
    body: dict
    headers: dict
    """With names in lower case."""
    crowd: int
    """How many were under way when it came, with itself."""
    time: float = field(default_factory=time.monotonic)

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def prompt(self):
        return self.messages[-1]["content"]


@dataclass
class Response:
    status: int
    body: object
    """Bytes, or a value for JSON."""
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop", tokens=(100, 10), **more):
    """`more` goes into the message, such as `reasoning_content` or `refusal`."""
    message = {"role": "assistant", "content": content, **more}
    body = {"id": "1", "object": "chat.completion", "created": 0, "model": "stand-in"}
    body["choices"] = [{"index": 0, "message": message, "finish_reason": finish_reason}]
    if tokens:
        body["usage"] = dict(zip(("prompt_tokens", "completion_tokens"), tokens, strict=True))
    return Response(200, body)


def failure(status, message="It failed.", code=None, type="error", headers=None):
    error = {"message": message, "type": type, "param": None, "code": code}
    return Response(status, {"error": error}, headers or {})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        with server.lock:
            server.crowd += 1
            request = Request(len(server.requests) + 1, body, headers, server.crowd)
            server.requests.append(request)
        try:
            time.sleep(server.seconds)
            found = self.path == "/v1/chat/completions"
            response = server.answer(request) if found else failure(404, "No such path.")
        finally:
            with server.lock:
                server.crowd -= 1
        if response is HANG_UP:
            self.close_connection = True
            return
        response = completion(response) if isinstance(response, str) else response
        is_raw = isinstance(response.body, bytes)
        data = response.body if is_raw else json.dumps(response.body).encode()
        self.send_response(response.status)
        self.send_header("Content-Type", "text/html" if is_raw else "application/json")
        for name, value in {"Content-Length": len(data), **response.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer=lambda request: "OK", seconds=0.0):
        """Both may be changed while it runs."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.seconds = answer, seconds
        self.requests, self.crowd, self.lock = [], 0, threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def settings(self, name="small", **more):
        """A section for arena.toml."""
        values = {"url": self.url, "model": "stand-in", **more}
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in values.items())
        return f"[models.{name}]\n" + "".join(lines)
