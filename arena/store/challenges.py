"""A live contest's challenges. Their matches are apart from all others, so nothing lists them."""

import json
from collections.abc import Collection
from dataclasses import astuple, fields

from arena.model.challenges import DONE, PLAYING, REFUSED, Challenge, KeptMatch
from arena.model.live import WAITING
from arena.model.values import as_dict
from arena.store.database import Database

_NAMES = [each.name for each in fields(Challenge)]
_COLUMNS = ", ".join(f'"{name}"' for name in _NAMES)
_MATCH_COLUMNS = ", ".join(f'"{each.name}"' for each in fields(KeptMatch))
_JSON = ("opponents", "result")
_OPEN = f"status IN ('{WAITING}', '{PLAYING}')"


class Challenges:
    def __init__(self, database: Database) -> None:
        self._database, self._rows = database, database.rows

    def _execute(self, sql: str, *parameters: object) -> None:
        with self._database.bulk_write() as sqlite:
            sqlite.execute(sql, parameters)

    def add(self, challenge: Challenge) -> None:
        marks, values = ", ".join("?" * len(_NAMES)), _stored(as_dict(challenge))
        self._execute(f"INSERT INTO challenge ({_COLUMNS}) VALUES ({marks})", *values)

    def update(self, id: str, **changes: object) -> None:
        """Only while it is open, since its owner may stop it at any moment."""
        columns = ", ".join(f'"{name}" = ?' for name in changes)
        statement = f"UPDATE challenge SET {columns} WHERE id = ? AND {_OPEN}"
        self._execute(statement, *_stored(changes), id)

    def end(self, id: str, reason: str | None) -> None:
        """With the result that it has, or else as refused."""
        self._execute(
            "UPDATE challenge SET status = CASE WHEN result IS NULL THEN ? ELSE ? END, reason = ? "
            f"WHERE id = ? AND {_OPEN}",
            *(REFUSED, DONE, reason, id),
        )

    def _select(self, rest: str, *parameters: object) -> list[Challenge]:
        def load(name: str, value: object) -> object:
            return json.loads(value) if name in _JSON and isinstance(value, str) else value

        rows = self._rows(f"SELECT {_COLUMNS} FROM challenge {rest}", *parameters)
        return [Challenge(*map(load, _NAMES, row)) for row in rows]  # type: ignore[arg-type]

    def get(self, key: str, id: str) -> Challenge | None:
        return next(iter(self._select("WHERE key = ? AND id = ?", key, id)), None)

    def of(self, key: str, most: int = -1) -> list[Challenge]:
        """Newest first."""
        return self._select("WHERE key = ? ORDER BY rowid DESC LIMIT ?", key, most)

    def open(self) -> list[Challenge]:
        """Oldest first."""
        return self._select(f"WHERE {_OPEN} ORDER BY rowid")

    def spent(self, key: str, since: float) -> list[tuple[float, float]]:
        """The time and the seconds of each since then, oldest first."""
        query = "SELECT received, seconds FROM challenge WHERE key = ? AND received > ? ORDER BY 1"
        return self._rows(query, key, since)

    def with_drafts(self) -> set[str]:
        return {id for (id,) in self._rows("SELECT id FROM challenge WHERE size")}

    def empty(self, id: str) -> None:
        """Of its draft and its matches."""
        self.drop_matches(id)
        self._execute("UPDATE challenge SET size = 0 WHERE id = ?", id)

    def remove(self, id: str) -> None:
        self.drop_matches(id)
        self._execute("DELETE FROM challenge WHERE id = ?", id)

    def versions(self, ids: Collection[int]) -> dict[int, tuple[str, str, int]]:
        """Each one's name, public name and number."""
        query = (
            "SELECT version.id, name, coalesce(alias, name), number FROM version "
            f"JOIN bot ON bot.id = bot_id WHERE version.id IN ({', '.join('?' * len(ids))})"
        )
        return {id: (name, alias, number) for id, name, alias, number in self._rows(query, *ids)}

    # Matches.

    def keep_match(self, id: str, kept: KeptMatch, packed: bytes) -> None:
        self._execute(
            f"INSERT OR IGNORE INTO challenge_match ({_MATCH_COLUMNS}, challenge, packed) "
            f"SELECT ?, ?, ?, ?, ?, ?, id, ? FROM challenge WHERE id = ? AND {_OPEN}",
            *(*astuple(kept), packed, id),
        )

    def drop_matches(self, id: str) -> None:
        self._execute("DELETE FROM challenge_match WHERE challenge = ?", id)

    def matches(self, id: str) -> list[KeptMatch]:
        query = f"SELECT {_MATCH_COLUMNS} FROM challenge_match WHERE challenge = ? ORDER BY rowid"
        return [KeptMatch(*row) for row in self._rows(query, id)]

    def packed(self, key: str, match: str) -> bytes | None:
        query = (
            "SELECT packed FROM challenge_match JOIN challenge ON challenge.id = challenge "
            'WHERE key = ? AND "match" = ?'
        )
        return next((packed for (packed,) in self._rows(query, key, match)), None)


def _stored(values: dict[str, object]) -> list[object]:
    return [
        json.dumps(value) if name in _JSON and value is not None else value
        for name, value in values.items()
    ]
