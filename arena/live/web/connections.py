"""The limits on connections and on requests, with Hypercorn between the two.

Hypercorn's public `serve` owns the accept loop and the streams. It cannot limit connections, waits
for ever on a client that does not read, and ends if one connection raises. So `accept` hands each
connection to Hypercorn's own classes, and they alone are why its version is pinned.
"""

import socket
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address
from math import inf
from typing import Any, cast

import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.errors import HostError
from arena.live.contest import Refusal

MAX_CONNECTIONS, MAX_PER_ADDRESS = 400, 200
HEADER_SECONDS, PROXY_IDLE_SECONDS = 10, 150
"""A connection is idle until its headers are whole. Caddy keeps an idle one for 120 s, and answers
502 if we close it just as it sends a POST."""
SEND_SECONDS, _SEND_BYTES = 10, 64 * 1024
"""A client must take so much of an answer in that time."""
_FULL_BODY = b'{"error":"Too many connections. Try again in a moment."}'
_FULL = (
    b"HTTP/1.1 429 Too Many Requests\r\nContent-Type: application/json\r\nRetry-After: 5\r\n"
    b"Connection: close\r\nContent-Length: %d\r\n\r\n%s" % (len(_FULL_BODY), _FULL_BODY)
)
BODY_SECONDS, BODY_BYTES_A_SECOND = 10, 20_000
"""A body may stall for so long, and after that long it must have kept up this rate."""
_LINGER_SECONDS = 300
"""For so long, the rest of a refused body is read and dropped."""

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=MAX_CONNECTIONS)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise HostError(
            f"The server cannot listen on {host}, port {port}: {cause}. "
            "Choose another --port or --host."
        ) from None


class _Impatient:
    """As much of a stream as Hypercorn uses."""

    def __init__(self, stream: trio.SocketStream) -> None:
        self.socket, self.aclose, self._stream = stream.socket, stream.aclose, stream
        self.context = WorkerContext(None)

    async def send_eof(self) -> None:
        """Hypercorn may call this while an answer is on its way, which trio's own forbids."""
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)

    async def receive_some(self, most: int) -> bytes:
        data: bytes | bytearray = b""
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            data = await self._stream.receive_some(most)
        if not data:  # Or the client, though gone, would keep its place until the idle timeout.
            await self.context.terminated.set()
        return bytes(data)

    async def send_all(self, data: bytes) -> None:
        for start in range(0, len(data), _SEND_BYTES):
            with trio.move_on_after(SEND_SECONDS) as patience:
                await self._stream.send_all(data[start : start + _SEND_BYTES])
            if patience.cancelled_caught:
                await self.aclose()
                raise trio.BrokenResourceError


def _config(idle_seconds: float) -> Config:
    config = Config()
    config.keep_alive_timeout, config.loglevel = idle_seconds, "WARNING"
    config.include_server_header, config.h2_max_concurrent_streams = False, 4
    return config


def _may_be_a_proxy(address: str) -> bool:
    return ip_address(address).is_loopback


async def accept(listener: socket.socket, app: ASGIApp) -> None:
    usual, patient, open_now = _config(HEADER_SECONDS), _config(PROXY_IDLE_SECONDS), Counter[str]()

    async def handle(stream: trio.SocketStream) -> None:
        # What one client does to its connection is its own affair.
        with suppress(Exception):
            address = stream.socket.getpeername()[0]
            # Through a proxy, everyone comes from this machine.
            is_greedy = open_now[address] >= MAX_PER_ADDRESS and not _may_be_a_proxy(address)
            if is_greedy or open_now.total() >= MAX_CONNECTIONS:
                await _Impatient(stream).send_all(_FULL)
                return
            open_now.update([address])
            try:
                wrapped, client = ASGIWrapper(cast(Any, app)), _Impatient(stream)
                config = patient if _may_be_a_proxy(address) else usual
                await TCPServer(wrapped, config, client.context, {}, cast(Any, client)).run()
            finally:
                open_now[address] -= 1
                if not open_now[address]:
                    del open_now[address]

    own = trio.socket.from_stdlib_socket(listener)
    await trio.serve_listeners(handle, [trio.SocketListener(own)])


class Guard:
    """What holds for every request: its answer's headers, and limits on its body as it streams."""

    def __init__(self, app: ASGIApp, limit_for: Callable[[str], tuple[int, Refusal]]) -> None:
        """`limit_for` gives a path's largest body, and the refusal of a larger one."""
        self._app, self._limit_for = app, limit_for

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await send({"type": "websocket.close"})
            return
        exchange = _Exchange(scope, receive, send, *self._limit_for(scope["path"]))
        await self._app(scope, exchange.receive, exchange.send)
        await exchange.finish()


class _Exchange:
    def __init__(
        self, scope: Scope, receive: Receive, send: Send, limit: int, too_large: Refusal
    ) -> None:
        self._receive, self._send, self._limit, self._too_large = receive, send, limit, too_large
        headers = Headers(scope=scope)
        self._declared = int(headers.get("content-length", 0))
        self._has_more = bool(self._declared) or "transfer-encoding" in headers
        self._size, self._began, self._gave_up = 0, inf, False
        self._is_proxied = "x-forwarded-for" in headers

    async def receive(self) -> Message:
        if self._declared > self._limit:
            raise self._too_large
        with trio.move_on_at(self._deadline()):
            message = await self._next()
            if self._size > self._limit:
                raise self._too_large
            return message
        self._gave_up = True
        raise Refusal(
            f"The request came too slowly. It may not stall for {BODY_SECONDS} s, or fall below "
            f"{BODY_BYTES_A_SECOND // 1000} kB a second."
        )

    def _deadline(self) -> float:
        """For the next piece of the body."""
        now = trio.current_time()
        self._began = min(self._began, now)
        return min(now, self._began + self._size / BODY_BYTES_A_SECOND) + BODY_SECONDS

    async def _drain(self) -> None:
        """Many clients read their answer only once they have sent all, so let them."""
        end = trio.current_time() + _LINGER_SECONDS
        while self._has_more and not self._gave_up:
            with trio.move_on_at(min(end, self._deadline())) as patience:
                await self._next()
            self._gave_up = patience.cancelled_caught or trio.current_time() >= end

    async def _next(self) -> Message:
        message = await self._receive()
        self._size += len(message.get("body", b""))
        self._has_more = message.get("more_body", False)
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            if self._is_proxied:  # After an early answer, Caddy cuts off a client that sends on.
                await self._drain()
            headers = MutableHeaders(scope=message)
            for name, value in _HEADERS.items():
                headers.setdefault(name, value)
            if self._has_more:
                headers["Connection"] = "close"
            await self._send(message)
        else:
            await self._send({**message, "more_body": True})

    async def finish(self) -> None:
        await self._drain()
        # Hypercorn ends an answer by queueing a message for us, and hangs if the queue is full.
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._discard)
            await self._send({"type": "http.response.body"})
            nursery.cancel_scope.cancel()

    async def _discard(self) -> None:
        while True:
            await self._receive()
