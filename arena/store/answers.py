"""What models have answered, and what that has cost whom."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict

from arena.model.language_models import Reply, Use, Uses, differ
from arena.model.names import name_key
from arena.store.database import Database, canonical
from arena.store.files import Unwritable
from arena_protocol.match import Opening


def dump_uses(uses: Uses) -> str | None:
    return canonical({name: asdict(use) for name, use in uses.items()}) if uses else None


def load_uses(text: str | None) -> Uses:
    return {name: Use(**use) for name, use in json.loads(text).items()} if text else {}


class Answers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, key: bytes) -> Reply | None:
        rows = self._database.rows("SELECT reply FROM answer WHERE key = ?", key)
        return Reply(**json.loads(rows[0][0])) if rows else None

    def keep(self, key: bytes, reply: Reply) -> bool:
        """False if the home cannot be written."""
        with suppress(Unwritable), self._database.bulk_write() as sqlite:
            text = json.dumps(asdict(reply), ensure_ascii=False)
            sqlite.execute("INSERT OR IGNORE INTO answer (key, reply) VALUES (?, ?)", (key, text))
            return True
        return False

    def keep_opening(self, match: str, opening: Opening) -> None:
        """Until the match is stored."""
        with self._database.bulk_write() as sqlite:
            sqlite.execute("REPLACE INTO opening VALUES (?, ?)", (match, json.dumps(opening)))

    def openings(self) -> dict[str, Opening]:
        """By the match's id."""
        rows = self._database.rows("SELECT * FROM opening")
        return {id: Opening(*json.loads(text)) for id, text in rows}

    def pin(self, version: int, new: Uses) -> Uses:
        """Adds to the models that a version plays with, unless they differ. Returns them all."""
        query = "SELECT models FROM version WHERE id = ?"
        with suppress(Unwritable), self._database.bulk_write() as sqlite:
            for (text,) in sqlite.execute(query, (version,)).fetchall():
                uses = load_uses(text)
                new = uses if differ(uses, new) else new | uses
                change = "UPDATE version SET models = ? WHERE id = ?"
                sqlite.execute(change, (dump_uses(new), version))
        return new

    def purse_of(self, name: str, *, is_bot: bool = False) -> str:
        """An entrant's. A bot that has no owner has one of its own."""
        if is_bot:
            rows = self._database.rows("SELECT owner FROM bot WHERE key = ?", name_key(name))
            if not (rows and rows[0][0]):
                return f"bot {name_key(name)}"
            name = rows[0][0]
        return f"entrant {name_key(name)}"

    def spent(self, purse: str, model: str) -> tuple[int, float]:
        """The calls, and their cost."""
        query = "SELECT calls, cost FROM spending WHERE purse = ? AND model = ?"
        calls, cost = next(iter(self._database.rows(query, purse, model)), (0, 0.0))
        return calls, cost

    def charge(self, purses: Iterable[str], model: str, cost: float) -> None:
        with self._database.bulk_write() as sqlite:
            sqlite.executemany(
                "INSERT INTO spending (purse, model, calls, cost) VALUES (?, ?, 1, ?) ON CONFLICT "
                "(purse, model) DO UPDATE SET calls = calls + 1, cost = cost + excluded.cost",
                [(purse, model, cost) for purse in purses],
            )
