"""Each player's expected score a match, against opponents from the field and in any seat.

It is the mean over all of a player's seatings with the field, and each counts once, however often
it was played. One that was played gives its own mean score. One that was not is predicted by the
additive model, and one that was played less than most is a blend of the two. So after a full
round-robin no model is left in the figure, which is then right even if pay-offs depend on the pair.
"""

import math
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from arena_leaderboard.ratings.additive import TOLERANCE, Additive
from arena_leaderboard.ratings.batch import Floats, Ints
from arena_leaderboard.ratings.covariance import of_differences
from arena_leaderboard.ratings.seatings import Seatings, sums
from arena_leaderboard.results import Results, opposed_seats

_PROBES = 32
"""Fits of made-up noise, which measure how far errors travel through an uneven schedule."""
_UNSEEN_MATCHES = 3
"""Ordinary matches that each error allows for, beside an extreme one, on top of those played."""
_MOST_LEVERAGE = 0.8
_LEAST_FREE = 8
_DECIMALS = 11  # Of the unit. The solver's noise lies below.
_FINEST = 1e-4  # The least unit, beside the largest score: a float has no more digits.


class ScoreFit:
    """`field` has the ids of the opponents. If too few of them have played, all who have are.

    A rough one is quicker, and its figures have fewer right digits.
    """

    def __init__(self, results: Results, field: Collection[int], *, is_rough: bool = False) -> None:
        self._is_rough = is_rough
        self._results, self._seatings = results, (seatings := Seatings(results))
        self.players, who = seatings.ids, seatings.who
        self._in_field = np.isin(self.players, list(field)).astype(np.float64)
        if not seatings.size_weights(int(self._in_field.sum())):
            self._in_field[:] = 1

        # Scores are worked on around their mean, in a unit near their range.
        sound = ~results.faults
        real = results.scores[sound] if sound.any() else np.zeros(1)
        reach = max(float(np.ptp(real)), _FINEST * float(np.abs(real).max())) or 1
        self._unit = 10.0 ** math.ceil(math.log10(reach))
        scores = results.scores / self._unit
        self._middle = math.fsum(scores[sound].tolist()) / max(int(sound.sum()), 1)
        self._scores = scores = scores - self._middle
        # A fault's score is a penalty. It says nothing of the opponents, so no model sees it.
        self._sound, self._penalty = seatings.mean(scores * sound), seatings.mean(scores * ~sound)

        self._trust = trust = self._trust_in_rows()
        self._count = seatings.by_player(trust)
        self._share = seatings.shares(self._in_field) * trust
        self._seen = np.minimum(seatings.by_player(self._share).round(12), 1)
        """For each player, the part of its figure that needs no model."""
        self._weight = self._share + trust * ((1 - self._seen) / self._count)[who]
        """Of each row in its own player's figure."""
        self._model = Additive(seatings, trust, is_rough=is_rough)
        terms = self._model.solve(self._sound)
        self._misfit = self._sound - self._model.predict(terms)
        own = self._estimate(self._sound, terms) + seatings.by_player(self._weight * self._penalty)
        self.expected: Floats = self._in_points(own + self._middle)
        self.relative: Floats = own
        """The same around the mean of all scores, in a unit near their range."""

    def _free(self, count: float) -> float:
        """So many figures, less the model's terms for players."""
        return max(count - 2 * len(self.players) + 1, 0)

    def _trust_in_rows(self) -> Floats:
        """How far each row's own mean is believed, against the model's prediction: up to 1.

        One lucky match against a newcomer must not undo thousands against the rest. But a row is
        doubted only as far as luck outweighs the most that the model may be missing.
        """
        seatings, rows = self._seatings, self._seatings.row_of
        played, ones = seatings.played, np.ones(len(seatings.who))
        counts = played[rows][~seatings.copied[rows]]
        usual = np.median(counts) if len(counts) else 1
        full = np.where(seatings.copied, 1, np.minimum(played / usual, 1))
        if (full == 1).all() or not self._free(len(played)):
            return ones
        around = self._scores * ~self._results.faults - self._sound[rows]
        luck = (around @ around) / (played - 1).sum()

        def most_missed(weights: Floats) -> float:
            """An upper bound for the variance of the rows' true means around the model."""
            model = Additive(seatings, weights, is_rough=self._is_rough)
            free = self._free(weights.sum())
            misfit = self._sound - model.predict(model.solve(self._sound))
            seen = np.average(misfit**2, weights=weights**2) * weights.sum() / free
            by_luck = np.average(luck * ~seatings.copied / played, weights=weights**2)
            return float(max(seen - by_luck, 0) + 2 * seen / math.sqrt(free))

        missed = most_missed(ones)
        if self._free(full.sum()) >= _LEAST_FREE:  # The rows played most can tell it alone.
            missed = min(missed, most_missed(full))
        missed += TOLERANCE**2
        return np.asarray((missed + luck / usual) / (missed + luck / (usual * full)))

    def _in_points(self, values: Floats) -> Floats:
        decimals = _DECIMALS - round(math.log10(self._unit))
        return np.asarray(np.round(values * self._unit, decimals) + 0.0)  # Never -0.0.

    def _estimate(self, by_row: Floats | float, terms: Floats) -> Floats:
        missed = self._seatings.by_player(self._share * (by_row - self._model.predict(terms)))
        return self._model.against(self._in_field, terms) + missed

    @cached_property
    def _residual(self) -> Floats:
        """Each row's distance from the model, widened for the pull that the row had on it."""
        seatings, who = self._seatings, self._seatings.who
        pull = 2 / self._count[who] + len(self._model.seat_sizes) / max(self._count.sum(), 1)
        leverage = np.minimum(self._trust * pull, _MOST_LEVERAGE)
        penalty = self._penalty - seatings.by_player(self._weight * self._penalty)[who]
        return np.asarray((self._misfit + penalty) / np.sqrt(1 - leverage))

    @cached_property
    def _luck(self) -> Floats:
        """For each seat of the results. A row's squares add up to the variance of its mean."""
        rows = self._seatings.row_of
        played, exact = self._seatings.played[rows], self._seatings.exact[rows]
        around = self._scores - (self._sound + self._penalty)[rows]
        spread = around / np.sqrt(np.maximum(played * (played - 1), 1))
        return np.where(exact, 0, np.where(played > 1, spread, self._residual[rows]))

    @cached_property
    def _variance(self) -> float:
        """Of all sound scores."""
        sound = self._scores[~self._results.faults]
        return float(sound @ sound) / max(len(sound), 1)

    @cached_property
    def _unseen(self) -> Floats:
        """For each player, a variance for the rare large scores that it has not had yet.

        With heavy tails, a player that has met none looks both different and steady. So each is
        taken to be short of one match as extreme as any on the ladder, and a few ordinary ones.
        The sum is doubled, since what one player wins another may lose.
        """
        faults, squares = self._results.faults, self._scores**2
        extreme = np.full(len(self.players), squares[~faults].max(initial=0))
        np.maximum.at(extreme, self._seatings.who[self._seatings.row_of[faults]], squares[faults])
        return np.asarray(2 * (extreme + _UNSEEN_MATCHES * self._variance))

    @cached_property
    def _chemistry(self) -> float:
        """The variance of what a pair adds to the model. With few pairs, it is taken as large."""
        _, _, pair, row = self._seatings.met
        trust, misfit = self._trust, self._misfit * self._trust
        pairs, rows = np.minimum(sums(pair, trust[row]), 1).sum(), trust.sum()
        free = self._free(pairs)
        # Luck cancels in the products of different rows of one pair.
        alone = (misfit[row] @ misfit[row]) * rows / max(self._free(rows), 1)
        together = (sums(pair, misfit[row]) ** 2).sum() * pairs / max(free, 1)
        products = (sums(pair, trust[row]) ** 2).sum() - trust[row] @ trust[row]
        measured = max(together - alone, 0) / products if products >= 1 else alone / rows
        return float((free * measured + 2 * np.average(self._sound**2, weights=trust)) / (free + 2))

    @cached_property
    def _private(self) -> Floats:
        """For each player, the variance that it shares with nobody."""
        seatings, (first, second, pair, row) = self._seatings, self._seatings.met
        count, inside = len(self.players), self._in_field
        sampled = np.where(seatings.exact, np.sqrt(1 - self._seen)[seatings.who], 1)
        squares = (self._weight * sampled / seatings.played) ** 2
        typical = seatings.by_player(squares**2 * seatings.played)
        typical /= np.maximum(seatings.by_player(squares * seatings.played), 1e-300)

        # Meeting some opponents more than their share brings in too much of those pairs' chemistry.
        weights = seatings.size_weights(int(inside.sum()))
        rivals = np.maximum(inside.sum() - inside, 1)
        fair = sum(weight * (size - 1) for size, weight in weights.items()) / rivals
        due = fair[first] * inside[second]
        uneven = sums(first, (sums(pair, self._weight[row]) - due) ** 2, count)
        uneven += (rivals - sums(first, inside[second], count)) * fair**2
        chemistry = self._chemistry if (self._seen < 1).any() else 0
        return np.asarray(typical * self._unseen + uneven * chemistry)

    @cached_property
    def _shocks(self) -> list[tuple[Ints, Ints, Floats]]:
        """Sizes, players and errors of independent tables: luck, and which seatings were played."""
        seatings, rows = self._seatings, self._seatings.row_of
        seen = self._seen[seatings.who]
        luck = self._luck * (self._weight * np.sqrt(seen))[rows]
        sampling = self._residual * self._weight * np.sqrt(1 - seen)
        return [
            (self._results.sizes, seatings.who[rows], luck),
            (seatings.sizes, seatings.who, sampling),
        ]

    @cached_property
    def _probes(self) -> tuple[Floats, Floats]:
        """Errors of made-up results: in the whole estimate, and in each player's own rows alone.

        The first is larger as far as opponents are ill known, as between groups that seldom met.
        """
        seatings, count = self._seatings, len(self.players)
        whole, alone = np.zeros((2, count, _PROBES))
        if (self._seen == 1).all():
            return whole, alone
        spread = np.average(self._misfit**2, weights=self._trust) + self._chemistry
        spread = np.sqrt(spread + self._variance * ~seatings.exact / seatings.played)
        table_mean = (self._sound + seatings.of_others(self._sound)) / seatings.size
        # How far the players of a table do well together: not at all, if the sum is constant.
        common = math.sqrt(table_mean.var() / (self._sound.var() or 1))
        opposed = np.sqrt(max(1 - common**2, 0) * seatings.size / np.maximum(seatings.size - 1, 1))
        random = np.random.RandomState(0)  # Unlike `default_rng`, the same in every release.
        starts, slopes, sizes = [], [], []
        for probe in range(_PROBES):
            noise = random.standard_normal(len(seatings.who))
            shared = sums(seatings.table, noise)[seatings.table] / seatings.size
            noise = spread * ((noise - shared) * opposed + shared * common * np.sqrt(seatings.size))
            skill, kindness = random.standard_normal((2, count)) * math.sqrt(self._variance)
            start = [
                skill + common * kindness,
                common * kindness - skill,
                [0] * len(self._model.seat_sizes),
            ]
            starts.append(np.concatenate(start))
            slopes.append(self._model.gather(noise))
            sizes.append(self._trust @ noise**2)
            whole[:, probe] = seatings.by_player(self._share * noise)
            alone[:, probe] = seatings.by_player(self._weight * noise)
        fitted = self._model.solve_many(slopes, sizes, starts)
        for probe, terms in enumerate(fitted):
            whole[:, probe] += self._estimate(0, terms)
        return whole / math.sqrt(_PROBES), alone / math.sqrt(_PROBES)

    @cached_property
    def error(self) -> Floats:
        """The standard error of each expected score."""
        whole, alone = ((each**2).sum(axis=1) for each in self._probes)
        own = sum(sums(who, shock**2, len(self.players)) for _, who, shock in self._shocks)
        return self._in_points(np.sqrt(own + self._private + np.maximum(whole - alone, 0)))

    def gaps(self, players: Sequence[int]) -> tuple[Floats, Floats]:
        """Row's expected score less column's, and its standard error. All must have played."""
        chosen = np.searchsorted(self.players, players)
        at = np.full(len(self.players), -1)
        at[chosen] = np.arange(len(chosen))
        covariance = np.diag(self._private[chosen])
        for sizes, who, shock in self._shocks:
            one, other = (np.append(each, np.arange(len(who))) for each in opposed_seats(sizes))
            both = (at[who[one]] >= 0) & (at[who[other]] >= 0)
            one, other = one[both], other[both]
            np.add.at(covariance, (at[who[one]], at[who[other]]), shock[one] * shock[other])
        whole, alone = (each[chosen] for each in self._probes)
        variance = of_differences(whole @ whole.T - alone @ alone.T).clip(min=0)
        variance += of_differences(covariance).clip(min=0)
        expected = self.expected[chosen]
        return expected[:, None] - expected, self._in_points(np.sqrt(variance))

    @property
    def luck(self) -> float:
        """How far a match's score strays from its seating's mean, as a standard deviation."""
        sound = ~self._results.faults
        squares = (self._luck * self._seatings.played[self._seatings.row_of]) ** 2
        return self._unit * math.sqrt(squares[sound].sum() / max(int(sound.sum()), 1))

    @property
    def spread(self) -> float:
        """The standard deviation of all scores, those of faults aside."""
        return self._unit * math.sqrt(self._variance)

    def pairs(self) -> tuple[Floats, Floats]:
        """For each ordered pair that has met, by ids: the first's mean score, and its error."""
        seatings, (first, _, pair, row) = self._seatings, self._seatings.met
        rows = sums(pair)
        mean = sums(pair, (self._sound + self._penalty)[row]) / rows
        variance = sums(pair, sums(seatings.row_of, self._luck**2)[row])
        unseen = sums(pair, (~seatings.exact / seatings.played**2)[row]) / rows
        error = np.sqrt(variance + unseen * self._unseen[first] / 2) / rows
        return self._in_points(mean + self._middle), self._in_points(error)

    def evidence(self) -> tuple[Floats, Floats]:
        """For each seat of the results: its weight in its player's figure, and its pull on it."""
        seatings, rows = self._seatings, self._seatings.row_of
        off = self._misfit + self._penalty
        off -= seatings.by_player(self._weight * off)[seatings.who]
        around = self._scores - (self._sound + self._penalty)[rows]
        weight = (self._weight / seatings.played)[rows]
        return weight, weight * (off[rows] + around) * self._unit
