"""Simulated matches and comparisons, for the tests and the benchmarks."""

from dataclasses import fields
from itertools import permutations

import numpy as np
import trueskill

from arena_leaderboard.ranking import APART_ERRORS, Strengths, doubt, standings
from arena_leaderboard.results import Results
from arena_leaderboard.sequential import SequentialTest
from arena_leaderboard.standings import Entrant

LUCK = 25 / 6


def entrants(count):
    return [Entrant(player, f"bot{player}", 1) for player in range(count)]


def draw_tables(rng, bots, matches, seats=4, weights=None):
    """Tables of distinct bots, each drawn in proportion to its weight."""
    clocks = rng.exponential(size=(matches, bots)) / (1 if weights is None else weights)
    return rng.permuted(np.argsort(clocks, axis=1)[:, :seats], axis=1)


def play(rng, skills, tables, luck=LUCK, fault_rates=0.0):
    """`luck` and `fault_rates` are one number, or one for each bot. Faulted seats tie for last."""
    skills = np.asarray(skills, float)
    luck, fault_rates = (np.broadcast_to(each, skills.shape) for each in (luck, fault_rates))
    faults = rng.random(tables.shape) < fault_rates[tables]
    performance = np.where(faults, -np.inf, rng.normal(skills[tables], luck[tables]))
    ranks = 1 + (performance[:, None, :] > performance[:, :, None]).sum(axis=2)
    rated = ~faults.all(axis=1)
    sizes = np.full(rated.sum(), tables.shape[1])
    return Results(sizes, tables[rated].ravel(), ranks[rated].ravel(), faults[rated].ravel())


def round_robin(rng, skills, matches, seats=4, **conditions):
    return play(rng, skills, draw_tables(rng, len(skills), matches, seats), **conditions)


def two_seats(rng, skills, passes, draws=0.0, edge=0.0):
    """Each pair in both orders. Equal bots draw a share `draws`; the first seat gains `edge` mu."""
    tables = np.array(list(permutations(range(len(skills)), 2)) * passes)
    seated = rng.normal(np.asarray(skills, float)[tables], LUCK)
    lead = seated[:, 0] + edge - seated[:, 1]
    margin = trueskill.calc_draw_margin(draws, 2)
    ranks = 1 + np.column_stack([lead < -margin, lead > margin])
    return Results(
        np.full(len(tables), 2), tables.ravel(), ranks.ravel(), np.zeros(ranks.size, bool)
    )


def two_seat_figures(rng, ladders, passes=10, **conditions):
    """For six bots, of which two are identical.

    How often an interval holds the true rank, its mean width, how often the two are told apart,
    and the share of pairs in the wrong order: by rating, and by points with a draw as half a win.
    """
    covered, widths, apart, wrong = [], [], [], []
    for _ in range(ladders):
        skills = rng.normal(25, 3, 6)
        skills[1] = skills[0]
        results = two_seats(rng, skills, passes, **conditions)
        apart.append(share_told_apart(standings(results, entrants(2))))
        rows = sorted(standings(results, entrants(6)), key=lambda row: row.id)[1:]
        for row in standings(results, entrants(6)[1:]):
            covered.append(row.rank_low <= 1 + (skills[1:] > skills[row.id]).sum() <= row.rank_high)
            widths.append(row.rank_high - row.rank_low + 1)
        pairs = results.ranks.reshape(-1, 2)
        points = np.bincount(results.players, (pairs[:, ::-1] - pairs).ravel())[1:]
        truth = np.sign(skills[1:, None] - skills[1:])
        wrong.append(
            [
                np.abs(np.sign(by[:, None] - by) - truth).sum() / 40
                for by in (np.array([row.score for row in rows]), points)
            ]
        )
    return np.mean(covered), np.mean(widths), np.mean(apart), *np.mean(wrong, axis=0)


def joined(*parts):
    names = {each.name for each in fields(Results)} - {"objective", "usage"}
    arrays = {name: np.concatenate([vars(part)[name] for part in parts]) for name in names}
    return Results(**arrays, objective=parts[0].objective)


def matches_of(results):
    """The inverse of `Results.of`."""
    columns = results.players.tolist(), results.ranks.tolist(), results.faults.tolist()
    seats = iter(zip(*columns, strict=True))
    return [[next(seats) for _ in range(size)] for size in results.sizes]


def hard_shapes(rng, matches):
    """Ladders on which plain expectation propagation crawls or overflows."""
    skills = rng.normal(25, 3, 60)
    halves = [draw_tables(rng, 30, matches // 2) + offset for offset in (0, 30)]
    gauntlet = np.hstack([np.zeros((matches, 1), int), draw_tables(rng, 59, matches, 3) + 1])
    chain = draw_tables(rng, 5, matches) + rng.integers(0, 56, (matches, 1))
    two_broken = np.r_[1, 1, np.full(8, 0.01)]
    return {
        "60 bots": round_robin(rng, skills, matches),
        "5 bots": round_robin(rng, skills[:5], matches),
        "2 to 7 seats": joined(
            *(round_robin(rng, skills, matches // 6, seats) for seats in range(2, 8))
        ),
        "two groups that never meet": play(rng, skills, np.vstack(halves)),
        "two groups that meet once": play(rng, skills, np.vstack([*halves, [[0, 1, 30, 31]]])),
        "gauntlet": play(rng, skills, gauntlet),
        "a chain of neighbours": play(rng, np.sort(skills), chain),
        "one always wins": round_robin(rng, np.r_[1000, skills[1:]], matches),
        "two always fault": round_robin(rng, skills[:10], matches, fault_rates=two_broken),
        "no luck at all": round_robin(rng, skills[:8], matches, luck=0),
    }


def scored(tables, scores, exact=False, faults=False):
    """A ladder that is played for a score, from a row of players and of scores for each match."""
    tables, scores = np.asarray(tables), np.asarray(scores, float)
    ranks = 1 + (scores[:, None, :] > scores[:, :, None]).sum(axis=2)
    return Results(
        np.full(len(tables), tables.shape[1]),
        *(tables.ravel(), ranks.ravel(), np.broadcast_to(faults, tables.shape).ravel()),
        *(scores.ravel(), np.broadcast_to(exact, len(tables)), "score"),
    )


class ScoreGame:
    """A made-up game with known expected scores. Bots 0 and 1 are identical.

    Seats differ in worth, and a part of each pay-off depends on the pair. A match's luck has a
    standard deviation of about 1. With `pots`, most of it comes from one match in fifty, whose pot
    is 7; bots then differ in how often they take it, and may pay for that in the other matches.
    """

    def __init__(self, rng, bots, seats=2, zero_sum=True, pots=False):
        self.rng, self.bots, self.seats, self.zero_sum, self.pots = rng, bots, seats, zero_sum, pots
        earns, gives = rng.normal(0, 0.2, (2, bots))
        pay = earns[:, None] + gives + rng.normal(0, 0.15, (bots, bots))
        self.greed = rng.exponential(size=bots) ** 2
        pay[1], self.greed[1] = pay[0], self.greed[0]
        pay[:, 1] = pay[:, 0]
        self.pay = (pay - pay.T) / 2**0.5 if zero_sum else pay + 3
        np.fill_diagonal(self.pay, 0)
        self.truth = (self.pay.sum(axis=1) / (bots - 1)).round(9)

    def play(self, tables):
        rng, seats = self.rng, self.seats
        mean = self.pay[tables[:, :, None], tables[:, None, :]].sum(axis=2) / (seats - 1)
        luck = rng.normal(0, 0.2 if self.pots else 1, tables.shape)
        if self.pots:
            chance = self.greed[tables] / self.greed[tables].sum(axis=1, keepdims=True)
            taker = (rng.exponential(size=tables.shape) / chance).argmin(axis=1)
            taken = (taker[:, None] == np.arange(seats)) & (rng.random((len(tables), 1)) < 0.02)
            luck += 7 * seats * (taken - 0.02 * chance)
        if self.zero_sum:
            luck -= luck.mean(axis=1, keepdims=True)
        return scored(tables, mean + luck + np.linspace(-0.3, 0.3, seats))

    def tables(self, schedule, matches_each):
        rng, bots, seats = self.rng, self.bots, self.seats
        matches = matches_each * bots // seats
        if schedule == "even":
            return draw_tables(rng, bots, matches, seats)
        if schedule == "uneven":
            # Some play thirty times as often as others, and the weaker takes the worse seat.
            tables = draw_tables(
                rng, bots, matches, seats, rng.permutation(np.geomspace(1, 30, bots))
            )
            ordered = np.take_along_axis(tables, self.truth[tables].argsort(axis=1), axis=1)
            return np.where(rng.random((matches, 1)) < 0.7, ordered, tables)
        if schedule == "neighbours":
            near = draw_tables(rng, seats + 1, matches, seats)
            return self.truth.argsort()[near + rng.integers(0, bots - seats, (matches, 1))]
        assert schedule == "two groups"
        half, order = bots // 2, self.truth.argsort()
        groups = [draw_tables(rng, half, matches // 2, seats) + start for start in (0, half)]
        return order[np.vstack([*groups, [half - seats // 2 + np.arange(seats)]])]


def score_figures(rng, schedule, matches_each, ladders, bots=8, **game):
    """How often the intervals hold the true rank, expected score and gap between two bots.

    Then the mean width of a rank interval, and how often identical bots are told apart.
    """
    ranks, scores, gaps, widths, apart = [], [], [], [], []
    for _ in range(ladders):
        made = ScoreGame(rng, bots, **game)
        results = made.play(made.tables(schedule, matches_each))
        if len(np.unique(results.players)) < bots:
            continue
        found, truth = Strengths(results, range(bots)), made.truth
        for row in found.standings(entrants(bots), all_versions=False):
            ranks.append(row.rank_low <= 1 + (truth > truth[row.id]).sum() <= row.rank_high)
            scores.append(abs(row.expected_score - truth[row.id]) <= row.margin)
            widths.append(row.rank_high - row.rank_low + 1)
        gap, error = found.gaps(range(bots))
        held = np.abs(gap - (truth[:, None] - truth)) <= APART_ERRORS * error
        gaps.append(held[np.triu_indices(bots, 1)].mean())
        apart.append(not held[0, 1])
    return tuple(map(np.mean, (ranks, scores, gaps, widths, apart)))


def deal_samples(rng, gain, deals, alike=0.0):
    """Four-seat deals in which NEW's mean place is better by `gain`.

    In a share `alike` of deals both bots take the same place. In the rest their places are
    independent and nearly uniform, which is as noisy as unpaired play.
    """
    tilt = gain and gain / (1 - alike) / 10 * np.array([1.5, 0.5, -0.5, -1.5])
    new, old = (rng.choice(4, deals, p=np.full(4, 0.25) + sign * tilt) for sign in (1, -1))
    return (old - new) * (rng.random(deals) >= alike)


def uneven_samples(rng, deals, shared=1):
    """Bots that are equal overall: NEW gains a place at half of all tables, and loses one at half.

    A table is a seat and its opponents. Each one lasts for `shared` deals.
    """
    favoured = np.repeat(rng.choice([1, -1], deals // shared), shared)
    return favoured * deal_samples(rng, 1, deals)


def compare(samples, seats=4, **settings):
    comparison = SequentialTest(seats, **settings)
    for sample in samples.tolist():
        comparison.add(sample)
        if comparison.verdict:
            break
    return comparison


def rank_coverage(rng, bots, spread, matches_each, ladders):
    """How often a rank interval holds the true rank, and how many ranks it holds on average."""
    covered, widths = [], []
    for _ in range(ladders):
        skills = np.sort(rng.normal(25, spread, bots))[::-1]
        for row in standings(round_robin(rng, skills, matches_each * bots // 4), entrants(bots)):
            covered.append(row.rank_low <= row.id + 1 <= row.rank_high)
            widths.append(row.rank_high - row.rank_low + 1)
    return np.mean(covered), np.mean(widths)


def twins_told_apart(rng, matches_each, pairs, luck=1):
    """Two identical bots, with `luck` times the usual luck, among four others."""
    apart = 0
    for _ in range(pairs):
        lucks = LUCK * np.array([luck, luck, 1, 1, 1, 1])
        results = round_robin(rng, [25, 25, 21, 24, 26, 29], matches_each * 6 // 4, luck=lucks)
        apart += share_told_apart(standings(results, entrants(2)))
    return apart / pairs


def share_told_apart(table):
    """Of all pairs. Each pair told apart takes one rank off the top of the weaker's interval."""
    return sum(row.rank_low - 1 for row in table) / (len(table) * (len(table) - 1) / 2)


def settle(rng, skills, *, guided):
    """Play batches until no doubt is left, with tables drawn by doubt or uniformly."""
    bots = len(skills)
    results = Results.of([])
    while any(weights := doubt(results, range(bots))):
        # A table still needs four bots when fewer are in doubt.
        chances = np.array(weights) + 1e-6 if guided else None
        batch = draw_tables(rng, bots, max(10 * bots, len(results.sizes) // 25), weights=chances)
        results = joined(results, play(rng, skills, batch))
    return results


class PackageRatings:
    """Running ratings by the trueskill package itself, to check ours against."""

    def __init__(self):
        self._model, self._ratings = trueskill.TrueSkill(tau=0), {}

    def rating(self, player):
        return tuple(self._ratings.get(player, self._model.create_rating()))

    def update(self, players, ranks):
        teams = [(self._model.create_rating(*self.rating(player)),) for player in players]
        for player, (rated,) in zip(players, self._model.rate(teams, ranks=ranks), strict=True):
            self._ratings[player] = rated


def ladder_history(rng, bots, uploads, matches, seats=4):
    """A live ladder on which bots are replaced at random times: its results, and its entrants.

    A new version plays first, against anyone. Then neighbours in strength meet. Each table is
    played once in every rotation.
    """
    owners = np.append(np.arange(bots), rng.permutation(np.repeat(np.arange(bots), uploads - 1)))
    skills = rng.normal(25, 3, bots)[owners] + rng.normal(0, 1.5, len(owners))
    live, tables = np.arange(bots), []
    each = np.diff(np.linspace(0, matches // seats, len(owners) + 1).round().astype(int))
    for version, count in enumerate(each):
        live[owners[version]] = version
        for table in range(count):
            if table < 2:
                others = rng.choice(bots - 1, seats - 1, replace=False)
                tables.append([version, *live[others + (others >= owners[version])]])
            else:
                form = rng.normal(skills[live] - skills[rng.choice(live)], 1)
                tables.append(live[np.argpartition(abs(form), seats)[:seats]])
    rotated = np.stack([np.roll(tables, turn, axis=1) for turn in range(seats)], axis=1)
    listed = [
        Entrant(version, f"bot{owner}", version + 1, current=bool(live[owner] == version))
        for version, owner in enumerate(owners.tolist())
    ]
    return play(rng, skills, rotated.reshape(-1, seats)), listed


def random_meetings(rng, versions, shown, matches, seats=4):
    """Every match has a table of its own, drawn from all versions: its results, and entrants."""
    tables = rng.integers(versions, size=(2 * matches, seats))
    tables = tables[np.diff(np.sort(tables)).all(axis=1)][:matches]
    listed = [Entrant(id, f"bot{id}", 1, current=id >= versions - shown) for id in range(versions)]
    return play(rng, rng.normal(25, 3, versions), tables), listed
