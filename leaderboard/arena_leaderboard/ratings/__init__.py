"""The rating model. Nothing outside this package imports trueskill, and only `fit` loads numpy."""

from typing import TYPE_CHECKING

from arena_leaderboard.ratings.running import RunningRatings

if TYPE_CHECKING:
    from arena_leaderboard.ratings.converged import Fit
    from arena_leaderboard.results import Results

__all__ = ["RunningRatings", "fit"]


def fit(results: "Results") -> "Fit":
    """Rate all the results at once. The order of matches, and of tied seats, changes nothing."""
    from arena_leaderboard.ratings.converged import converge

    return converge(results)
