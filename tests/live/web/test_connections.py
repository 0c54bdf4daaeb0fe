import pytest
import trio

from arena.live.web.connections import _Impatient


def test_an_answer_to_a_closing_connection_ends_in_an_error_that_hypercorn_expects():
    async def answer_while_closing():
        own, other = trio.socket.socketpair()
        with own, other:
            client = _Impatient(trio.SocketStream(own))
            async with trio.open_nursery() as tasks:
                tasks.start_soon(client.send_eof)
                with pytest.raises((trio.BrokenResourceError, trio.ClosedResourceError)):
                    await client.send_all(bytes(10_000_000))

    trio.run(answer_while_closing)
