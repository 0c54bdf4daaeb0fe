"""The tournaments that count for a report or a site, and the ranking that they give."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cached_property

import numpy as np

from arena.errors import ArenaError, HostError
from arena.home import Home
from arena.model.history import MatchFilter, MatchSummary
from arena.model.versions import public_names
from arena.tournament.rankings import choose_scope
from arena_leaderboard.entrant import Entrant
from arena_leaderboard.ranking import standings
from arena_leaderboard.results import Results
from arena_leaderboard.standings import Standing
from arena_leaderboard.text import plural
from arena_protocol.record import Record, RecordError


class NothingPlayed(ArenaError):
    """There is no tournament to count."""


class ResultSet:
    """The tournaments named, or else every tournament of a ladder."""

    def __init__(
        self,
        home: Home,
        tournament_ids: Sequence[int] = (),
        *,
        game: str | None = None,
        ladder_id: int | None = None,
    ) -> None:
        self.home, self.named = home, bool(tournament_ids)
        numbers: list[int | None] = [*sorted(set(tournament_ids))] or [None]
        for number in numbers:
            scope = choose_scope(home, game=game, ladder_id=ladder_id, tournament_id=number)
            if scope is None:
                raise NothingPlayed(
                    f"No tournament{f' of {game}' if game else ''} has been played yet. "
                    "`arena tournament` plays one."
                )
            ladder_id = scope.ladder.id
            self.ladder = scope.ladder
        self.tournaments = [
            each
            for each in sorted(home.store.tournaments.all(), key=lambda each: each.id)
            if each.ladder.id == ladder_id and (each.id in tournament_ids or not self.named)
        ]
        self.versions = {version.id: version for version in home.store.bots.versions()}
        self.public_names = public_names(self.versions.values())
        enrolments = home.store.bots.enrolments(self.ladder.config.game_name)
        self.enrolments = {each.version.name: each for each in enrolments}
        self._barred = {id for id, version in self.versions.items() if version.disqualified}

    @property
    def title(self) -> str:
        numbers = [each.id for each in self.tournaments]
        listed = ", ".join(map(str, numbers))
        if len(numbers) > 3 and numbers == list(range(numbers[0], numbers[-1] + 1)):
            listed = f"{numbers[0]} to {numbers[-1]}"
        return f"tournament{'s' * (len(numbers) > 1)} {listed}"

    @cached_property
    def entered(self) -> dict[str, list[int]]:
        """For each bot that was entered, the versions that stand for it: as a rule, just one."""
        entered: dict[str, list[int]] = {}
        ever = set()
        for tournament in self.tournaments:
            latest = defaultdict(list)
            for id in tournament.plan["entrants"]:
                latest[self.versions[id].name].append(id)
                ever.add(id)
            entered |= latest
        if not self.named:  # A ladder follows the roster, as its leaderboard does.
            for name, enrolment in self.enrolments.items():
                if enrolment.retired:
                    entered.pop(name, None)
                elif enrolment.version.id in ever:
                    entered[name] = [enrolment.version.id]
        return entered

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
        if not self.named:
            return read(self.ladder.id)
        parts = [read(self.ladder.id, each.id) for each in self.tournaments]
        columns = ([getattr(part, column.name) for part in parts] for column in fields(Results))
        return Results(*map(np.concatenate, columns))

    @cached_property
    def standings(self) -> list[Standing]:
        return standings(self.results, self.entrants)

    @property
    def dropped(self) -> int:
        """Rated matches that do not count, since a disqualified bot sat in them."""
        count = self.home.store.matches.rated_count
        rated = sum(count(self.ladder.id, each.id) for each in self.tournaments)
        return rated - len(self.results.sizes)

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
            f"{config.game.title} ({config.describe()}), {self.title}: "
            f"{plural(rated, 'rated match', 'rated matches')}"
        )
        if dropped := self.dropped:
            text += f", without {dropped:,} that had a disqualified bot"
        return text + "."

    def warnings(self) -> Iterator[str]:
        for each in self.tournaments:
            if not each.finished:
                played, scheduled = self.home.store.tournaments.progress(each.id)
                yield (
                    f"Tournament {each.id} is unfinished, at {played:,} of {scheduled:,} matches, "
                    "so these results are not final."
                )
            if each.seed_chosen:
                yield f"The seed of tournament {each.id} was chosen, so it was guessable."
