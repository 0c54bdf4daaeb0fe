"""The limits on connections, through real sockets, with the waits made short."""

import socket
import struct

import pytest
import trio
import trio.testing
from starlette.requests import Request
from starlette.responses import PlainTextResponse

from arena.live.contest import Refusal, TooLarge
from arena.live.web import connections

POST = b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 100000\r\n\r\n"
GET = b"GET /%s HTTP/1.1\r\nHost: x\r\n\r\n"


async def app(scope, receive, send):
    try:
        await Request(scope, receive).body()
        response = PlainTextResponse(bytes(50 * 2**20) if scope["path"] == "/big" else "fine")
    except Refusal as refusal:
        response = PlainTextResponse(str(refusal), 400)
    await response(scope, receive, send)


@pytest.fixture
async def connect(nursery, monkeypatch):
    for module, name in (
        (connections, "HEADER_SECONDS"),
        (connections, "SEND_SECONDS"),
        (connections, "BODY_SECONDS"),
    ):
        monkeypatch.setattr(module, name, 0.5)
    with connections.listen("127.0.0.1", 0) as listener:
        guarded = connections.Guard(app, lambda path: (10**6, TooLarge()))
        nursery.start_soon(connections.accept, listener, guarded)
        yield lambda: trio.open_tcp_stream(*listener.getsockname())


async def trickle(stream, start):
    """Sends a byte now and then, and returns all that comes back until the server hangs up."""
    answer = b""
    await stream.send_all(start)
    with trio.fail_after(30):
        try:
            while True:
                with trio.move_on_after(0.1) as silence:
                    if not (data := await stream.receive_some()):
                        return answer
                    answer += data
                if silence.cancelled_caught:
                    await stream.send_all(b"x")
        except trio.BrokenResourceError:
            return answer


async def test_headers_that_trickle_are_cut_off(connect):
    async with await connect() as stream:
        assert await trickle(stream, b"GET / HTTP/1.1\r\nHost: ") == b""


async def test_a_body_that_trickles_is_refused_with_the_reason(connect):
    async with await connect() as stream:
        answer = await trickle(stream, POST)
    assert answer.startswith(b"HTTP/1.1 400") and b"came too slowly" in answer


async def test_a_client_that_does_not_read_gives_up_its_place(connect, monkeypatch):
    async def ask():
        async with await connect() as stream:
            with trio.move_on_after(0.2):
                return await stream.receive_some()
            await stream.send_all(GET % b"")
            return await stream.receive_some()

    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 1)
    monkeypatch.setattr(connections, "SEND_SECONDS", 2)
    async with await connect() as idle:
        idle.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        await idle.send_all(GET % b"big")
        assert (await idle.receive_some(12)) == b"HTTP/1.1 200"
        assert (await ask()).startswith(b"HTTP/1.1 429")
        with trio.fail_after(30):
            while not (await ask()).startswith(b"HTTP/1.1 200"):
                await trio.sleep(0.1)


@pytest.mark.parametrize("resets", [False, True])
@pytest.mark.parametrize("sent", [b"", GET % b""])
async def test_a_client_that_has_left_gives_up_its_place(connect, monkeypatch, sent, resets):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 1)
    for _ in range(3):
        async with await connect() as stream:
            stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", resets, 0))
            await stream.send_all(sent)
            await trio.testing.wait_all_tasks_blocked(0.02)
        await trio.testing.wait_all_tasks_blocked(0.02)
    async with await connect() as stream:
        await stream.send_all(GET % b"")
        assert (await stream.receive_some()).startswith(b"HTTP/1.1 200")
