"""What a live contest stores, and the quick queries behind its pages."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, fields
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal

from arena.model.history import MatchSummary, SeatSummary
from arena.model.live import FAILED, TURNED_AWAY, UNTRIED, WAITING, BotFacts, Draw, Ticket
from arena.store.database import Database, canonical

_COLUMNS = ", ".join(f'"{each.name}"' for each in fields(Ticket))
_LAST = 2**63 - 1
_NOT_TAKEN = f"status IN ('{TURNED_AWAY}', '{FAILED}')"


class Live:
    def __init__(self, database: Database) -> None:
        self._database, self._rows = database, database.rows

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which is on the disk when it ends."""
        with self._database.session(write=True), self._database.bulk_write() as sqlite:
            yield sqlite

    def _execute(self, sql: str, *parameters: object) -> None:
        with self.writing() as sqlite:
            sqlite.execute(sql, parameters)

    def _value(self, sql: str, *parameters: object) -> Any:
        return next((row[0] for row in self._rows(sql, *parameters)), None)

    # Invites.

    def invite(self, key: str, token_hash: str, cookie_hash: str) -> None:
        self._execute("REPLACE INTO invite VALUES (?, ?, ?)", key, token_hash, cookie_hash)

    def invited(self) -> set[str]:
        return {key for (key,) in self._rows("SELECT key FROM invite")}

    def holder(
        self, column: Literal["token_hash", "cookie_hash"], digest: str
    ) -> tuple[str, str | None, str | None, str | None] | None:
        """The key of an invite, and its entrant's owner, name and alias, if there is one."""
        found = self._rows(
            "SELECT key, owner, name, alias FROM invite LEFT JOIN entrant USING (key) "
            f"WHERE {column} = ?",
            digest,
        )
        return found[0] if found else None

    def wished_aliases(self) -> dict[str, str]:
        return dict(self._rows("SELECT key, alias FROM entrant WHERE alias IS NOT NULL"))

    def wish_alias(self, key: str, alias: str) -> None:
        self._execute("UPDATE entrant SET alias = ? WHERE key = ?", alias, key)

    # Uploads.

    def add(self, ticket: Ticket) -> None:
        marks = ", ".join("?" * len(fields(Ticket)))
        self._execute(f"INSERT INTO ticket ({_COLUMNS}) VALUES ({marks})", *astuple(ticket))

    def add_not_taken(self, ticket: Ticket, most: int) -> None:
        """Its entrant keeps the latest so many of those, whatever any other entrant does."""
        with self.writing() as sqlite:
            self.add(ticket)
            sqlite.execute(
                "DELETE FROM ticket WHERE rowid IN (SELECT rowid FROM ticket "
                f"WHERE key = ? AND +{_NOT_TAKEN} ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                (ticket.key, most),
            )

    def update(self, ticket: Ticket) -> None:
        marks = ", ".join("?" * len(fields(Ticket)))
        statement = f"UPDATE ticket SET ({_COLUMNS}) = ({marks}) WHERE id = ?"
        self._execute(statement, *astuple(ticket), ticket.id)

    def _tickets(self, rest: str, *parameters: object) -> list[Ticket]:
        query = f"SELECT {_COLUMNS} FROM ticket {rest}"
        return [Ticket(*row) for row in self._rows(query, *parameters)]

    def ticket(self, key: str, id: str) -> Ticket | None:
        return next(iter(self._tickets("WHERE key = ? AND id = ?", key, id)), None)

    def tickets_of(self, key: str, most: int, skip: int = 0) -> list[Ticket]:
        """Newest first."""
        return self._tickets("WHERE key = ? ORDER BY rowid DESC LIMIT ? OFFSET ?", key, most, skip)

    def with_any_status(self, statuses: Collection[str], most: int, skip: int = 0) -> list[Ticket]:
        """Newest first."""
        chosen = "SELECT rowid FROM ticket WHERE status IN (SELECT value FROM json_each(?))"
        rest = f"WHERE rowid IN ({chosen} ORDER BY rowid DESC LIMIT ? OFFSET ?) ORDER BY rowid DESC"
        return self._tickets(rest, json.dumps([*statuses]), most, skip)

    def files_of(self, key: str) -> dict[int, str]:
        """The name of the file that each of an entrant's versions came in, by number."""
        query = "SELECT version, file FROM ticket WHERE key = ? AND +status IN ('new', 'updated')"
        return dict(self._rows(query, key))

    def with_status(self, status: str, most: int = -1) -> list[Ticket]:
        """The latest so many, oldest first."""
        return self._tickets("WHERE status = ? ORDER BY rowid DESC LIMIT ?", status, most)[::-1]

    def ahead_of(self, id: str) -> int:
        query = (
            "SELECT count(*) FROM ticket WHERE status = ? "
            "AND rowid < (SELECT rowid FROM ticket WHERE id = ?)"
        )
        return int(self._value(query, WAITING, id))

    def is_waiting(self, key: str) -> bool:
        return bool(self._value("SELECT 1 FROM ticket WHERE key = ? AND status = ?", key, WAITING))

    def taken_since(self, key: str, since: float) -> list[Ticket]:
        """An entrant's uploads that were taken in since then, or still wait. Oldest first."""
        rest = f"WHERE key = ? AND NOT {_NOT_TAKEN} AND (received > ? OR status = ?)"
        return self._tickets(f"{rest} ORDER BY received", key, since, WAITING)

    def stored_bytes(self, key: str) -> int:
        sizes = "SELECT max(size) AS size FROM ticket WHERE key = ? GROUP BY coalesce(hash, id)"
        return int(self._value(f"SELECT total(size) FROM ({sizes})", key))

    def try_again(self, most_tries: int) -> None:
        statement = "UPDATE ticket SET status = ?, reason = NULL WHERE status = ? AND tries < ?"
        self._execute(statement, WAITING, UNTRIED, most_tries)

    def forget_tries(self) -> None:
        self._execute("UPDATE ticket SET tries = 0 WHERE status IN (?, ?)", WAITING, UNTRIED)

    def failed_try_out(self, bot: str, hash: str) -> str | None:
        query = 'SELECT "match" FROM attempt WHERE bot = ? AND hash = ? ORDER BY created DESC'
        found: str | None = self._value(query, bot, hash)
        return found

    def is_try_out_of(self, key: str, match_id: str) -> bool:
        query = 'SELECT 1 FROM ticket WHERE key = ? AND "match" = ?'
        return bool(self._value(query, key, match_id))

    # Bots.

    def bots(self) -> dict[str, BotFacts]:
        rows = self._rows("SELECT name, owner, alias, disqualified FROM bot")
        return {row[0]: BotFacts(*row) for row in rows}

    def enrolments_of(self, game: str) -> dict[str, tuple[int, bool]]:
        """Each bot's current version's id, and whether it is retired."""
        rows = self._rows(
            "SELECT name, version_id, retired FROM enrolment JOIN bot ON bot.id = bot_id "
            "WHERE game = ?",
            game,
        )
        return {name: (version, bool(retired)) for name, version, retired in rows}

    def version_ids(self, bot: str) -> dict[int, int]:
        """By number."""
        query = "SELECT number, version.id FROM version JOIN bot ON bot.id = bot_id WHERE name = ?"
        return dict(self._rows(query, bot))

    def stamp(self, game: str) -> object:
        """Changes whenever a ranking or its names may have."""
        played = self._rows("SELECT count(*), count(digest), max(played) FROM tournament")
        return played, self.bots(), self.enrolments_of(game)

    # Tournaments.

    def replace_plan(self, tournament_id: int, plan: dict[str, Any]) -> None:
        self._execute("UPDATE tournament SET plan = ? WHERE id = ?", canonical(plan), tournament_id)

    def announce_final(self, seed: str, terms: dict[str, Any]) -> None:
        with self.writing() as sqlite:
            sqlite.execute("DELETE FROM final WHERE seed NOT IN (SELECT seed FROM tournament)")
            sqlite.execute("INSERT INTO final VALUES (?, ?, NULL)", (seed, canonical(terms)))

    def last_draw(self) -> Draw | None:
        for id, seed, terms, choice in self._rows(
            "SELECT min(id), seed, terms, choice FROM final JOIN tournament USING (seed) "
            "GROUP BY seed ORDER BY 1 DESC LIMIT 1"
        ):
            return Draw(id, seed, json.loads(terms or "null"), choice)
        return None

    def update_draw(self, draw: Draw) -> None:
        statement = "UPDATE final SET terms = ?, choice = ? WHERE seed = ?"
        self._execute(statement, canonical(draw.terms), draw.choice, draw.seed)

    # Failures of the host.

    def add_troubles(self, troubles: Iterable[tuple[float, str]], most: int) -> None:
        """One that comes again is counted, so that it cannot push the others out."""
        with self.writing() as sqlite:
            sqlite.executemany(
                "INSERT INTO trouble (last, message, times) VALUES (?, ?, 1) "
                "ON CONFLICT (message) DO UPDATE SET last = excluded.last, times = times + 1",
                troubles,
            )
            old = "SELECT rowid FROM trouble ORDER BY last DESC LIMIT -1 OFFSET ?"
            sqlite.execute(f"DELETE FROM trouble WHERE rowid IN ({old})", (most,))

    def failures(self, most: int, skip: int = 0) -> list[tuple[float, str, int]]:
        """Newest first: when each last happened, what, and how often."""
        query = (
            "SELECT last, message, times FROM trouble UNION ALL SELECT * FROM (SELECT created, "
            "printf('Tournament %d, block %d: %s', tournament_id, block, message), 1 "
            "FROM incident ORDER BY id DESC LIMIT ?) ORDER BY 1 DESC LIMIT ? OFFSET ?"
        )
        return self._rows(query, most + skip, most, skip)

    # Matches.

    def match(self, id: str) -> MatchSummary | None:
        """By its whole id, so that nobody can search for the ids of others."""
        found = self._rows("SELECT position FROM match WHERE id = ? LIMIT 1", id)
        return next(self._summaries(serial for (serial,) in found), None)

    def last_rated(self) -> int:
        """The serial number of the last rated match, or 0."""
        query = "SELECT position FROM match WHERE rated ORDER BY position DESC LIMIT 1"
        return int(self._value(query) or 0)

    def rated_after(self, serial: int) -> set[int]:
        """The ids of the versions in the rated matches that follow."""
        query = "SELECT DISTINCT version_id FROM match JOIN result USING (position)"
        return {id for (id,) in self._rows(f"{query} WHERE position > ? AND rated", serial)}

    def latest_matches(
        self,
        ladder_id: int,
        versions: Collection[int] | None,
        before: int | None,
        most: int,
        *,
        public: bool,
        faults: bool = False,
    ) -> list[MatchSummary]:
        """Of tournaments, newest first. A `public` one is rated, and seats no disqualified bot."""
        conditions = ["seat.position < ? AND ladder_id = ? AND tournament_id IS NOT NULL"]
        if versions is not None:
            conditions.append(f"seat.version_id IN ({_numbers(versions)})")
        if faults:
            conditions.append("seat.fault IS NOT NULL")
        if public:
            conditions.append(
                "rated AND NOT EXISTS (SELECT 1 FROM result AS other "
                "CROSS JOIN version ON version.id = other.version_id "
                "CROSS JOIN bot ON bot.id = bot_id "
                "WHERE other.position = seat.position AND disqualified IS NOT NULL)"
            )
        found = self._rows(
            "SELECT DISTINCT seat.position FROM result AS seat CROSS JOIN match USING (position) "
            f"WHERE {' AND '.join(conditions)} ORDER BY seat.position DESC LIMIT ?",
            *(before or _LAST, ladder_id, most),
        )
        return list(self._summaries(serial for (serial,) in found))

    def _summaries(self, serials: Iterable[int]) -> Iterator[MatchSummary]:
        rows = self._rows(
            "SELECT position, match.id, ladder_id, tournament_id, rated, "
            "coalesce(bot.name, guest), coalesce(number, 0), version_id, rank, fault, score "
            "FROM match JOIN result USING (position) LEFT JOIN version ON version.id = version_id "
            f"LEFT JOIN bot ON bot.id = bot_id WHERE position IN ({_numbers(serials)}) "
            "ORDER BY position DESC, seat"
        )
        for (serial, id, ladder, tournament, rated), seats in groupby(rows, itemgetter(slice(5))):
            summary = [SeatSummary(*seat[5:]) for seat in seats]
            yield MatchSummary(serial, id, ladder, tournament, bool(rated), summary)


def _numbers(numbers: Iterable[int]) -> str:
    return ",".join(str(int(number)) for number in numbers)
