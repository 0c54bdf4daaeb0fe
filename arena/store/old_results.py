"""The migration step that gives each older tournament its participants, and finds its top-ups.

Such a home kept only its present state, so each tournament gets that: its report stays as it was on
the day of the upgrade. The deadline was never stored. Like every step, this must not change.
"""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arena.model.names import name_key

Row = dict[str, Any]

_BLANK: Row = {"version_id": None, "hash": None, "reason": "", "retired": False, "sample": False}


def add_participants(sqlite: sqlite3.Connection, home: Path) -> None:
    sqlite.execute(
        "CREATE TABLE participant (tournament_id INTEGER NOT NULL, number INTEGER NOT NULL, "
        "name VARCHAR NOT NULL, owner VARCHAR, alias VARCHAR, members VARCHAR NOT NULL, "
        "status VARCHAR NOT NULL, version_id INTEGER, hash VARCHAR, reason VARCHAR NOT NULL, "
        "retired BOOLEAN NOT NULL, submitted FLOAT, deadline FLOAT, late BOOLEAN NOT NULL, "
        "late_left_out BOOLEAN NOT NULL, sample BOOLEAN NOT NULL, "
        "PRIMARY KEY (tournament_id, number), "
        "FOREIGN KEY(tournament_id) REFERENCES tournament (id), "
        "FOREIGN KEY(version_id) REFERENCES version (id))"
    )
    old, results = _OldHome(sqlite), dict[int, Row]()
    for each in old.rows(
        "SELECT tournament.id, ladder_id, game, plan, digest, seed IN (SELECT seed FROM final) "
        "AS final FROM tournament JOIN ladder ON ladder.id = ladder_id ORDER BY tournament.id"
    ):
        plan = each["plan"] = json.loads(each["plan"])
        if "live" in plan:
            results[each["ladder_id"]] = each  # What follows belongs to another contest.
            continue
        result, entered = results.get(each["ladder_id"]), set(plan["entrants"])
        if result and "live" in result["plan"] and _is_partial(plan):
            people = list(old.everyone(each, entered))
            plan["practice"] = True
        elif result and "live" not in result["plan"] and _is_top_up(each, result):
            at = plan["gauntlet"]
            entered = (entered if at is None else {plan["entrants"][at]}) - result["entered"]
            result["entered"] |= entered
            people = [x for x in old.everyone(each, entered) if x["status"] == "entered"]
            plan["tops_up"] = result["id"]
        else:
            people = list(old.everyone(each, entered))
            if each["digest"] and not plan.get("ending", {}).get("abandoned"):
                results[each["ladder_id"]] = each | {"entered": entered}
        text = json.dumps(plan, sort_keys=True, separators=(",", ":"))
        sqlite.execute("UPDATE tournament SET plan = ? WHERE id = ?", (text, each["id"]))
        sqlite.executemany(
            "INSERT INTO participant VALUES (:tournament, :number, :name, :owner, :alias, "
            ":members, :status, :version_id, :hash, :reason, :retired, :submitted, NULL, :late, "
            ":left, :sample)",
            (row | {"tournament": each["id"], "number": n} for n, row in enumerate(people)),
        )


def _is_partial(plan: Row) -> bool:
    return plan["gauntlet"] is not None or plan["passes"] == 0


def _is_top_up(tournament: Row, result: Row) -> bool:
    """A round-robin is one only if it cannot stand alone. Else it might be the real contest."""
    plan = tournament["plan"]
    if _is_partial(plan):
        return True
    follows = result["final"] or (result["plan"]["reference"] and not plan["reference"])
    return bool(follows) and not tournament["final"] and result["entered"] >= {*plan["entrants"]}


class _OldHome:
    def __init__(self, sqlite: sqlite3.Connection) -> None:
        self._sqlite = sqlite
        people = {
            row["number"]: row
            | {"ids": json.loads(row["ids"]), "columns": json.loads(row["columns"])}
            | {"on_roster": bool(row["on_roster"])}
            for row in self.rows("SELECT * FROM person")
        }
        self._members = {
            row["key"]: [people[number] for number in json.loads(row["members"])]
            for row in self.rows("SELECT * FROM entrant")
        }
        query = "SELECT version.id, name, number, hash, owner, alias, sample FROM version "
        self._versions = {x["id"]: x for x in self.rows(query + "JOIN bot ON bot.id = bot_id")}

    def rows(self, query: str, *parameters: object) -> list[Row]:
        cursor = self._sqlite.execute(query, parameters)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def everyone(self, tournament: Row, entered: set[int]) -> Iterator[Row]:
        query, game = "SELECT * FROM attempt WHERE game = ? ORDER BY ", tournament["game"]
        latest = {name_key(row["bot"]): row for row in self.rows(query + "id", game)}
        first = {x["version_id"]: x for x in self.rows(query + "late DESC, submitted DESC", game)}
        for row in self._uploads_and_bots(tournament, entered):
            owner, last = row["owner"], latest.get(name_key(row["name"]), {})
            attempt = first.get(row["version_id"], {}) if row["version_id"] else last
            alone = [{"name": owner, "ids": []}] if owner else []
            yield row | {
                "members": json.dumps(self._members.setdefault(name_key(owner or ""), alone)),
                "submitted": attempt.get("submitted"),
                "late": bool(row["version_id"] and attempt.get("late")),
                "left": bool(last.get("late") and last["status"] == "refused"),
            }

    def _uploads_and_bots(self, tournament: Row, entered: set[int]) -> Iterator[Row]:
        game, versions, uploads = tournament["game"], self._versions, dict[str, Row]()
        bots: dict[str, Row] = {}
        for row in self.rows("SELECT * FROM enrolment WHERE game = ?", game):
            bot: Row = versions[row["version_id"]] | {"retired": row["retired"], "entered": []}
            bots[name_key(bot["name"])] = bot
        for id in sorted(entered):
            bots[name_key(versions[id]["name"])]["entered"].append(versions[id])
        for upload in self.rows("SELECT * FROM upload WHERE game = ? ORDER BY number", game):
            bot, owner = bots.get(name_key(upload["name"]), {}), name_key(upload["owner"] or "")
            if bot and (upload["version_id"] or name_key(bot["owner"] or owner) == owner):
                uploads[bot["name"]] = upload
            else:
                status = upload["status"].replace("enrolled", "missing")
                yield _BLANK | upload | {"status": status, "version_id": None}
        reference = {versions[id]["name"] for id in tournament["plan"]["reference"]}
        for bot in bots.values():
            upload, reason = uploads.get(bot["name"], {}), ""
            if not (bot["entered"] or upload) and (bot["sample"] or bot["name"] in reference):
                continue
            if upload.get("version_id") == bot["id"] and upload["status"] in ("refused", "untried"):
                fate = "refused" if upload["status"] == "refused" else "not tried out"
                reason = f"The latest upload was {fate}. {upload['reason']}"
            for version in bot["entered"] or [bot]:
                older = f"Version {bot['number']} was the current one." * (
                    version["id"] != bot["id"]
                )
                facts = {"version_id": version["id"], "retired": bot["retired"]}
                yield (_BLANK | version | facts) | {
                    "owner": version["owner"] or upload.get("owner"),
                    "status": "entered" if bot["entered"] else "not entered",
                    "reason": reason or older,
                }
