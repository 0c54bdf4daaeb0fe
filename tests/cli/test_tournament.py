import csv
import io
import re
from collections import Counter
from itertools import combinations

import pytest

from tests.command import FIRST_MOVE_BOT, wait_until
from tests.terminal import Terminal
from tests.tournament.kills import history, kill

QUICK = "--rounds", 1, "--repeats", 1
THREE = "miser", "random", "collector"
SAMPLES = {"card_counter", "challenger", "collector", "contrarian", "miser", "random"}


def tables(arena, *words):
    return [[seat["bot"] for seat in match["seats"]] for match in arena.json("matches", *words)]


def test_a_first_tournament_plays_every_table_in_every_rotation(played, first_tournament):
    _, printed, said = first_tournament
    assert "Created a home at " in said and "60 matches will be played" in said
    assert all(f"{name}@1" in printed for name in SAMPLES)
    assert "\x1b" not in printed and max(map(len, printed.splitlines())) <= 80
    seatings = tables(played)
    assert Counter(map(frozenset, seatings)) == dict.fromkeys(
        map(frozenset, combinations(SAMPLES, 4)), 4
    )
    assert set(Counter(pair for table in seatings for pair in enumerate(table)).values()) == {10}
    records = history(played)
    assert len({tuple(record["rounds"][0]["cards"]) for record in records}) == 60
    assert {record["sandbox"] for record in records} == {"landlock"}
    assert played.run("leaderboard").stdout == printed


@pytest.mark.long
def test_the_leaderboard_agrees_with_the_matches_in_every_form(played):
    rows = played.json("leaderboard")
    seats = [seat for match in played.json("matches") for seat in match["seats"]]
    assert [row["score"] for row in rows] == sorted((row["score"] for row in rows), reverse=True)
    for row in rows:
        ranks = [seat["rank"] for seat in seats if seat["bot"] == row["bot"]]
        assert (row["version"], row["matches"], row["faults"]) == (1, 40, 0)
        assert (row["wins"], row["mean_place"]) == (ranks.count(1), pytest.approx(sum(ranks) / 40))
        assert row["score"] == pytest.approx(row["mu"] - 3 * row["sigma"])
    sheet = list(csv.DictReader(io.StringIO(played.run("leaderboard", "--csv").stdout)))
    assert [(r["bot"], float(r["mu"])) for r in sheet] == [(r["bot"], r["mu"]) for r in rows]
    assert rows[0]["bot"] in ("card_counter", "challenger")


@pytest.mark.long
def test_a_terminal_shows_a_live_table_and_ends_on_the_leaderboard(arena):
    command = arena.command("tournament", *THREE, "--rounds", 1, "--repeats", 5, "--workers", 1)
    with Terminal(command, rows=40, env={"ARENA_HOME": str(arena.home)}) as terminal:
        live = terminal.wait_for(re.compile(r"miser@1.*of 15 matches, .* left", re.DOTALL))
        assert "━" in live
        assert terminal.wait_for_exit() == 0
        assert "likely ranks" in terminal.text and " left" not in terminal.text
        assert terminal.is_restored()


@pytest.mark.long
def test_ladders_never_mix_and_a_seed_counts_once(played):
    before = played.json("leaderboard")
    again = "tournament", "miser", "random", "collector", *QUICK, "--seed", "fixture"
    assert "already used the seed" in played.refused(*again)
    said = played.run(*again, "--set", "payment=points").stderr
    assert "Tables shrink to 3 seats" in said and "guessable" in said
    assert [(row["id"], row["matches"]) for row in played.json("ladders")] == [(1, 60), (2, 3)]
    assert {row["matches"] for row in played.json("leaderboard")} == {3}
    assert played.json("leaderboard", "--ladder", 1) == before


@pytest.mark.long
def test_a_gauntlet_rates_a_new_version_beside_its_predecessor(played):
    played.run("submit", played.write("miser.py"), "--replace", "--no-check")
    assert "miser@1+" in played.run("leaderboard").stdout
    rows = played.json("tournament", "--gauntlet", "miser", *QUICK, "--seats", 6)
    assert all("miser" in table for table in tables(played, "--tournament", 2))
    (miser,) = (row for row in rows if row["bot"] == "miser")
    assert (miser["version"], miser["matches"], miser["provisional"]) == (2, 6, True)
    assert miser["predecessor"]["label"] == "miser@1"
    assert len(played.json("leaderboard", "--all")) == 7
    assert len(played.json("leaderboard", "--tournament", 1)) == 6
    assert (
        played.json("replay", "--bot", "miser@1")["id"]
        == played.json("matches", "--bot", "miser@1")[-1]["id"]
    )
    assert "by seat" in played.run("bots", "miser@1").stdout.lower()


@pytest.mark.long
def test_a_range_of_sizes_gives_every_bot_the_same_mix(arena):
    arena.run("tournament", *THREE, "contrarian", *QUICK, "--seats", "3-7")
    mix = Counter((bot, len(table)) for table in tables(arena) for bot in table)
    assert {size for _, size in mix} == {3, 4}
    assert len({(size, count) for (_, size), count in mix.items()}) == 2


@pytest.mark.long
def test_a_small_budget_gets_a_balanced_round_robin_as_the_dry_run_said(arena):
    words = "tournament", "--rounds", 1, "--matches", 30
    plan = arena.json(*words, "--dry-run")
    assert 0 < plan["likely_seconds"] < plan["worst_seconds"] and not arena.json("tournaments")
    assert "balanced round-robin" in arena.run(*words).stderr
    seatings = tables(arena)
    assert Counter(f"{bot}@1" for table in seatings for bot in table) == plan["matches_per_bot"]
    met = {pair for table in seatings for pair in combinations(sorted(table), 2)}
    assert len(met) == 6 * 5 // 2 and len(seatings) == plan["matches"] <= 30


@pytest.mark.long
def test_a_budget_below_every_table_gets_a_smaller_balanced_pass(arena):
    plan = arena.json("tournament", "--gauntlet=miser", "--matches=30", "--rounds=1", "--dry-run")
    assert sorted(plan["matches_per_bot"].values()) == [12] * 5 + [20]


@pytest.mark.long
def test_a_dry_run_creates_no_home(bare):
    assert "will likely take" in bare.run("tournament", "--dry-run", "--rounds", 1).stdout
    assert not bare.home.exists()


@pytest.mark.long
def test_a_time_budget_stops_at_a_balanced_point(arena):
    done = arena.run("tournament", "--rounds", 1, "--time", "0.5s")
    counts = [row["matches"] for row in arena.json("leaderboard")]
    assert "The time is up" in done.stderr and len(counts) == 6
    assert max(counts) - min(counts) <= 4
    assert arena.json("tournaments")[0]["finished"]


@pytest.mark.long
def test_a_run_that_a_slow_bot_keeps_past_its_time_says_so_and_names_it(arena):
    slow = FIRST_MOVE_BOT.replace("return", "__import__('time').sleep(0.05); return")
    arena.run("submit", arena.write("slow.py", slow), "--rounds", 1)
    said = arena.run(
        "tournament", "slow", "miser", "random", "--rounds", 1, "--time", "0.1s"
    ).stderr
    assert "The time (0.1 s) has passed, but " in said
    assert "Slow: slow@1 takes" in said
    assert [row["matches"] for row in arena.json("leaderboard")] == [arena.stored_matches()] * 3


@pytest.mark.long
def test_until_settled_plays_where_the_doubt_is_and_resumes_alike(arena, tmp_path_factory):
    words = "tournament", *THREE, "contrarian", "--seats", 3, "--rounds", 1, "--seed", "doubt"
    words += "--until-settled", "--matches", 42
    process = arena.start(*words, start_new_session=True)
    wait_until(lambda: arena.stored_matches() > 15)
    kill(arena, process, "sigkill")
    rows = arena.json("tournament", "--resume")
    other = type(arena)(tmp_path_factory.mktemp("other"))
    assert (other.json(*words, "--workers", 1), history(other)) == (rows, history(arena))
    assert arena.stored_matches() == 42 and len({row["matches"] for row in rows}) > 1


@pytest.mark.long
def test_until_settled_stops_when_the_order_is_clear(arena):
    bots = "card_counter", "random", "broken"
    arena.run("submit", arena.write("broken.py", "raise SystemExit(1)"), "--no-check")
    done = arena.run("tournament", *bots, "--rounds", 1, "--until-settled", "--seed", "clear")
    assert "The ranks are settled" in done.stderr and arena.stored_matches() < 2000
    assert tuple(row["bot"] for row in arena.json("leaderboard")) == bots


@pytest.mark.long
def test_a_match_in_which_all_fault_is_logged_and_unrated(arena):
    scripts = [arena.write(f"{name}.py", "raise SystemExit(1)") for name in "abc"]
    arena.run("submit", *scripts, "--no-check")
    assert arena.json("tournament", *"abc", *QUICK) == []
    assert [match["rated"] for match in arena.json("matches", "--faults")] == [False] * 3


@pytest.mark.parametrize("preset", ["pro", "family"])
@pytest.mark.long
def test_fund_runs_from_a_fresh_home_to_its_own_leaderboard(bare, preset):
    rows = bare.json(
        "tournament", "--game", "fund", "--set", f"preset={preset}", "--repeats", 2, "--seed", 1
    )
    assert {row["bot"] for row in rows[:3]} == {"buyout", "mixed", "venture"}
    assert [row["bot"] for row in rows[3:]] == ["random"] * (
        preset == "family"
    )  # It has no trades.
    assert not any(row["faults"] for row in rows)
    assert bare.json("verify")["ok"]
    assert bare.json("leaderboard", "--game", "startups") == []
    assert "IRR" in bare.run("replay", "--lens", "pro").stdout
