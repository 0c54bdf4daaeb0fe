"""Is one bot better than another? A test that stays valid however often it is looked at.

To rule out a mean, a gambler bets at every deal that the sample will exceed it. If that mean is
right the game is fair, and the chance of ever multiplying the money by 50 is at most 1 in 50
(Ville's inequality). A second gambler bets the other way. The means that neither has ruled out
are the 95% interval. It assumes only that each sample is within its bounds and has the same mean,
whatever came before. The stakes may follow from earlier deals in any way, but from no later one.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Verdict = Literal["better", "worse", "same", "undecided"]

DEFAULT_MARGIN = 0.1
"""In places. Bots surely closer than this are the same. See `default_margin` for other sizes."""
DEALS_PER_SEAT = 1500
"""The default budget."""
MIN_DEALS = 10
CONFIDENCE = 0.95

# The money is split between purses. Each stakes what would grow it fastest if the gain were its
# aim, given the variance so far. The aims are in default margins.
_AIMS = np.array([0.25, 0.8, 2, 6])
_LOG_PURSES = np.log([0.04, 0.46, 0.25, 0.25])
_BOLDEST = 0.95
# 40 would give exactly 95%. The bound is nearly tight, so an audit of a thousand runs would then
# often count more than 5% of false verdicts by chance.
_LOG_GOAL = math.log(50)
_LEVELS_PER_DOUBLING = 4  # Variances are rounded, so that a long run has few distinct bets.
_BLENDS = 8  # Likewise.
_BISECTIONS = 30
# The four claims that verdicts rest on: above 0, below 0, above -margin, below margin.
_SIGNS = np.array([1.0, -1.0, 1.0, -1.0])
_WIDE, _WIDEST = 20, 100
_FUTURES = 400
_HORIZONS = np.unique(np.geomspace(1, 1e7, 170).round())  # In further deals, a tenth apart.
_USUAL_GAIN = 2  # In default margins: the standard deviation of what a change to a bot gains.
_SAMPLE_STEPS = 100

_Floats = NDArray[np.float64]


def default_margin(seats: int) -> float:
    """At two seats a tenth of a place is 60 wins to 40, and at sixteen it is lost in the noise."""
    return DEFAULT_MARGIN / 2 if seats == 2 else max(DEFAULT_MARGIN, round((seats - 1) / 60, 2))


class _Book:
    """The bets on one run of samples, which lie between -`reach` and `reach`."""

    def __init__(self, reach: float, aim: float, margin: float, samples: Sequence[float]) -> None:
        self._reach, self._aim = reach, aim
        self.samples: list[float] = []
        self._sum = self._squares = 0.0
        self._bets: Counter[tuple[float, int]] = Counter()
        """Each sample, with the level of variance at which it was bet on."""
        self._returns: dict[tuple[float, int], _Floats] = {}
        self._floors = np.array([0, 0, -margin, -margin]).clip(min=-0.999 * reach)
        self._log_money = np.tile(_LOG_PURSES, (4, 1))
        self.proved = np.zeros(4, np.bool_)
        """Of the claims in `_SIGNS`."""
        for sample in samples:
            self.add(sample)

    def add(self, sample: float) -> None:
        bet = sample, self._variance_level()
        if bet not in self._returns:
            stakes = _stakes(self._aim, self._reach, bet[1])
            self._returns[bet] = self._log_returns(_SIGNS * sample, self._floors, stakes)
        self._log_money += self._returns[bet]
        self._bets[bet] += 1
        self.samples.append(sample)
        self._sum += sample
        self._squares += sample**2
        # The bound is on ever reaching the goal, so a claim that was once proved stays so.
        self.proved |= _has_won(self._log_money)

    @property
    def mean(self) -> float:
        return self._sum / max(len(self.samples), 1)

    def _variance_level(self) -> int:
        # It starts from one imagined deal that was far off, so the first stakes are modest.
        count = len(self.samples) + 1
        spread = 0.45 * self._reach**2 + self._squares - self._sum**2 / count
        return round(_LEVELS_PER_DOUBLING * math.log2(spread / count))

    def _log_returns(self, samples: _Floats, floor: _Floats | float, stakes: _Floats) -> _Floats:
        """For each sample and purse, the return on a bet that samples exceed `floor`."""
        odds = (samples - floor) / (self._reach + floor)
        return np.asarray(np.log1p(odds[:, None] * stakes))

    def futures(self, noise: Sequence[float], gain: float | None) -> _Floats:
        """For each of many imagined futures, the further deals until a verdict, or infinity.

        Its deals scatter as `noise` does. Its true gain is `gain`, or one that the samples allow.
        """
        chance, done, step = (
            np.random.default_rng(0),
            len(self.samples),
            self._reach / _SAMPLE_STEPS,
        )
        offsets, counts = np.unique(np.round(np.divide(noise, step)) * step, return_counts=True)
        # One imagined deal, far off to either side, since a few real ones may all be alike.
        far = min(self._reach, self._aim / DEFAULT_MARGIN)
        offsets = np.append(offsets - np.average(offsets, weights=counts), [-far, far])
        shares = np.append(counts, [0.5, 0.5]) / (len(noise) + 1)
        variance = float(shares @ offsets**2)
        if gain is None:
            precision = done / variance + (_USUAL_GAIN * self._aim) ** -2
            gains = chance.normal(self._sum / variance / precision, precision**-0.5, _FUTURES)
        else:
            gains = np.full(_FUTURES, gain)

        ends, running = np.full(_FUTURES, np.inf), np.arange(_FUTURES)
        money, proved = (
            np.tile(self._log_money, (_FUTURES, 1, 1)),
            np.tile(self.proved, (_FUTURES, 1)),
        )
        for before, after in pairwise([0, *_HORIZONS]):
            deals, so_far = after - before, done + before
            level = math.log2((0.45 * self._reach**2 + so_far * variance) / (so_far + 1))
            stakes = _stakes(self._aim, self._reach, round(_LEVELS_PER_DOUBLING * level))
            bets = stakes / (self._reach + self._floors)[:, None]
            # A log return is the return, less a drag that grows with the scatter.
            returns = (_SIGNS * offsets[:, None])[..., None] * bets
            drag = np.tensordot(shares, returns - np.log1p(returns.clip(min=-_BOLDEST)), 1)
            edges = (_SIGNS * gains[running, None] - self._floors)[..., None] * bets
            luck = chance.normal(0, math.sqrt(deals * variance), len(running))
            money += deals * (np.log1p(edges.clip(min=-_BOLDEST)) - drag)
            money += (_SIGNS * luck[:, None])[..., None] * bets
            # The real test also looks between these steps: Siegmund's correction for that.
            between = 0.583 * math.sqrt(variance) * (math.sqrt(deals) - 1) * bets
            proved |= _has_won(money + between)
            if done + after >= MIN_DEALS:
                over = proved[:, :2].any(axis=1) | proved[:, 2:].all(axis=1)
                ends[running[over]] = after
                running, money, proved = running[~over], money[~over], proved[~over]
            if not len(running):
                break
        return ends

    def lower_bound(self, sign: int) -> float:
        ruled_out, possible = -self._reach, sign * self.mean
        if not self.samples or possible <= ruled_out:
            return ruled_out
        samples = np.array([sign * sample for sample, _ in self._bets])
        stakes = np.array([_stakes(self._aim, self._reach, level) for _, level in self._bets])
        counts = np.array(list(self._bets.values()), np.float64)
        for _ in range(_BISECTIONS):
            middle = (ruled_out + possible) / 2
            if _has_won(_LOG_PURSES + counts @ self._log_returns(samples, middle, stakes)):
                ruled_out = middle
            else:
                possible = middle
        proved = np.nextafter(self._floors[self.proved & (sign == _SIGNS)], np.inf)
        return min(float(proved.max(initial=ruled_out)), sign * self.mean)


class SequentialTest:
    """A sample is the places that NEW gained on one deal, so above 0 means that NEW is better.

    A copy of an earlier deal keeps its weight in the difference, since its table is met that
    often. But it is no evidence, so a claim must also be proved without the copies.
    """

    unit = "places"

    def __init__(
        self,
        seats: int,
        margin: float | None = None,
        budget: int | None = None,
        *,
        reach: float | None = None,
    ) -> None:
        """`budget` is in deals. `reach` bounds the samples, if less than the places do."""
        if seats < 2:
            raise ValueError(f"A comparison needs at least 2 seats, not {seats}.")
        if budget is not None and budget < 1:
            raise ValueError(f"The budget must be at least 1 deal, not {budget}.")
        self.seats = seats
        self.margin = default_margin(seats) if margin is None else margin
        self._check_margin()
        self.budget = budget or DEALS_PER_SEAT * seats
        self.verdict: Verdict | None = None
        self.is_spent = False
        """It ended because every further deal would have been a copy."""
        self.reach = reach or float(seats - 1)
        self.usual_margin = default_margin(seats)
        self._books = [self._book(())]
        """Of all deals and then, once there has been a copy, of the others."""
        self._interval: tuple[float, float] | None = None

    def _check_margin(self) -> None:
        most = self.seats - 1
        if not 0 <= self.margin < most:
            raise ValueError(f"The margin must be at least 0 and below {most}, not {self.margin}.")

    def _book(self, samples: Sequence[float]) -> _Book:
        return _Book(self.reach, self.usual_margin, self.margin, samples)

    def add(self, sample: float, *, is_copy: bool = False) -> None:
        """Count a deal. Add them in schedule order; those after the verdict are ignored."""
        if not abs(sample) <= self.reach:
            raise ValueError(f"Places at {self.seats} seats cannot differ by {sample}.")
        if self.verdict is not None:
            return
        if is_copy and len(self._books) == 1:
            self._books.append(self._book(self._books[0].samples))
        for book in self._books[: 1 if is_copy else 2]:
            book.add(sample)
        self._interval = None
        proved = self._books[0].proved & self._books[-1].proved
        better, worse, not_much_worse, not_much_better = proved.tolist()
        if self.samples - self.copies >= MIN_DEALS:
            if better or worse:
                self.verdict = "better" if better else "worse"
            elif not_much_worse and not_much_better:
                self.verdict = "same"
        if self.verdict is None and self.samples >= self.budget:
            self.verdict = "undecided"

    def admit(self, sample: float) -> None:
        """A deal that was added as a copy has turned out to be alike by chance."""
        if self.verdict is None:
            self._books[1].add(sample)
            self._interval = None

    def give_up(self) -> None:
        if self.verdict is None:
            self.verdict, self.is_spent = "undecided", True

    def deals_to_come(self, *chances: float) -> list[int | None]:
        """For each chance of a verdict, the further deals that give it, with no budget.

        None if no number is in sight, as when most deals are copies.
        """
        book = self._books[-1]
        if self.is_spent or not book.samples or self.copies > self.samples / 2:
            return [None] * len(chances)
        ends = book.futures(book.samples, None) * self.samples / len(book.samples)
        return [_quantile(ends, chance) for chance in chances]

    def deals_for(self, gain: float) -> int | None:
        """The median length of a whole test with this true gain, and deals as noisy as these."""
        return _quantile(self._book(()).futures(self._books[0].samples, gain), 0.5)

    @property
    def samples(self) -> int:
        """How many have counted, copies included."""
        return len(self._books[0].samples)

    @property
    def copies(self) -> int:
        return self.samples - len(self._books[-1].samples)

    @property
    def difference(self) -> float:
        return self._books[0].mean

    @property
    def interval(self) -> tuple[float, float]:
        """With 95% confidence, every interval shown during a run holds the true difference."""
        if self._interval is None:
            low, high = (min(book.lower_bound(sign) for book in self._books) for sign in (1, -1))
            self._interval = low, -high
        return self._interval


class ScoreTest(SequentialTest):
    """A sample is the score that NEW gained. Scores have no useful bounds, so it assumes wide ones.

    No test can allow for a loss of any size that it has never seen. This one allows for 20 times
    the usual sample, and if the game's `lowest` score is further off than that, up to 100 times.
    When the samples move those bounds, all bets are made again.
    """

    def __init__(
        self,
        seats: int,
        margin: float | None = None,
        budget: int | None = None,
        *,
        lowest: float | None = None,
        unit: str = "points",
    ) -> None:
        """The default margin is a tenth of the standard deviation of a match's score."""
        super().__init__(seats, margin or 0.0, budget)
        self.unit, self._lowest, self._has_margin = unit, lowest, margin is not None
        self._scores: list[float] = []

    def _check_margin(self) -> None:
        if not 0 <= self.margin < math.inf:
            raise ValueError(f"The margin must be a number from 0, not {self.margin}.")

    def note(self, *scores: float) -> None:
        """The scores that the next sample is made from."""
        self._scores += scores

    def add(self, sample: float, *, is_copy: bool = False) -> None:
        if self.verdict is not None:
            return
        if abs(sample) > self.reach / 2 or self.samples.bit_count() <= 1:
            self._rescale(np.array([*self._books[0].samples, sample]))
        super().add(sample, is_copy=is_copy)

    def _rescale(self, samples: _Floats) -> None:
        scores = np.array(self._scores or samples)
        usual = float(np.sqrt(np.mean(samples**2)))
        spread = float(scores.std()) or usual or float(np.abs(scores).max()) or 1.0
        fall = 0.0 if self._lowest is None else float(scores.max()) - self._lowest
        self.reach = max(
            2 * float(np.abs(samples).max()),
            float(np.ptp(scores)),
            _WIDE * usual,
            min(fall, _WIDEST * max(usual, spread)),
            spread,
        )
        self.usual_margin = float(f"{DEFAULT_MARGIN * spread:.2g}")
        self.margin = self.margin if self._has_margin else self.usual_margin
        self._books = [self._book(book.samples) for book in self._books]


class Baseline:
    """OLD's place or score on a deal, with less luck in it where OLD is also among the opponents.

    Seats are drawn at random, so such a copy has the same mean place as OLD, and any blend of the
    two will do. OLD's own seat shares NEW's luck, which cancels; a blend evens out luck that NEW
    does not share. Earlier deals show which blend varies least.
    """

    def __init__(self, seats: int) -> None:
        self._explained, self._scatter = 0.0, float(seats - 1) ** 2

    def place(self, new: float, old: float, copies: Sequence[float]) -> float:
        """Call it once for each deal, in schedule order."""
        if not copies:
            return old
        share = round(_BLENDS * min(1, max(0, self._explained / self._scatter))) / _BLENDS
        shift = sum(copies) / len(copies) - old
        self._explained += (new - old) * shift
        self._scatter += shift**2
        return old + share * shift


@lru_cache(maxsize=1024)
def _stakes(aim: float, reach: float, level: int) -> _Floats:
    """The share of each purse that the worst sample would lose: Kelly's stake, within a cap."""
    aims = _AIMS * aim
    variance = 2 ** (level / _LEVELS_PER_DOUBLING)
    return np.asarray(np.minimum(_BOLDEST, reach * aims / (variance + aims**2)))


def _quantile(ends: _Floats, chance: float) -> int | None:
    deals = float(np.sort(ends)[int(chance * len(ends))])
    return math.ceil(deals) if deals < math.inf else None


def _has_won(log_money: _Floats) -> NDArray[np.bool_]:
    return np.asarray(np.logaddexp.reduce(log_money, axis=-1) >= _LOG_GOAL)
