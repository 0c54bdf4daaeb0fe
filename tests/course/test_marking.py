"""The marking rule, and the estimates of the matches that settle a mark."""

import re
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.course.marks.settling import CHANCE, ScoreEstimate
from arena.course.marks.totals import ReferenceScore
from arena.errors import InvalidInput
from arena.settings import read_settings
from arena_leaderboard.ranking import standings
from benchmarks import settling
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


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.lists(st.floats(0, 1), min_size=2, max_size=2), st.integers(1, 20), st.booleans())
def test_the_steps_add_up_and_a_better_result_never_gets_less(rule, scores, rank, late):
    whole = rule(BANDS + SCALE + BONUS + 'max = 17.9\nlate_penalty = "33%"\nround_to = 0.25')
    worse = whole.apply(min(scores), rank + 1, 21, late=late)
    better = whole.apply(max(scores), rank, 21, late=late)
    assert 0 <= worse.mark <= better.mark <= whole.max
    assert sum(amount for amount, _ in better.steps) == better.mark


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "gives no marks"),
        ("band = []", "Did you mean bands"),
        ("bands = []", r"bands cannot be \[\]. Write it as bands = \[\{ score"),
        ("bands = [[0.3, 5]]", r"cannot hold \[0.3, 5\]"),
        ("bands = { 0.3 = 5 }", "Write it as"),
        ("bands = [{ score = 30, mark = 5 }]", "a score cannot be 30. Give a number from 0 to 1,"),
        ('bands = [{ score = 0.3, mark = "B" }]', "a mark cannot be 'B'"),
        ("bands = [{ score = 0.3, mark = nan }]", "cannot be nan"),
        ("bands = [{ score = 0.3, mark = 1 }, { score = 0.30, mark = 2 }]", "0.3 twice"),
        ("bands = [{ score = 0.3, mark = 5 }, { score = 0.5, mark = 2 }]", "gives less"),
        ("scale = [{ score = 0.3, mark = 5 }]", "two points"),
        ("rank_bonus = [{ top = 0.1, mark = 5 }]", 'top cannot be 0.1.*"10%"'),
        (BANDS + 'late_penalty = "120%"', "late_penalty cannot be"),
        (BANDS + "late_penalty = -2", "late_penalty cannot be -2"),
        (BANDS + "round_to = 0", "round_to cannot be 0"),
        (BANDS + "max = true", "max cannot be True"),
        (BANDS + "max = 10\nrefused = 11", "refused is over max"),
    ],
)
def test_a_wrong_rule_is_named(rule, text, message):
    with pytest.raises(InvalidInput, match=message):
        rule(text)


def test_only_a_rule_by_score_needs_reference_bots(rule):
    assert rule(BONUS, reference="").apply(0, 1, 5).mark == 3
    with pytest.raises(InvalidInput, match=r"Add \[reference\]"):
        rule(BANDS, reference="")


def test_equal_results_in_a_few_matches_are_not_certainty():
    def interval(wins):
        return ScoreEstimate.of(ReferenceScore(wins, 0, wins, wins)).interval

    assert interval(1)[0] == 0
    assert interval(16) == (pytest.approx(0.755), 1)
    assert interval(100) == (0.97, 1)


def test_a_score_nearer_its_boundary_needs_more_matches_until_none_are_practical():
    needs = [ScoreEstimate(mean, 0.35, 100).matches_to_settle([0.5]) for mean in (0.56, 0.53, 0.5)]
    assert 100 < needs[0] < needs[1] and needs[2] is None


@pytest.mark.parametrize("boundaries", [[0.5], [0.3, 0.5, 0.7]])
def test_the_matches_advised_settle_a_score_as_often_as_promised(boundaries):
    counts = settling.scores(np.random.default_rng(2), 1000, 100, boundaries)
    assert counts["advised"] > 100
    assert CHANCE - 0.05 < counts["settled"] / counts["advised"] < CHANCE + 0.1
    assert counts["wrong, not flagged"] < 0.025 * counts["bots"]


def test_rank_intervals_are_the_leaderboards():
    rng = np.random.default_rng(3)
    results = sim.round_robin(rng, rng.normal(25, 3, 12), 200)
    _, estimate = settling.ranked(results, 12)
    rows = standings(results, sim.entrants(12))
    assert [estimate.interval(at) for at in range(12)] == [(r.rank_low, r.rank_high) for r in rows]
    assert estimate.matches_to_settle(12) == estimate.matches_to_settle(40) == {}


@pytest.mark.long
def test_the_matches_advised_settle_a_rank_as_often_as_promised():
    counts = settling.ranks(np.random.default_rng(4), 80, 12, 100, 3)
    assert counts["followed"] > 50
    assert CHANCE - 0.1 < counts["settled"] / counts["followed"] < CHANCE + 0.15
