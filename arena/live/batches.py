"""Who the ladder plays next: new versions first, then those whose rank is in doubt."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from arena.model.versions import Version
from arena_leaderboard.ranking import doubt
from arena_leaderboard.ratings.converged import fit
from arena_leaderboard.results import Results
from arena_leaderboard.standings import PROVISIONAL_MATCHES

_TABLES_PER_NEWCOMER = 2  # Few, so that a slow newcomer does not hold up the next one.


@dataclass(frozen=True)
class Need:
    weights: list[float]
    order: list[int]
    """Strongest first."""
    newcomers: int

    def tables(self, least: int, most: int) -> int:
        wanted = self.newcomers * _TABLES_PER_NEWCOMER if self.newcomers else most
        return max(least, min(wanted, most))


def find_need(results: Results, field: Sequence[Version], enough: int) -> Need | None:
    """None if all is settled. A version with `enough` matches only fills seats."""
    ids, played = [each.id for each in field], Counter(results.players.tolist())
    new = [id for id in ids if not played[id]]
    new = new or [id for id in ids if played[id] < min(PROVISIONAL_MATCHES, enough)]
    if new:
        # The others get up to half of the seats, or newcomers would meet only each other.
        share = min(0.5, len(new) / max(1, len(ids) - len(new)))
        weights = [1.0 if id in new else share for id in ids]
    else:
        doubts = zip(ids, doubt(results, ids), strict=True)
        weights = [weight * (played[id] < enough) for id, weight in doubts]
    if not any(weights):
        return None
    fitted = fit(results)
    order = sorted(range(len(ids)), key=lambda at: -fitted.rating(ids[at])[0])
    return Need(weights, order, len(new))
