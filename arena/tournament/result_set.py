"""Which matches count, who took part, and which version stands for each bot.

A result is a tournament with its top-ups. Every report, site and leaderboard reads it from here.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from arena.errors import HostError, InvalidInput, NotFound
from arena.model.history import (
    LIVE,
    PRACTICE,
    STAFF,
    TRIAL,
    Ladder,
    MatchFilter,
    MatchSummary,
    Tournament,
)
from arena.model.live import GIVEN_UP_AFTER
from arena.model.names import name_key, numbered
from arena.model.participants import Participant, amended
from arena.model.versions import Version
from arena.store.home import Home, Store
from arena.tournament.history import progress_of
from arena_leaderboard.standings import Entrant, Role, Standing
from arena_protocol.record import Record, RecordError
from arena_protocol.text import plural

if TYPE_CHECKING:
    from arena.settings import EntryRules
    from arena_leaderboard.ranking import Strengths
    from arena_leaderboard.results import Results


def choose_results(
    home: Home,
    tournament_ids: Collection[int] = (),
    *,
    game: str | None = None,
    ladder_id: int | None = None,
) -> ResultSet | None:
    """The results named, else the ladder last played. None if nothing has been played."""
    fitting = _tournaments(home, game, ladder_id)
    for number in sorted(tournament_ids):
        ladder = home.store.tournaments.get(number).ladder
        if not (fitting := [each for each in fitting if each.ladder.id == ladder.id]):
            raise InvalidInput(f"Tournament {number} is on ladder {ladder.id}, not that one.")
    if fitting:
        return ResultSet(home, fitting[-1].ladder, tournament_ids)
    if ladder_id is not None:
        raise NotFound(f"There is no {game or 'such'} ladder {ladder_id}. See `arena ladders`.")
    return None


def published_results(
    home: Home,
    tournament_ids: Collection[int] = (),
    game: str | None = None,
    ladder_id: int | None = None,
) -> ResultSet:
    """The results named, else the one that stands. With none, whatever has been played."""
    found = choose_results(home, tournament_ids, game=game, ladder_id=ladder_id)
    if found is None:
        raise NotFound(
            f"No tournament{f' of {game}' if game else ''} has been played yet. "
            "`arena tournament` plays one."
        )
    fitting = _tournaments(home, game, ladder_id)
    if tournament_ids or not (latest := latest_result(home.store, fitting)):
        return found
    found = ResultSet(home, latest.ladder, [latest.id])
    found.by_default = True
    newer = [each for each in fitting if each.result_id == each.id > latest.id]
    found.passed_over = [
        x for x in newer if x.live or x.plan.get(PRACTICE) == TRIAL or not x.practice
    ]
    return found


def latest_result(store: Store, tournaments: Collection[Tournament]) -> Tournament | None:
    """The first tournament of the latest result that was played to its end, or else of any.

    As on the live pages, a final stands until it is given up, and no earlier result comes back.
    """
    firsts = [each for each in tournaments if each.result_id == each.id and not each.practice]
    draw = store.live.last_draw()
    if draw and (final := next((x for x in firsts if x.id == draw.tournament), None)):
        if draw.choice != "new" and not final.abandoned:
            return final
        last = (draw.terms or {}).get(GIVEN_UP_AFTER, final.id)
        firsts = [each for each in firsts if each.id > last]
    ended = _ended(tournaments)
    return max(firsts, key=lambda each: (each.id in ended, each.id), default=None)


def _ended(tournaments: Iterable[Tournament]) -> set[int]:
    """An amendment has no entrants, and finishes nothing."""
    return {each.result_id for each in tournaments if each.completed and each.plan["entrants"]}


def _tournaments(home: Home, game: str | None, ladder_id: int | None) -> list[Tournament]:
    game = home.game_name(game)
    return [
        each
        for each in home.store.tournaments.all()
        if game in (None, each.ladder.config.game_name) and ladder_id in (None, each.ladder.id)
    ]


class ResultSet:
    """The results to which the tournaments named belong, or else a whole ladder.

    A bot is shown in its newest version that has results. In a result, that is among the versions
    that it entered. On a ladder, `featured` versions come first, and retired bots are left out.
    """

    def __init__(
        self,
        home: Home,
        ladder: Ladder,
        tournament_ids: Collection[int] = (),
        *,
        featured: Sequence[int] = (),
        reference: Collection[str] = (),
    ) -> None:
        """`reference` names bots that will be reference bots, though no tournament says so yet."""
        self.home, self.ladder, self._featured = home, ladder, featured
        every = [each for each in home.store.tournaments.all() if each.ladder.id == ladder.id]
        self.named = sorted({each.result_id for each in every if each.id in tournament_ids})
        """The first tournament of each result."""
        self.tournaments = [
            each
            for each in sorted(every, key=lambda each: each.id)
            if each.result_id in self.named or not self.named
        ]
        listed = (x.plan[STAFF] for x in reversed(self.tournaments) if STAFF in x.plan)
        self._reference = {name_key(x.partition("@")[0]) for x in reference or next(listed, ())}
        last = max((each.id for each in self.tournaments), default=0)
        self._was_live = any(LIVE in each.plan for each in every if each.id <= last)
        self.by_default = False
        """Whether it was chosen for being the latest."""
        self.passed_over: list[Tournament] = []
        """If so, those that are newer, but are unfinished, trials, or after a live final."""
        self.earlier: Strengths | None = None
        """A fit of much the same results, from which this one can start."""
        enrolments = home.store.bots.enrolments(ladder.config.game_name)
        self.enrolments = {each.version.name: each for each in enrolments}
        self.versions = {version.id: version for version in home.store.bots.versions()}
        self.barred = {id for id, version in self.versions.items() if version.disqualified}

    @property
    def finished(self) -> bool:
        """A result that was abandoned is finished only by a top-up."""
        ended = _ended(self.tournaments)
        over = all(each.finished for each in self.tournaments)
        return bool(self.named) and over and ended >= {*self.named}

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
        title = _numbered("tournament", self.named or numbers)
        top_ups = [number for number in numbers if self.named and number not in self.named]
        return f"{title} with {_numbered('top-up', top_ups)}" if top_ups else title

    # Who took part.

    @cached_property
    def _kept(self) -> list[tuple[Tournament, list[Participant]]]:
        read = self.home.store.tournaments.participants
        return [(each, read(each.id)) for each in self.tournaments] if self.named else []

    @cached_property
    def candidates(self) -> dict[str, list[list[int]]]:
        """The versions that may stand for each bot, newest first. Some were entered together."""
        newest_last: list[Iterable[int]] = [
            [each.version_id or 0 for each in kept if each.status == "entered"]
            if kept or tournament.result_id != tournament.id
            else tournament.plan["entrants"]
            for tournament, kept in self._kept
        ]
        if not self.named:
            active = {name: each for name, each in self.enrolments.items() if not each.retired}
            newest_last += ([id] for id, each in self.versions.items() if each.name in active)
            newest_last += [each.version.id for each in active.values()], self._featured
        found = defaultdict[str, list[list[int]]](list)
        for ids in reversed(newest_last):
            together = defaultdict(list)
            for id in ids:
                together[self.versions[id].name].append(id)
            for name, own in together.items():
                if own not in found[name]:
                    found[name].append(own)
        return dict(found)

    @cached_property
    def entered(self) -> dict[str, list[int]]:
        """For each bot, the versions that stand for it: as a rule, just one."""
        return {
            name: next((ids for ids in choices if not self._rated.isdisjoint(ids)), choices[0])
            for name, choices in self.candidates.items()
        }

    @property
    def field(self) -> list[Version]:
        """Those of them that may play on."""
        ids = (id for _, ids in sorted(self.entered.items()) for id in ids)
        return [self.versions[id] for id in ids if id not in self.barred]

    @cached_property
    def _rated(self) -> set[int]:
        return set(self.results.played())

    def newer(self, name: str) -> Version | None:
        """The bot's current version, if that waits for its place in these results."""
        enrolment = self.enrolments.get(name)
        if not (enrolment and enrolment.active):
            return None
        current = enrolment.version
        is_there = current.id in (self.entered.get(name, ()) if self.named else self._rated)
        return None if is_there else current

    def _came_late(self, current: Version) -> bool:
        """Such a version does not wait: it will not play."""
        if not self.named:  # A live ladder features the versions that were on time.
            return self._was_live and bool(self._featured) and current.id not in self._featured
        kept = self._labels[current.name]
        was_there = current.created < self.tournaments[0].created
        return was_there and isinstance(kept, Participant) and kept.late_left_out

    @cached_property
    def _labels(self) -> dict[str, Version | Participant]:
        """Each bot's owner and alias, and whether it is a sample, as the result kept them."""
        kept = {each.name: each for each in self._participants if each.version_id}
        return {each.name: kept.get(each.name, each) for each in self.versions.values()}

    @cached_property
    def is_contest(self) -> bool:
        """Whether people compete in it. If not, the samples are an author's rivals, and ranked."""
        labels = map(self._labels.__getitem__, self.candidates)
        return self._was_live or any(each.owner or each.alias for each in labels)

    @cached_property
    def roles(self) -> dict[str, Role]:
        """The bots that are nobody's entry, by name. They get no mark, and in a contest no rank."""
        planned = (id for each in self.tournaments for id in each.plan["reference"])
        reference = self._reference | {name_key(self.versions[id].name) for id in planned}
        return {
            name: "sample" if bot.sample else "reference"
            for name, bot in self._labels.items()
            if bot.sample or (name_key(name) in reference and not bot.owner)
        }

    @cached_property
    def entrants(self) -> list[Entrant]:
        def entrant(version: Version) -> Entrant:
            shown = version.id in self.entered.get(version.name, ())
            newer = self.newer(version.name) if shown else None
            waits = newer and newer.id != version.id and not self._came_late(newer)
            waiting = newer.number if newer and waits else None
            role = self.roles.get(version.name) if self.is_contest else None
            return Entrant(version.id, version.name, version.number, shown, waiting, role)

        return [entrant(each) for id, each in self.versions.items() if id not in self.barred]

    def participants(self, rules: EntryRules) -> list[Participant]:
        """Everyone, as the tournaments kept them. A ladder keeps nobody, so it needs `rules`."""
        from arena.tournament.participants import participants_now

        shown = {id for ids in self.entered.values() for id in ids}
        if self.named and all(kept for each, kept in self._kept if each.id in self.named):
            everyone = self._participants
            return [x for x in everyone if x.status != "entered" or x.version_id in shown]
        game, entered = self.ladder.config.game_name, map(self.versions.__getitem__, sorted(shown))
        reference = {id for each in self.tournaments for id in each.plan["reference"]}
        return participants_now(self.home.store, rules, game, entered, reference)

    @cached_property
    def _participants(self) -> list[Participant]:
        everyone: list[Participant] = []
        for tournament, kept in self._kept:
            if kept and tournament.result_id == tournament.id:
                everyone = [each for each in everyone if each.status == "entered"]
            everyone = amended(everyone, kept)
        return everyone

    @cached_property
    def public_names(self) -> dict[str, str]:
        """Each bot's alias at the time. One that had none gets today's, which hides its name."""
        kept = {x.name: x.alias for x in self._participants if x.alias and x.status == "entered"}
        today = {each.name: each.alias or each.name for each in self.versions.values()}
        names, taken = {}, set[str]()
        for name in sorted(today, key=lambda name: name not in kept):
            wish = kept.get(name, today[name])  # Since then, it may have passed to another bot.
            names[name] = next(each for each in numbered(wish) if name_key(each) not in taken)
            taken.add(name_key(names[name]))
        return names

    @property
    def reference_tournaments(self) -> list[Tournament]:
        """Those with the same reference bots and table sizes: other scores do not compare.

        The latest sets them, unless it measured only the bot of its gauntlet.
        """

        def yardstick(tournament: Tournament) -> object:
            return sorted(tournament.plan["reference"]), tournament.plan["sizes"]

        measured = [each for each in self.tournaments if each.plan["reference"]]
        setters = [each for each in measured if each.plan["gauntlet"] is None] or measured
        return [each for each in measured if yardstick(each) == yardstick(setters[-1])]

    # The matches.

    @cached_property
    def results(self) -> Results:
        ids = (each.id for each in self.tournaments if self.named)
        return self.home.store.matches.results(self.ladder.id, *ids)

    @cached_property
    def standings(self) -> list[Standing]:
        return self.fit()

    @cached_property
    def strengths(self) -> Strengths:
        # A cached leaderboard needs no numpy.
        from arena_leaderboard.ranking import Strengths, current_ids

        earlier, field = self.earlier, current_ids(self.entrants)
        if earlier and earlier.is_of(self.results, field):
            return earlier
        return Strengths(self.results, field, earlier)

    def fit(self, *, all_versions: bool = False) -> list[Standing]:
        return self.strengths.standings(self.entrants, all_versions=all_versions)

    def count_rated(self) -> int:
        """With the matches of disqualified bots, which `results` leaves out."""
        ids = [each.id for each in self.tournaments if self.named] or [0]
        return sum(self.home.store.matches.rated_count(self.ladder.id, id) for id in ids)

    @property
    def dropped(self) -> int:
        return self.count_rated() - len(self.results.sizes) - self.results.copies

    def matches(self) -> Iterator[MatchSummary]:
        """Every match of these tournaments, rated or not, in schedule order."""
        for tournament in self.tournaments:
            yield from self.home.store.matches.summaries(MatchFilter(tournament_id=tournament.id))

    def counts(self, match: MatchSummary) -> bool:
        return match.rated and self.barred.isdisjoint(seat.version_id for seat in match.seats)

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
        if copies := self.results.copies:
            text += f", without {plural(copies, 'copy', 'copies')} of a match"
        return text + "."

    def warnings(self) -> Iterator[str]:
        yield from self.why_not_final()
        for each in self.tournaments:
            if each.seed_chosen:
                yield f"The seed of tournament {each.id} was chosen, so it was guessable."

    def why_not_final(self) -> Iterator[str]:
        for each in self.tournaments:
            if not each.finished:
                yield f"{self.state_of(each)}, so these results are not final."
        yield from self.ended_early()

    def ended_early(self) -> Iterator[str]:
        for each in self.tournaments:
            if each.abandoned and self.named:
                yield f"{self.state_of(each)}, so its schedule was not played in full."

    def state_of(self, other: Tournament) -> str:
        if other.plan.get(PRACTICE) == TRIAL:
            return f"Tournament {other.id} is a trial"
        if other.completed:
            return f"Tournament {other.id} came after the live contest's final"
        played, scheduled = progress_of(self.home, other)
        state = f"is unfinished, at {played:,} of {scheduled:,} matches"
        state = "was ended early" if other.abandoned else state
        return f"Tournament {other.id} {'is a live ladder' if other.live else state}"


def _numbered(word: str, numbers: Sequence[int]) -> str:
    listed = ", ".join(map(str, numbers))
    if len(numbers) > 3 and numbers == list(range(numbers[0], numbers[-1] + 1)):
        listed = f"{numbers[0]} to {numbers[-1]}"
    return f"{word}{'s' * (len(numbers) > 1)} {listed}"
