"""Ladders, tournaments, their participants and their schedules."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields
from hashlib import sha256
from typing import Any

from sqlmodel import Session, col, insert, select

from arena.errors import InvalidInput, NotFound
from arena.model.entrants import Person
from arena.model.history import (
    ENTRY_SEAL,
    MARKS,
    PRACTICE,
    TOPS_UP,
    Ladder,
    Slot,
    Tournament,
    block_and_rotation,
    tournament_serials,
)
from arena.model.match import MatchConfig
from arena.model.participants import Participant
from arena.store.database import Database, canonical
from arena.store.schema import IncidentRow, LadderRow, ParticipantRow, TournamentRow
from arena_protocol.games.base import Objective
from arena_protocol.options import resolve_limits

_PAGE = 500
_ENTERED = (
    "SELECT name, owner, alias, members, status, version_id, hash, reason, sample, retired, "
    "submitted, deadline, late, late_left_out FROM participant WHERE tournament_id = ? "
    "ORDER BY number"
)
"""What an entry seal covers. It is a stored format, so no migration may alter these columns."""


def _ladder(row: LadderRow, package: str = "") -> Ladder:
    """It loads no game, since this one may no longer be installed."""
    options, limits = json.loads(row.options), resolve_limits(json.loads(row.limits))
    objective: Objective = "score" if row.objective == "score" else "place"
    config = MatchConfig(row.game, options, limits, row.rules_version, package, objective)
    return Ladder(row.id, config)


def _tournament(row: TournamentRow, ladder: LadderRow) -> Tournament:
    facts = row.model_dump(exclude={"ladder_id", "plan", "played"})
    plan = json.loads(row.plan)
    return Tournament(ladder=_ladder(ladder, plan.get("package", "")), plan=plan, **facts)


def _entry_seal(seed: str, plan: dict[str, Any], entered: Iterable[Any]) -> str:
    """With the seed in it, a published digest confirms no guess at who entered."""
    terms = [plan.get(key) for key in (TOPS_UP, PRACTICE, MARKS)]
    return sha256(json.dumps([seed, terms, *map(tuple, entered)]).encode()).hexdigest()


def _dump_members(members: Iterable[Person]) -> str:
    """The roster's columns keep their order."""
    return json.dumps(list(map(asdict, members)), default=sorted)


def _load_members(text: str) -> tuple[Person, ...]:
    def person(facts: dict[str, Any]) -> Person:
        for key in ("ids", "by_name"):
            facts[key] = frozenset(map(tuple, facts.get(key, ())))
        return Person(**facts)

    return tuple(map(person, json.loads(text)))


def ensure_ladder(session: Session, config: MatchConfig) -> LadderRow:
    identity: dict[str, Any] = {
        "game": config.game_name,
        "rules_version": config.rules_version,
        "options": canonical(config.options),
        "limits": canonical(config.limits),
    }
    row = session.exec(select(LadderRow).filter_by(**identity)).first() or LadderRow(**identity)
    row.objective = row.objective or config.objective
    session.add(row)
    session.flush()
    return row


def _insert_slots(sqlite: sqlite3.Connection, tournament_id: int, slots: Iterable[Slot]) -> None:
    sqlite.executemany(
        "INSERT INTO block (tournament_id, number, batch, versions, size, rated, done) "
        "VALUES (?, ?, ?, ?, ?, ?, 0)",
        (
            (tournament_id, s.number, s.batch, canonical(s.versions), len(s.versions), s.rated)
            for s in slots
        ),
    )


class Tournaments:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Tournament]:
        """In the order in which they last played, the latest last."""
        query = select(TournamentRow, LadderRow).join(LadderRow).order_by(col(TournamentRow.played))
        with self._database.session() as session:
            return [_tournament(*pair) for pair in session.exec(query)]

    def get(self, tournament_id: int) -> Tournament:
        for tournament in self.all():
            if tournament.id == tournament_id:
                return tournament
        raise NotFound(f"There is no tournament {tournament_id}. `arena tournaments` lists them.")

    def ladders(self) -> dict[int, Ladder]:
        """Every ladder, also one that only an unrated match has used."""
        with self._database.session() as session:
            ladders = {row.id: _ladder(row) for row in session.exec(select(LadderRow))}
        return ladders | {each.ladder.id: each.ladder for each in self.all()}

    def create(
        self,
        config: MatchConfig,
        seed: str,
        *,
        seed_chosen: bool,
        seed_hash: str,
        plan: dict[str, Any],
        slots: Iterable[Slot],
        participants: Iterable[Participant] = (),
    ) -> Tournament:
        """Store a tournament, its participants and its schedule, together or not at all."""
        with self._database.session(write=True) as session:
            ladder = ensure_ladder(session, config)
            same = select(TournamentRow.id).filter_by(ladder_id=ladder.id, seed=seed)
            if (earlier := session.exec(same).first()) is not None:
                raise InvalidInput(
                    f"Tournament {earlier} has already used the seed {seed!r} on this ladder, and "
                    "the same deals would count twice. Choose another, or leave --seed out."
                )
            row = TournamentRow(
                ladder_id=ladder.id,
                seed=seed,
                seed_chosen=seed_chosen,
                seed_hash=seed_hash,
                plan=canonical(plan),
                created=time.time(),
                played=time.time(),
            )
            session.add(row)
            session.flush()
            sqlite = session.connection().connection.driver_connection
            assert sqlite is not None
            _insert_slots(sqlite, row.id, slots)
            if people := [
                dict(
                    vars(each), tournament_id=row.id, number=n, members=_dump_members(each.members)
                )
                for n, each in enumerate(participants)
            ]:
                session.connection().execute(insert(ParticipantRow), people)
            seal = _entry_seal(seed, plan, sqlite.execute(_ENTERED, (row.id,)))
            row.plan = canonical(plan | {ENTRY_SEAL: seal})
            return _tournament(row, ladder)

    def entry_seal(self, tournament: Tournament) -> str:
        """Of what is stored now."""
        entered = self._database.rows(_ENTERED, tournament.id)
        return _entry_seal(tournament.seed, tournament.plan, entered)

    def participants(self, tournament_id: int) -> list[Participant]:
        """A top-up has only those whom it adds or amends, and a live ladder has none."""
        columns = (getattr(ParticipantRow, each.name) for each in fields(Participant))
        query = select(*columns).where(ParticipantRow.tournament_id == tournament_id)
        with self._database.session() as session:
            rows = [row._asdict() for row in session.exec(query.order_by(ParticipantRow.number))]
        return [Participant(**row | {"members": _load_members(row["members"])}) for row in rows]

    def extend(self, tournament_id: int, slots: Iterable[Slot]) -> None:
        with self._database.bulk_write() as sqlite:
            _insert_slots(sqlite, tournament_id, slots)

    def slots(self, tournament_id: int, *, pending: bool = False, start: int = 0) -> Iterator[Slot]:
        """The schedule in order, read a page at a time."""
        while page := self._database.rows(
            "SELECT number, batch, versions, rated, done, size FROM block "
            "WHERE tournament_id = ? AND number >= ? AND done <= ? ORDER BY number LIMIT ?",
            *(tournament_id, start, not pending, _PAGE),
        ):
            for number, batch, versions, rated, done, size in page:
                seated = tuple(json.loads(versions))
                yield Slot(number, batch, seated, bool(rated), bool(done), size == 0)
            start = page[-1][0] + 1

    def next_slot(self, tournament_id: int) -> tuple[int, int]:
        """The block and batch numbers that come after the stored schedule."""
        last = self._database.rows(
            "SELECT number + 1, batch + 1 FROM block WHERE tournament_id = ? "
            "ORDER BY number DESC LIMIT 1",
            tournament_id,
        )
        return (last[0][0], last[0][1]) if last else (0, 0)

    def progress(self, tournament_id: int) -> tuple[int, int]:
        """Matches played, and matches scheduled."""
        ((played, scheduled),) = self._database.rows(
            "SELECT total(size * done), total(size) FROM block WHERE tournament_id = ?",
            tournament_id,
        )
        return int(played), int(scheduled)

    def digest(self, tournament_id: int) -> str:
        """A hash of the entry seal, and of each match's place, seal, and whether it is rated."""
        digest = sha256(b"arena results 1\n")
        ((plan,),) = self._database.rows("SELECT plan FROM tournament WHERE id = ?", tournament_id)
        digest.update(str(json.loads(plan).get(ENTRY_SEAL, "")).encode())
        first, last = tournament_serials(tournament_id)
        while page := self._database.rows(
            "SELECT position, rated, hex(seal) FROM match WHERE position BETWEEN ? AND ? "
            "ORDER BY position LIMIT ?",
            *(first, last, _PAGE),
        ):
            for serial, rated, seal in page:
                block, rotation = block_and_rotation(serial)
                digest.update(f"{block} {rotation} {rated} {seal}\n".encode())
            first = page[-1][0] + 1
        return digest.hexdigest()

    def finish(self, tournament_id: int, plan: dict[str, Any] | None = None) -> None:
        """End it for good, dropping whatever was not played. `plan` replaces the stored one."""
        with self._database.session(write=True) as session:
            digest = self.digest(tournament_id)
            session.connection().exec_driver_sql(
                "DELETE FROM block WHERE tournament_id = ? AND NOT done", (tournament_id,)
            )
            row = session.get_one(TournamentRow, tournament_id)
            row.digest = digest
            if plan is not None:
                row.plan = canonical(plan)

    def log_incident(self, tournament_id: int, block: int, message: str) -> None:
        row = IncidentRow(
            tournament_id=tournament_id, block=block, message=message, created=time.time()
        )
        with self._database.session(write=True) as session:
            session.add(row)

    def incidents(self, tournament_id: int) -> list[tuple[int, str]]:
        """The block and message of each host failure."""
        query = select(IncidentRow).filter_by(tournament_id=tournament_id)
        with self._database.session() as session:
            return [(row.block, row.message) for row in session.exec(query)]
