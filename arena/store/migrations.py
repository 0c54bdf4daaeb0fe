"""The steps from each schema version to the next.

To change the tables, edit schema.py and append a step that makes the same change to an old home:

    def _add_notes(sqlite: sqlite3.Connection, home: Path = Path()) -> None:
        sqlite.execute("ALTER TABLE bot ADD COLUMN notes VARCHAR")

    STEPS: list[Step] = [..., _add_notes]

Write plain SQL, as the classes in schema.py move on, and never change a released step. All steps
share one transaction, so `executescript`, which commits, is refused.

For what ALTER TABLE cannot do, create `new_bot`, copy the rows, drop `bot`, rename `new_bot` and
create its indexes, in that order. Foreign keys are off meanwhile, and are checked at the end.
"""

import sqlite3
from collections.abc import Callable
from pathlib import Path

Step = Callable[[sqlite3.Connection, Path], None]


def _add_software(sqlite: sqlite3.Connection, home: Path = Path()) -> None:
    sqlite.execute("ALTER TABLE version ADD COLUMN software VARCHAR")


def _add_entrants(sqlite: sqlite3.Connection, home: Path = Path()) -> None:
    for statement in (
        "CREATE TABLE person (number INTEGER NOT NULL, name VARCHAR NOT NULL, "
        "ids VARCHAR NOT NULL, team VARCHAR NOT NULL, columns VARCHAR NOT NULL, "
        "on_roster BOOLEAN NOT NULL, PRIMARY KEY (number))",
        'CREATE TABLE entrant ("key" VARCHAR NOT NULL, owner VARCHAR NOT NULL, '
        'name VARCHAR NOT NULL, alias VARCHAR, members VARCHAR NOT NULL, PRIMARY KEY ("key"))',
        'CREATE TABLE source ("key" VARCHAR NOT NULL, bot VARCHAR NOT NULL, PRIMARY KEY ("key"))',
        "CREATE TABLE attempt (id INTEGER NOT NULL, game VARCHAR NOT NULL, bot VARCHAR NOT NULL, "
        "owner VARCHAR, entry VARCHAR NOT NULL, hash VARCHAR, status VARCHAR NOT NULL, "
        'reason VARCHAR NOT NULL, version_id INTEGER, "match" VARCHAR, layout VARCHAR NOT NULL, '
        '"order" INTEGER, submitted FLOAT, late BOOLEAN NOT NULL, created FLOAT NOT NULL, '
        "PRIMARY KEY (id), FOREIGN KEY(version_id) REFERENCES version (id))",
        "CREATE INDEX ix_attempt_bot ON attempt (bot)",
    ):
        sqlite.execute(statement)


def _add_live_contest(sqlite: sqlite3.Connection, home: Path = Path()) -> None:
    for statement in (
        'CREATE TABLE invite ("key" VARCHAR NOT NULL, token_hash VARCHAR NOT NULL, '
        'cookie_hash VARCHAR NOT NULL, PRIMARY KEY ("key"), UNIQUE (token_hash), '
        "UNIQUE (cookie_hash))",
        'CREATE TABLE ticket (id VARCHAR NOT NULL, "key" VARCHAR NOT NULL, owner VARCHAR NOT NULL, '
        "file VARCHAR NOT NULL, size INTEGER NOT NULL, received FLOAT NOT NULL, "
        "status VARCHAR NOT NULL, tries INTEGER NOT NULL, version INTEGER, hash VARCHAR, "
        'reason VARCHAR, notes VARCHAR NOT NULL, "match" VARCHAR, PRIMARY KEY (id))',
        'CREATE INDEX ix_ticket_key ON ticket ("key")',
        "CREATE INDEX ix_ticket_status ON ticket (status)",
        "CREATE TABLE final (seed VARCHAR NOT NULL, PRIMARY KEY (seed))",
    ):
        sqlite.execute(statement)


STEPS: list[Step] = [_add_software, _add_entrants, _add_live_contest]
SCHEMA_VERSION = 1 + len(STEPS)
