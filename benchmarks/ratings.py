"""The figures on ratings: from simulated matches, and in the parts named real_, from real play.

Arguments choose among the parts at the end of this file. The default is all.
"""

import tempfile
import time
from collections import Counter
from contextlib import closing
from itertools import combinations
from pathlib import Path
from statistics import fmean

import numpy as np

from arena.store.home import Home
from arena_leaderboard.profile import profile
from arena_leaderboard.ranking import APART_ERRORS, doubt, standings
from arena_leaderboard.ratings.converged import fit
from arena_leaderboard.ratings.expected import ScoreFit
from benchmarks.harness import arena_with, run_parts
from tests.command import Command
from tests.leaderboard import simulation as sim

COPIES = [f"copy{number}" for number in range(12)]
FIELDS = 20
SETTLING_SEEDS = 3


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def speed():
    rng = np.random.default_rng(1)
    print("Fit of 100,000 matches")
    shapes = sim.hard_shapes(rng, 100_000)
    for name, results in shapes.items():
        fitted, seconds = timed(fit, results)
        print(f"  {name:28} {seconds:5.2f} s CPU, {fitted.passes} passes")
    ladder, entrants = shapes["60 bots"], sim.entrants(60)
    print(f"  standings of 60 bots         {timed(standings, ladder, entrants)[1]:5.2f} s CPU")
    print(
        f"  one bot's profile            {timed(profile, ladder, entrants, 'bot0')[1]:5.2f} s CPU"
    )


def one_pass(rater, matches):
    for match in matches:
        rater.update([seat[0] for seat in match], [seat[1] for seat in match])
    return rater


def error_against_one_pass():
    rng = np.random.default_rng(1)
    print("Root mean square error of mu, 60 bots, less the common shift")
    for matches, ladders in ((300, 20), (3000, 8)):
        squares = np.zeros(2)
        for _ in range(ladders):
            skills = rng.normal(25, 3, 60)
            results = sim.round_robin(rng, skills, matches)
            running = one_pass(sim.PackageRatings(), sim.matches_of(results))
            squares += [
                np.var([rater.rating(bot)[0] for bot in range(60)] - skills)
                for rater in (fit(results), running)
            ]
        converged, once = np.sqrt(squares / ladders)
        print(
            f"  {matches:5} matches: converged {converged:.3f}, one pass {once:.3f}, "
            f"{1 - converged / once:.0%} less"
        )


def coverage():
    rng = np.random.default_rng(1)
    print("Rank intervals: coverage of the true rank, and mean width in ranks")
    for bots, spread, ladders in ((6, 3, 500), (6, 0.3, 500), (20, 3, 150), (60, 3, 50)):
        figures = [
            "{:6.1%} {:4.1f}".format(*sim.rank_coverage(rng, bots, spread, each, ladders))
            for each in (10, 100, 1000)
        ]
        print(f"  {bots} bots, skill s.d. {spread}, 10/100/1000 matches each:", *figures)


def twins():
    rng = np.random.default_rng(1)
    print("Identical bots told apart, of 2,000 pairs")
    for name, luck in (("model's luck", 1), ("erratic, 3 x luck", 3), ("steady, luck / 3", 1 / 3)):
        shares = [f"{sim.twins_told_apart(rng, each, 2000, luck):.1%}" for each in (10, 100, 1000)]
        print(f"  {name:18} 10/100/1000 matches each:", *shares)


def two_seats():
    rng = np.random.default_rng(1)
    print(
        "Two seats, 100 matches each: coverage, width, twins told apart, pairs in the wrong order"
    )
    for draws, edge in ((0, 0), (0.6, 0), (0.9, 0), (0, 4), (0.6, 4)):
        figures = sim.two_seat_figures(rng, 1000, draws=draws, edge=edge)
        print(
            f"  {draws:3.0%} draws, edge {edge}:",
            "{:.1%} {:.1f} {:.1%}; by rating {:.1%}, by points {:.1%}".format(*figures),
        )


def settling():
    rng = np.random.default_rng(1)
    print("Matches until settled, skill s.d. 3")
    for bots, ladders in ((8, 20), (20, 8)):
        fields = rng.normal(25, 3, (ladders, bots))
        uniform, guided = (
            np.mean([len(sim.settle(rng, skills, guided=guided).sizes) for skills in fields])
            for guided in (False, True)
        )
        print(
            f"  {bots} bots: uniform {uniform:,.0f}, by doubt {guided:,.0f}, "
            f"{1 - guided / uniform:.0%} fewer"
        )
    runs = [sim.settle(rng, [25] * 4, guided=True) for _ in range(200)]
    apart = np.mean([sim.share_told_apart(standings(run, sim.entrants(4))) for run in runs])
    matches = np.mean([len(run.sizes) for run in runs])
    print(f"  4 identical bots, 200 runs: {matches:,.0f} matches, {apart:.1%} of pairs told apart")


def score_speed():
    rng = np.random.default_rng(1)
    print("Expected scores, with the error of every gap")
    for bots, seats, matches in (
        *((60, 2, 100_000), (60, 4, 100_000)),
        *((bots, 2, 100 * bots) for bots in (250, 500, 1000, 2000)),
    ):
        game = sim.ScoreGame(rng, bots, seats)
        tables = np.array([rng.choice(bots, seats, replace=False) for _ in range(matches)])
        seconds = timed(
            lambda results, ids: ScoreFit(results, ids).gaps(ids), game.play(tables), range(bots)
        )[1]
        print(f"  {bots:5,} bots, {seats} seats, {matches:7,} matches: {seconds:5.2f} s CPU")


def score_coverage():
    rng = np.random.default_rng(1)
    print("8 bots, 100 ladders. Coverage of rank, score and gap; width; twins told apart")
    for name, game in {
        "zero-sum": {},
        "zero-sum, pots": {"pots": True},
        "general-sum, pots": {"zero_sum": False, "pots": True},
        "four seats, pots": {"seats": 4, "pots": True},
    }.items():
        for schedule in ("even", "uneven", "neighbours", "two groups"):
            figures = [
                "| {:.1%} {:.1%} {:.1%} {:.1f} {:.1%}".format(
                    *sim.score_figures(rng, schedule, each, 100, **game)
                )
                for each in (10, 100, 1000)
            ]
            print(f"  {name:17} {schedule:10} 10/100/1000 matches each", *figures)


def results_of(arena, tournament=None):
    with closing(Home(arena.home)) as home:
        return home.store.matches.results(1, tournament)


def window(results, start, count):
    numbers = np.arange(len(results.sizes))
    return results.only((start <= numbers) & (numbers < start + count))


def real_twins():
    """One long tournament of copies, cut into separate fields."""
    with arena_with(COPIES) as arena:
        arena.run("tournament", *COPIES, "--rounds", 1, "--repeats", 2, "--seed", "identical")
        results = results_of(arena)
    size, apart = len(results.sizes) // FIELDS // 4 * 4, Counter()
    for field in range(FIELDS):
        fitted = fit(window(results, field * size, size))
        gap, error = fitted.gaps(fitted.players.tolist())
        for pair in combinations(range(len(COPIES)), 2):
            apart[bool(abs(gap[pair]) > APART_ERRORS * error[pair])] += 1
    print(
        f"Identical bots told apart: {apart[True] / apart.total():.1%} of {apart.total():,} pairs "
        f"({FIELDS} fields of {len(COPIES)} copies, {size} matches each)"
    )


def real_settling():
    """The sample bots, until settled: with chosen batches, and with whole passes."""
    chosen, uniform = [], []
    for seed in range(SETTLING_SEEDS):
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
            arena = Command(Path(one))
            said = arena.run("tournament", "--until-settled", "--seed", seed).stderr
            assert "The ranks are settled" in said, said
            chosen.append(arena.stored_matches())
            arena, passes = Command(Path(other)), 0
            while len(uniform) <= seed:
                passes += 1
                arena.run("tournament", "--repeats", 5, "--seed", f"{seed}/{passes}")
                results = results_of(arena)
                ids = np.unique(results.players).tolist()
                looks = range(len(results.sizes) - 240, len(results.sizes) + 1, 60)
                uniform += [n for n in looks if not any(doubt(window(results, 0, n), ids))][:1]
    print(f"Matches until settled: {chosen} with chosen batches, {uniform} with whole passes")
    print(f"Saved: {1 - fmean(chosen) / fmean(uniform):.0%}")


if __name__ == "__main__":
    simulated = speed, error_against_one_pass, coverage, twins, two_seats, settling
    run_parts(*simulated, score_speed, score_coverage, real_twins, real_settling)
