"""What a release stored must open whole in every later one. Never remake these files."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from arena import Arena
from arena.errors import HostError
from arena.live.final import question
from arena.live.views import read_board
from arena.model.values import as_dict
from arena.store.home import Home
from arena_protocol.record import parse_record
from arena_protocol.replay import frames
from tests.command import Command
from tests.course.contest import read_csv
from tests.live.opened import opened
from tests.table import play

HERE = Path(__file__).parent
FOUR = json.loads((HERE / "home-4.json").read_text())
SAID = {1: json.loads((HERE / "home-1.json").read_text()), 4: FOUR["said"]}
LIVE_SETTINGS = """
    options.rounds = 1
    limits.move_ms = 900
    entries.deadline = 2020-10-05T12:00:00Z
"""
FLAGS = {
    "bots --all": {"all": True},
    "leaderboard --ladder 1": {"ladder": 1},
    "leaderboard --game fund": {"game": "fund"},
    "leaderboard --tournament 1": {"tournament": 1},
}


def holds(now, then):
    """Equal, but for keys that were added since, and for rounding."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == (pytest.approx(then, abs=1e-4) if isinstance(then, float) else then)


def without_new_alias(row):
    return row | {"alias": None} if str(row.get("bot")).startswith("2026-autumn") else row


def without_the_samples_ranks(rows):
    """A contest's samples have since lost their ranks. The one entry of this ladder led it."""
    entry, *samples = rows
    ranks = "rank", "rank_low", "rank_high"
    return [entry | dict.fromkeys(ranks, 1), *(row | dict.fromkeys(ranks) for row in samples)]


def unpacked(folder, version):
    arena = Command(folder)
    shutil.unpack_archive(HERE / f"home-{version}.zip", arena.home)
    return arena


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    """Not to be changed."""
    return {version: unpacked(tmp_path_factory.mktemp("old"), version) for version in SAID}


@pytest.mark.parametrize("version", SAID)
def test_an_old_home_says_what_it_said_then(homes, version):
    with Arena(homes[version].home) as arena:
        for command, then in SAID[version].items():
            name, *_ = command.split()
            now = json.dumps(getattr(arena, name)(**FLAGS.get(command, {})), default=as_dict)
            # Imported bots have been given aliases.
            now = json.loads(now, object_hook=without_new_alias if version == 4 else None)
            if name == "leaderboard" and any(row["role"] for row in now):
                then = without_the_samples_ranks(then)
            assert holds(now, then), command


@pytest.mark.parametrize("name", ["startups-1.json", "fund-1.json"])
def test_an_old_record_replays_and_is_what_the_old_home_holds(homes, name):
    record = parse_record((HERE / name).read_bytes())
    assert frames(record)[-1].view["to_act"] is None
    with closing(Home(homes[1].home)) as home:
        matches = home.store.matches
        assert holds(matches.record(matches.find(record["id"])), record)


def test_an_old_home_can_be_resumed_reported_and_verified(tmp_path):
    old = unpacked(tmp_path, 1)
    assert old.stored_matches() == 11
    with Arena(old.home) as arena:
        arena.tournament(resume=True, workers=1)
        assert holds(as_dict(arena.verify()), {"ok": True, "matches": 14, "problems": []})
        arena.report(old.folder / "report", tournament=1)
    assert "Kite" in (old.folder / "report" / "public.csv").read_text()


def test_only_the_imported_bots_get_aliases_and_always_the_same(homes, tmp_path):
    def aliases(home):
        with Arena(home) as arena:
            return {row.bot: row.alias for row in arena.bots(all=True) if row.alias}

    given = aliases(homes[4].home)
    assert [bot[:11] for bot in given] == ["2026-autumn"] * 2
    assert given == aliases(unpacked(tmp_path, 4).home)


def assert_starts_as_then(path):
    with closing(Home(path)) as home:
        for digest, then in FOUR["starts"].items():
            now = home.snapshots.fetch(digest, "it").start.startup
            path = then["import_first"] + then["import_last"]
            assert [*now.import_first, *now.import_last] == path, digest
            assert all(getattr(now, key) == then[key] for key in ("calls_run", "cwd", "package"))


def test_each_old_snapshot_starts_as_it_did(homes):
    assert_starts_as_then(homes[4].home)


def test_so_it_does_in_a_home_that_cannot_be_written(tmp_path, monkeypatch):
    home = unpacked(tmp_path, 4).home
    before = (home / "arena.db").read_bytes()
    monkeypatch.setattr("os.access", lambda *_: False)  # No mode stops root.
    assert_starts_as_then(home)
    assert (home / "arena.db").read_bytes() == before


def test_each_old_bot_finds_what_it_found_then(homes, sandbox):
    with closing(Home(homes[4].home)) as home:
        bots = [home.contender(home.store.bots.resolve(name)) for name in FOUR["notes"]]
    noted = {}
    for table in (bots[:6], bots[6:]):
        for move in play(sandbox, table, rounds=1)["rounds"][0]["moves"]:
            noted[table[move["seat"]].player["bot"]] = move.get("note")
    assert noted == FOUR["notes"]


def test_a_checkout_of_an_old_version_is_that_version_and_starts_as_before(tmp_path):
    old = unpacked(tmp_path, 4)
    with Arena(old.home) as arena:
        for row in arena.bots(all=True):
            if row.bot in FOUR["notes"]:
                arena.checkout(row.bot, tmp_path / row.bot)
                again = arena.submit(tmp_path / row.bot, owner=row.owner, no_check=True)
                assert (again.status, again.hash) == ("unchanged", row.hash)
    assert_starts_as_then(old.home)


@pytest.mark.parametrize("damage", ["start", "files"])
def test_a_start_that_was_altered_or_could_not_be_migrated_is_noticed_and_mended(tmp_path, damage):
    old = unpacked(tmp_path, 4)
    ((digest,),) = old.sql(
        "SELECT hash FROM version JOIN bot ON bot.id = bot_id WHERE name = 'data_beside'"
    )
    original = shutil.copytree(old.home / "snapshots" / digest, tmp_path / "data_beside")
    if damage == "files":
        (old.home / "snapshots" / digest / "bot.toml").write_text("a." * 9000)
    with Arena(old.home) as arena:
        owner = next(row.owner for row in arena.bots() if row.bot == "data_beside")
        if damage == "start":
            old.sql("UPDATE start SET start = replace(start, 'src', '.') WHERE hash = ?", digest)
        (problem,) = arena.verify().problems
        assert "data_beside@1" in problem and "was altered" in problem
        with pytest.raises(HostError, match="was altered"):
            arena.match(*["data_beside"] * 3)
        arena.submit(original, owner=owner, no_check=True)
    assert_starts_as_then(old.home)


def test_old_tournaments_find_their_top_ups_and_keep_the_rows_that_they_had(tmp_path):
    """1 is a trial. 2 has a gauntlet, reference tables and a sanction's top-up. 6 is a final."""
    old, said = unpacked(tmp_path, "4-results"), (HERE / "home-4-results.json").read_text()
    with Arena(old.home) as arena:
        assert [row.tops_up for row in arena.tournaments()] == [None, None, 2, 2, 2, None, 6]
        old.sql("UPDATE entrant SET members = '[]'")
        old.sql("DELETE FROM upload")
        arena.retire("gold")
        for first, then in json.loads(said).items():
            written = arena.report(tmp_path / "report", tournament=int(first))
            assert written.tournaments == then["tournaments"]
            now = {row["bot"]: row for row in read_csv(tmp_path / "report" / "results.csv")}
            assert len(now) == len(then["rows"])
            for row in then["rows"]:
                assert row.items() <= now[row["bot"]].items(), first
        assert arena.site(tmp_path / "site").tournaments == [6, 7]
        assert arena.verify().ok
    with opened(old.home, old.write("arena.toml", LIVE_SETTINGS)) as contest:
        shown = [row.matches for row in read_board(contest).rows]
    assert shown == [int(row["matches"]) for row in then["rows"] if row["matches"]]


def test_an_old_final_fits_its_own_settings_and_no_others(tmp_path):
    old = unpacked(tmp_path, "4-results")
    with opened(old.home, old.write("arena.toml", LIVE_SETTINGS)) as contest:
        assert question(contest) == ""
    stricter = LIVE_SETTINGS.replace("900", "777")
    with opened(old.home, old.write("arena.toml", stricter)) as contest:
        assert "and is now 777" in question(contest) and read_board(contest).is_final
