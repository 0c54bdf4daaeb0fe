"""The stored form of a match record: moves in columns, as msgpack, deflated."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any, cast

import msgpack

from arena_protocol.columns import Columns
from arena_protocol.record import MAX_RECORD_BYTES, Record, RecordError

_PACKING = b"\x01"


def pack_columns(columns: Columns) -> bytes:
    pack, parts = msgpack.Packer().pack, (columns[:3], *columns[3:])
    deflate = zlib.compressobj(9, wbits=-15, memLevel=5)
    # A block for each column gives each its own code table.
    blocks = [deflate.compress(pack(part)) + deflate.flush(zlib.Z_BLOCK) for part in parts]
    return _PACKING + b"".join(blocks) + deflate.flush()


def line_of(columns: Columns) -> int:
    """A match's line of play: a hash of its moves, its chance and how it ended. It is stored.

    The key of a deal is left out, since it differs even where the game never draws from it.
    """
    rounds = [{**played, "deal_key": None} for played in columns.head["rounds"]]
    ends = [
        (seat["rank"], seat["fault"] and seat["fault"]["kind"]) for seat in columns.head["seats"]
    ]
    actions = b"".join(map(columns.actions.__getitem__, columns.chosen))
    digest = blake2b(msgpack.packb((rounds, ends)) + actions, digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


@contextmanager
def _undamaged() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, zlib.error) as error:
        raise RecordError(f"its stored form is damaged ({error})") from None


def unpack_columns(blob: bytes) -> Columns:
    with _undamaged():
        if blob[:1] != _PACKING:
            raise ValueError("unknown packing")
        unpacker = msgpack.Unpacker()
        unpacker.feed(zlib.decompressobj(wbits=-15).decompress(blob[1:], MAX_RECORD_BYTES))
        (head, actions, extras), seats, chosen, times = unpacker
    return Columns(head, actions, extras, seats, chosen, times)


def unpack_record(blob: bytes) -> Record:
    record, packed_actions, extras, seats, chosen, times = unpack_columns(blob)
    with _undamaged():
        actions = [msgpack.unpackb(action) for action in packed_actions]
        moves: list[dict[str, Any]] = [
            {"seat": seat, "action": actions[index], "ms": time / 100}
            for seat, index, time in zip(seats, chosen, times, strict=True)
        ]
        for position, extra in extras:
            moves[position].update(extra)
        for played in record["rounds"]:
            played["moves"], moves = moves[: played["moves"]], moves[played["moves"] :]
    return cast(Record, record)
