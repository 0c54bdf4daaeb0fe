"""What one who watches a match is told beside the game's own words, in a terminal or on the web."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from arena_leaderboard.games import load_drawing
from arena_leaderboard.games.base import Audience, Drawing
from arena_leaderboard.games.outline import deed, in_words
from arena_leaderboard.text import listed
from arena_protocol.asking import Call
from arena_protocol.games import Game, load_game
from arena_protocol.games.base import OBSERVER, Data
from arena_protocol.options import OptionError, suggestion
from arena_protocol.record import FaultKind, Record, move_number, seat_label
from arena_protocol.scoring import counted_scores
from arena_protocol.text import printable

_MAX_NAME_CHARS = 100  # A record from a file may hold any name at all.
_SHORT_MESSAGE_CHARS = 160
_DEEDS: dict[FaultKind, str] = {
    "timeout": "ran out of time",
    "crash": "crashed",
    "illegal": "chose an illegal move",
    "protocol": "broke the protocol",
    "memory": "ran out of memory",
    "no_move": "named no move",
}
ONLY_CHAPTER = "Play"
UNSEEN = "Another seat moves."
"""Even which one may be a secret."""


def audience_for(record: Record, lens: str | None) -> Audience:
    """Reads only the record's game, options and rules version, and each seat's bot and version."""
    lenses = load_drawing(record["game"]).lenses
    chosen = lenses[0] if lens is None else lens.casefold()
    if chosen not in lenses:
        raise OptionError(
            f"Unknown lens {lens!r} for {record['game']}. Allowed: {', '.join(lenses)}."
            + suggestion(chosen, lenses)
        )
    labels = [printable(seat_label(seat)[:_MAX_NAME_CHARS]).strip() for seat in record["seats"]]
    numbered = [f"{label}#{seat}" for seat, label in enumerate(labels)]
    names = [
        label if label and labels.count(label) == 1 and label not in numbered else numbered[seat]
        for seat, label in enumerate(labels)
    ]
    return Audience(names, chosen, record["options"], record.get("rules_version", 1))


def check_watcher(record: Record, seat: int) -> None:
    players = len(record["seats"])
    if seat != OBSERVER and seat not in range(players):
        raise OptionError(f"This match has seats 0 to {players - 1}, not {seat}.")


def rules_label(game: Game) -> str:
    """What follows a game's title, if it has several versions of its rules."""
    return f" (rules {game.rules_version})" if load_game(game.name).earlier else ""


@dataclass(frozen=True)
class SeatFault:
    seat: int
    kind: FaultKind
    number: int
    """Of the first move that the bot did not make. 0 is start-up."""

    @property
    def when(self) -> str:
        return f"move {self.number}" if self.number else "start-up"


class Lineup:
    """Who really plays each seat, and the places that are rated.

    After a fault, a stand-in moves for the bot. What it does at the table is not the bot's doing.
    """

    def __init__(self, record: Record, audience: Audience) -> None:
        self.ranks = [seat["rank"] for seat in record["seats"]]
        self.faults = {
            seat: SeatFault(seat, fault["kind"], move_number(record, fault["round"], fault["move"]))
            for seat, entry in enumerate(record["seats"])
            if (fault := entry["fault"])
        }
        self._audience, self._record = audience, record
        self._moves = sum(len(played["moves"]) for played in record["rounds"])

    def stand_ins(self, number: int) -> list[int]:
        """The seats that a stand-in has taken over by this move."""
        played = min(number, self._moves)
        return [seat for seat, fault in self.faults.items() if fault.number <= played]

    def audience_at(self, number: int) -> Audience:
        if not (stand_ins := self.stand_ins(number)):
            return self._audience
        names = [
            f"stand-in for {name}" if seat in stand_ins else name
            for seat, name in enumerate(self._audience.names)
        ]
        return replace(self._audience, names=names)

    def winners(self) -> str:
        names = [
            name
            for seat, name in enumerate(self._audience.names)
            if self.ranks[seat] == 1 and seat not in self.faults
        ]
        if not names:
            return "Nobody won: every bot had a fault."
        if len(names) == len(self.ranks):
            return "It is a draw."
        return f"{listed(names)} {'won' if len(names) == 1 else 'share first place'}."

    def scores(self, scores: Sequence[float]) -> list[str]:
        return [
            in_words(score) + " (stand-in)" * (seat in self.faults)
            for seat, score in enumerate(scores)
        ]

    def mishap(self, fault: SeatFault) -> str:
        return f"{self._audience.names[fault.seat]} {_DEEDS[fault.kind]} at {fault.when}"

    def caveat(self) -> str:
        """Why the rated places may differ from those at the table. Empty if they cannot."""
        if not self.faults:
            return ""
        record = self._record
        if load_game(record["game"], record["rules_version"]).objective == "score":
            scores, names = counted_scores(record), self._audience.names
            counted = listed([f"{scores[seat]:g} for {names[seat]}" for seat in self.faults])
            return (
                "From a bot's fault on, it gets the game's lowest score, and a stand-in plays its "
                f"seat at random. What counts is {counted}."
            )
        return (
            "A bot with a fault is rated last. A stand-in plays its seat at random from then on, "
            "and the stand-in's place at the table counts for nobody."
        )


class Moves:
    """What a replay takes from the record's moves, where a game's own words are not enough."""

    def __init__(self, record: Record, drawing: Drawing) -> None:
        rounds = record["rounds"]
        self._drawing, self._has_rounds = drawing, len(rounds) > 1
        self._moves = [(n, move) for n, played in enumerate(rounds, 1) for move in played["moves"]]
        self._is_plain = type(drawing).narrate is Drawing.narrate

    def chapter(self, view: Data, number: int) -> str:
        """Of the view after so many moves."""
        if own := self._drawing.chapter(view):
            return own
        if not (self._has_rounds and self._moves):
            return ONLY_CHAPTER
        return f"Round {self._moves[min(number, len(self._moves) - 1)][0]}"

    def untold(
        self, number: int, watcher: int, events: Sequence[Data], is_told: bool, audience: Audience
    ) -> list[str]:
        """The move's action, if no event tells it. Only its own seat and the observer get it."""
        if not number or (is_told and not self._is_plain):
            return []
        _, move = self._moves[number - 1]
        seat = move["seat"]
        if watcher not in (OBSERVER, seat) or (is_told and _has_event(seat, events)):
            return []
        return [f"{audience.names[seat]}: {deed(move['action'])}"]


def _has_event(seat: int, events: Sequence[Data]) -> bool:
    return any(event.get("seat") == seat for event in events)


class Aside(NamedTuple):
    label: Literal["fault", "note", "stderr", "cause", "prompt", "reasoning", "answer", "error"]
    text: str
    """Printable, but for its line breaks."""


def private_asides(record: Record, watcher: int, names: Sequence[str]) -> dict[int, list[Aside]]:
    """Notes, calls, logs and fault messages, by the number of the move. A seat gets its own."""
    asides: dict[int, list[Aside]] = defaultdict(list)
    moves = dict(enumerate((move for played in record["rounds"] for move in played["moves"]), 1))
    for number, move in moves.items():
        if watcher in (OBSERVER, move["seat"]) and (note := move.get("note")):
            asides[number].append(Aside("note", printable(note, multiline=True)))
    for seat, entry in enumerate(record["seats"]):
        if watcher not in (OBSERVER, seat):
            continue
        shown: dict[tuple[str, str], int] = {}
        for call in entry.get("calls", ()):
            number = move_number(record, call["round"], call["move"])
            asides[number] += _call_asides(call, number, shown)
        for log in entry["stderr"]:
            number = move_number(record, log["round"], log["move"])
            is_mover = number in moves and moves[number]["seat"] == seat
            source = "" if is_mover else f"from {names[seat]}\n"
            asides[number].append(Aside("stderr", source + _output(log["text"])))
        if (fault := entry["fault"]) and fault["message"]:
            number = move_number(record, fault["round"], fault["move"])
            asides[number].append(Aside("cause", _output(fault["message"])))
    return dict(asides)


def _call_asides(call: Call, number: int, shown: dict[tuple[str, str], int]) -> Iterator[Aside]:
    """`shown` has the move at which each long message was first shown. It is not repeated."""
    lines = []
    for message in call["messages"]:
        role, text = message["role"], message["content"]
        if first := shown.get((role, text)):
            text = "(as above)" if first == number else f"(as at move {first})"
        elif len(text) > _SHORT_MESSAGE_CHARS:
            shown[role, text] = number
        lines.append(f"[{role}] {text}")
    yield Aside("prompt", _output("\n".join(lines)) or "(not kept)")
    if call["reasoning"]:
        yield Aside("reasoning", _output(call["reasoning"]))
    if call["text"]:
        yield Aside("answer", _output(call["text"]))
    if call["error"]:
        yield Aside("error", _output(f"{call['error']}: {call['message']}"))


def _output(text: str) -> str:
    return printable(text.rstrip("\r\n"), multiline=True)
