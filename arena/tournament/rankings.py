"""The leaderboard, its cache and its notes, and one bot in depth."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256

from arena import __version__
from arena.bots.listing import VersionRow, version_row
from arena.model.values import Detailed, Rows, Value
from arena.model.versions import Version
from arena.store.home import Home
from arena.tournament.history import progress_of
from arena.tournament.result_set import ResultSet, choose_results
from arena.wording import some
from arena_leaderboard.profile import Profile, profile
from arena_leaderboard.standings import Predecessor, Standing, dump_standings, load_standings

_MOST_NAMED = 5


@dataclass(frozen=True)
class LeaderboardRow(Value):
    rank: int
    bot: str
    version: int
    score: float
    mu: float
    sigma: float
    matches: int
    wins: int
    mean_place: float
    faults: int
    rank_low: int
    rank_high: int
    like_next: bool
    provisional: bool
    current: bool
    predecessor: Predecessor | None


@dataclass(frozen=True)
class LeaderboardDetail:
    title: str | None = None
    """None if nothing has been played."""
    standings: Sequence[Standing] = ()
    unrated: Sequence[str] = ()
    """Current versions with no rated match, samples aside."""
    notes: Sequence[str] = ()
    """Why it is not final, or differs from a site."""


class Leaderboard(Rows[LeaderboardRow], Detailed[LeaderboardDetail]):
    """Best first."""


def leaderboard(result_set: ResultSet | None, *, all_versions: bool = False) -> Leaderboard:
    if result_set is None:
        return Leaderboard()._with(LeaderboardDetail())
    standings = RankingCache(result_set, all_versions=all_versions).standings()
    rated = {standing.id for standing in standings}
    unrated = [
        each.label
        for each in result_set.entrants
        if each.current and each.id not in rated and not result_set.versions[each.id].sample
    ]
    rows = Leaderboard(map(LeaderboardRow._of, standings))
    notes = _notes(result_set, standings)
    title = result_set.heading_with_rules
    return rows._with(LeaderboardDetail(title, standings, unrated, list(notes)))


class RankingCache:
    def __init__(self, result_set: ResultSet, *, all_versions: bool = False) -> None:
        self._result_set, self._all_versions = result_set, all_versions
        # Counted before the results are read, so a block stored in between only outdates the key.
        count = result_set.count_rated()
        # A database restored from a backup can reach the same count with other matches.
        played = [(each.seed_hash, each.created, each.seconds) for each in result_set.tournaments]
        facts = __version__, count, played, result_set.entrants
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


def _notes(result_set: ResultSet, shown: Sequence[Standing]) -> Iterator[str]:
    """Why it is not final, or differs from a site."""
    for each in result_set.tournaments:
        if each.live:
            yield f"Not final: tournament {each.id} is a live ladder, which plays on."
        elif not each.finished:
            played, scheduled = progress_of(result_set.home, each)
            yield f"Not final: tournament {each.id} is at {played:,} of {scheduled:,} matches."
    yield from result_set.repeats()
    if result_set.named:
        yield from site_notes(result_set, shown, {})
        return
    if len(result_set.tournaments) > 1:
        yield f"This counts {result_set.title}. --tournament ID ranks one alone."
    versions = Counter(version.name for version in result_set.versions.values())
    listed = {row.bot for row in shown}
    absent = {
        name
        for name, enrolment in result_set.enrolments.items()
        if enrolment.active and name not in listed and versions[name] > 1
    }
    if not absent:
        return
    published = ResultSet(result_set.home, result_set.ladder, as_entered=True).entered
    every = RankingCache(result_set, all_versions=True).standings()
    rows = [row for row in every if row.id in published.get(row.bot, ())]
    ranked = [
        f"{row.label} at rank {rank} (score {row.score:z.2f})"
        for rank, row in enumerate(rows, 1)
        if row.bot in absent
    ]
    if ranked:
        yield (
            "This lists current versions only. Until a new version plays, a site or a report "
            f"ranks the one before it: {some(ranked, _MOST_NAMED)}. --all lists every version."
        )


def site_notes(
    result_set: ResultSet, shown: Sequence[Standing], names: Mapping[str, str]
) -> Iterator[str]:
    """Why a ranking of the entered versions differs from the leaderboard. `names` has aliases."""

    def label(version: Version) -> str:
        return f"{names.get(version.name, version.name)}@{version.number}"

    for each in result_set.tournaments:
        if each.plan.get("ending", {}).get("abandoned"):
            yield f"Tournament {each.id} was ended early, so its schedule was not played in full."
    replaced, retired = [], []
    for row in shown:
        enrolment, version = result_set.enrolments.get(row.bot), result_set.versions[row.id]
        if enrolment is None or not row.current:
            continue
        if enrolment.retired:
            retired.append(label(version))
        elif enrolment.version.id not in result_set.entered[row.bot]:
            replaced.append(f"{label(version)} (now {label(enrolment.version)})")
    if replaced:
        yield (
            f"Ranked in the version that played, though since replaced: {some(replaced)}. "
            "`arena leaderboard` lists current versions only, so its order can differ."
        )
    if retired:
        yield (
            f"Ranked, though since retired: {some(retired)}. "
            "`arena leaderboard` leaves retired bots out, so its order can differ."
        )
    ladder = result_set.ladder.id
    played = sum(each.ladder.id == ladder for each in result_set.home.store.tournaments.all())
    if played > len(result_set.tournaments):
        yield (
            f"This counts {result_set.title} alone. `arena leaderboard` counts all {played} "
            "tournaments played under these rules, so its order can differ."
        )


@dataclass(frozen=True)
class BotDetails(Value, Detailed[tuple[str, int | None]]):
    """Its detail is the ladder's title, and the version that was asked for."""

    bot: str
    disqualified: str | None
    versions: list[VersionRow]
    ladder: int | None
    profile: Profile | None


def bot_details(home: Home, reference: str, game: str | None, ladder: int | None) -> BotDetails:
    bots, game = home.store.bots, home.game_name(game)
    chosen = bots.resolve(reference, game)
    versions = bots.versions(chosen.name)
    games = [entry.game for entry in bots.enrolments() if entry.version in versions]
    if game is None and ladder is None and len(games) == 1:
        game = games[0]
    result_set = choose_results(home, game=game, ladder_id=ladder)
    found, title = None, ""
    if result_set and not chosen.disqualified:
        found = profile(result_set.results, result_set.entrants, chosen.name)
        title = result_set.heading_with_rules
    rows, ladder = list(map(version_row, versions)), result_set.ladder.id if result_set else None
    details = BotDetails(chosen.name, chosen.disqualified, rows, ladder, found)
    return details._with((title, chosen.number if "@" in reference else None))
