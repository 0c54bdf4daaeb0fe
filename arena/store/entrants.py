"""People, entrants, and the log of their uploads."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import count
from typing import Any

from sqlmodel import col, delete, insert, select

from arena.model.entrants import LIVE_UPLOAD, Attempt, Entrant, Person
from arena.model.names import name_key
from arena.store.database import Database, canonical
from arena.store.schema import AttemptRow, BotRow, EntrantRow, PersonRow, SourceRow, UploadRow


def _person(row: PersonRow) -> Person:
    facts: dict[str, Any] = row.model_dump() | {"columns": json.loads(row.columns)}
    for key in ("ids", "by_name"):
        facts[key] = frozenset(map(tuple, json.loads(facts[key] or "[]")))
    return Person(**facts)


def _person_row(person: Person) -> PersonRow:
    fields = asdict(person)
    fields.update(ids=canonical(sorted(person.ids)), columns=json.dumps(person.columns))
    fields.update(by_name=canonical(sorted(person.by_name)))
    return PersonRow(**fields)


class Entrants:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Entrant]:
        """One for every owner, in order of owner. A person may be a member of several."""
        with self._database.session() as session:
            people = {row.number: _person(row) for row in session.exec(select(PersonRow))}
            found = {}
            for row in session.exec(select(EntrantRow)):
                members = tuple(people[number] for number in json.loads(row.members))
                found[row.key] = Entrant(row.owner, members, row.name, row.alias)
            owners = [*session.exec(select(BotRow.owner)), *session.exec(select(UploadRow.owner))]
        for owner in filter(None, owners):
            found.setdefault(name_key(owner), Entrant(owner, (Person(owner),), owner))
        return [found[key] for key in sorted(found)]

    def save(self, entrants: Sequence[Entrant]) -> None:
        """Replace them all, and number any new people. Read and save in one write."""
        known = (person.number or 0 for each in entrants for person in each.members)
        numbers = count(max(known, default=0) + 1)
        with self._database.session(write=True) as session:
            session.connection().execute(delete(EntrantRow))
            session.connection().execute(delete(PersonRow))
            people: dict[int | None, Person] = {}
            for each in entrants:
                own = [replace(one, number=one.number or next(numbers)) for one in each.members]
                people |= {person.number: person for person in own}
                members = canonical([person.number for person in own])
                fields = vars(each) | {"key": name_key(each.owner), "members": members}
                session.add(EntrantRow(**fields))
            session.add_all(map(_person_row, people.values()))

    def rename(self, old: str, new: str | None) -> None:
        """An owner, everywhere but in results. None forgets one who has sent nothing."""
        with self._database.session(write=True) as session:
            run = session.connection().exec_driver_sql
            if new is None:
                run("DELETE FROM upload WHERE owner = ? AND status = 'missing'", (old,))
                return
            for table in ("bot", "upload", "attempt", "ticket"):
                run(f"UPDATE {table} SET owner = ? WHERE owner = ?", (new, old))
            for table, start in (("invite", ""), ("ticket", ""), ("source", "/")):
                keys = start + name_key(new), start + name_key(old)
                run(f"UPDATE OR REPLACE {table} SET key = ? WHERE key = ?", keys)

    def deadlines(self) -> list[tuple[str, float | None, float | None]]:
        """Each member's entrant's key, `deadline` and `replaces`. Empty if nobody has their own."""
        return self._database.rows(
            "SELECT entrant.key, deadline, replaces FROM entrant CROSS JOIN json_each(members) "
            "CROSS JOIN person ON number = value WHERE EXISTS (SELECT 1 FROM person WHERE deadline)"
        )

    def sources(self) -> dict[str, str]:
        """The bot for each entry's whole name, and for each owner after a slash, by key."""
        return dict(self._database.rows("SELECT key, bot FROM source"))

    def set_sources(self, sources: Mapping[str, str]) -> None:
        with self._database.session(write=True) as session:
            session.connection().execute(delete(SourceRow))
            if rows := [{"key": key, "bot": bot} for key, bot in sources.items()]:
                session.connection().execute(insert(SourceRow), rows)

    def attempts(
        self, game: str | None = None, bot: str | None = None, versions: list[int] | None = None
    ) -> list[Attempt]:
        """Oldest first."""
        # No object is made for a row: a contest has thousands.
        columns = (getattr(AttemptRow, name) for name in Attempt.__dataclass_fields__)
        query = select(*columns).order_by(col(AttemptRow.id))
        if game is not None:
            query = query.where(AttemptRow.game == game)
        if bot is not None:
            query = query.where(AttemptRow.bot == bot)
        if versions is not None:
            query = query.where(col(AttemptRow.version_id).in_(versions))
        with self._database.session() as session:
            return [Attempt(*row) for row in session.exec(query)]

    def has_live_uploads(self) -> bool:
        query = "SELECT 1 FROM attempt WHERE layout = ? LIMIT 1"
        return bool(self._database.rows(query, LIVE_UPLOAD))

    def log(self, attempt: Attempt) -> None:
        """An upload that was logged before gets its new outcome, and no second row."""
        fields = asdict(attempt)
        same = {key: fields[key] for key in ("game", "bot", "entry", "hash", "order")}
        with self._database.session(write=True) as session:
            if row := session.exec(select(AttemptRow).filter_by(**same)).first():
                row.sqlmodel_update(fields | {"created": row.created})
            else:
                fields["created"] = time.time()
                session.add(AttemptRow(**fields))

    def forget_unowned(self, game: str, bots: Iterable[str]) -> None:
        with self._database.session(write=True) as session:
            for bot in bots:
                query = delete(AttemptRow).filter_by(game=game, bot=bot, owner=None)
                session.connection().execute(query)
