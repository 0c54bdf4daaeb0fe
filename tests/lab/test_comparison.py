from collections import Counter
from itertools import count

import pytest

from arena import Arena, Progress
from arena.lab import compare as comparison
from arena.lab.compare.paired import Lineup, PairedMatches
from arena.model.match import Contender, MatchConfig
from arena.sandbox.program import Program
from tests.command import FIRST_MOVE_BOT
from tests.lab import equal_bots
from tests.plugged import TOY_GAMES, plug_in, write_plugin

QUICK = {"rounds": 1, "seats": 3, "against": "sample:miser", "workers": 1}
BOTS = "sample:collector", "sample:random"


class Interrupted(Exception):
    pass


@pytest.fixture(autouse=True)
def report_every_deal(monkeypatch, tmp_path):
    monkeypatch.setattr(comparison, "_REPORT_SECONDS", 0)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user-cache"))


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
    class Backwards:
        capacity = 5

        def __init__(self):
            self.held, self.calls = [], count()
            self.submit = self.held.append

        def collect(self):
            block = self.held.pop(-1 if next(self.calls) % 7 else 0)
            return [(block, [spec.id for spec in block.specs])]

    lineup = Lineup(named("new"), named("old"), [named("a")], 3)
    for fast in (False, True):
        paired = PairedMatches(MatchConfig("startups", {}, {}), lineup, "s", "r", fast=fast)
        deals = list(map(paired.deal, range(3, 50)))
        wanted = [(deal, [spec.id for spec in deal.specs]) for deal in deals]
        assert list(paired.play(Backwards(), range(3, 50))) == wanted


@pytest.mark.long
def test_workers_interruptions_and_a_torn_journal_change_no_result(bare, tmp_path):
    api, given = Arena(bare.home), QUICK | {"matches": 21, "seed": 5}
    whole = api.compare(*BOTS, **given | {"workers": 3})
    assert (whole.matches, whole.budget) == (20, 20) and whole.difference != 0
    interrupt(api, *BOTS, after=12, **given)
    (journal,) = journals(tmp_path)
    journal.write_bytes(journal.read_bytes()[:-9])
    interrupt(api, *BOTS, after=14, **given)
    resumed, said = heard(api, *BOTS, **given)
    assert resumed == whole and "Resuming after 14 matches" in said
    assert not journals(tmp_path) and not bare.home.exists()


def test_keep_logs_each_match_once_and_a_drawn_seed_is_resumed(arena):
    api, given = Arena(arena.home), QUICK | {"matches": 8, "keep": True}
    crasher = arena.write("crasher.py", "raise SystemExit(1)")
    interrupt(api, crasher, "random", after=4, **given)
    (journal,) = journals(arena.home)
    journal.write_bytes(journal.read_bytes()[:-1])  # Its second deal is logged, but not counted.
    result, said = heard(api, crasher, "random", **given)
    assert "Resuming after 2 matches" in said and result.faults["new"] == 4
    rows = api.matches()
    assert len(rows) == 8 and not any(row.rated for row in rows) and api.verify().ok
    assert result.first_faults == {"new": rows[0].id}
    seeds = [seed.split("/") for (seed,) in arena.sql("SELECT seed FROM match ORDER BY position")]
    assert [deal for _, deal in seeds] == list("00112233") and len(dict(seeds)) == 1


def test_a_changed_bot_starts_afresh(arena):
    api, given, bot = Arena(arena.home), QUICK | {"matches": 4}, arena.write("bot.py")
    interrupt(api, bot, "random", after=2, **given)
    assert "Resuming" not in heard(api, bot, "random", **given, old_params={"k": 1})[1]
    arena.write("bot.py", FIRST_MOVE_BOT.replace("[0]", "[-1]"))
    assert "Resuming" not in heard(api, bot, "random", **given)[1]


def test_edited_rules_start_afresh(bare, monkeypatch, tmp_path):
    source = (TOY_GAMES / "toy_games" / "highcard.py").read_text()
    write_plugin(monkeypatch, tmp_path / "site", "edited", source, ["highcard"])
    api, bot = Arena(bare.home), bare.write("bot.py")
    given = {"game": "highcard", "seats": 2, "matches": 4, "workers": 1}
    given["params"] = {"k": 1}
    interrupt(api, bot, bot, after=2, **given)
    assert "Resuming" in heard(api, bot, bot, **given)[1]
    interrupt(api, bot, bot, after=2, **given)
    (tmp_path / "site" / "edited.py").write_text(source + "EDITED = True\n")
    assert "Resuming" not in heard(api, bot, bot, **given)[1]


def test_with_nowhere_to_write_it_warns_and_carries_on(bare, tmp_path):
    (tmp_path / "user-cache").write_text("")
    result, said = heard(Arena(bare.home), *BOTS, **QUICK, matches=2)
    assert result.matches == 2 and "cannot resume" in said


def test_a_duel_plays_each_deal_from_both_seats(bare, monkeypatch):
    plug_in(monkeypatch)
    api, racer = Arena(bare.home), bare.write("racer.py", equal_bots.RACER.format("00"))
    given = {"game": "highcard", "seats": 2, "seed": 1, "workers": 1, "fast": True}
    copy = api.compare(racer, racer, **given, margin=0.2)
    assert (copy.verdict, copy.difference, copy.mean_place["old"]) == ("same", 0, 1.5)
    assert api.compare(racer, racer, **given, old_params={"starts": "#22"}).verdict == "better"
    crasher = bare.write("crasher.py", "raise SystemExit(1)")
    broken = api.compare(crasher, crasher, **given | {"fast": False}, matches=2)
    assert (broken.difference, broken.faults) == (0, {"new": 2, "old": 2, "opponents": 0})


def test_fast_seats_no_stranger(arena):
    api = Arena(arena.home)
    api.submit(arena.write("stranger.py"), no_check=True)
    for name in ("challenger", "collector", "contrarian", "card_counter"):
        api.retire(name)
    given = {"rounds": 1, "matches": 2, "workers": 1}
    assert "stranger@1" in api.compare("miser", "random", **given).opponents
    assert api.compare("miser", "random", **given, fast=True, keep=True).opponents == ["random@1"]
    assert api.replay()["fast"]


@pytest.mark.long
@pytest.mark.parametrize("pair", ["strength by seat", "strength by opponent"])
def test_equal_bots_are_not_told_apart_in_real_play(pair, tmp_path, monkeypatch):
    plug_in(monkeypatch)
    runs = list(equal_bots.comparisons(tmp_path, pair, 20, matches=48, fast=True))
    assert sum(run.verdict in ("better", "worse") for run in runs) <= 1
    assert len({run.difference for run in runs}) > 5
    assert not any(any(run.faults.values()) for run in runs)
