"""An author's tools in a game for score, and in one where nothing is left to chance."""

from dataclasses import replace

import numpy as np
import pytest

from arena.env import env
from arena.lab.compare.paired import Evidence, Lineup, PairedMatches, new_test
from arena.lab.review import review
from arena.model.match import MatchConfig, MatchResult, SeatResult
from arena.model.progress import Reporter
from arena_protocol import play
from tests.lab.test_compare import named
from tests.plugged import write_plugin

BETS = """
from arena_protocol.games import Chance, Encoding, Game, State

class Bets(State):
    '''A safe move makes 1. A bold one makes 12 once in three times: it mostly comes second.'''
    def __init__(self, rng, seat=0):
        self.rng, self.to_act, self.won = rng, seat, [1, 1]
    def legal(self):
        return [{"kind": "safe"}, {"kind": "bold"}]
    def apply(self, action):
        is_lucky = self.rng.random() < 1 / 3
        self.won[self.to_act] = 12 * is_lucky if action["kind"] == "bold" else 1
        self.to_act = None if self.to_act else 1
    def view(self, seat):
        return {"seat": seat}
    def scores(self):
        return self.won

GAME = Game(
    name="bets", title="Bets", seats=range(2, 3), objective="score", score_unit="coins",
    lowest_score=0, deal=lambda players, options, key: Bets(Chance(key)),
    sample=lambda view, rng: Bets(rng, view["seat"]),
    encoding=lambda *_: Encoding(
        size=1, actions=2, features=lambda view: [0.0],
        number=lambda view, action: int(action["kind"] == "bold"),
    ),
)
"""
BOT = """
from arena_protocol import run
run(lambda turn: turn.legal[%s])
"""
BOLD_AT_TIMES = BOT % "turn.random.random() < turn.params.get('bold', 0.1)"


@pytest.fixture
def bets(tmp_path, monkeypatch):
    write_plugin(monkeypatch, tmp_path / "site", "bets", BETS)


def test_compare_prefers_the_bot_that_wins_less_often_and_earns_more(api, bare, bets):
    bold, safe = bare.write("bold.py", BOT % 1), bare.write("safe.py", BOT % 0)
    result = api.compare(bold, safe, game="bets", against=[safe], seed=1, fast=True)
    assert (result.verdict, result.objective, result.detail.unit) == ("better", "score", "coins")
    assert result.interval[0] < 3 < result.interval[1] and result.mean_score["old"] == 1
    assert result.mean_place["new"] > 1.6 and result.mean_place["old"] == 1.5


def test_compare_allows_for_a_rare_loss_that_the_game_does_not_declare(tmp_path, monkeypatch):
    source = BETS.replace("lowest_score=0, ", "").replace("12 * is_lucky", "-99 * is_lucky")
    write_plugin(monkeypatch, tmp_path / "site", "bets", source)
    test = new_test(MatchConfig("bets", {}, {}), 2, None, None)
    for _ in range(100):  # A bot that loses 99 once in 100 deals often starts so.
        test.note(1, 0)
        test.add(1)
    assert test.verdict is None and test.reach == 100


@pytest.mark.long
def test_so_does_tune(api, bare, bets):
    bot = bare.write("bot.py", BOLD_AT_TIMES)
    result = api.tune(
        bot, range={"bold": (0.0, 1.0)}, game="bets", matches=400, confirm=2, seed=1, fast=True
    )
    assert result.params["bold"] > 0.8 and result.effects[0].places > 1


def test_review_counts_what_a_move_costs_in_score(bets):
    record = play([lambda turn: turn.legal[0]] * 2, game="bets", seed=1)
    found = review(record, 0, Reporter(None), rollouts=2000, workers=1)
    assert found[0].best == {"kind": "bold"} and found.detail.unit == "coins"
    assert found[0].loss == pytest.approx(3, abs=1.5 * found[0].error)


def test_a_review_of_many_hands_judges_each_by_itself():
    pytest.importorskip("pyspiel")
    folder = [lambda turn: turn.legal[0], lambda turn: turn.legal[1]]
    record = play(folder, game="openspiel:kuhn_poker", options={"hands": 12}, seed=1)
    found = review(record, 0, Reporter(None), rollouts=100, workers=1)
    folded_kings = {
        index
        for index, hand in enumerate(record["rounds"])
        if hand["chance"][index % 2] == 2  # Its own card.
    }
    assert len(folded_kings) > 1  # Each lost its ante, where a call would have won 2.
    assert {row.round for row in found if (row.loss, row.error) == (3, 0)} == folded_kings


@pytest.mark.parametrize(("rewards", "paid"), [(None, {0, 12}), ([1, -1], {1, -1})])
def test_the_environment_rewards_the_score_unless_places_are_asked_for(api, bets, rewards, paid):
    table, seen = env("bets", bots=[None, lambda turn: turn.legal[0]], rewards=rewards), set()
    for seed in range(12):
        table.reset(seed)
        table.step(1)
        seen.add(table.last()[1])
    assert seen == paid


def test_an_export_has_the_score(api, bare, bets):
    bold = bare.write("bold.py", BOT % 1)
    api.export("rows.npz", play=[bold], game="bets", matches=12, seed=1, fast=True)
    assert set(np.load("rows.npz")["score"]) == {0, 12}


def test_copies_of_one_match_give_no_verdict_and_are_soon_not_played(api, bare):
    pytest.importorskip("pyspiel")
    given = {"game": "openspiel:nim", "seed": 1, "fast": True}
    result = api.compare(bare.write("a.py", BOT % -1), bare.write("b.py", BOT % 0), **given)
    assert result.verdict == "undecided" and result.detail.is_spent
    assert result.matches < 40 and result.repeated == result.matches - 2
    assert result.interval == pytest.approx((-0.5, 0.5), abs=0.01)  # As after one deal.


@pytest.mark.long
def test_more_copies_do_not_make_a_tuning_surer(api, bare):
    pytest.importorskip("pyspiel")
    bot = bare.write("bot.py", BOT % "-turn.params.get('last', 0)")
    rivals = [bare.write(f"r{n}.py", BOT % f"{n} % len(turn.legal)") for n in range(1, 5)]
    given = {"game": "openspiel:nim", "against": rivals, "confirm": 2, "seed": 1, "fast": True}
    few, many = (
        api.tune(bot, range=["last=0:1:int"], matches=matches, **given).effects[0]
        for matches in (400, 3200)
    )
    assert many.error > 0.7 * few.error > 0.01


def evidence_of(opponents, outcome, deals):
    """`outcome` gives whether the bot under test wins, and the match's line."""
    lineup, config = Lineup(named("new"), named("old"), list(map(named, opponents)), 2), CONFIG
    evidence, paired = Evidence(config, lineup, None, deals), PairedMatches(config, lineup, "", "")
    for deal in map(paired.deal, range(deals)):
        results = []
        for spec in deal.specs:
            wins, line = outcome(spec.seats[deal.seat].label, spec.seats[1 - deal.seat].label)
            seats = [replace(SEAT, rank=1 + ((at == deal.seat) != wins)) for at in range(2)]
            results.append(MatchResult(b"", b"", tuple(seats), 0, line))
        evidence.add(deal, results)
        if evidence.test.verdict:
            break
    return evidence


CONFIG, SEAT = MatchConfig("startups", {}, {}), SeatResult(1, None, 1, 0, 0, 0)


def test_short_games_of_random_bots_keep_their_weight():
    rng = np.random.default_rng(0)

    def outcome(bot, rival):
        wins = rng.random() < (0.8 if bot == "new" else 0.4)
        return wins, wins

    test = evidence_of("a", outcome, 400).test
    assert (test.verdict, test.copies) == ("better", 0)


def test_a_copied_table_keeps_its_weight_in_the_difference_but_proves_nothing():
    """NEW always loses one line against `fixed`, and gains a little against `dice`."""
    rng = np.random.default_rng(0)

    def outcome(bot, rival):
        if rival == "fixed":
            return bot == "old", 0
        return rng.random() < (0.7 if bot == "new" else 0.5), rng.integers(10**9)

    evidence = evidence_of(["fixed", "dice"], outcome, 600)
    assert evidence.test.verdict == "undecided" and evidence.known.played < 750
    assert evidence.test.difference == pytest.approx(-0.4, abs=0.1)
