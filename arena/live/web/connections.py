"""Accepts connections, within limits, and hands each to Hypercorn.

Hypercorn's own loop has no limit on connections, waits for ever on a client that does not read,
and ends the whole server if one connection raises.
"""

import socket
from collections import Counter
from contextlib import suppress
from ipaddress import ip_address
from typing import Any, cast

import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from starlette.types import ASGIApp

from arena.errors import HostError

MAX_CONNECTIONS, MAX_PER_ADDRESS = 400, 200
HEADER_SECONDS = 10
SEND_SECONDS, _SEND_BYTES = 10, 64 * 1024
"""A client must take so much of an answer in that time."""
_FULL_BODY = b'{"error":"Too many connections. Try again in a moment."}'
_FULL = (
    b"HTTP/1.1 429 Too Many Requests\r\nContent-Type: application/json\r\nRetry-After: 5\r\n"
    b"Connection: close\r\nContent-Length: %d\r\n\r\n%s" % (len(_FULL_BODY), _FULL_BODY)
)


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


async def accept(listener: socket.socket, app: ASGIApp) -> None:
    config, open_now = Config(), Counter[str]()
    config.keep_alive_timeout = HEADER_SECONDS  # A connection is idle until its headers are whole.
    config.include_server_header, config.h2_max_concurrent_streams = False, 4
    config.loglevel = "WARNING"

    async def handle(stream: trio.SocketStream) -> None:
        # What one client does to its connection is its own affair.
        with suppress(Exception):
            address = stream.socket.getpeername()[0]
            # Through a proxy, everyone comes from this machine.
            is_greedy = open_now[address] >= MAX_PER_ADDRESS and not ip_address(address).is_loopback
            if is_greedy or open_now.total() >= MAX_CONNECTIONS:
                await _Impatient(stream).send_all(_FULL)
                return
            open_now.update([address])
            try:
                wrapped, client = ASGIWrapper(cast(Any, app)), _Impatient(stream)
                await TCPServer(wrapped, config, client.context, {}, cast(Any, client)).run()
            finally:
                open_now[address] -= 1
                if not open_now[address]:
                    del open_now[address]

    own = trio.socket.from_stdlib_socket(listener)
    await trio.serve_listeners(handle, [trio.SocketListener(own)])
