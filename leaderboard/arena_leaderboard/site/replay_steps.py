"""A match as the steps that the viewer shows, for each watcher and lens."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple, TypedDict

from arena_leaderboard.games import load_drawing, load_stage
from arena_leaderboard.games.base import Audience
from arena_leaderboard.site.json_delta import DeltaPool
from arena_leaderboard.text import short_names
from arena_leaderboard.watching import (
    UNSEEN,
    Aside,
    Lineup,
    Moves,
    audience_for,
    check_watcher,
    private_asides,
)
from arena_protocol.games.base import OBSERVER, Data
from arena_protocol.match import Match
from arena_protocol.record import Record
from arena_protocol.replay import final_scores, restore, walk

AFTERWARDS = "The table afterwards."
_NAME_WIDTH = 24


class Step(TypedDict):
    """A move, or a part of one: each scene ends a step.

    Published addresses count these parts, so a move must keep the steps that it has.
    """

    move: int
    chapter: str
    lines: list[str]
    details: list[str]
    """The rest of the lines, which say in words what the scene shows. At the end, the summary."""
    quiet: bool
    """It only returns to the table after a scene, so the log need not list it."""
    faults: list[str]
    asides: list[Aside]
    stand_ins: list[int]
    standings: Mapping[str, Sequence[float]]
    table: Data
    scene: Data | None
    """Shown in place of the table, as is `report`."""
    report: Data | None


def packed_steps(record: Record, only_seat: int | None = None) -> dict[str, Any]:
    """Raises RecordError if the record does not follow the rules, or OptionError for a bad seat.

    `tracks` is by lens, then in the order of `watchers`. With `only_seat`, nothing in the result
    comes from what that seat did not know.
    """
    watchers = [OBSERVER, *range(len(record["seats"]))] if only_seat is None else [only_seat]
    check_watcher(record, watchers[0])
    audiences = [short_audience(record, lens) for lens in load_drawing(record["game"]).lenses]
    pool = DeltaPool()
    lenses = [_Lens(record, watchers, audience, pool) for audience in audiences]
    match = restore(record)
    # All tracks advance together, so that the match is played once and equal news is told once.
    for number, sights in enumerate(_sights(record, match, watchers)):
        for lens in lenses:
            lens.add_move(number, sights)
        pool.forget()
    views = [match.state.view(seat) for seat in watchers]
    return {
        "names": audiences[0].names,
        "watchers": watchers,
        "result": _result(Lineup(record, audiences[0]), match, watchers[0]),
        "tracks": {
            audience.lens: lens.finished(number + 1, views)
            for audience, lens in zip(audiences, lenses, strict=True)
        },
        "values": pool.values,
        "edits": pool.deltas,
    }


def short_audience(record: Record, lens: str | None) -> Audience:
    audience = audience_for(record, lens)
    return replace(audience, names=short_names(audience.names, _NAME_WIDTH))


def _result(lineup: Lineup, match: Match, watcher: int) -> Data:
    at_the_table = match.state.ranks()
    return {
        "scores": lineup.scores(final_scores(match, watcher)),
        "order": sorted(range(len(at_the_table)), key=at_the_table.__getitem__),
        "winners": lineup.winners(),
        "faults": [
            {"seat": seat, "move": fault.number, "when": fault.when, "text": lineup.mishap(fault)}
            for seat, fault in lineup.faults.items()
        ],
        "caveat": lineup.caveat(),
    }


class _Sight(NamedTuple):
    """What one watcher has after a move."""

    view: Data
    events: Sequence[Data]
    hidden: object
    """See `Stage.hidden`."""


def _sights(record: Record, match: Match, watchers: Sequence[int]) -> Iterator[list[_Sight]]:
    """At the set-up, and after each move."""
    stage, drawing = load_stage(record["game"]), load_drawing(record["game"])
    sights: list[_Sight] = []
    # `walk` pauses before each move, which is after the one before.
    for _ in chain(walk(record, match), [None]):
        before, sights = sights, []
        for index, seat in enumerate(watchers):
            events: Sequence[Data] = match.state.news(seat)
            is_shared = sights and before and before[index].hidden is not None
            if is_shared and not stage.reveals(events):
                sights.append(_Sight(sights[0].view, events, before[index].hidden))
            else:
                view = match.state.view(seat)
                events = drawing.retell(events, before[index].view if before else None, view)
                sights.append(_Sight(view, events, stage.hidden(view)))
        yield sights


class _Part(NamedTuple):
    """The events of a move up to a scene, or those after the last scene."""

    events: list[Data]
    lines: list[str]
    details: list[str]
    scene: Data | None


@dataclass
class _Track:
    seat: int
    asides: dict[int, list[Aside]]
    references: list[int] = field(default_factory=list)
    events: list[Data] = field(default_factory=list)
    last: Step | None = None
    is_alike: bool = False
    """Its last step is that of the first track, but for what is hidden."""


class _Lens:
    """Each watcher's track, through one lens."""

    def __init__(
        self, record: Record, watchers: Sequence[int], bots: Audience, pool: DeltaPool
    ) -> None:
        self._drawing, self._stage = load_drawing(record["game"]), load_stage(record["game"])
        self._lineup, self._pool = Lineup(record, bots), pool
        self._faults, self._moves = _faults(self._lineup), Moves(record, self._drawing)
        self._told: list[tuple[Data, list[str], Data | None]] = []
        """The events of this move so far, each with its words and its scene."""
        self._tracks = [_Track(seat, private_asides(record, seat, bots.names)) for seat in watchers]

    def add_move(self, number: int, sights: Sequence[_Sight]) -> None:
        audience = self._lineup.audience_at(number)
        self._told.clear()
        for track, sight in zip(self._tracks, sights, strict=True):
            track.events += sight.events
        first, first_sight = self._tracks[0], sights[0]
        before, start = first.last, len(first.references)
        parts = self._parts(first_sight.events, audience)
        table = self._stage.table(first_sight.view, first_sight.events, audience)
        opened = self._with_action(parts, number, first.seat, first_sight.events, audience)
        self._add_parts(first, number, first_sight.view, opened, table, audience)
        # An action that no event tells is not for every watcher.
        added = first.references[start:] if opened is parts else []
        for track, (view, events, hidden) in zip(self._tracks[1:], sights[1:], strict=True):
            same_news = events == first_sight.events
            if hidden is None:
                own = self._stage.table(view, events, audience)
            else:
                own = {**table, "hidden": hidden}
            was_alike = track.is_alike
            has_asides = number in first.asides or number in track.asides
            track.is_alike = hidden is not None and same_news and bool(added) and not has_asides
            if (
                was_alike
                and track.is_alike
                and _hidden(before) == first_sight.hidden
                and _hidden(track.last) == hidden
            ):
                # Most moves change the same things for everyone, and so are the same deltas.
                track.references += added
                track.last = first.last and {**first.last, "table": own}
            else:
                told = parts if same_news else self._parts(events, audience)
                told = self._with_action(told, number, track.seat, events, audience)
                self._add_parts(track, number, view, told, own, audience)

    def finished(self, end: int, views: Sequence[Data]) -> list[list[int]]:
        ending = _Part([], [f"The match is over. {self._lineup.winners()}"], [], None)
        audience = self._lineup.audience_at(end)
        for track, view in zip(self._tracks, views, strict=True):
            step = self._step(track, end, ending)
            step["chapter"] = "Result"
            step["report"] = self._stage.report(view, audience)
            step["details"] = self._drawing.summary(track.events, view, audience)
            self._add(track, step)
        return [track.references for track in self._tracks]

    def _parts(self, events: Sequence[Data], audience: Audience) -> list[_Part]:
        parts = [_Part([], [], [], None)]
        for event in events:
            part, (told, scene) = parts[-1], self._tell(event, audience)
            part.events.append(event)
            if scene:
                parts[-1] = _Part(part.events, part.lines + told[:1], told[1:], scene)
                parts.append(_Part([], [], [], None))
            else:
                part.lines.extend(told)
        return parts

    def _with_action(
        self, parts: list[_Part], number: int, seat: int, events: Sequence[Data], audience: Audience
    ) -> list[_Part]:
        first = parts[0]
        action = self._moves.untold(number, seat, events, bool(first.lines), audience)
        return [first._replace(lines=action + first.lines), *parts[1:]] if action else parts

    def _tell(self, event: Data, audience: Audience) -> tuple[list[str], Data | None]:
        for known, told, scene in self._told:
            if known is event or known == event:
                return told, scene
        told, scene = self._drawing.narrate(event, audience), self._stage.scene(event, audience)
        self._told.append((event, told, scene))
        return told, scene

    def _add_parts(
        self,
        track: _Track,
        number: int,
        view: Data,
        parts: Sequence[_Part],
        table: Data,
        audience: Audience,
    ) -> None:
        for index, part in enumerate(parts):
            step, then = self._step(track, number, part), view
            if part.scene is None:
                if number and not part.lines:
                    # A move that left no trace for this watcher stays out of its story.
                    if not (step["faults"] or step["asides"] or table != step["table"]):
                        return
                    step["lines"] = [UNSEEN if len(parts) == 1 else AFTERWARDS]
                    step["quiet"] = len(parts) > 1
                step["table"] = table
            else:
                later = [event for each in parts[index + 1 :] for event in each.events]
                so_far = track.events[: len(track.events) - len(later)]
                then = self._stage.view_at_scene(view, so_far, later)
            if part.scene is None or track.last is None:
                step["chapter"] = self._moves.chapter(view, number)
            step["standings"] = self._stage.standings(then, part.events, audience)
            self._add(track, step)

    def _step(self, track: _Track, move: int, part: _Part) -> Step:
        """With the chapter, standings and table of the step before."""
        last = track.last
        opens_move = last is None or last["move"] != move
        return {
            "move": move,
            "chapter": last["chapter"] if last else "",
            "lines": part.lines,
            "details": part.details,
            "quiet": False,
            "faults": self._faults.get(move, []) if opens_move else [],
            "asides": track.asides.get(move, []) if opens_move else [],
            "stand_ins": self._lineup.stand_ins(move),
            "standings": last["standings"] if last else {},
            "table": last["table"] if last else {},
            "scene": part.scene,
            "report": None,
        }

    def _add(self, track: _Track, step: Step) -> None:
        track.references.append(self._pool.change(track.last, step))
        track.last = step


def _hidden(step: Step | None) -> object:
    return step and step["table"].get("hidden")


def _faults(lineup: Lineup) -> dict[int, list[str]]:
    by_move: dict[int, list[str]] = {}
    for fault in lineup.faults.values():
        by_move.setdefault(fault.number, []).append(
            f"{lineup.mishap(fault)}, and is rated last. A stand-in plays on."
        )
    return by_move
