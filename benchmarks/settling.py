"""The figures of docs/marks.md: how often the matches that a report advises do settle a mark."""

from collections import Counter
from statistics import NormalDist

import numpy as np

from arena.course.marks.settling import RankEstimate, ScoreEstimate
from arena.course.marks.totals import ReferenceScore
from arena_leaderboard.ranking import standings
from arena_leaderboard.ratings.converged import fit
from tests.leaderboard import simulation as sim


def shares(rng, strength, matches):
    """Of three opponents, as a bot that performs `strength` better than they do beats them."""
    performance = rng.normal(size=(matches, 4))
    return (performance[:, :1] + strength > performance[:, 1:]).mean(axis=1)


def estimate(played):
    return ScoreEstimate.of(ReferenceScore(len(played), 0, played.sum(), (played**2).sum()))


def scores(rng, bots, matches, boundaries):
    """Counts of bots. `wrong` is in another band than its true score."""
    counts = Counter(bots=bots)
    for strength in rng.normal(0, 0.7, bots):
        true = NormalDist().cdf(strength / 2**0.5)
        played = shares(rng, strength, matches)
        first = estimate(played)
        if not first.near(boundaries):
            counts["wrong, not flagged"] += np.ptp(np.digitize([true, first.mean], boundaries)) > 0
            continue
        counts["flagged"] += 1
        if more := first.matches_to_settle(boundaries):
            second = estimate(np.r_[played, shares(rng, strength, more)])
            counts["advised"] += 1
            counts["settled"] += not second.near(boundaries)
    return counts


def ranked(results, bots):
    rows = standings(results, sim.entrants(bots))
    ids = [row.id for row in rows]
    return ids, RankEstimate(fit(results), ids, [row.matches for row in rows])


def ranks(rng, fields, bots, matches, top):
    """In each field, the advice for one of the flagged bots is followed."""
    counts = Counter(bots=fields * bots)
    for _ in range(fields):
        skills = rng.normal(25, 3, bots)
        results = sim.round_robin(rng, skills, bots * matches // 4)
        ids, first = ranked(results, bots)
        needs = first.matches_to_settle(top)
        misplaced = set(ids[:top]) ^ set(np.argsort(-skills)[:top].tolist())
        counts["wrong, not flagged"] += len(misplaced - {ids[place] for place in needs})
        counts["flagged"] += len(needs)
        advised = [place for place in needs if needs[place]]
        counts["advised"] += len(advised)
        if advised:
            place = rng.choice(advised)
            players = np.array(list(dict.fromkeys([*(ids[at] for at in needs), *ids])))
            count = max(4, len(needs))
            tables = players[sim.draw_tables(rng, count, count * needs[place] // 4)]
            later, second = ranked(sim.joined(results, sim.play(rng, skills, tables)), bots)
            counts["followed"] += 1
            counts["settled"] += later.index(ids[place]) not in second.near(top)
    return counts


def show(name, counts):
    print(
        f"{name:44} flagged {counts['flagged'] / counts['bots']:4.0%}, "
        f"wrong and not flagged {counts['wrong, not flagged'] / counts['bots']:4.1%}, "
        f"given a number {counts['advised'] / counts['flagged']:4.0%}, "
        f"then settled {counts['settled'] / (counts['followed'] or counts['advised'] or 1):4.0%}",
        flush=True,
    )


def main():
    rng = np.random.default_rng(1)
    for boundaries in ([0.5], [0.3, 0.5, 0.7], [0.3, 0.4, 0.5, 0.6, 0.7]):
        for matches in (16, 100, 1000):
            show(f"{boundaries}, {matches} matches", scores(rng, 4000, matches, boundaries))
    for bots, matches, top in ((12, 100, 3), (60, 80, 3), (60, 80, 15)):
        show(f"top {top} of {bots}, {matches} matches", ranks(rng, 150, bots, matches, top))


if __name__ == "__main__":
    main()
