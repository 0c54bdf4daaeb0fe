"""A match as the steps that the viewer shows, for every seat and lens."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TypedDict

from arena_leaderboard.games import load_drawing, load_stage
from arena_leaderboard.games.base import Audience
from arena_leaderboard.site.json_delta import DeltaPool
from arena_leaderboard.terminal.audience import audience_for
from arena_protocol.games.base import OBSERVER, Data
from arena_protocol.record import Record, move_number
from arena_protocol.replay import Frame, frames


class Step(TypedDict):
    """A move, or a part of one: each scene ends a step."""

    move: int
    chapter: str
    lines: list[str]
    faults: list[str]
    table: Data
    scene: Data | None
    """Shown in place of the table, as is `report`."""
    report: Data | None


def packed_steps(record: Record) -> dict[str, Any]:
    """Raises RecordError if the record does not follow the rules.

    `tracks` is by lens, then by watcher: the observer first, then each seat.
    """
    audiences = [audience_for(record, lens) for lens in load_drawing(record["game"]).lenses]
    watched = [frames(record, seat) for seat in (OBSERVER, *range(len(record["seats"])))]
    pool = DeltaPool()
    tracks = {
        audience.lens: [pool.add(steps(record, seen, audience)) for seen in watched]
        for audience in audiences
    }
    names = audiences[0].names
    return {"names": names, "tracks": tracks, "values": pool.values, "edits": pool.deltas}


def steps(record: Record, seen: Sequence[Frame], audience: Audience) -> Iterator[Step]:
    drawing, stage = load_drawing(record["game"]), load_stage(record["game"])
    faults = _faults(record, audience)
    chapter = drawing.chapter(seen[0].view)
    table: Data = {}

    def step(move: int, lines: list[str], scene: Data | None = None) -> Step:
        return {
            "move": move,
            "chapter": chapter,
            "lines": lines,
            "faults": faults.pop(move, []),
            "table": table,
            "scene": scene,
            "report": None,
        }

    for frame in seen:
        lines: list[str] = []
        for event in frame.events:
            lines += drawing.narrate(event, audience)
            if scene := stage.scene(event, audience):
                yield step(frame.number, lines, scene)
                lines = []
        # A move that left no trace for this watcher stays out of its story.
        if lines or frame.number in faults or not frame.move:
            chapter = drawing.chapter(frame.view)
            table = stage.table(frame.view, frame.events, audience)
            yield step(frame.number, lines)
    chapter = "Result"
    ending = step(seen[-1].number + 1, ["The match is over."])
    ending["report"] = stage.report(seen[-1].view, audience)
    yield ending


def _faults(record: Record, audience: Audience) -> dict[int, list[str]]:
    by_move = defaultdict(list)
    for name, seat in zip(audience.names, record["seats"], strict=True):
        if fault := seat["fault"]:
            by_move[move_number(record, fault["round"], fault["move"])].append(
                f"Fault by {name}: {fault['kind']}. A stand-in plays on, and the seat ranks last."
            )
    return by_move
