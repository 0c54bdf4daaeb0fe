"""What holds for every request: the headers of its answer, and limits on its body as it streams."""

from collections.abc import Callable
from math import inf

import trio
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.live.refusals import Refusal

BODY_SECONDS, BODY_BYTES_A_SECOND = 10, 20_000
"""A body may stall for so long, and after that long it must have kept up this rate."""
_LINGER_SECONDS = 30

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


class Guard:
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
        self._size, self._began, self._is_slow = 0, inf, False

    async def receive(self) -> Message:
        if self._declared > self._limit:
            raise self._too_large
        now = trio.current_time()
        self._began = min(self._began, now)
        with trio.move_on_at(
            min(now, self._began + self._size / BODY_BYTES_A_SECOND) + BODY_SECONDS
        ):
            message = await self._next()
            if self._size > self._limit:
                raise self._too_large
            return message
        self._is_slow = True
        raise Refusal(
            f"The request came too slowly. It may not stall for {BODY_SECONDS} s, or fall below "
            f"{BODY_BYTES_A_SECOND // 1000} kB a second."
        )

    async def _next(self) -> Message:
        message = await self._receive()
        self._size += len(message.get("body", b""))
        self._has_more = message.get("more_body", False)
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in _HEADERS.items():
                headers.setdefault(name, value)
            if self._has_more:
                headers["Connection"] = "close"
            await self._send(message)
        else:
            await self._send({**message, "more_body": True})

    async def finish(self) -> None:
        """The client has its answer. Many read it only once they have sent all, so let them."""
        with trio.move_on_after(0 if self._is_slow else _LINGER_SECONDS) as lingering:
            while self._has_more:
                with trio.move_on_after(BODY_SECONDS) as stall:
                    await self._next()
                if stall.cancelled_caught:
                    lingering.cancel()
        # Hypercorn ends an answer by queueing a message for us, and hangs if the queue is full.
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._discard)
            await self._send({"type": "http.response.body"})
            nursery.cancel_scope.cancel()

    async def _discard(self) -> None:
        while True:
            await self._receive()
