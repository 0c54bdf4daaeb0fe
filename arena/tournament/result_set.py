"""Which results count, and which version stands for each bot."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from arena.errors import HostError, InvalidInput, NotFound
from arena.model.history import Ladder, MatchFilter, MatchSummary
from arena.model.repeats import repeats_warning
from arena.model.versions import public_names
from arena.store.home import Home
from arena.tournament.history import progress_of
from arena_leaderboard.standings import Entrant, Standing
from arena_protocol.record import Record, RecordError
from arena_protocol.text import plural

if TYPE_CHECKING:
    from arena_leaderboard.results import Results


def choose_results(
    home: Home,
    tournament_ids: Collection[int] = (),
    *,
    game: str | None = None,
    ladder_id: int | None = None,
    as_entered: bool = False,
) -> ResultSet | None:
    """The tournaments named, else the ladder last played. None if nothing has been played."""
    game = home.game_name(game)

    def fits(ladder: Ladder) -> bool:
        return game in (None, ladder.config.game_name) and ladder_id in (None, ladder.id)

    for number in sorted(tournament_ids):
        ladder = home.store.tournaments.get(number).ladder
        if not fits(ladder):
            raise InvalidInput(f"Tournament {number} is on ladder {ladder.id}, not that one.")
        ladder_id = ladder.id
    for tournament in reversed(home.store.tournaments.all()):
        if fits(tournament.ladder):
            return ResultSet(home, tournament.ladder, tournament_ids, as_entered=as_entered)
    if ladder_id is not None:
        raise NotFound(f"There is no {game or 'such'} ladder {ladder_id}. See `arena ladders`.")
    return None


def published_results(
    home: Home,
    tournament_ids: Collection[int] = (),
    game: str | None = None,
    ladder_id: int | None = None,
) -> ResultSet:
    """What a report or a site shows."""
    found = choose_results(home, tournament_ids, game=game, ladder_id=ladder_id, as_entered=True)
    if found is None:
        raise NotFound(
            f"No tournament{f' of {game}' if game else ''} has been played yet. "
            "`arena tournament` plays one."
        )
    return found


class ResultSet:
    """The tournaments named, each bot in the version that it last entered; or else a whole ladder.

    On a ladder, a bot stands in its current version, as the leaderboard shows it, even if that has
    not played. With `as_entered`, as reports and sites show it, a version that has not played gives
    way to the last that did. `featured` versions stand for their bots in any case.
    """

    def __init__(
        self,
        home: Home,
        ladder: Ladder,
        tournament_ids: Collection[int] = (),
        *,
        as_entered: bool = False,
        featured: Sequence[int] = (),
    ) -> None:
        self.home, self.ladder, self.named = home, ladder, sorted(set(tournament_ids))
        self._as_entered, self._featured = as_entered, featured
        self.tournaments = [
            each
            for each in sorted(home.store.tournaments.all(), key=lambda each: each.id)
            if each.ladder.id == ladder.id and (each.id in self.named or not self.named)
        ]
        enrolments = home.store.bots.enrolments(ladder.config.game_name)
        self.enrolments = {each.version.name: each for each in enrolments}
        self.versions = {version.id: version for version in home.store.bots.versions()}
        self.public_names = public_names(self.versions.values())
        self._barred = {id for id, version in self.versions.items() if version.disqualified}

    @property
    def heading(self) -> str:
        part = self.title if self.named else f"ladder {self.ladder.id}"
        return f"{self.ladder.config.title}, {part}"

    @property
    def heading_with_rules(self) -> str:
        return f"{self.heading} ({self.ladder.config.describe()})"

    @property
    def title(self) -> str:
        numbers = [each.id for each in self.tournaments]
        listed = ", ".join(map(str, numbers))
        if len(numbers) > 3 and numbers == list(range(numbers[0], numbers[-1] + 1)):
            listed = f"{numbers[0]} to {numbers[-1]}"
        return f"tournament{'s' * (len(numbers) > 1)} {listed}"

    @cached_property
    def entered(self) -> dict[str, list[int]]:
        """For each bot, the versions that stand for it: as a rule, just one."""
        entered: dict[str, list[int]] = {}
        ever = set[int]()
        for tournament in self.tournaments if self.named or self._as_entered else ():
            # A gauntlet enters only its own bot. An opponent's new version has hardly played.
            ids, at = tournament.plan["entrants"], tournament.plan["gauntlet"]
            own = ids if at is None else [ids[at]]
            entered = self._by_name(ids) | entered | self._by_name(own)
            ever.update(own)
        for name, enrolment in () if self.named else self.enrolments.items():
            if enrolment.retired:
                entered.pop(name, None)
            elif enrolment.version.id in ever or not self._as_entered:
                entered[name] = [enrolment.version.id]
        return entered | self._by_name(self._featured)

    def _by_name(self, ids: Iterable[int]) -> dict[str, list[int]]:
        by_name = defaultdict(list)
        for id in ids:
            by_name[self.versions[id].name].append(id)
        return by_name

    @cached_property
    def entrants(self) -> list[Entrant]:
        return [
            Entrant(id, version.name, version.number, id in self.entered.get(version.name, ()))
            for id, version in self.versions.items()
            if id not in self._barred
        ]

    @cached_property
    def results(self) -> Results:
        read = self.home.store.matches.results
        first, *rest = [read(self.ladder.id, id) for id in self.named] or [read(self.ladder.id)]
        return first.followed_by(rest) if rest else first

    @cached_property
    def standings(self) -> list[Standing]:
        return self.fit()

    def fit(self, *, all_versions: bool = False) -> list[Standing]:
        from arena_leaderboard.ranking import standings  # A cached leaderboard needs no numpy.

        return standings(self.results, self.entrants, all_versions=all_versions)

    def count_rated(self) -> int:
        """With the matches of disqualified bots, which `results` leaves out."""
        count = self.home.store.matches.rated_count
        ladder = self.ladder.id
        return sum(count(ladder, id) for id in self.named) if self.named else count(ladder)

    @property
    def dropped(self) -> int:
        return self.count_rated() - len(self.results.sizes)

    def matches(self) -> Iterator[MatchSummary]:
        """Every match of these tournaments, rated or not, in schedule order."""
        for tournament in self.tournaments:
            yield from self.home.store.matches.summaries(MatchFilter(tournament_id=tournament.id))

    def counts(self, match: MatchSummary) -> bool:
        return match.rated and self._barred.isdisjoint(seat.version_id for seat in match.seats)

    def record(self, serial: int) -> Record:
        try:
            return self.home.store.matches.record(serial)
        except RecordError as error:
            raise HostError(f"A match cannot be read: {error}. `arena verify` names it.") from None

    def describe(self) -> str:
        config, rated = self.ladder.config, len(self.results.sizes)
        text = (
            f"{config.title} ({config.describe()}), {self.title}: "
            f"{plural(rated, 'rated match', 'rated matches')}"
        )
        if dropped := self.dropped:
            text += f", without {dropped:,} that had a disqualified bot"
        return text + "."

    def warnings(self) -> Iterator[str]:
        for each in self.tournaments:
            if each.live:
                yield f"Tournament {each.id} is a live ladder, so these results are not final."
            elif not each.finished:
                played, scheduled = progress_of(self.home, each)
                yield (
                    f"Tournament {each.id} is unfinished, at {played:,} of {scheduled:,} matches, "
                    "so these results are not final."
                )
            if each.seed_chosen:
                yield f"The seed of tournament {each.id} was chosen, so it was guessable."
        yield from self.repeats()

    def repeats(self) -> Iterator[str]:
        """A warning, if many matches were copies of one another."""
        endings = [each.plan["ending"] for each in self.tournaments if "ending" in each.plan]
        if repeated := sum(ending.get("repeated", 0) for ending in endings):
            matches = sum(ending["matches"] for ending in endings)
            yield repeats_warning(repeated, matches, "the ranks are less sure than they look")
