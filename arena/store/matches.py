"""Matches: their results, and their records."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from arena.errors import InvalidInput, NotFound
from arena.model.history import (
    MatchFilter,
    MatchSummary,
    SeatSummary,
    Tournament,
    tournament_serials,
)
from arena.model.match import Block, MatchConfig, MatchResult, MatchSpec
from arena.model.packing import unpack_record
from arena.model.repeats import Repeats, can_repeat
from arena.store.database import Database
from arena.store.tournaments import Tournaments, ensure_ladder
from arena_protocol.record import Record, RecordError, check_record

if TYPE_CHECKING:
    from arena.store.results import Seats
    from arena_leaderboard.results import Results

_PAGE = 2000
_LAST = 2**63 - 1


def _condition(which: MatchFilter) -> tuple[str, list[object]]:
    """A condition on the table `match`, with its parameters."""
    conditions, parameters = ["1"], list[object]()
    seat = []
    if which.versions is not None:
        ids = ",".join(str(int(id)) for id in which.versions)
        seat.append(f"(version_id IN ({ids}) OR guest = ?)")
        parameters.append(which.guest)
    if which.faults:
        seat.append("fault IS NOT NULL")
    if seat:
        conditions.append(
            "EXISTS (SELECT 1 FROM result "
            f"WHERE result.position = match.position AND {' AND '.join(seat)})"
        )
    for condition, value in (
        ("ladder_id IN (SELECT id FROM ladder WHERE game = ?)", which.game),
        ("ladder_id = ?", which.ladder_id),
        ("tournament_id = ?", which.tournament_id),
    ):
        if value is not None:
            conditions.append(condition)
            parameters.append(value)
    return " AND ".join(conditions), parameters


@dataclass(frozen=True)
class StoredRecord:
    packed: bytes | None
    seal: bytes
    seed: str | None


class _Page(NamedTuple):
    """A stored match is never changed or removed, so equal pages hold the same matches."""

    first: int
    last: int
    matches: int


@dataclass(frozen=True)
class _Read:
    ladder_id: int
    pages: dict[_Page, "Seats"]
    barred: list[int]
    results: "Results"


class Matches:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._last: _Read | None = None
        """A ladder is read again after each batch, and only its new pages cost time."""
        self._repeats = 0, list[_Page](), Repeats()
        """A ladder's id, the pages that were full when it was last read, and what they show."""

    def store_block(
        self,
        tournament: Tournament,
        block: Block,
        results: Sequence[MatchResult],
        *,
        rated: bool,
        seconds: float,
    ) -> None:
        """Store all of a block or none of it. `seconds` is the tournament's playing time so far."""
        with self._database.bulk_write() as sqlite:
            for rotation, (spec, played) in enumerate(zip(block.specs, results, strict=True)):
                serial = tournament.serial(block.number, rotation)
                counts = rated and not played.all_faulted
                facts = tournament.ladder.id, tournament.id, counts, played.seal, None, None
                _insert(sqlite, serial, spec, played, facts)
                sqlite.execute("DELETE FROM opening WHERE match_id = ?", (spec.id,))
            sqlite.execute(
                "UPDATE block SET done = 1 WHERE tournament_id = ? AND number = ?",
                (tournament.id, block.number),
            )
            sqlite.execute(
                "UPDATE tournament SET played = ?, seconds = ? WHERE id = ?",
                (time.time(), seconds, tournament.id),
            )

    def skip_blocks(self, tournament_id: int, numbers: Sequence[int]) -> None:
        with self._database.bulk_write() as sqlite:
            sqlite.executemany(
                "UPDATE block SET done = 1, size = 0 WHERE tournament_id = ? AND number = ?",
                [(tournament_id, number) for number in numbers],
            )

    def skipped(self, tournament_id: int) -> int:
        """The matches that were not played, since they would have been copies."""
        ((count,),) = self._database.rows(
            "SELECT total(json_array_length(versions)) FROM block "
            "WHERE tournament_id = ? AND size = 0",
            tournament_id,
        )
        return int(count)

    def store_casual(
        self, config: MatchConfig, seed: str, spec: MatchSpec, played: MatchResult
    ) -> None:
        """Store an unrated match from outside any tournament. Its key is `seed_key(seed)`."""
        with self._database.session(write=True) as session:
            ladder_id = ensure_ladder(session, config).id
        with self._database.bulk_write() as sqlite:
            latest, last = sqlite.execute(
                "SELECT (SELECT max(id) FROM tournament), (SELECT max(position) FROM match)"
            ).fetchone()
            serial = max(tournament_serials(latest or 0)[1], last or 0) + 1
            facts = ladder_id, None, False, played.seal, seed, time.time()
            _insert(sqlite, serial, spec, played, facts)

    def summaries(self, which: MatchFilter, *, last: int | None = None) -> Iterator[MatchSummary]:
        """In schedule order, read a page at a time. `last` keeps only so many from the end."""
        condition, parameters = _condition(which)
        start = 0
        if last is not None:
            skipped = self._database.rows(
                f"SELECT position FROM match WHERE {condition} "
                "ORDER BY position DESC LIMIT 1 OFFSET ?",
                *(*parameters, last),
            )
            start = skipped[0][0] + 1 if skipped else 0
        while rows := self._database.rows(
            "SELECT m.*, coalesce(bot.name, guest), coalesce(number, 0), version_id, rank, fault, "
            "score FROM (SELECT position, id, ladder_id, tournament_id, rated, line, moves "
            f"FROM match WHERE position >= ? AND {condition} ORDER BY position LIMIT ?) AS m "
            "LEFT JOIN result USING (position) LEFT JOIN version ON version.id = version_id "
            "LEFT JOIN bot ON bot.id = bot_id ORDER BY position, seat",
            *(start, *parameters, _PAGE),
        ):
            for head, seats in groupby(rows, itemgetter(slice(7))):
                serial, id, ladder, tournament, rated, line, moves = head
                summary = [SeatSummary(*seat[7:]) for seat in seats]
                yield MatchSummary(
                    serial, id, ladder, tournament, bool(rated), summary, line, moves
                )
            start = rows[-1][0] + 1

    def count(self, which: MatchFilter) -> int:
        condition, parameters = _condition(which)
        return int(
            self._database.rows(f"SELECT count(*) FROM match WHERE {condition}", *parameters)[0][0]
        )

    def find(self, prefix: str) -> int:
        """The serial number of the match whose id starts so."""
        text = prefix.strip().lower().encode(errors="replace").decode()
        found = self._database.rows(
            "SELECT position FROM match WHERE id >= ? AND id < ? LIMIT 2", text, text + "~"
        )
        if not found:
            raise NotFound(f"There is no match or file {prefix!r}. `arena matches` lists matches.")
        if len(found) > 1:
            raise InvalidInput(f"Several matches have an id that starts with {prefix!r}.")
        return int(found[0][0])

    def latest(self, which: MatchFilter) -> int | None:
        """The serial number of the last match of whatever was played most recently."""
        condition, parameters = _condition(which)
        found = self._database.rows(
            "SELECT position FROM (SELECT max(position) AS position, tournament_id, "
            f"max(created) AS created FROM match WHERE {condition} GROUP BY tournament_id) AS m "
            "LEFT JOIN tournament ON tournament.id = tournament_id "
            "ORDER BY coalesce(m.created, played) DESC LIMIT 1",
            *parameters,
        )
        return found[0][0] if found else None

    def stored(self, serial: int) -> StoredRecord:
        (row,) = self._database.rows(
            "SELECT packed, seal, seed FROM match LEFT JOIN record USING (position) "
            "WHERE position = ?",
            serial,
        )
        return StoredRecord(*row)

    def usage(self, serial: int) -> dict[int, dict[str, Any]]:
        """Of the seats that asked a model, as a record has it."""
        keys = "calls", "input_tokens", "output_tokens", "cost"
        query = f"SELECT seat, {', '.join(keys)} FROM usage WHERE position = ?"
        rows = self._database.rows(query, serial)
        return {seat: dict(zip(keys, values, strict=True)) for seat, *values in rows}

    def record(self, serial: int) -> Record:
        """Raises RecordError if it is damaged, and NotInstalled if its rules are not there."""
        packed = self.stored(serial).packed
        if packed is None:
            raise RecordError("its record is missing")
        try:
            return check_record(unpack_record(packed))
        except RecordError:
            ((id,),) = self._database.rows("SELECT ladder_id FROM match WHERE position = ?", serial)
            if ladder := Tournaments(self._database).ladders().get(id):
                ladder.config.require_game()
            raise

    def rated_count(self, ladder_id: int, tournament_id: int | None = None) -> int:
        first, last = tournament_serials(tournament_id) if tournament_id else (0, _LAST)
        ((count,),) = self._database.rows(
            "SELECT count(*) FROM match WHERE position BETWEEN ? AND ? AND ladder_id = ? AND rated",
            *(first, last, ladder_id),
        )
        return int(count)

    def repeats(self, ladder_id: int, last: int = _LAST) -> Repeats:
        """What a ladder's tournaments show of each seating, up to this serial number."""
        ladder = Tournaments(self._database).ladders().get(ladder_id)
        if not (ladder and can_repeat(ladder.config)):
            return Repeats()
        pages, (known_id, known, repeats) = list(self._pages(0, last)), self._repeats
        if known_id != ladder_id or pages[: len(known)] != known:
            known, repeats = [], Repeats()
        repeats = repeats.copy()
        for page in pages[len(known) :]:
            if page == pages[-1]:
                self._repeats = ladder_id, pages[:-1], repeats.copy()
            seats = _seats(page, f"ladder_id = {ladder_id} AND tournament_id AND line NOT NULL")
            rows = self._database.rows(f"SELECT position, line, moves, version_id {seats}")
            for (_, line, moves), seats_of_one in groupby(rows, itemgetter(slice(3))):
                repeats.add(tuple(seat[3] for seat in seats_of_one), line, moves)
        return repeats

    def results(self, ladder_id: int, *tournament_ids: int) -> "Results":
        """A ladder's rated results, or some tournaments'. With no news, the same object as before.

        The tables of disqualified bots are left out, and a repeated match is listed once.
        """
        from arena.store.results import read_seats, results_of, with_usage

        database, last = self._database, self._last
        spans = [tournament_serials(id) for id in sorted(tournament_ids)] or [(0, _LAST)]
        ladder = Tournaments(database).ladders().get(ladder_id)
        config, rated = ladder and ladder.config, f"ladder_id = {ladder_id} AND rated"
        pages = [page for span in spans for page in self._pages(*span)]
        query = (
            "SELECT version.id FROM version JOIN bot ON bot.id = bot_id WHERE disqualified NOT NULL"
        )
        barred = [id for (id,) in database.rows(query)]
        known = last.pages if last and last.ladder_id == ladder_id else {}
        if last and known and list(known) == pages and last.barred == barred:
            return last.results
        read = partial(read_seats, database, trust_faults=not (config and config.changed_objective))
        seats = {page: known.get(page) or read(_seats(page, rated)) for page in pages}
        within = " OR ".join(f"match.position BETWEEN {low} AND {high}" for low, high in spans)
        repeats = Repeats()
        query = f"SELECT count(line) > count(DISTINCT line) FROM match WHERE {rated} AND ({within})"
        if config and can_repeat(config) and database.rows(query)[0][0]:
            # Later tournaments are no evidence here, or they would change a finished result.
            repeats = self.repeats(ladder_id, spans[-1][1])
        # CROSS JOIN makes SQLite start from `usage`, which is small or empty.
        totals = database.rows(
            "SELECT version_id, total(calls), total(input_tokens), total(output_tokens), sum(cost) "
            "FROM usage CROSS JOIN result USING (position, seat) CROSS JOIN match USING (position) "
            f"WHERE {rated} AND ({within}) AND NOT EXISTS (SELECT 1 FROM result "
            "AS other WHERE other.position = usage.position AND other.version_id IN "
            f"({','.join(map(str, barred))})) GROUP BY version_id"
        )
        objective = config.objective if config else "place"
        results = with_usage(results_of(seats.values(), barred, objective, repeats), totals)
        self._last = _Read(ladder_id, seats, barred, results)
        return results

    def _pages(self, first: int, last: int) -> Iterator[_Page]:
        while True:
            ((end, count),) = self._database.rows(
                "SELECT max(position), count(*) FROM (SELECT position FROM match "
                "WHERE position BETWEEN ? AND ? ORDER BY position LIMIT ?)",
                *(first, last, _PAGE),
            )
            if not count:
                return
            yield _Page(first, end, count)
            first = end + 1


def _seats(page: _Page, condition: str) -> str:
    """A query without its columns, which has a row for each seat."""
    return (
        f"FROM match JOIN result USING (position) WHERE position BETWEEN {page.first} AND "
        f"{page.last} AND {condition} ORDER BY match.position, seat"
    )


def _insert(
    sqlite: sqlite3.Connection,
    serial: int,
    spec: MatchSpec,
    played: MatchResult,
    facts: tuple[object, ...],
) -> None:
    sqlite.execute(
        "INSERT INTO match (position, id, line, moves, ladder_id, tournament_id, rated, seal, "
        "seed, created) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (serial, spec.id, played.line, played.moves, *facts),
    )
    sqlite.execute("INSERT INTO record (position, packed) VALUES (?, ?)", (serial, played.packed))
    if any(seat.models for seat in played.seats):
        sqlite.executemany(
            "INSERT INTO usage (position, seat, calls, input_tokens, output_tokens, cost) "
            "VALUES (:position, :seat, :calls, :input_tokens, :output_tokens, :cost)",
            [
                {"position": serial, "seat": seat, **entry["usage"]}
                for seat, entry in enumerate(played.record["seats"])
                if "usage" in entry and entry["usage"]["calls"]
            ],
        )
    guests = [None if who.version_id else who.player["bot"] for who in spec.seats]
    sqlite.executemany(
        "INSERT INTO result (position, seat, version_id, guest, rank, fault, score) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        [
            (
                serial,
                seat,
                spec.seats[seat].version_id,
                guests[seat],
                result.rank,
                result.fault,
                result.score,
            )
            for seat, result in enumerate(played.seats)
        ],
    )
