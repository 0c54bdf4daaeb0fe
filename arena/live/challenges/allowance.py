"""How much CPU time an entrant's challenges may take, and what a deal costs."""

import time
from collections.abc import Container, Sequence
from dataclasses import dataclass
from statistics import fmean

from arena.live.contest import Contest
from arena.model.match import MatchResult, MatchSpec

DAY = 86_400
_LEAST_CHALLENGES = 4


@dataclass(frozen=True)
class Allowance:
    """In seconds. What a challenge took comes back a day after it was sent."""

    daily: float
    left: float
    each: float
    """After so much play, with rivals counted in full, one challenge ends."""
    renewed: float | None
    """If nothing is left, the time at which some is back."""


def allowance_of(contest: Contest, key: str) -> Allowance:
    daily = 60 * contest.settings.serve.challenge_minutes
    spent = contest.home.store.challenges.spent(key, time.time() - DAY)
    left = later = daily - sum(seconds for _, seconds in spent)
    renewed = None
    for received, seconds in spent:
        if later <= 0:
            later, renewed = later + seconds, received + DAY
    return Allowance(daily, max(0.0, left), daily / _LEAST_CHALLENGES, renewed)


def cost(
    specs: Sequence[MatchSpec], results: Sequence[MatchResult], own: Container[str]
) -> tuple[float, float]:
    """The seconds that all seats took, and those that are charged. `own` are labels.

    No rival is charged at more than the entrant's own bots took, so a slow one drains nobody.
    """
    seats = [
        (bot.label in own, seat.used_ms / 1000)
        for spec, played in zip(specs, results, strict=True)
        for bot, seat in zip(spec.seats, played.seats, strict=True)
    ]
    most = fmean(seconds for is_own, seconds in seats if is_own)
    charged = sum(seconds if is_own else min(seconds, most) for is_own, seconds in seats)
    return sum(seconds for _, seconds in seats), charged
