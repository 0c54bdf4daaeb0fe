"""A record with its moves in columns, which is small, and quick to send and to sum."""

from itertools import compress
from operator import itemgetter
from typing import Any, NamedTuple

import msgpack

from arena_protocol.record import Record

_MOVE_COLUMNS = ("seat", "action", "ms")


class Columns(NamedTuple):
    head: dict[str, Any]
    """The record, in which each round's `moves` is only their number."""
    actions: list[bytes]
    """Each different one, packed."""
    extras: list[list[Any]]
    """For each move with more keys: its position, and those."""
    seats: list[int]
    chosen: list[int]
    """Indexes into `actions`."""
    times: list[int]
    """In hundredths of a millisecond."""


def to_columns(record: Record) -> Columns:
    moves = [move for played in record["rounds"] for move in played["moves"]]
    objects = list(map(itemgetter("action"), moves))
    # The rules hand out the same few action objects again and again.
    identities, pack = list(map(id, objects)), msgpack.Packer().pack
    actions: dict[bytes, int] = {}
    indexes = {
        identity: actions.setdefault(pack(action), len(actions))
        for identity, action in dict(zip(identities, objects, strict=True)).items()
    }
    unusual = compress(enumerate(moves), map(len(_MOVE_COLUMNS).__lt__, map(len, moves)))
    rounds = [{**played, "moves": len(played["moves"])} for played in record["rounds"]]
    return Columns(
        head={**record, "rounds": rounds},
        actions=list(actions),
        extras=[
            [position, {key: each for key, each in move.items() if key not in _MOVE_COLUMNS}]
            for position, move in unusual
        ],
        seats=list(map(itemgetter("seat"), moves)),
        chosen=list(map(indexes.__getitem__, identities)),
        times=[round(move["ms"] * 100) for move in moves],
    )
