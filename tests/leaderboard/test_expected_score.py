"""Ladders that are played for a score."""

from dataclasses import replace
from io import StringIO
from itertools import permutations

import numpy as np
import pytest
from rich.console import Console

from arena_leaderboard.profile import profile
from arena_leaderboard.ranking import Strengths, doubt, standings
from arena_leaderboard.ratings.additive import Additive
from arena_leaderboard.ratings.seatings import Seatings
from arena_leaderboard.standings import Entrant, dump_standings, load_standings
from arena_leaderboard.terminal.leaderboard import leaderboard_table
from tests.leaderboard import simulation as sim

# Ten rounds of the dilemma, at 3 for both cooperating, 1 for both defecting, and 5 against 0.
# The bots: tit for tat, always defect, always cooperate, alternate, and toss a coin.
DILEMMA = np.array(
    [
        [30, 9, 30, 23, 22],
        [14, 10, 50, 30, 30],
        [30, 0, 30, 15, 15],
        [28, 5, 40, 20, 22.5],
        [24.5, 5, 40, 22.5, 22.5],
    ]
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def seatings(bots, seats=2):
    return np.array(list(permutations(bots, seats)))


def paid(pay, tables):
    return pay[tables, tables[:, ::-1]]


def expected(results, bots, **shown):
    rows = standings(results, sim.entrants(bots), **shown)
    return np.array([row.expected_score for row in sorted(rows, key=lambda row: row.id)])


def test_a_bot_that_wins_most_hands_and_loses_chips_ranks_last():
    scores = [[1, -1], [-1, 1]] * 80 + [[-13, 13], [13, -13]] * 20
    careful, raiser = standings(sim.scored([[0, 1], [1, 0]] * 100, scores), sim.entrants(2))
    assert (careful.id, careful.wins, careful.rank_high) == (1, 40, 1)
    assert careful.expected_score == careful.mean_score == 1.8
    assert careful.mu < raiser.mu and careful.score == careful.mu - 3 * careful.sigma


def test_the_dilemma_has_its_exact_pay_offs_though_random_pairs_play_far_more():
    fixed = seatings(range(4))
    random = np.repeat([pair for pair in seatings(range(5)) if 4 in pair], 300, axis=0)
    luck = np.tile([[4, -3], [-4, 3]], (len(random) // 2, 1))
    results = sim.joined(
        sim.scored(fixed, paid(DILEMMA, fixed), exact=True),
        sim.scored(random, paid(DILEMMA, random) + luck),
    )
    truth = (DILEMMA.sum(axis=1) - DILEMMA.diagonal()) / 4
    assert expected(results, 5) == pytest.approx(truth, abs=1e-8)
    rows = standings(results, sim.entrants(5))
    assert [row.id for row in rows] == np.argsort(-truth).tolist()
    assert all(row.rank_low == row.rank_high for row in rows)
    assert not any(doubt(results, range(5)))


def test_only_a_match_that_is_known_to_repeat_has_no_error():
    tables = seatings(range(4))
    once = sim.scored(tables, paid(DILEMMA, tables))
    copied = replace(once, times=np.full(len(tables), 3))
    assert standings(copied, sim.entrants(4)) == standings(once, sim.entrants(4))
    assert all(row.margin > 5 and row.provisional for row in standings(once, sim.entrants(4)))
    proven = replace(once, exact=np.ones(len(tables), bool))
    assert all(row.margin == 0 and row.exact for row in standings(proven, sim.entrants(4)))
    assert doubt(proven, range(4)) == [0] * 4
    unfinished = proven.only(np.arange(len(tables)) > 0)
    assert {row.id for row in standings(unfinished, sim.entrants(4)) if not row.exact} == {0, 1}


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_easy_opponents_and_good_seats_are_allowed_for(rng, seats):
    skills = np.arange(8.0)
    tables = sim.draw_tables(rng, seats + 1, 400, seats) + rng.integers(0, 8 - seats, (400, 1))
    tables[:300].sort(axis=1)
    others = (skills[tables].sum(axis=1, keepdims=True) - skills[tables]) / (seats - 1)
    results = sim.scored(tables, skills[tables] - others + np.linspace(5, -5, seats))
    assert expected(results, 8) == pytest.approx((skills - 3.5) * 8 / 7, abs=1e-6)
    best = standings(results, sim.entrants(8))[0]
    assert best.id == 7 and best.mean_score < 0


def test_a_replaced_version_is_no_part_of_the_field():
    tables = seatings(range(5))
    results = sim.scored(tables, paid(DILEMMA, tables), exact=True)
    entrants = [*sim.entrants(5)[:2], Entrant(2, "bot3", 0, current=False), *sim.entrants(5)[3:]]
    rows = {row.id: row for row in standings(results, entrants, all_versions=True)}
    assert rows[1].expected_score == pytest.approx((14 + 30 + 30) / 3)
    assert rows[2].expected_score == rows[3].predecessor.expected_score == (30 + 0 + 15 + 15) / 4


def test_one_lucky_match_with_a_newcomer_does_not_upset_the_rest(rng):
    tables = np.repeat(seatings(range(4)), 400, axis=0)
    lead = 0.3 * (tables[:, 1] - tables[:, 0]) + rng.normal(0, 4, len(tables))
    old = sim.scored(tables, np.column_stack([lead, -lead]))
    new = sim.scored([[3, 4], [4, 0], [1, 4]], [[13, -13], [13, -13], [0, 0]])
    ranked = [row.id for row in standings(sim.joined(old, new), sim.entrants(5)) if row.id < 4]
    assert ranked == [0, 1, 2, 3]


@pytest.mark.parametrize(("matches", "won", "rank"), [(2, 13, 5), (24, 1, 5), (24, 13, 1)])
def test_a_newcomer_leads_only_once_luck_cannot_explain_it(rng, matches, won, rank):
    tables = np.repeat(seatings(range(4)), 100, axis=0)
    lead = 0.3 * (tables[:, 1] - tables[:, 0]) + rng.normal(0, 4, len(tables))
    old = sim.scored(tables, np.column_stack([lead, -lead]))
    new = sim.scored([[4, at % 4] for at in range(matches)], [[won, -won]] * matches)
    rows = {row.id: row for row in standings(sim.joined(old, new), sim.entrants(5))}
    assert rows[4].expected_score == max(row.expected_score for row in rows.values())
    assert rows[4].rank == rank and rows[4].rank_low == 1
    best, *rest = rows.values()
    unranked = replace(rest.pop(), rank=None, role="sample")
    table = leaderboard_table([best, *rest, unranked], title="Poker", width=80)
    Console(file=(shown := StringIO())).print(table)
    assert ("a newcomer is ranked by the low end" in shown.getvalue()) == (rank > 1)


def test_a_faults_penalty_costs_nobody_else(rng):
    game = sim.ScoreGame(rng, 6)
    results = game.play(game.tables("neighbours", 200))
    faults = (results.players == 2) & (rng.random(len(results.players)) < 0.1)
    mild, harsh = (
        standings(
            replace(results, faults=faults, scores=np.where(faults, penalty, results.scores)),
            sim.entrants(6),
        )
        for penalty in (-13, -1300)
    )
    assert mild[-1].id == harsh[-1].id == 2 and harsh[-1].expected_score < -50
    for one, other in zip(mild[:-1], harsh[:-1], strict=True):
        assert (one.expected_score, one.margin) == pytest.approx(
            (other.expected_score, other.margin), abs=1e-6
        )


def test_groups_that_never_met_are_not_told_apart(rng):
    tables = np.repeat(np.vstack([seatings(range(3)), seatings(range(3, 6))]), 200, axis=0)
    lead = (tables[:, 0] - tables[:, 1]) + rng.normal(0, 1, len(tables))
    rows = standings(sim.scored(tables, np.column_stack([lead, -lead])), sim.entrants(6))
    assert all(row.rank_high - row.rank_low >= 3 for row in rows)


@pytest.mark.parametrize("schedule", ["even", "uneven", "neighbours", "two groups"])
def test_intervals_cover_with_rare_huge_pots(rng, schedule):
    for matches, game in ((20, {}), (600, {}), (200, {"seats": 4, "zero_sum": False})):
        ranks, scores, gaps, *_ = sim.score_figures(rng, schedule, matches, 12, pots=True, **game)
        assert ranks >= 0.95 and min(scores, gaps) >= 0.9


def test_intervals_are_no_wider_than_they_must_be(rng):
    game = sim.ScoreGame(rng, 4)
    tables = np.repeat(seatings(range(4)), 100, axis=0)
    fits = [Strengths(game.play(tables), range(4)).gaps(range(4)) for _ in range(150)]
    gaps, errors = np.array([(gap[2, 3], error[2, 3]) for gap, error in fits]).T
    assert errors.mean() == pytest.approx(gaps.std(), rel=0.15)


def test_a_few_wins_in_a_row_prove_nothing():
    def is_apart(matches):
        results = sim.scored([[0, 1], [1, 0]] * (matches // 2), [[1, -1], [-1, 1]] * (matches // 2))
        return not standings(results, sim.entrants(2))[0].like_next

    assert [is_apart(matches) for matches in (2, 4, 10)] == [False, False, True]


@pytest.mark.parametrize(("unit", "shift"), [(1e-6, 0), (1e150, 0), (1, 1000), (1, -3)])
def test_the_unit_of_the_score_changes_nothing(rng, unit, shift):
    game = sim.ScoreGame(rng, 6, seats=3)
    results = game.play(game.tables("uneven", 100))
    moved = replace(results, scores=results.scores * unit + shift)
    pairs = zip(*(standings(each, sim.entrants(6)) for each in (results, moved)), strict=True)
    for one, other in pairs:
        assert (one.id, one.rank_low, one.rank_high) == (other.id, other.rank_low, other.rank_high)
        again = (other.expected_score - shift) / unit, other.margin / unit
        assert again == pytest.approx((one.expected_score, one.margin), abs=1e-4)


def test_small_differences_between_huge_scores_are_no_tie():
    tables = seatings(range(3))
    results = sim.scored(tables, np.array([0.25, 0.5, 0.5])[tables] - 1e9, exact=True)
    rows = standings(results, sim.entrants(3))
    assert [(row.rank, row.expected_score + 1e9) for row in rows] == [(1, 0.5), (1, 0.5), (3, 0.25)]


def test_the_order_of_matches_changes_nothing(rng):
    game = sim.ScoreGame(rng, 6, seats=3)
    tables = game.tables("uneven", 100)
    scores, order = game.play(tables).scores.reshape(tables.shape), rng.permutation(len(tables))
    one, other = sim.scored(tables, scores), sim.scored(tables[order], scores[order])
    assert standings(one, sim.entrants(6)) == standings(other, sim.entrants(6))


def test_any_small_ladder_has_finite_figures(rng):
    for _ in range(25):
        bots, parts = int(rng.integers(2, 7)), []
        for seats in rng.integers(2, bots + 1, rng.integers(1, 3)):
            tables = sim.draw_tables(rng, bots, rng.integers(1, 12), seats)
            scores = rng.integers(0, rng.integers(1, 4), tables.shape)
            faults = rng.random(tables.shape) < rng.choice([0, 0.4])
            parts.append(sim.scored(tables, scores, rng.random(len(tables)) < 0.3, faults))
        results = sim.joined(*parts)
        entrants = [replace(each, current=rng.random() < 0.7) for each in sim.entrants(bots)]
        with np.errstate(all="raise", under="ignore"):
            rows = standings(results, entrants, all_versions=True)
            (version,) = profile(results, entrants, rows[0].bot).versions
            assert np.isfinite(doubt(results, range(bots))).all()
        assert np.isfinite([(row.expected_score, row.margin) for row in rows]).all()
        assert np.isfinite(version.score_history).all()
        assert all(row.rank_low <= row.rank <= row.rank_high for row in rows)
        assert load_standings(dump_standings(rows)) == rows
    assert standings(results.only(results.sizes == 0), entrants) == []
    assert doubt(results.only(results.sizes == 0), [0, 1]) == [1, 1]


def test_the_doubt_is_about_scores_and_needs_every_opponent(rng):
    skills = np.array([3, 0, 0.05, -3])
    tables = np.repeat(seatings(range(4)), 40, axis=0)
    scores = skills[tables] + rng.normal(0, 1, tables.shape)
    # Every match is a draw, so places would see no difference.
    results = replace(sim.scored(tables, scores), ranks=np.ones(tables.size, int))
    doubts = doubt(results, range(4))
    assert [each > 0 for each in doubts] == [False, True, True, False]
    weights, order = Strengths(results, range(4)).focus(range(4), doubts)
    assert 0 < weights[0] == weights[3] < min(weights[1:3]) and sorted(order) == [0, 1, 2, 3]


def test_equal_bots_settle_as_level(rng):
    tables = np.repeat(seatings(range(3)), 3000, axis=0)
    assert doubt(sim.scored(tables, rng.normal(size=tables.shape)), range(3)) == [0] * 3


def test_a_profile_has_the_mean_score_by_seat_and_opponent():
    results = sim.scored([[0, 1]] * 3 + [[1, 0], [0, 2]], [[4, 1]] * 3 + [[5, 0], [7, 7]])
    (version,) = profile(results, sim.entrants(3), "bot0").versions
    assert [(each.seat, each.mean_score) for each in version.by_seat] == [(0, 4.75), (1, 0)]
    assert {each.bot: each.mean_score for each in version.by_opponent} == {"bot1": 2, "bot2": 7}
    assert (version.wins, version.draws, version.mean_score) == (3, 1, 3.8)


@pytest.mark.parametrize("bots", [8, 300])
def test_many_sets_of_scores_are_fitted_as_each_would_be_alone(rng, bots):
    parts = (sim.random_meetings(rng, bots, bots, 600, seats)[0] for seats in (2, 3, 5))
    rows = Seatings(sim.joined(*parts))
    weights, scores = rng.random(len(rows.who)), rng.normal(size=(3, len(rows.who)))
    model = Additive(rows, weights)
    gathered = [model.gather(each) for each in scores]
    together = model.solve_many(gathered, scores**2 @ weights, np.zeros_like(gathered))
    for own, terms in zip(scores, together, strict=True):
        assert np.allclose(model.predict(terms), model.predict(model.solve(own)), atol=3e-3)
