"""The leaderboard, its cache and its notes. A cached one loads no numpy."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256

from arena import __version__
from arena.model.values import Detailed, Rows, Value
from arena.tournament.result_set import ResultSet
from arena_leaderboard.standings import Predecessor, Role, Standing, dump_standings, load_standings


@dataclass(frozen=True)
class LeaderboardRow(Value):
    rank: int | None
    bot: str
    version: int
    score: float
    mu: float
    sigma: float
    matches: int
    wins: int
    mean_place: float
    faults: int
    rank_low: int | None
    rank_high: int | None
    like_next: bool
    provisional: bool
    current: bool
    predecessor: Predecessor | None
    waiting: int | None
    draws: int
    mean_score: float
    expected_score: float | None
    margin: float | None
    role: Role | None
    no_moves: int


@dataclass(frozen=True)
class LeaderboardDetail:
    title: str | None = None
    """None if nothing has been played."""
    standings: Sequence[Standing] = ()
    unrated: Sequence[str] = ()
    """Bots with no rated match, samples aside."""
    notes: Sequence[str] = ()
    """What counts, and why it is not final."""


class Leaderboard(Rows[LeaderboardRow], Detailed[LeaderboardDetail]):
    """Best first."""


def leaderboard(result_set: ResultSet | None, *, all_versions: bool = False) -> Leaderboard:
    if result_set is None:
        return Leaderboard()._with(LeaderboardDetail())
    standings = RankingCache(result_set, all_versions=all_versions).standings()
    rows = Leaderboard(map(LeaderboardRow._of, standings))
    ranked = {standing.bot for standing in standings if standing.current}
    newest = (result_set.versions[choices[0][0]] for choices in result_set.candidates.values())
    unrated = sorted(
        each.label
        for each in newest
        if not (each.name in ranked or each.sample or each.disqualified)
    )
    notes = _notes(result_set)
    title = result_set.heading_with_rules
    return rows._with(LeaderboardDetail(title, standings, unrated, list(notes)))


class RankingCache:
    def __init__(self, result_set: ResultSet, *, all_versions: bool = False) -> None:
        self._result_set, self._all_versions = result_set, all_versions
        # Counted before the results are read, so a block stored in between only outdates the key.
        count = result_set.count_rated()
        # A database restored from a backup can reach the same count with other matches.
        played = [(each.seed_hash, each.created, each.seconds) for each in result_set.tournaments]
        labels = [(each.id, each.label) for each in result_set.versions.values()]
        current = [each.version.id for each in result_set.enrolments.values() if each.active]
        bots = labels, current, result_set.candidates, sorted(result_set.barred)
        roles = result_set.is_contest and result_set.roles
        facts = __version__, result_set.ladder.config.objective, count, played, bots, roles
        self._key = sha256(repr(facts).encode()).hexdigest()
        named = "+".join(map(str, result_set.named)) or 0
        name = f"standings-{result_set.ladder.id}-{named}-{int(all_versions)}"
        self.file = result_set.home.cache / name

    def standings(self) -> list[Standing]:
        standings = self.cached()
        if standings is None:
            standings = self._result_set.fit(all_versions=self._all_versions)
            text = f"{self._key}\n{dump_standings(standings)}"
            self._result_set.home.write_cache(self.file.name, text)
        return standings

    def cached(self) -> list[Standing] | None:
        with suppress(OSError, ValueError):
            key, _, dumped = self.file.read_text().partition("\n")
            if key == self._key:
                return load_standings(dumped)
        return None


def _notes(result_set: ResultSet) -> Iterator[str]:
    yield from result_set.why_not_final()
    if len(result_set.tournaments) > 1 and not result_set.named:
        yield f"This counts {result_set.title}. --tournament ID ranks one result alone."
