"""The view of the seat to act, straight into msgpack.

To build a view and then pack it is a third of the referee's work. These are the same bytes.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, starmap
from typing import Any

import msgpack

from arena_protocol.games.startups.round import ALL_CARDS, NOBODY, Round
from arena_protocol.games.startups.types import COMPANIES, View


def _pack(value: Any) -> bytes:
    return bytes(msgpack.packb(value))


@lru_cache(maxsize=4096)
def _cards(*cards: int) -> bytes:
    return _pack([COMPANIES[card] for card in sorted(cards)])


@lru_cache(maxsize=4096)
def _chips(*seats: int) -> bytes:
    return _pack({COMPANIES[n]: None if seat == NOBODY else seat for n, seat in enumerate(seats)})


@lru_cache(maxsize=4096)
def _slot(card: int, coins: int) -> bytes:
    return _pack({"company": COMPANIES[card], "coins": coins})


_number = lru_cache(maxsize=4096)(_pack)
_PHASES = _pack("take"), _pack("place")
_TAKEN = *map(_pack, COMPANIES), _pack(None)  # NOBODY indexes the last.
_LIST_OF = [msgpack.Packer().pack_array_header(length) for length in range(len(ALL_CARDS))]
_SHARES = _pack(dict.fromkeys(COMPANIES)).replace(_pack(None), b"%c")


def template_of(view: View) -> bytes:
    """What holds for a whole round, with gaps for the rest. A number under 128 packs as itself."""
    players = len(view["coins"])
    gaps = dict.fromkeys(("seat", "to_act", "deck"), b"%c") | {"market": b"%b%b"}
    gaps |= dict.fromkeys(("phase", "hand", "chips", "taken", "stall"), b"%b")
    for key, each in (("coins", b"%c"), ("portfolios", _SHARES), ("known", b"%b")):
        gaps[key] = _LIST_OF[players] + each * players
    pack = msgpack.Packer().pack
    pairs = [
        pack(key) + (gaps.get(key) or pack(value).replace(b"%", b"%%"))
        for key, value in view.items()
    ]
    return b"".join([msgpack.Packer().pack_map_header(len(view)), *pairs])


def fill(template: bytes, table: Round, known: Sequence[Sequence[int]]) -> bytes:
    return template % (
        table.seat,
        table.seat,
        _PHASES[table.placing],
        _cards(*table.hands[table.seat]),
        len(table.deck),
        _LIST_OF[len(table.market)],
        b"".join(map(_slot, table.market, table.market_coins)),
        *table.coins,
        *chain(*table.portfolios),
        _chips(*table.chips),
        *starmap(_cards, known),
        _TAKEN[table.taken],
        _number(table.stall),
    )
