"""One match without any I/O: its messages, clocks, faults and record.

The referee, the in-process API and replays all drive this class, so they cannot disagree.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self, cast

from arena_protocol.chance import Stream, bot_seed, derive
from arena_protocol.games.base import Data, Game, competition_ranks
from arena_protocol.guard import GuardedState
from arena_protocol.options import Limits, Options
from arena_protocol.record import (
    RECORD_FORMAT,
    START_UP,
    Fault,
    FaultKind,
    Move,
    Player,
    Record,
    RoundRecord,
    SeatRecord,
)
from arena_protocol.wire import PROTOCOL_VERSION


def match_id(key: bytes) -> str:
    return derive(key, "id")[:6].hex()


class Opening(NamedTuple):
    """What happened in a match before it was stopped."""

    actions: Sequence[Data] = ()
    faults: Sequence[tuple[int, Fault]] = ()
    """Each with its seat."""


class Match:
    def __init__(
        self,
        game: Game,
        options: Options,
        limits: Limits,
        state: GuardedState,
        seats: list[SeatRecord],
        key: bytes = b"",
    ) -> None:
        self.game, self.options, self.limits = game, options, limits
        self.state = state
        self.seats = seats
        self.banks = [float(limits["bank_ms"])] * len(seats)
        self._due_actions: list[Data] = []
        self.due_faults: list[tuple[int, Fault]] = []
        """These two are from an earlier try, and still to come. They overrule the seats."""
        self._key = key
        self._requests = [0] * len(seats)
        self._moves: list[list[Move]] = [[]]
        self._stand_ins: dict[int, Stream] = {}

    @classmethod
    def deal(
        cls, game: Game, options: Options, limits: Limits, players: Sequence[Player], key: bytes
    ) -> Self:
        blank = {"rank": 0, "fault": None}
        seats = [
            cast(SeatRecord, {**player, "seed": bot_seed(key, seat), **blank, "stderr": []})
            for seat, player in enumerate(players)
        ]
        state = GuardedState.deal(game, len(seats), options, derive(key, "deal"))
        return cls(game, options, limits, state, seats, key)

    @property
    def move_index(self) -> tuple[int, int]:
        """The round and move indexes of the decision now due."""
        return len(self._moves) - 1, len(self._moves[-1])

    def follow(self, opening: Opening) -> None:
        self._due_actions = list(opening.actions)
        self.due_faults = [(seat, fault) for seat, fault in opening.faults]

    def opening(self) -> Opening:
        """All that has happened, and what is still to come of an earlier try."""
        actions = [move["action"] for moves in self._moves for move in moves]
        faults = [(at, seat["fault"]) for at, seat in enumerate(self.seats) if seat["fault"]]
        return Opening(actions + self._due_actions, faults + self.due_faults)

    def repeat_faults(self) -> list[int]:
        """Gives out those that an earlier try had by now. Returns their seats."""
        now = [x for x in self.due_faults if (x[1]["round"], x[1]["move"]) <= self.move_index]
        for seat, fault in now:
            self.due_faults.remove((seat, fault))
            self.seats[seat]["fault"] = self.seats[seat]["fault"] or fault
        return [seat for seat, _ in now]

    def start_message(self, seat: int) -> dict[str, Any]:
        return {
            "type": "start",
            "protocol": PROTOCOL_VERSION,
            "game": self.game.name,
            "rules_version": self.game.rules_version,
            "seat": seat,
            "players": len(self.seats),
            "options": self.options,
            "limits": self.limits,
            "params": self.seats[seat]["params"],
            "seed": self.seats[seat]["seed"],
        }

    def act_message(self, seat: int, packed: bool = False) -> dict[str, Any]:
        """If `packed`, it is fit only for `pack_act`."""
        self._requests[seat] += 1
        view, events, legal = self.state.decision(seat, packed)
        return {
            "type": "act",
            "id": self._requests[seat],
            "view": view,
            "events": events,
            "legal": legal,
            "bank_ms": int(self.banks[seat]),
        }

    def end_message(self, seat: int) -> dict[str, Any]:
        return {"type": "end", "events": self.state.news(seat), "ranks": self.ranks()}

    def play(self, seat: int, action: object, ms: float, note: str | None = None) -> None:
        """Play an untrusted action. Raises IllegalAction, and then changes nothing."""
        move: Move = {"seat": seat, "action": self.state.check(action), "ms": ms}
        if self._due_actions and (earlier := self._due_actions.pop(0)) != move["action"]:
            move["action"], note = self.state.check(earlier), None
        if note:
            move["note"] = note
        if ms > self.limits["move_ms"]:
            self.banks[seat] = max(0.0, self.banks[seat] - (ms - self.limits["move_ms"]))
        self._apply(move)

    def stand_in_action(self, seat: int) -> Data:
        """Draw the next move of a faulted seat's stand-in."""
        if seat not in self._stand_ins:
            self._stand_ins[seat] = Stream(self._key, "stand-in", seat)
        skips, legal = self.game.stand_in_skips, self.state.legal()
        choices = [action for action in legal if action["kind"] not in skips] or legal
        return choices[self._stand_ins[seat].below(len(choices))]

    def play_stand_in(self, seat: int) -> None:
        action = self.stand_in_action(seat)
        if self._due_actions and self._due_actions.pop(0) != action:
            self._due_actions.clear()  # A new fault has taken the match elsewhere.
        self._apply({"seat": seat, "action": action, "ms": 0.0, "stand_in": True})

    def _apply(self, move: Move) -> None:
        self._moves[-1].append(move)
        self.state.apply(move["action"])
        if self.state.round == len(self._moves):
            self._moves.append([])

    def fault(self, seat: int, kind: FaultKind, message: str, *, at_start: bool = False) -> None:
        round_index, move = (0, START_UP) if at_start else self.move_index
        self.seats[seat]["fault"] = {
            "kind": kind,
            "message": message,
            "round": round_index,
            "move": move,
        }

    def ranks(self) -> list[int]:
        """Final places. Faulted seats tie, below all others."""
        last = len(self.seats) + 1
        places = zip(self.seats, self.state.ranks(), strict=True)
        return competition_ranks([last if seat["fault"] else place for seat, place in places])

    def record(self, sandbox: str) -> Record:
        for seat, rank in zip(self.seats, self.ranks(), strict=True):
            seat["rank"] = rank
        rounds = zip(self.state.outcome(), self._moves, strict=True)
        record: Record = {
            "format": RECORD_FORMAT,
            "id": match_id(self._key),
            "game": self.game.name,
            "rules_version": self.game.rules_version,
            "house_rules": self.game.house_rules,
            "options": self.options,
            "limits": self.limits,
            "sandbox": sandbox,
            "seats": self.seats,
            "rounds": [cast(RoundRecord, {**ending, "moves": moves}) for ending, moves in rounds],
        }
        if self.game.library:
            record["library"] = self.game.library
        return record
