from random import Random

import msgpack
import pytest

from arena_protocol.wire import (
    MAX_DEPTH,
    MAX_MESSAGE_BYTES,
    MAX_NOTE_CHARS,
    Decoder,
    WireError,
    read_answer,
    read_ready,
    whole_answer,
)


def any_value(rng, depth):
    size, sign = rng.choice([0, 1, 2, 3, 15, 16, 40]), rng.choice([-1, 1])
    if depth and rng.random() < 0.4:
        items = [any_value(rng, depth - 1) for _ in range(size % 20)]
        return rng.choice([items, {str(at): item for at, item in enumerate(items)}])
    whole = sign * 2 ** rng.randrange(64) - (sign > 0)
    return rng.choice(
        [None, sign > 0, whole, 2**64 - 1, rng.random(), "é" * size, rng.randbytes(size)]
    )


def any_message(rng):
    return {"k" * at: any_value(rng, 2) for at in range(rng.randrange(5))}


def decode(data, size=None):
    """Every message in `data`, which arrives in pieces of `size` bytes."""
    decoder, found = Decoder(), []
    size = size or len(data)
    for start in range(0, len(data), size):
        message = decoder.feed(data[start : start + size])
        while message is not None:
            found.append(message)
            message = decoder.feed(b"")
    return found


def outcome(data, size):
    try:
        return repr(decode(data, size))  # NaN equals nothing, but its text does.
    except WireError:
        return "refused"


def nested(depth):
    return b"\x81\xa1k" + b"\x91" * (depth - 1) + b"\x00"


def test_messages_come_out_as_they_went_in_however_they_are_cut():
    for rng in map(Random, range(80)):
        sent = [any_message(rng) for _ in range(rng.randint(1, 3))]
        data = b"".join(map(msgpack.packb, sent))
        assert decode(data) == decode(data, 1) == decode(data, rng.randint(2, 80)) == sent


def test_any_bytes_give_the_same_outcome_whole_and_byte_by_byte():
    rng = Random(0)
    for tag in range(256):
        data = b"\x81\xa1k" + bytes([tag]) + rng.randbytes(rng.choice([0, 1, 8, 90]))
        assert outcome(data, None) == outcome(data, 1)


def test_a_damaged_message_gives_the_same_outcome_whole_and_byte_by_byte():
    for rng in map(Random, range(160)):
        data = bytearray(msgpack.packb(any_message(rng)))
        data[rng.randrange(len(data))] = rng.randrange(256)
        assert outcome(bytes(data), None) == outcome(bytes(data), 1)


@pytest.mark.parametrize(
    "data, value",
    [
        (b"\xca\x3f\xc0\x00\x00", 1.5),
        (b"\xd3" + bytes(7) + b"\x07", 7),
        (b"\xda\x00\x01x", "x"),
        (b"\xdb\x00\x00\x00\x01x", "x"),
        (b"\xc5\x00\x01x", b"x"),
        (b"\xc6\x00\x00\x00\x01x", b"x"),
        (b"\xdd\x00\x00\x00\x01\x05", [5]),
        (b"\xde\x00\x01\xa1a\x05", {"a": 5}),
    ],
)
def test_encodings_wider_than_needed_are_welcome(data, value):
    assert decode(b"\xdf\x00\x00\x00\x01\xa1k" + data, 1) == [{"k": value}]


def test_a_part_of_a_message_is_pending():
    decoder, data = Decoder(), msgpack.packb({"type": "ready"})
    assert decoder.feed(data[:-1]) is None
    assert decoder.pending
    assert decoder.feed(data[-1:]) == {"type": "ready"}
    assert not decoder.pending


def test_printed_text_is_quoted():
    with pytest.raises(WireError, match=r"'thinking\.\.\.\\n'.*stderr"):
        decode(b"thinking...\n")


@pytest.mark.parametrize("header", [b"\xdb", b"\xc6", b"\xdd", b"\xdf"])
def test_an_oversized_message_is_refused_at_its_header(header):
    with pytest.raises(WireError, match="limit is 65,536"):
        decode(b"\x81\xa1k" + header + b"\xff\xff\xff\xff")


@pytest.mark.parametrize("size", [None, 1000])
def test_the_size_limit_is_exact(size):
    largest = msgpack.packb({"k": "x" * (MAX_MESSAGE_BYTES - 6)})
    assert len(largest) == MAX_MESSAGE_BYTES
    assert len(decode(largest * 2, size)) == 2
    with pytest.raises(WireError, match="limit"):
        decode(msgpack.packb({"k": "x" * (MAX_MESSAGE_BYTES - 5)}), size)


def test_a_stream_of_small_values_is_refused_at_the_size_limit():
    with pytest.raises(WireError, match="limit"):
        decode(b"\x81\xa1k\xdc\x10\x00" + msgpack.packb("x" * 30) * 2200, 4096)


@pytest.mark.parametrize("size", [None, 1])
def test_the_depth_limit_is_exact(size):
    assert len(decode(nested(MAX_DEPTH), size)) == 1
    with pytest.raises(WireError, match="deeper than the limit of 64"):
        decode(nested(MAX_DEPTH + 1)[:-1], size)


@pytest.mark.parametrize("size", [None, 1])
@pytest.mark.parametrize(
    "data",
    [
        b"\x81\xa1k\xc1",
        b"\x81\xa1k\xd4\x01\x00",
        b"\x81\xa1k\xc7\x00\x01",
        b"\x81\xa1k\xd6\xff\x00\x00\x00\x00",
        b"\x81\x01\x02",
        b"\x81\x90\x02",
        b"\x81\xa1k\xa1\xff",
    ],
    ids=["reserved", "extension", "empty extension", "timestamp", "int key", "list key", "utf-8"],
)
def test_what_the_protocol_does_not_use_is_refused(data, size):
    with pytest.raises(WireError):
        decode(data, size)


@pytest.mark.parametrize(
    "message, cause",
    [
        ({}, "expected type 'ready'"),
        ({"type": "ready", "protocol": 2}, "speaks protocol 2"),
        ({"type": "ready", "protocol": True}, "speaks protocol True"),
    ],
)
def test_a_bad_ready(message, cause):
    read_ready({"type": "ready", "unknown": 1})
    with pytest.raises(WireError, match=cause):
        read_ready(message)


@pytest.mark.parametrize(
    "message, cause",
    [
        ({"type": "ready", "id": 1, "action": {}}, "expected type 'action'"),
        ({"type": "action", "id": 1}, "an action"),
        ({"type": "action", "action": {}}, "id None"),
        ({"type": "action", "id": 2, "action": {}}, "expected id 1"),
        ({"type": "action", "id": True, "action": {}}, "id True"),
        ({"type": "action", "id": 1.0, "action": {}}, "id 1.0"),
        ({"type": "action", "id": 1, "action": {}, "note": 5}, "a note is text"),
    ],
)
def test_a_bad_answer(message, cause):
    with pytest.raises(WireError, match=cause):
        read_answer(message, 1)


def test_a_long_note_is_cut():
    answer = read_answer({"type": "action", "id": 1, "action": 7, "note": "é" * 999, "x": 0}, 1)
    assert answer == (7, "é" * MAX_NOTE_CHARS)


def test_only_exactly_one_move_is_a_whole_answer():
    move = msgpack.packb({"type": "action", "id": 1, "action": {"kind": "draw"}, "note": "hi"})
    assert whole_answer(move, 1) == ({"kind": "draw"}, "hi")
    others = [msgpack.packb({"type": kind, "id": 1}) for kind in ("no_move", "ask")]
    for output in (b"", move[:-1], move + b"\x81", move * 2, b"hello", *others):
        assert whole_answer(output, 1) is None
    assert whole_answer(move, 2) is None
