"""The notes, logs and fault messages beside the moves. A seat is shown only its own."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from arena_protocol.games.base import OBSERVER
from arena_protocol.record import Record, move_number
from arena_protocol.text import printable


class Aside(NamedTuple):
    label: Literal["fault", "note", "stderr", "cause"]
    text: str
    """Printable, but for its line breaks."""


def private_asides(record: Record, watcher: int, names: Sequence[str]) -> dict[int, list[Aside]]:
    """By the number of the move."""
    asides: dict[int, list[Aside]] = defaultdict(list)
    moves = dict(enumerate((move for played in record["rounds"] for move in played["moves"]), 1))
    for number, move in moves.items():
        if watcher in (OBSERVER, move["seat"]) and (note := move.get("note")):
            asides[number].append(Aside("note", printable(note, multiline=True)))
    for seat, entry in enumerate(record["seats"]):
        if watcher not in (OBSERVER, seat):
            continue
        for log in entry["stderr"]:
            number = move_number(record, log["round"], log["move"])
            is_mover = number in moves and moves[number]["seat"] == seat
            source = "" if is_mover else f"from {names[seat]}\n"
            asides[number].append(Aside("stderr", source + _output(log["text"])))
        if (fault := entry["fault"]) and fault["message"]:
            number = move_number(record, fault["round"], fault["move"])
            asides[number].append(Aside("cause", _output(fault["message"])))
    return dict(asides)


def _output(text: str) -> str:
    return printable(text.rstrip("\r\n"), multiline=True)
