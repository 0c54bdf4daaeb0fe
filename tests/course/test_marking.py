"""The marking rule, and the estimates of the matches that settle a mark."""

import re
from decimal import Decimal
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.course.marks.rule import CHANCE, Estimate, Ranks
from arena.course.marks.totals import ReferenceScore
from arena.errors import InvalidInput
from arena.settings import read_settings
from arena_leaderboard.ranking import Strengths, standings
from tests.command import REPOSITORY
from tests.leaderboard import simulation as sim

BANDS = "bands = [{ score = 0.6, mark = 8 }, { score = 0.3, mark = 5 }]\n"
SCALE = "scale = [{ score = 0.2, mark = 1 }, { score = 0.5, mark = 7 }, { score = 1, mark = 9 }]\n"
BONUS = 'rank_bonus = [{ top = "10%", mark = 1 }, { top = 1, mark = 3 }]\n'


@pytest.fixture(scope="module")
def rule(tmp_path_factory):
    path = tmp_path_factory.mktemp("rule") / "arena.toml"

    def read(text, reference='[reference]\nbots = ["miser"]'):
        path.write_text(f"{reference}\n[marks]\n{text}")
        return read_settings(path).marks

    return read


@pytest.mark.parametrize(
    ("text", "score", "rank", "late", "mark"),
    [
        (BANDS, 0.2999, 1, False, "0"),
        (BANDS, 0.3, 1, False, "5"),
        (BANDS, 0.59999999, 1, False, "8"),  # The report shows 0.6.
        (BANDS, 0.6, 1, True, "8"),
        (SCALE, 0.0, 1, False, "1"),
        (SCALE, 0.4123, 1, False, "5.25"),
        (SCALE, 0.75, 1, False, "8"),
        (SCALE + "round_to = 0.5", 0.4125, 1, False, "5.5"),  # A half goes up.
        (SCALE + "round_to = 1\nmax = 8.75", 1.0, 1, False, "8.75"),
        (BANDS + SCALE, 0.5, 1, False, "12"),
        (BANDS + BONUS, 0.7, 1, False, "11"),
        (BANDS + BONUS, 0.7, 3, False, "9"),  # A tenth of 21 is rounded up.
        (BANDS + BONUS, 0.7, 4, False, "8"),
        (BANDS + BONUS + "max = 10\nlate_penalty = 2", 0.7, 1, True, "8"),
        (BANDS + 'late_penalty = "12.5 %"', 0.7, 1, True, "7"),
        (BANDS + "late_penalty = 6", 0.4, 1, True, "0"),
    ],
)
def test_a_mark(rule, text, score, rank, late, mark):
    assert rule(text).apply(score, rank, 21, late=late).mark == Decimal(mark)


def test_the_manuals_rules_are_read_and_its_sum_is_right(rule):
    first, marks = (
        (REPOSITORY / f"docs/{page}.md").read_text() for page in ("organisers", "marks")
    )
    top, _, section = re.search(r"(?s)```toml\n(.*?)```", first)[1].partition("[marks]")
    assert rule(section, reference=top).apply(0.35, 1, 1).mark == 5
    total = rule(re.search(r"(?s)\[marks\]\n(.*?)```", marks)[1]).apply(0.5133, 9, 40, late=True)
    shown = re.findall(r"^    ([+-][\d.]+) +(.*)", marks, re.MULTILINE)
    assert total.steps == [(Decimal(amount), words) for amount, words in shown]
    assert f"Mark: {total.mark}\n" in marks


@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(st.lists(st.floats(0, 1), min_size=2, max_size=2), st.integers(1, 20), st.booleans())
def test_the_steps_add_up_and_a_better_result_never_gets_less(rule, scores, rank, late):
    whole = rule(BANDS + SCALE + BONUS + 'max = 17.9\nlate_penalty = "33%"\nround_to = 0.25')
    worse = whole.apply(min(scores), rank + 1, 21, late=late)
    better = whole.apply(max(scores), rank, 21, late=late)
    assert 0 <= worse.mark <= better.mark <= whole.max
    assert sum(amount for amount, _ in better.steps) == better.mark


def test_only_a_rule_by_score_needs_reference_bots(rule):
    assert rule(BONUS, reference="").apply(0, 1, 5).mark == 3
    with pytest.raises(InvalidInput, match=r"Add \[reference\]"):
        rule(BANDS, reference="")


def estimate(shares):
    return Estimate.of(ReferenceScore(len(shares), 0, shares.sum(), (shares**2).sum()))


def test_equal_results_in_a_few_matches_are_not_certainty():
    margins = [estimate(np.ones(wins)).margin for wins in (1, 16, 100)]
    assert margins == pytest.approx([3, 0.245, 0.03])


@pytest.mark.parametrize("matches", [20, 50, 200])
def test_the_interval_of_a_score_covers_with_rare_huge_pots(matches):
    """One match in fifty is a pot of 50, which some bots always win, and others always lose."""
    rng, held = np.random.default_rng(3), []
    for _ in range(25):
        luck = rng.uniform(size=(2, 20, matches))
        takes = rng.choice([0, 0.5, 1], (20, 1))
        pots = (luck[0] < 0.02) * np.where(luck[1] < takes, 50, -50)
        scores = 1e9 + rng.normal(size=pots.shape) + pots
        for own, true in zip(scores, 1e9 + 2 * takes[:, 0] - 1, strict=True):
            score = ReferenceScore(bounds=(scores.min(), scores.max()))
            for each in own.tolist():
                score.add(each, fault=False)
            assert score.error == pytest.approx(own.std(ddof=1) / matches**0.5, rel=1e-4)
            held.append(abs(score.mean - true) <= Estimate.of(score).margin)
    assert np.mean(held) >= 0.95


def test_a_score_nearer_its_boundary_needs_more_matches_until_none_are_practical():
    needs = [Estimate(mean, 0.07, 100).matches_to_settle([0.5]) for mean in (0.56, 0.53, 0.5)]
    assert 100 < needs[0] < needs[1] and needs[2] is None


@pytest.mark.parametrize("boundaries", [[0.5], [0.3, 0.5, 0.7]])
def test_the_matches_advised_settle_a_score_as_often_as_promised(boundaries):
    def shares(strength, matches):
        """Of three opponents, as a bot that performs so much better than they do beats them."""
        performance = rng.normal(size=(matches, 4))
        return (performance[:, :1] + strength > performance[:, 1:]).mean(axis=1)

    rng, settled, wrong_unflagged = np.random.default_rng(2), [], 0
    for strength in rng.normal(0, 0.7, 1000):
        first = estimate(played := shares(strength, 100))
        if not first.near(boundaries):
            true = NormalDist().cdf(strength / 2**0.5)
            wrong_unflagged += np.ptp(np.digitize([true, first.value], boundaries)) > 0
        elif more := first.matches_to_settle(boundaries):
            settled.append(not estimate(np.r_[played, shares(strength, more)]).near(boundaries))
    assert len(settled) > 100 and wrong_unflagged < 25
    assert CHANCE - 0.05 < np.mean(settled) < CHANCE + 0.1


def ranked(results, bots):
    rows = standings(results, sim.entrants(bots))
    return rows, Ranks(Strengths(results, [row.id for row in rows]), rows)


def test_rank_intervals_are_the_leaderboards():
    rng = np.random.default_rng(3)
    rows, ranks = ranked(sim.round_robin(rng, rng.normal(25, 3, 12), 200), 12)
    assert [ranks.interval(at) for at in range(12)] == [(r.rank_low, r.rank_high) for r in rows]
    assert ranks.near(12) == ranks.near(40) == []


@pytest.mark.long
def test_the_matches_advised_settle_a_rank_as_often_as_promised():
    """In each field, the advice for one bot near the line is followed."""
    rng, bots, top, settled = np.random.default_rng(4), 12, 3, []
    for skills in rng.normal(25, 3, (65, bots)):
        rows, first = ranked(results := sim.round_robin(rng, skills, bots * 25), bots)
        needs = {at: first.matches_to_settle(at, top) for at in first.near(top)}
        if advised := [place for place in needs if needs[place]]:
            place, count = rng.choice(advised), max(4, len(needs))
            players = np.array([rows[at].id for at in dict.fromkeys([*needs, *range(bots)])])
            tables = players[sim.draw_tables(rng, count, count * needs[place] // 4)]
            later, second = ranked(sim.joined(results, sim.play(rng, skills, tables)), bots)
            settled.append(rows[place].id not in [later[at].id for at in second.near(top)])
    assert len(settled) > 50
    assert CHANCE - 0.1 < np.mean(settled) < CHANCE + 0.15
