"""What is to be played, and what came of it: plain data, for a local worker and a cluster alike."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Self, TypeVar

from arena.errors import NotInstalled
from arena.model.language_models import Allowances, Uses
from arena.model.misses import Miss
from arena.model.packing import unpack_record
from arena.model.values import Value
from arena.model.versions import PROCESSOR, PYTHON, Software
from arena.sandbox.program import Program
from arena_protocol.chance import seed_key
from arena_protocol.games import GameUnavailable, load_game
from arena_protocol.games.base import Game, Objective
from arena_protocol.games.registry import OWN_ENTRIES, game_names
from arena_protocol.match import Opening, match_id
from arena_protocol.options import Limits, Options, resolve, resolve_limits
from arena_protocol.record import FaultKind, Player, Record, move_number, seat_label

T = TypeVar("T")

DEFAULT_SEATS = 4
RULES_VERSION = "rules_version"
"""The setting that chooses it, beside a game's options."""


def usual_seats(game: Game, sizes: Sequence[int] = ()) -> int:
    """Of these table sizes, or else of all the game's, the nearest to the default."""
    playable = [size for size in sizes if size in game.seats] or game.seats
    return min(playable, key=lambda size: abs(size - DEFAULT_SEATS))


@dataclass(frozen=True)
class MatchConfig:
    """What a ladder's matches have in common."""

    game_name: str
    options: Options
    limits: Limits
    rules_version: int = 1
    package: str = field(default="", compare=False)
    """For a stored one: the plug-in that it was played with, and its version."""
    stored_objective: Objective = field(default="place", compare=False)
    """For a stored one: its objective when the game was last there to ask."""

    @property
    def game(self) -> Game:
        """Raises NotInstalled. The rest works without the game."""
        try:
            return load_game(self.game_name, self.rules_version)
        except GameUnavailable as error:
            raise NotInstalled(self._what_to_install(error)) from None

    def require_game(self) -> None:
        _ = self.game

    def _what_to_install(self, error: GameUnavailable) -> str:
        name = self.game_name
        if name.partition(":")[0] not in (*OWN_ENTRIES, *game_names()):
            package = self.package or "the package that has it"
            return f"The game {name} is not installed. Install {package}."
        if self.package:
            return f"{error} Its matches here were played with {self.package}. Install that."
        return str(error)

    @property
    def title(self) -> str:
        try:
            return load_game(self.game_name).title
        except GameUnavailable:
            return self.game_name

    @property
    def objective(self) -> Objective:
        try:
            return load_game(self.game_name, self.rules_version).objective
        except GameUnavailable:
            return self.stored_objective

    @property
    def changed_objective(self) -> bool:
        """For a stored one. What its faults scored may then follow the other objective."""
        return self.objective != self.stored_objective

    def resolved(self) -> Self:
        """With every option of the game, in the order in which bots get them."""
        return replace(self, options=resolve(self.game.options, self.options))

    def describe(self) -> str:
        """The rules if the game has had several, the options, and limits that are not defaults."""
        try:
            newest = load_game(self.game_name).rules_version
        except GameUnavailable:
            newest = 1
        rules = [(RULES_VERSION, self.rules_version)] * (max(newest, self.rules_version) > 1)
        usual = resolve_limits({}).items()
        limits = [pair for pair in self.limits.items() if pair not in usual]
        pairs = *rules, *sorted(self.options.items()), *limits
        return " ".join(f"{key}={value}" for key, value in pairs) or "default limits"


@dataclass(frozen=True)
class Contender:
    """A bot that is ready to be seated."""

    player: Player
    program: Program
    version_id: int | None = None
    """None for a guest: a bot that is not enrolled."""
    software: Software = field(default_factory=dict)
    """What it had at its try-out, and so is owed."""
    models: Uses = field(default_factory=dict)
    """Those that this version is known to ask."""

    @property
    def label(self) -> str:
        return seat_label(self.player)

    @property
    def watched(self) -> "Contender":
        """The same bot, for a try-out."""
        return replace(self, program=replace(self.program, watched=True))

    @property
    def packages(self) -> list[str]:
        return [name for name in self.software if name not in (PROCESSOR, PYTHON)]


PERSON = Contender({"bot": "human", "version": 0, "hash": "", "params": {}}, Program(folder=""))


@dataclass(frozen=True)
class MatchSpec:
    id: str
    key: bytes
    """The source of all the match's chance."""
    seats: tuple[Contender, ...]
    opening: Opening | None = None
    """In a tournament: the play up to a call that failed. It stands, or else a bot that is
    losing could get a new try by making a call fail."""


@dataclass(frozen=True)
class Block:
    number: int
    config: MatchConfig
    specs: tuple[MatchSpec, ...]
    survey: tuple[str, ...] = ()
    """For a try-out: the software to look for."""
    dry: bool = False
    """Only check that it could be played. There are then no results."""
    fast: bool = False
    """Play each table in one process, where its bots can. Only for trusted bots, and unrated."""
    rehearsal: bool = False
    """Only see who would ask a model. No call is made."""
    payer: str | None = None
    """The entrant whose allowance pays for every seat's calls. Else each seat's owner pays."""
    allowances: Allowances | None = None

    @property
    def contenders(self) -> list[Contender]:
        seated = {(bot.label, bot.program): bot for spec in self.specs for bot in spec.seats}
        return list(seated.values())

    def account(self, sentence: str, traceback: str) -> str:
        """Of a failure of the game."""
        table = ", ".join(bot.label for bot in self.contenders)
        return f"{sentence} At the table: {table}.\n{traceback}".rstrip()


@dataclass(frozen=True)
class SeatResult:
    rank: int
    fault: str | None
    moves: int
    thinking_ms: float
    start_ms: float
    peak_kb: int
    score: float = 0.0
    """The one that counts: see `counted_scores`."""
    missed: tuple[Miss, ...] = ()
    """If it was watched."""
    used_ms: float = 0.0
    """All the time that its own process used, also in a move that it never made, and at its end."""
    models: Uses = field(default_factory=dict)


@dataclass(frozen=True)
class MatchResult:
    """One finished match."""

    packed: bytes
    seal: bytes
    seats: tuple[SeatResult, ...]
    seconds: float
    line: int = 0
    """See `line_of`."""
    software: Software = field(default_factory=dict)
    """What was found of its block's survey."""
    warnings: tuple[str, ...] = ()

    def place(self, seat: int) -> float:
        """Tied seats split their places, so a draw is half a win. A fault is last, even so."""
        own = self.seats[seat]
        if own.fault:
            return len(self.seats)
        return own.rank + (sum(each.rank == own.rank for each in self.seats) - 1) / 2

    @property
    def record(self) -> Record:
        return unpack_record(self.packed)

    @property
    def moves(self) -> int:
        return sum(seat.moves for seat in self.seats)

    @property
    def all_faulted(self) -> bool:
        return all(seat.fault for seat in self.seats)


def seal(packed: bytes, key: bytes) -> bytes:
    """Shows a change to the parts of a record that the rules cannot check, such as a fault."""
    return blake2b(packed, key=key, digest_size=16).digest()


def rotations(table: tuple[T, ...]) -> list[tuple[T, ...]]:
    return [table[shift:] + table[:shift] for shift in range(len(table))]


def casual_spec(seed: str, seats: Sequence[Contender]) -> MatchSpec:
    """A match outside any tournament. A seed may be played twice, so the id is its own."""
    return MatchSpec(match_id(os.urandom(32)), seed_key(seed), tuple(seats))


@dataclass(frozen=True)
class Failure(Value):
    """A bot's fault, as people are shown it."""

    kind: FaultKind
    message: str
    move: int
    """As the replay numbers it, with 0 for start-up."""

    @property
    def _name(self) -> str:
        return f"{self.kind} at {f'move {self.move}' if self.move else 'start-up'}"

    def __str__(self) -> str:
        return f"{self._name}: {self.message}"


def logged_fault(record: Record, seat: int) -> Failure | None:
    fault = record["seats"][seat]["fault"]
    if fault is None:
        return None
    number = move_number(record, fault["round"], fault["move"])
    return Failure(fault["kind"], fault["message"], number)


def describe_fault(record: Record, seat: int) -> str | None:
    fault = logged_fault(record, seat)
    return str(fault) if fault else None
