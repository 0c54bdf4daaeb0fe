"""The steps from each schema version to the next.

To change the tables, edit schema.py and append a step that makes the same change to an old home:

    def _add_notes(sqlite: sqlite3.Connection, home: Path) -> None:
        sqlite.execute("ALTER TABLE bot ADD COLUMN notes VARCHAR")

    STEPS: list[Step] = [..., _add_notes]

Write plain SQL, as the classes in schema.py move on, and never change a released step. All steps
share one transaction, so `executescript`, which commits, is refused.

For what ALTER TABLE cannot do, create `new_bot`, copy the rows, drop `bot`, rename `new_bot` and
create its indexes, in that order. Foreign keys are off meanwhile, and are checked at the end.
"""

import re
import shlex
import sqlite3
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any

from arena.model.aliases import new_alias
from arena.model.names import name_key
from arena.model.packing import line_of, unpack_columns
from arena.model.snapshot import MANIFEST, SCRIPT, Snapshot, Start, plain_path
from arena.sandbox.program import PYTHONS
from arena.source import Source
from arena.store.files import explained
from arena.store.old_results import add_participants
from arena.store.snapshots import read_snapshot
from arena_protocol.games import GameError, GameUnavailable, load_game
from arena_protocol.scoring import counted_scores

Step = Callable[[sqlite3.Connection, Path], None]
"""Its second argument is the home's folder, which it may only read."""


def _add_software(sqlite: sqlite3.Connection, home: Path) -> None:
    sqlite.execute("ALTER TABLE version ADD COLUMN software VARCHAR")


def _add_entrants(sqlite: sqlite3.Connection, home: Path) -> None:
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


def _add_live_contest(sqlite: sqlite3.Connection, home: Path) -> None:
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


def _add_starts(sqlite: sqlite3.Connection, home: Path) -> None:
    """A damaged snapshot gets no row. `arena verify` names it, and submitting it again mends it."""
    sqlite.execute(
        "CREATE TABLE start (hash VARCHAR NOT NULL, start VARCHAR NOT NULL, "
        "seal VARCHAR NOT NULL, PRIMARY KEY (hash))"
    )
    for folder in sorted(home.glob("snapshots/[0-9a-f]*/")):
        with explained(folder), suppress(ValueError, NotADirectoryError):
            snapshot = read_snapshot(folder)
            if snapshot.hash == folder.name:
                text = _start_in_version_4(snapshot).to_json()
                row = snapshot.hash, text, Start.seal(snapshot.hash, text)
                sqlite.execute("INSERT INTO start VALUES (?, ?, ?)", row)


def _start_in_version_4(snapshot: Snapshot) -> Start:
    """Such a snapshot has a checked bot.toml in UTF-8 at its top, or else starts at bot.py."""
    manifest = tomllib.loads(snapshot.files.get(MANIFEST, b"").decode())
    source = Source(snapshot.files)
    if "script" in manifest:
        return source.start(plain_path(manifest["script"]), home="")
    run = manifest.get("run", ["python", SCRIPT])
    name, *arguments = shlex.split(run) if isinstance(run, str) else run
    if name in PYTHONS and arguments:
        return source.plain_start(arguments)
    return Start((name, *arguments))


def _add_scores_and_lines(sqlite: sqlite3.Connection, home: Path) -> None:
    """A damaged record gives neither. `arena verify` names it."""
    for table, column in (
        ("ladder", "objective VARCHAR"),
        ("match", "line INTEGER"),
        ("match", "moves INTEGER"),
        ("result", "score FLOAT"),
    ):
        sqlite.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
    for id, game, rules in sqlite.execute("SELECT id, game, rules_version FROM ladder").fetchall():
        with suppress(GameUnavailable):
            objective = load_game(game, rules).objective
            sqlite.execute("UPDATE ladder SET objective = ? WHERE id = ?", (objective, id))
    for position, packed in sqlite.execute("SELECT position, packed FROM record"):
        try:
            columns = unpack_columns(packed)
            line, scores = line_of(columns), _scores_of(columns.head)
        except (ValueError, TypeError, LookupError, ArithmeticError):
            continue
        sqlite.execute(
            "UPDATE match SET line = ?, moves = ? WHERE position = ?",
            (line, len(columns.chosen), position),
        )
        sqlite.executemany(
            "UPDATE result SET score = ? WHERE position = ? AND seat = ?",
            [(score, position, seat) for seat, score in enumerate(scores)],
        )


def _scores_of(head: dict[str, Any]) -> Sequence[float | None]:
    """Only its game can say what a fault scores."""
    try:
        return counted_scores(head)
    except (GameUnavailable, GameError):
        played = counted_scores(head | {"seats": [{"fault": None}] * len(head["seats"])})
        return [None if seat["fault"] else played[at] for at, seat in enumerate(head["seats"])]


def _add_deadlines(sqlite: sqlite3.Connection, home: Path) -> None:
    for table, column in (
        ("person", "deadline FLOAT"),
        ("person", "replaces FLOAT"),
        ("final", "terms VARCHAR"),
        ("final", "choice VARCHAR"),
    ):
        sqlite.execute(f"ALTER TABLE {table} ADD COLUMN {column}")


def _mark_trimmed(sqlite: sqlite3.Connection, home: Path) -> None:
    sqlite.execute("ALTER TABLE start ADD COLUMN trimmed BOOLEAN")
    sqlite.execute("UPDATE start SET trimmed = 1")


def _give_aliases(sqlite: sqlite3.Connection, home: Path) -> None:
    """To each imported bot that is public under its file's name, with or without a number."""
    names = sqlite.execute(
        "SELECT name FROM bot UNION SELECT alias FROM bot UNION SELECT alias FROM entrant"
    )
    taken = {name_key(name) for (name,) in names if name}
    imported = sqlite.execute(
        "SELECT bot.id, name, owner, alias, min(created) FROM bot JOIN version ON bot_id = bot.id "
        "WHERE NOT sample AND version.id IN "
        "(SELECT version_id FROM upload UNION SELECT version_id FROM attempt) GROUP BY bot.id"
    )
    for id, name, owner, alias, created in imported.fetchall():
        if alias is None or re.fullmatch(rf"{re.escape(name[:35])} \d+", alias):
            # A home that cannot be written is migrated each time that it is opened.
            alias = new_alias(taken, f"{name} {owner or ''}", Random(f"{id} {created!r}"))
            taken.add(name_key(alias))
            sqlite.execute("UPDATE bot SET alias = ? WHERE id = ?", (alias, id))
            for table in ("upload", "participant"):
                sqlite.execute(f"UPDATE {table} SET alias = ? WHERE name = ?", (alias, name))


def _add_troubles(sqlite: sqlite3.Connection, home: Path) -> None:
    for statement in (
        "ALTER TABLE ticket ADD COLUMN game VARCHAR",
        "ALTER TABLE ticket ADD COLUMN back_to INTEGER",
        "UPDATE ticket SET game = (SELECT game FROM upload WHERE upload.owner = ticket.owner)",
        "CREATE TABLE trouble (message VARCHAR NOT NULL, last FLOAT NOT NULL, "
        "times INTEGER NOT NULL, PRIMARY KEY (message))",
    ):
        sqlite.execute(statement)


def _add_challenges(sqlite: sqlite3.Connection, home: Path) -> None:
    for statement in (
        'CREATE TABLE challenge (id VARCHAR NOT NULL, "key" VARCHAR NOT NULL, '
        "received FLOAT NOT NULL, file VARCHAR, size INTEGER NOT NULL, live INTEGER, "
        "old INTEGER NOT NULL, opponents VARCHAR NOT NULL, status VARCHAR NOT NULL, "
        "tries INTEGER NOT NULL, seconds FLOAT NOT NULL, share FLOAT NOT NULL, result VARCHAR, "
        "reason VARCHAR, notes VARCHAR NOT NULL, PRIMARY KEY (id))",
        'CREATE INDEX ix_challenge_key ON challenge ("key")',
        "CREATE INDEX ix_challenge_status ON challenge (status)",
        'CREATE TABLE challenge_match ("match" VARCHAR NOT NULL, challenge VARCHAR NOT NULL, '
        "kind VARCHAR NOT NULL, side VARCHAR NOT NULL, seat INTEGER NOT NULL, "
        'rank INTEGER NOT NULL, fault VARCHAR, packed BLOB NOT NULL, PRIMARY KEY ("match"), '
        "FOREIGN KEY(challenge) REFERENCES challenge (id))",
        "CREATE INDEX ix_challenge_match_challenge ON challenge_match (challenge)",
    ):
        sqlite.execute(statement)


def _add_models(sqlite: sqlite3.Connection, home: Path) -> None:
    sqlite.execute("ALTER TABLE version ADD COLUMN models VARCHAR")
    sqlite.execute(
        'CREATE TABLE answer ("key" BLOB NOT NULL, reply VARCHAR NOT NULL, PRIMARY KEY ("key"))'
    )
    sqlite.execute(
        "CREATE TABLE spending (purse VARCHAR NOT NULL, model VARCHAR NOT NULL, "
        "calls INTEGER NOT NULL, cost FLOAT NOT NULL, PRIMARY KEY (purse, model))"
    )


def _add_links_by_name(sqlite: sqlite3.Connection, home: Path) -> None:
    sqlite.execute("ALTER TABLE person ADD COLUMN by_name VARCHAR")


def _add_warnings(sqlite: sqlite3.Connection, home: Path) -> None:
    for column in ("warnings", "imports"):
        sqlite.execute(f"ALTER TABLE attempt ADD COLUMN {column} VARCHAR")


def _add_usage(sqlite: sqlite3.Connection, home: Path) -> None:
    sqlite.execute(
        "CREATE TABLE usage (position INTEGER NOT NULL, seat INTEGER NOT NULL, "
        "calls INTEGER NOT NULL, input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, "
        'cost FLOAT, PRIMARY KEY (position, seat), FOREIGN KEY(position) REFERENCES "match" '
        "(position))"
    )


def _add_openings(sqlite: sqlite3.Connection, home: Path) -> None:
    sqlite.execute(
        "CREATE TABLE opening (match_id VARCHAR NOT NULL, play VARCHAR NOT NULL, "
        "PRIMARY KEY (match_id))"
    )


STEPS: list[Step] = [
    _add_software,
    _add_entrants,
    _add_live_contest,
    _add_starts,
    _add_scores_and_lines,
    _add_deadlines,
    add_participants,
    _mark_trimmed,
    _give_aliases,
    _add_troubles,
    _add_challenges,
    _add_models,
    _add_links_by_name,
    _add_warnings,
    _add_usage,
    _add_openings,
]
SCHEMA_VERSION = 1 + len(STEPS)
