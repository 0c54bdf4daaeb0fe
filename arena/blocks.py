"""The unit of work: plain data in, records out. A local worker and a cluster run the same."""

from dataclasses import dataclass
from hashlib import blake2b
from time import monotonic
from typing import Self

from arena.packing import pack_record, unpack_record
from arena.sandbox.program import Program
from arena_protocol.games import load_game
from arena_protocol.games.base import Game
from arena_protocol.options import Limits, Options, resolve_limits
from arena_protocol.record import Player, Record


@dataclass(frozen=True)
class Rules:
    """What a ladder's matches have in common."""

    game_name: str
    options: Options
    limits: Limits

    @property
    def game(self) -> Game:
        return load_game(self.game_name)

    def describe(self) -> str:
        """The options, and whichever limits are not the defaults."""
        usual = resolve_limits({}).items()
        limits = [pair for pair in self.limits.items() if pair not in usual]
        return " ".join(f"{key}={value}" for key, value in [*sorted(self.options.items()), *limits])


@dataclass(frozen=True)
class Contender:
    """A bot that is ready to be seated."""

    player: Player
    program: Program
    version_id: int | None = None
    """None for a bot that is not on the roster."""


@dataclass(frozen=True)
class Pairing:
    id: str
    key: bytes
    """The source of all the match's chance."""
    seats: tuple[Contender, ...]


@dataclass(frozen=True)
class Block:
    number: int
    rules: Rules
    pairings: tuple[Pairing, ...]


@dataclass(frozen=True)
class SeatResult:
    rank: int
    fault: str | None
    moves: int
    thinking_ms: float
    start_ms: float
    peak_kb: int


@dataclass(frozen=True)
class Played:
    """One finished match."""

    packed: bytes
    seal: bytes
    seats: tuple[SeatResult, ...]
    seconds: float

    @classmethod
    def of(cls, record: Record, key: bytes, usage: list[tuple[float, int]], began: float) -> Self:
        """`usage` is each seat's start-up time and peak memory."""
        times: list[list[float]] = [[] for _ in usage]
        for played in record["rounds"]:
            for move in played["moves"]:
                times[move["seat"]].append(move["ms"])
        faults = [seat["fault"]["kind"] if seat["fault"] else None for seat in record["seats"]]
        seats = tuple(
            SeatResult(seat["rank"], fault, len(ms), sum(ms), *used)
            for seat, fault, ms, used in zip(record["seats"], faults, times, usage, strict=True)
        )
        packed = pack_record(record)
        return cls(packed, seal(packed, key), seats, monotonic() - began)

    @property
    def record(self) -> Record:
        return unpack_record(self.packed)

    @property
    def all_faulted(self) -> bool:
        return all(seat.fault for seat in self.seats)


def seal(packed: bytes, key: bytes) -> bytes:
    """Shows a change to the parts of a record that the rules cannot check, such as a fault."""
    return blake2b(packed, key=key, digest_size=16).digest()


def rotations(table: tuple[Contender, ...]) -> list[tuple[Contender, ...]]:
    return [table[shift:] + table[:shift] for shift in range(len(table))]
