"""The page of one match, on a site or alone."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from statistics import fmean
from typing import Any

from arena_leaderboard.games import load_drawing
from arena_leaderboard.games.base import Audience
from arena_leaderboard.review import KindTotal, SeatReview
from arena_leaderboard.site.rendering import COMPACT, Renderer
from arena_leaderboard.site.replay_steps import packed_steps
from arena_leaderboard.watching import Lineup, audience_for
from arena_protocol.games import Game, load_game
from arena_protocol.games.origin import game_origin
from arena_protocol.record import Record, move_number

_CODE = (".py", ".html", ".js", ".css", ".svg")


@dataclass(frozen=True)
class Replay:
    record: Record
    stem: str = ""
    """Its path on a site, without the extension."""

    @cached_property
    def data(self) -> bytes:
        return json.dumps(self.record, separators=COMPACT).encode()

    @property
    def game(self) -> Game:
        return load_game(self.record["game"], self.record["rules_version"])

    @property
    def moves(self) -> int:
        return sum(len(played["moves"]) for played in self.record["rounds"])

    @property
    def order(self) -> list[int]:
        seats = self.record["seats"]
        return sorted(range(len(seats)), key=lambda seat: seats[seat]["rank"])

    def is_winner(self, seat: int) -> bool:
        ranks = [each["rank"] for each in self.record["seats"]]
        return ranks[seat] == 1 < max(ranks)

    def verdict(self, seat: int) -> str:
        """In place of a rank, if there are two seats."""
        if len(self.record["seats"]) > 2:
            return ""
        return "Won" if self.is_winner(seat) else "Lost" if self.is_winner(1 - seat) else "Draw"

    def seats(self, bot: str, version: int) -> bool:
        return any(
            (each["bot"], each["version"]) == (bot, version) for each in self.record["seats"]
        )


def standalone_page(
    record: Record, seat: int | None, lens: str | None, reviews: Sequence[SeatReview] = ()
) -> bytes:
    """It holds only what `seat` knew. Raises OptionError or RecordError."""
    return replay_page(Renderer(record["game"]), Replay(record), seat, lens, reviews)


def site_page(renderer: Renderer, replay: Replay, setting: object, earlier: bytes) -> bytes:
    """The `earlier` page, if it is whole and was made from the same things, or else a new one.

    `setting` is whatever else of the site shows on the page.
    """
    sources = _code_hash(replay.record["game"]) + ascii((replay.stem, setting)).encode()

    def sealed(page: bytes) -> bytes:
        seal = hashlib.sha256(sources + replay.data + page).hexdigest()
        return page + f"\n<!-- {seal} -->\n".encode()

    if earlier == sealed(earlier.rpartition(b"\n<!-- ")[0]):
        return earlier
    return sealed(replay_page(renderer, replay, None, None))


def replay_page(
    renderer: Renderer,
    replay: Replay,
    seat: int | None,
    lens: str | None,
    reviews: Sequence[SeatReview] = (),
) -> bytes:
    record = replay.record
    audience = audience_for(record, lens)
    drawing = load_drawing(record["game"])
    return renderer.page(
        "../",
        "replay.html",
        replay=replay,
        game=replay.game,
        options=record["options"],
        terms=drawing.terms(audience),
        only_seat=seat,
        steps=packed_steps(record, seat),
        review=PageReview(record, reviews, audience) if reviews else None,
        names=audience.names,
        lenses=sorted(drawing.lenses, key=lambda each: each != audience.lens),
    )


@cache
def _code_hash(game: str) -> bytes:
    """Of all the code that has a say in a page."""
    origin, drawing = game_origin(game), load_game(game).drawing.partition(".")[0]
    places = list(origin.paths)
    for name in {"arena_protocol", "arena_leaderboard", drawing} - {""}:
        module = import_module(name)
        places += map(Path, getattr(module, "__path__", [module.__file__]))
    found = {file for place in places for file in (place, *place.rglob("*"))}
    code = [file.read_bytes() for file in sorted(found) if file.suffix in _CODE and file.is_file()]
    return hashlib.sha256(b"".join([origin.version.encode(), *code])).digest()


@dataclass(frozen=True)
class PageReview:
    """What a page shows of a review: the mistakes, and the chances of winning."""

    record: Record
    seats: Sequence[SeatReview]
    audience: Audience

    def kinds(self, review: SeatReview) -> dict[str, list[KindTotal]]:
        """By lens."""
        drawing = load_drawing(self.record["game"])
        return {
            lens: review.by_kind(drawing, replace(self.audience, lens=lens))
            for lens in drawing.lenses
        }

    def mistakes(self, review: SeatReview) -> list[dict[str, Any]]:
        """`played` and `best` are by lens."""
        drawing, lineup = load_drawing(self.record["game"]), Lineup(self.record, self.audience)
        rows = []
        for verdict in review.mistakes:
            then, played, best = lineup.audience_at(verdict.number), {}, {}
            for lens in drawing.lenses:
                played[lens], best[lens] = verdict.in_words(drawing, replace(then, lens=lens))
            row = {"move": verdict.number, "played": played, "best": best, "cost": verdict.cost}
            rows.append({**row, "seat": review.seat, "loss": verdict.loss, "unit": review.unit})
        return rows

    def for_scripts(self) -> dict[str, Any]:
        """`chances` is by the value of the viewer's menu of seats."""
        chances = {str(review.seat): self._chances([review]) for review in self.seats}
        if len(self.seats) > 1:
            chances["all"] = self._chances(self.seats)
        mistakes = [row for review in self.seats for row in self.mistakes(review)]
        return {"mistakes": mistakes, "chances": chances}

    def _chances(self, reviews: Sequence[SeatReview]) -> list[list[int]]:
        """In per cent: at the set-up, and after each move. Several seats' estimates are averaged.

        The true cards would tell the future, since they hold the order of the deck.
        """
        record, lineup = self.record, Lineup(self.record, self.audience)
        rounds = range(len(record["rounds"]) + 1)
        *openings, end = (move_number(record, index, 0) for index in rounds)
        latest: dict[int, Sequence[float]] = {}
        chances, line = [1.0] * len(lineup.ranks), []
        for number in range(end - 1):
            if number in openings:
                latest.clear()
            latest |= {r.seat: r.chances[number] for r in reviews if number in r.chances}
            if latest:
                chances = list(map(fmean, zip(*latest.values(), strict=True)))
            line.append(_per_cent(chances, lineup.stand_ins(number)))
        return [*line, _per_cent([rank == 1 for rank in lineup.ranks], list(lineup.faults))]


def _per_cent(chances: Sequence[float], faulted: Sequence[int]) -> list[int]:
    """A bot with a fault cannot win, however well its stand-in does."""
    left = [0 if seat in faulted else chance + 1e-6 for seat, chance in enumerate(chances)]
    return [round(100 * chance / (sum(left) or 1)) for chance in left]
