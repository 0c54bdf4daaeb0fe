"""Ratings updated one match at a time."""

from collections.abc import Mapping, Sequence

from arena_leaderboard.ratings.model import MODEL, PRIOR_MU, PRIOR_SIGMA, Rating
from arena_leaderboard.ratings.quick import rate_quickly


class RunningRatings:
    def __init__(self, start: Mapping[int, Rating] | None = None) -> None:
        self._ratings = dict(start or {})

    def rating(self, player: int) -> Rating:
        return self._ratings.get(player, (PRIOR_MU, PRIOR_SIGMA))

    def update(self, players: Sequence[int], ranks: Sequence[int], *, quick: bool = False) -> None:
        """Rate one match with the trueskill package, or with `rate_quickly` if `quick`."""
        rate = rate_quickly if quick else _rate_with_package
        try:
            rated = rate([self.rating(player) for player in players], ranks)
        except ArithmeticError:
            # The ratings are so far apart that the result's probability rounds to 0 or 1.
            # They stay as they are; the leaderboard's fit still counts the match.
            return
        self._ratings.update(zip(players, rated, strict=True))


def _rate_with_package(ratings: Sequence[Rating], ranks: Sequence[int]) -> list[Rating]:
    teams = [(MODEL.create_rating(mu, sigma),) for mu, sigma in ratings]
    return [(rated.mu, rated.sigma) for (rated,) in MODEL.rate(teams, ranks=ranks)]
