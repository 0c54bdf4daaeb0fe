"""The limits on connections, through real sockets, on a clock that only the test moves."""

import select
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
        response = PlainTextResponse(bytes(16 * 2**20) if scope["path"] == "/big" else "fine")
    except Refusal as refusal:
        response = PlainTextResponse(str(refusal), 400)
    await response(scope, receive, send)


@pytest.fixture
async def connect(nursery, mock_clock):
    with connections.listen("127.0.0.1", 0) as listener:
        guarded = connections.Guard(app, lambda path: (10**6, TooLarge()))
        nursery.start_soon(connections.accept, listener, guarded)
        yield lambda: trio.open_tcp_stream(*listener.getsockname())


def has_news(stream):
    return bool(select.select([stream.socket], [], [], 0)[0])


async def wait(clock, seconds):
    await trio.testing.wait_all_tasks_blocked(0.01)
    clock.jump(seconds)
    await trio.testing.wait_all_tasks_blocked(0.01)


async def trickle(stream, clock, start):
    """Sends a byte every 3 s, for longer than the limit. Returns all that came back."""
    await stream.send_all(start)
    for _ in range(3):
        await wait(clock, 3)
        await stream.send_all(b"x")
    await wait(clock, 0)
    assert not has_news(stream)
    await wait(clock, 3)
    return b"".join([data async for data in stream])


async def test_headers_that_trickle_are_cut_off(connect, mock_clock, monkeypatch):
    monkeypatch.setattr(connections, "_may_be_a_proxy", lambda address: False)
    async with await connect() as stream:
        assert await trickle(stream, mock_clock, b"GET / HTTP/1.1\r\nHost: ") == b""


async def test_a_body_that_trickles_is_refused_with_the_reason(connect, mock_clock):
    async with await connect() as stream:
        answer = await trickle(stream, mock_clock, POST)
    assert answer.startswith(b"HTTP/1.1 400") and b"came too slowly" in answer


async def test_a_client_that_does_not_read_gives_up_its_place(connect, mock_clock, monkeypatch):
    async def status():
        async with await connect() as stream:
            await wait(mock_clock, 0)
            if not has_news(stream):
                await stream.send_all(GET % b"")
            return await stream.receive_some(12)

    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 1)
    async with await connect() as idle:
        idle.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        await idle.send_all(GET % b"big")
        assert (await idle.receive_some(12)) == b"HTTP/1.1 200"
        await wait(mock_clock, 9)
        assert await status() == b"HTTP/1.1 429"
        await wait(mock_clock, 11)
        assert await status() == b"HTTP/1.1 200"


@pytest.mark.parametrize("resets", [False, True])
@pytest.mark.parametrize("sent", [b"", GET % b""])
async def test_a_client_that_has_left_gives_up_its_place(connect, monkeypatch, sent, resets):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 1)
    for _ in range(2):
        async with await connect() as stream:
            stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", resets, 0))
            await stream.send_all(sent)
            await trio.testing.wait_all_tasks_blocked(0.02)
        await trio.testing.wait_all_tasks_blocked(0.02)
    async with await connect() as stream:
        await stream.send_all(GET % b"")
        assert (await stream.receive_some()).startswith(b"HTTP/1.1 200")


def test_an_answer_to_a_closing_connection_ends_in_an_error_that_hypercorn_expects():
    async def answer_while_closing():
        own, other = trio.socket.socketpair()
        with own, other:
            client = connections._Impatient(trio.SocketStream(own))
            async with trio.open_nursery() as tasks:
                tasks.start_soon(client.send_eof)
                with pytest.raises((trio.BrokenResourceError, trio.ClosedResourceError)):
                    await client.send_all(bytes(10_000_000))

    trio.run(answer_while_closing)
