import json
import os
import re
import shlex
from collections import Counter
from dataclasses import asdict, replace
from itertools import count

import pytest

from arena import NotFound, Progress
from arena.lab import compare as comparison
from arena.lab import seating
from arena.lab.compare import forecast, journal
from arena.lab.compare.paired import Evidence, Known, Lineup, PairedMatches
from arena.model.match import Contender, MatchConfig, MatchResult, SeatResult
from arena.play import runner as runners
from arena.sandbox.program import Program
from arena.settings import Settings
from arena_leaderboard.sequential import SequentialTest
from tests.command import FIRST_MOVE_BOT
from tests.lab import equal_bots
from tests.plugged import TOY_GAMES, plug_in, write_plugin

QUICK = {"rounds": 1, "seats": 3, "against": "sample:miser", "workers": 1}
BOTS = "sample:collector", "sample:random"


class Interrupted(Exception):
    pass


@pytest.fixture(autouse=True)
def report_every_deal(monkeypatch):
    monkeypatch.setattr(comparison, "_REPORT_SECONDS", 0)


def interrupt(api, *bots, after, **keywords):
    def watch(progress: Progress):
        if progress.done == after:
            raise Interrupted

    with pytest.raises(Interrupted):
        api.compare(*bots, **keywords, progress=watch)


def heard(api, *bots, **keywords):
    said = []
    result = api.compare(*bots, **keywords, progress=said.append)
    return result, "\n".join(each.message for each in said if each.done is None)


def journals(folder):
    return list(folder.rglob("compare-*"))


def named(name):
    return Contender({"bot": name, "version": 0, "hash": name, "params": {}}, Program(folder=""))


def test_each_deal_draws_its_own_seat_and_table():
    lineup = Lineup(named("new"), named("old"), list(map(named, "abc")), 3)
    paired = PairedMatches(MatchConfig("startups", {}, {}), lineup, "seed", "run")
    tables = []
    for deal in map(paired.deal, range(1800)):
        first, second = ([bot.label for bot in spec.seats] for spec in deal.specs)
        assert first[deal.seat] == "new" and deal.specs[0].key == deal.specs[1].key
        assert second == ["old" if name == "new" else name for name in first]
        tables.append(tuple(first))
    counts = Counter(tables)
    assert len(counts) == 18 and 65 < min(counts.values()) < max(counts.values()) < 135
    assert sum(map(tuple.__eq__, tables, tables[1:])) < 135


def test_deals_count_in_schedule_order_however_they_arrive():
    sizes = {False: set(), True: set()}

    def results(specs):
        return [MatchResult(spec.id.encode(), b"", (), seconds=0.01) for spec in specs]

    class Backwards:
        capacity = 5

        def __init__(self):
            self.held, self.calls = [], count()
            self.submit = self.held.append

        def collect(self):
            block = self.held.pop(-1 if next(self.calls) % 7 else 0)
            sizes[block.fast].add(len(block.specs))
            return [(block, results(block.specs))]

    lineup = Lineup(named("new"), named("old"), [named("a")], 3)
    for fast in (False, True):
        paired = PairedMatches(MatchConfig("startups", {}, {}), lineup, "s", "r", fast=fast)
        deals = list(map(paired.deal, range(3, 50)))
        wanted = [(deal, results(deal.specs)) for deal in deals]
        assert list(paired.play(Backwards(), range(3, 50), Known())) == wanted
    assert sizes[False] == {2} and {8, 32} <= sizes[True]


@pytest.mark.long
def test_workers_interruptions_and_a_torn_journal_change_no_result(api, bare, tmp_path):
    given = QUICK | {"matches": 7, "seed": 5}
    bare.env["XDG_CACHE_HOME"] = str(tmp_path / "user-cache")
    flags = "--rounds 1 --seats 3 --against sample:miser --matches 7 --seed 5 --workers 2"
    whole = bare.json("compare", *BOTS, *flags.split())
    journals(tmp_path)[0].unlink()
    assert (whole["matches"], whole["budget"]) == (6, 6) and whole["difference"] != 0
    interrupt(api, *BOTS, after=2, **given)
    (file,) = journals(tmp_path)
    file.write_bytes(file.read_bytes()[:-9])
    interrupt(api, *BOTS, after=4, **given)
    resumed, said = heard(api, *BOTS, **given)
    assert json.loads(json.dumps(asdict(resumed))) == whole | {
        "resumed": 4,
        "next_command": resumed.next_command,
    }
    assert "Resuming after 4 matches" in said and not bare.home.exists()


def test_keep_logs_each_match_once_and_a_drawn_seed_is_resumed(api, arena):
    given = QUICK | {"matches": 6, "keep": True}
    crasher = arena.write("crasher.py", "raise SystemExit(1)")
    interrupt(api, crasher, "random", after=4, **given)
    (file,) = journals(arena.home)
    file.write_bytes(file.read_bytes()[:-1])  # Its second deal is logged, but not counted.
    result, said = heard(api, crasher, "random", **given)
    assert "Resuming after 2 matches" in said and result.faults["new"] == 3
    rows = api.matches()
    assert len(rows) == 6 and not any(row.rated for row in rows) and api.verify().ok
    assert result.first_faults == {"new": rows[0].id}
    seeds = [seed.split("/") for (seed,) in arena.sql("SELECT seed FROM match ORDER BY position")]
    assert [deal for _, deal in seeds] == list("001122") and len(dict(seeds)) == 1


def test_with_nowhere_to_write_it_warns_and_carries_on(api, tmp_path):
    (tmp_path / "user-cache").write_text("")
    result, said = heard(api, *BOTS, **QUICK, matches=2)
    assert result.matches == 2 and "cannot resume" in said


def test_a_bot_is_the_same_as_itself_and_nothing_is_played(api, arena):
    bot = arena.write("my_bot.py", FIRST_MOVE_BOT.replace("[0]", '[turn.params.get("at", 0)]'))
    api.submit(bot, params={"at": 0}, no_check=True)
    result, said = heard(api, "my_bot.py:at=0", "my_bot@1", against="miser", keep=True)
    assert asdict(result) == {
        "verdict": "same",
        "matches": 0,
        "new": "my_bot:at=0",
        "old": "my_bot@1",
        "difference": 0,
        "interval": (0, 0),
        "mean_place": {"new": 2.5, "old": 2.5},
        "opponents": ["my_bot@1"],
        "seats": 4,
        "faults": {"new": 0, "old": 0, "opponents": 0},
        "first_faults": {},
        "margin": 0.1,
        "budget": 12_000,
        "repeated": 0,
        "objective": "place",
        "mean_score": None,
        "resumed": 0,
        "more_matches": None,
        "next_budget": None,
        "next_command": None,
    }
    assert "the same files, start and params" in said and "Edit and save" in said
    assert not api.matches()
    with pytest.raises(NotFound, match="Did you mean miser"):
        api.compare("my_bot", "my_bot@1", against="mizer")
    assert api.compare("my_bot.py:at=false", "my_bot@1", **QUICK, matches=2).matches == 2


def test_a_bot_that_starts_in_another_way_is_another_bot():
    bot = named("old")
    other = replace(bot, program=replace(bot.program, command=("python", "other.py")))
    moved = replace(bot, program=replace(bot.program, folder="elsewhere"))
    assert list(map(Lineup(bot, bot, [], 3).is_old, (other, moved))) == [False, True]


def test_fast_seats_no_stranger(api, arena):
    api.submit(arena.write("stranger.py"), no_check=True)
    for name in ("challenger", "collector", "contrarian", "card_counter"):
        api.retire(name)
    given = {"rounds": 1, "matches": 2, "seats": 3}
    assert "stranger@1" in api.compare("miser", "random", **given).opponents
    assert api.compare("miser", "random", **given, fast=True, keep=True).opponents == ["random@1"]
    assert api.replay()["fast"]


@pytest.mark.parametrize("new_wins", ["in seat 0", "against a"])
def test_bots_that_are_equal_overall_are_not_told_apart(new_wins):
    """Deals that shared a seat or an opponent would make one of them look stronger."""

    def result(deal, spec):
        bot, rival = (spec.seats[at].label for at in (deal.seat, 1 - deal.seat))
        suits_new = deal.seat == 0 if new_wins == "in seat 0" else rival == "a"
        winner = deal.seat if suits_new == (bot == "new") else 1 - deal.seat
        seats = tuple(SeatResult(1 + (seat != winner), None, 1, 0, 0, 0) for seat in range(2))
        return MatchResult(b"", b"", seats, 0, hash(deal.seed))

    lineup, tests = Lineup(named("new"), named("old"), list(map(named, "ab")), 2), []
    for seed in range(20):
        paired = PairedMatches(config := MatchConfig("startups", {}, {}), lineup, str(seed), "run")
        evidence = Evidence(config, lineup, None, 24)
        for deal in map(paired.deal, range(24)):
            evidence.add(deal, [result(deal, spec) for spec in deal.specs])
        tests.append(evidence.test)
    assert sum(test.verdict in ("better", "worse") for test in tests) <= 1
    assert len({test.difference for test in tests}) > 5


def test_a_changed_bot_or_edited_rules_start_afresh(api, bare, monkeypatch, tmp_path):
    def resumes(**changes):
        return "Resuming" in heard(api, bot, bot, **given, **changes)[1]

    source = (TOY_GAMES / "toy_games" / "highcard.py").read_text()
    write_plugin(monkeypatch, tmp_path / "site", "edited", source, ["highcard"])
    bot = bare.write("bot.py")
    given = {"game": "highcard", "seats": 2, "matches": 2, "params": {"k": 1}}
    interrupt(api, bot, bot, after=2, **given)
    assert not resumes(old_params={"k": 2})
    bare.write("bot.py", FIRST_MOVE_BOT.replace("[0]", "[-1]"))
    assert not resumes()
    bare.write("bot.py")
    assert resumes()
    interrupt(api, bot, bot, after=2, **given)
    (tmp_path / "site" / "edited.py").write_text(source + "EDITED = True\n")
    assert not resumes()


@pytest.fixture
def gamble(api, bare, monkeypatch):
    """Compares two random bots, and also returns the matches that were really played."""
    plug_in(monkeypatch)
    bot, played = bare.write("gambler.py", equal_bots.GAMBLER), []
    play_all = seating.play_all

    def counted(runner, blocks):
        for block, results in play_all(runner, blocks):
            played.extend(spec.key for spec in block.specs)
            yield block, results

    def run(**changes):
        given = {"params": {"salt": 1}, "old_params": {"salt": 2}, "against": "sample:random"}
        given |= {"game": "highcard", "seats": 2, "fast": True}
        played.clear()
        return api.compare(bot, bot, **given | changes), list(played)

    monkeypatch.setattr(seating, "play_all", counted)
    return run


def test_a_larger_budget_plays_only_the_rest_and_ends_as_an_unbroken_run(gamble):
    whole, deals = gamble(matches=20, seed=1)
    first, _ = gamble(matches=9, seed=1)
    assert (first.verdict, first.resumed) == ("undecided", 0)
    assert first.next_budget > first.matches + first.more_matches > 100
    second, rest = gamble(matches=20, seed=1)
    assert second == replace(whole, resumed=8) and rest == deals[8:]


def test_the_same_command_gets_new_deals_and_a_smaller_one_loses_nothing(gamble):
    (_, first), (again, second) = gamble(matches=8), gamble(matches=8)
    assert again.resumed == 0 and len(second) == 8 and not set(first) & set(second)
    assert gamble(matches=2)[0].resumed == 0
    assert gamble(matches=10, margin=0.2, workers=2)[0].resumed == 8
    assert gamble(matches=12, seed="afresh")[0].resumed == 0


def test_nothing_is_reused_after_a_change_that_affects_play(gamble, bare, monkeypatch):
    gamble(matches=2)
    for change in (
        {"params": {"salt": 1.0}},
        {"old_params": {"salt": 3}},
        {"against": "gambler.py:salt=4"},
        {"seats": 3},
        {"options": {"move_ms": 999}},
        {"fast": False},
    ):
        assert gamble(matches=4, **change)[0].resumed == 0, change
    bare.write("gambler.py", "import packaging\n" + equal_bots.GAMBLER)
    assert gamble(matches=4)[0].resumed == 0 and gamble(matches=6)[0].resumed == 4
    python = comparison.bots_python(Settings())
    upgraded = {**python.packages, "packaging": python.packages["packaging"]._replace(version="99")}
    monkeypatch.setattr(comparison, "bots_python", lambda _: replace(python, packages=upgraded))
    assert gamble(matches=8)[0].resumed == 0


def test_a_data_file_an_option_or_other_rules_start_afresh(api, bare):
    def resumed(matches, **changes):
        given = {"game": "fund", "seats": 2, "against": "sample:random", "fast": True, "workers": 1}
        options = {"years": 6, "rules_version": 3} | changes
        return api.compare(bot, "sample:random", matches=matches, options=options, **given).resumed

    bot = bare.write("mine/bot.py", FIRST_MOVE_BOT).parent
    bare.write("mine/weights.txt", "1")
    assert (resumed(2), resumed(4)) == (0, 2)
    assert resumed(6, years=8) == resumed(6, rules_version=2) == 0
    bare.write("mine/weights.txt", "2")
    assert resumed(6) == 0


def test_only_the_latest_undecided_runs_are_kept(gamble, bare, monkeypatch):
    monkeypatch.setattr(journal, "_KEPT_ENDED", 2)
    for seed in range(3):
        gamble(matches=2, seed=seed)
    older, _ = sorted(journals(bare.folder), key=os.path.getmtime)
    os.utime(older, (0, 0))
    assert [gamble(matches=4, seed=seed)[0].resumed for seed in (2, 1, 0)] == [2, 0, 0]


@pytest.mark.long
def test_the_advised_command_goes_on(gamble, bare):
    result, _ = gamble(matches=4, seed="a b", margin=0.4, options={"move_ms": 999})
    bare.env |= {key: os.environ[key] for key in ("XDG_CACHE_HOME", "PYTHONPATH")}
    found = bare.json(*shlex.split(result.next_command)[1:])
    assert (found["resumed"], found["budget"]) == (4, result.next_budget)
    assert found["margin"] == 0.4 and found["verdict"] != "undecided"
    assert found["next_command"] is None and not journals(bare.folder)


def test_a_dry_run_plays_as_the_run_would_and_counts_what_is_left(gamble, bare, monkeypatch):
    def play_all(runner, blocks):
        for block, results in runners.play_all(runner, blocks):
            modes.add(block.fast)
            yield block, results

    modes = set()
    monkeypatch.setattr(forecast, "play_all", play_all)
    monkeypatch.setattr(forecast, "_TRIAL_SECONDS", 0.3)
    found, _ = gamble(dry_run=True)
    assert (found.matches, found.resumed, modes) == (6000, 0, {True}) and not journals(bare.folder)
    assert [stop.gain for stop in found.stops] == [0.25, 0.1, 0]
    clear, _, equal = found.stops
    assert 0 < clear.seconds < equal.seconds <= found.likely_seconds < found.worst_seconds
    gamble(matches=6)
    found, _ = gamble(dry_run=True, matches=10)
    assert (found.matches, found.resumed, found.stops[0].gain) == (4, 6, None)
    assert gamble(matches=10)[0].resumed == 6


def test_the_time_left_leaves_out_the_start_and_tells_likely_from_most(monkeypatch):
    def left(budget):
        pace, test, said = forecast.Pace(), SequentialTest(4, budget=budget), []
        for deal, sample in enumerate([1, 0, -1, 1] * 10):
            monkeypatch.setattr(forecast, "monotonic", lambda deal=deal: 500 + deal * 2)
            test.add(sample)
            said.append(pace.left_in(test))
        assert said[0] == ""
        return said[-1]

    assert re.fullmatch(r"likely \d min left, at most 3 h 19 min", left(6000))
    assert left(50) == "at most 20 s left, likely to end undecided"


def test_a_duel_plays_each_deal_from_both_seats(api, bare, monkeypatch):
    plug_in(monkeypatch)
    racer = bare.write("racer.py", equal_bots.RACER.format("00"))
    given = {"game": "highcard", "seats": 2, "seed": 1, "fast": True}
    twin = api.compare(racer, racer, **given, params={"starts": "#00"}, margin=0.45)
    assert (twin.verdict, twin.difference, twin.mean_place["old"]) == ("same", 0, 1.5)
    assert twin.matches >= 20
    assert api.compare(racer, racer, **given, old_params={"starts": "#22"}).verdict == "better"
    crashers = [bare.write(f"crasher{n}.py", f"raise SystemExit({n})") for n in (1, 2)]
    broken = api.compare(*crashers, **given | {"fast": False}, matches=2)
    assert (broken.difference, broken.faults) == (0, {"new": 2, "old": 2, "opponents": 0})


@pytest.mark.long
def test_nor_are_they_in_real_play(tmp_path, monkeypatch):
    plug_in(monkeypatch)
    runs = equal_bots.comparisons(tmp_path, "strength by opponent", 2, matches=24, fast=True)
    assert [(run.verdict, sum(run.faults.values())) for run in runs] == [("undecided", 0)] * 2
