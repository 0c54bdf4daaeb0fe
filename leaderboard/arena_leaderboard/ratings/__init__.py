"""The rating model. Nothing outside this package imports trueskill."""

from typing import TYPE_CHECKING

from arena_leaderboard.ratings.running import RunningRatings

if TYPE_CHECKING:
    from arena_leaderboard.ratings.converged import Fit
    from arena_leaderboard.results import Results

__all__ = ["RunningRatings", "fit"]


def fit(results: "Results") -> "Fit":
    from arena_leaderboard.ratings import converged  # Loads numpy, which RunningRatings must not.

    return converged.fit(results)
