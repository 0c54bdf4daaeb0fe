"""Plays what a stored tournament has left to play. Starting and resuming are the same thing."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import chain, groupby
from time import monotonic

from arena.errors import GameFailure, HostError, HostFailure, InvalidInput, Unfit
from arena.model.history import ALLOWANCES, Slot, Tournament
from arena.model.match import Block, Contender, MatchConfig, MatchSpec, rotations
from arena.model.progress import Reporter
from arena.play.runner import ATTEMPTS, Runner, play_blocks
from arena.store.home import Home
from arena.tournament.further import further_tables
from arena.tournament.history import GAME_FAILED, finish
from arena.tournament.plan import Plan, match_key, schedule_key, tournament_match_id
from arena.tournament.result_set import ResultSet
from arena.tournament.schedule import PLANNER_VERSION, Planner
from arena.tournament.skipping import Skipper
from arena.tournament.time_limit import Pace, TimeLimit
from arena.wording import duration
from arena_leaderboard.ranking import Strengths, standings
from arena_leaderboard.standings import Entrant, Standing
from arena_protocol.chance import derive
from arena_protocol.match import Opening

_FOCUSED_TABLES = 25
_HOPELESS_AFTER = 10  # Blocks set aside in a row.
_BROKEN_AFTER = 3  # The same, for a game's failures, each of which can take long to show.


class Ending(Enum):
    COMPLETE = auto()
    SETTLED = auto()
    OUT_OF_TIME = auto()
    OUT_OF_MATCHES = auto()
    ONLY_COPIES = auto()


@dataclass(frozen=True)
class Step:
    """The detail of a run's progress."""

    run: "Run"
    share: float
    """Of the matches or of the time, whichever is nearer its end."""


def block_of(
    tournament: Tournament,
    config: MatchConfig,
    slot: Slot,
    contenders: Mapping[int, Contender],
    openings: Mapping[str, Opening],
) -> Block:
    table = tuple(contenders[version] for version in slot.versions)
    specs = []
    for rotation, seats in enumerate(rotations(table)):
        key = match_key(tournament.seed, slot.number, rotation)
        id = tournament_match_id(tournament, key)
        specs.append(MatchSpec(id, key, seats, openings.get(id, Opening())))
    return Block(slot.number, config, tuple(specs), allowances=tournament.plan.get(ALLOWANCES))


class Run:
    def __init__(self, home: Home, tournament: Tournament, planner: Planner | None = None) -> None:
        self.tournament, self.config = tournament, tournament.ladder.config.resolved()
        self.plan = Plan.load(tournament.plan)
        self.matches_played, self._matches_stored = home.store.tournaments.progress(tournament.id)
        self.set_aside: dict[int, HostFailure] = {}
        self._skipper = Skipper(home, tournament)
        self._matches_stored += self._skipper.matches
        self.faults = Counter[int | None]()
        """In this run, by version."""
        self._matches_before = self.matches_played
        self.time_limit: TimeLimit | None = None
        self._home, self._store = home, home.store
        self._planner, self._openings = planner, home.store.answers.openings()
        seated = {*self.plan.entrants, *self.plan.reference}
        self.contenders = {
            version.id: home.contender(version)
            for version in home.store.bots.versions()
            if version.id in seated
        }
        self._in_play: dict[int, Slot] = {}
        self._began = monotonic()
        self._ending = Ending.COMPLETE
        if self._has_unstored_passes and self.plan.planner != PLANNER_VERSION:
            raise InvalidInput(
                f"Tournament {tournament.id} needs version {self.plan.planner} of the planner, and "
                f"this arena has version {PLANNER_VERSION}. Resume it with the arena that began it."
            )

    @property
    def matches_scheduled(self) -> int:
        """Without those that were skipped."""
        return max(self._matches_stored, self.plan.planned_matches or 0) - self._skipper.matches

    @property
    def _has_unstored_passes(self) -> bool:
        return self.plan.passes is None or self._matches_stored < (self.plan.planned_matches or 0)

    @property
    def seconds(self) -> float:
        """Playing time, earlier runs included."""
        return self.tournament.seconds + monotonic() - self._began

    def play(self, runner: Runner, progress: Reporter) -> Ending:
        """Unless blocks were set aside, the tournament is over when this returns."""
        self._began = monotonic()
        self._report(progress)
        if self.plan.seconds is not None:
            runner = self.time_limit = self._limit_time(runner, progress)
        start = 0
        while True:
            self._play(runner, progress, start)
            if not self.plan.until_settled or self._ending is not Ending.COMPLETE:
                break
            start = self._store.tournaments.next_slot(self.tournament.id)[0]
            self._choose_batch()
        if skipped := self._skipper.matches:
            progress.remark(
                f"Skipped {skipped:,} matches. Neither the game nor those bots use chance, so each "
                "would have been a copy of an earlier one."
            )
        if self._ending is Ending.ONLY_COPIES:
            progress.remark("Nothing is left to learn: more matches would be copies.")
            self._ending = Ending.COMPLETE
        if not self.set_aside:
            finish(self._home, self.tournament, abandoned=False)
        return self._ending

    def _limit_time(self, runner: Runner, progress: Reporter) -> TimeLimit:
        enrolments = self._store.bots.enrolments(self.config.game_name)
        tryouts = {
            each.version.id: each.timing
            for each in enrolments
            if each.timing and each.version.id in self.contenders
        }
        pace = Pace(
            tryouts, self.tournament.seconds * runner.capacity / max(1, self.matches_played)
        )
        labels = {id: contender.label for id, contender in self.contenders.items()}
        return TimeLimit(self.plan, runner, pace, lambda: self.seconds, labels, progress.remark)

    def _play(self, runner: Runner, progress: Reporter, start: int) -> None:
        def note_failure(block: Block, error: HostFailure, fate: str = "will be replayed") -> None:
            self._store.tournaments.log_incident(self.tournament.id, block.number, str(error))
            progress.remark(f"Block {block.number} {fate}: {error}.")

        failures_in_a_row = 0
        failed_before = {
            block for block, _ in self._store.tournaments.incidents(self.tournament.id)
        }
        for block, result in chain.from_iterable(
            play_blocks(runner, map(self._block, stretch), note_failure)
            for stretch in self._skipper.stretches(self._due(start, progress))
        ):
            slot = self._in_play.pop(block.number)
            if isinstance(result, GameFailure):
                self._note_game_failure(block, result, progress)
                # Else a resumed run would stop at the same blocks, and never reach the rest.
                failures_in_a_row += block.number not in failed_before
                if failures_in_a_row >= _BROKEN_AFTER:
                    raise result.as_error()
                continue
            if isinstance(result, Unfit):
                self._store.tournaments.log_incident(self.tournament.id, block.number, str(result))
                raise result.as_error()
            if isinstance(result, HostFailure):
                note_failure(block, result, f"failed {ATTEMPTS} times, and is set aside")
                self.set_aside[block.number] = result
                failures_in_a_row += 1
                if failures_in_a_row == _HOPELESS_AFTER:
                    raise HostError(
                        f"Every block is failing: {result}. Fix that, then "
                        "continue with `arena tournament --resume`."
                    )
                continue
            failures_in_a_row = 0
            self._store.matches.store_block(
                self.tournament, block, result, rated=slot.rated, seconds=self.seconds
            )
            self.matches_played += len(result)
            played = list(zip(block.specs, result, strict=True))
            for spec, each in played:
                seats = zip(spec.seats, each.seats, strict=True)
                self.faults.update(who.version_id for who, seat in seats if seat.fault)
            self._report(progress)

    def _note_game_failure(self, block: Block, failure: GameFailure, progress: Reporter) -> None:
        self.set_aside[block.number] = failure
        message = f"{GAME_FAILED}{failure}"
        self._store.tournaments.log_incident(self.tournament.id, block.number, message)
        progress.remark(f"Block {block.number} is set aside: {str(failure).splitlines()[0]}")

    def standings(self) -> list[Standing]:
        """Of the entrants, from this tournament's matches so far."""
        results = self._store.matches.results(self.tournament.ladder.id, self.tournament.id)
        return standings(results, self._entrants)

    @cached_property
    def _entrants(self) -> list[Entrant]:
        found = ResultSet(self._home, self.tournament.ladder, [self.tournament.id])
        roles = found.roles if found.is_contest else {}
        players = ((id, self.contenders[id].player) for id in self.plan.entrants)
        return [Entrant(id, x["bot"], x["version"], role=roles.get(x["bot"])) for id, x in players]

    def _report(self, progress: Reporter) -> None:
        plan, done = self.plan, self.matches_played
        rate = (done - self._matches_before) / max(1e-6, monotonic() - self._began)
        budget = plan.matches and plan.matches + plan.reference_matches
        total = budget if plan.open_ended else self.matches_scheduled
        shares, lefts = [0.0], []
        if total:
            shares.append(done / total)
            lefts += [(total - done) / rate] if rate else []
        if plan.seconds:
            shares.append(self.seconds / plan.seconds)
            lefts.append(plan.seconds - self.seconds)
        words = f"{done:,}" + (f" of {total:,} matches" if total else " matches")
        if rate:
            words += f", {rate:,.0f} a second" if rate >= 10 else f", {rate * 60:,.0f} a minute"
        if lefts:
            words += f", {'at most ' * plan.until_settled}{duration(max(0, min(lefts)))} left"
        progress.count(words, done, total, Step(self, min(1.0, max(shares))))

    def _block(self, slot: Slot) -> Block:
        self._in_play[slot.number] = slot
        return block_of(self.tournament, self.config, slot, self.contenders, self._openings)

    def _due(self, start: int, progress: Reporter) -> Iterator[Slot]:
        """The blocks to play, from `start` on. That is 0, or else a batch that was just chosen."""
        tournaments, limit = self._store.tournaments, self.time_limit
        if limit is None:
            yield from tournaments.slots(self.tournament.id, pending=True, start=start)
            for slots in self._further_batches(progress):
                yield from slots
            return
        stored = groupby(tournaments.slots(self.tournament.id, start=start), lambda s: s.batch)
        batches = chain((list(slots) for _, slots in stored), self._further_batches(progress))
        yield from limit.due(batches, 0 if start else self.matches_played + self._skipper.matches)
        if limit.reached:
            self._ending = Ending.OUT_OF_TIME

    def _further_batches(self, progress: Reporter) -> Iterator[list[Slot]]:
        """What comes after the stored schedule. Each batch is stored before it is played."""
        if not self._has_unstored_passes:
            return
        seed = self.tournament.seed
        planner = self._planner or self.plan.make_planner(seed, progress.checkpoint)
        start, _ = self._store.tournaments.next_slot(self.tournament.id)
        for slots in self.plan.batches(seed, planner, start):
            if self.plan.passes is None and all(map(self._skipper.is_spent, slots)):
                self._ending = Ending.ONLY_COPIES
                return
            self._extend(slots)
            yield slots

    def _extend(self, slots: list[Slot]) -> None:
        self._store.tournaments.extend(self.tournament.id, slots)
        self._matches_stored += sum(len(slot.versions) for slot in slots)

    def _choose_batch(self) -> None:
        """Store more blocks where the ranks are in doubt, or else set the ending."""
        plan, tournament = self.plan, self.tournament
        # A result must be settled by its own matches. Practice has only its ladder. Leaving later
        # tournaments out makes a resumed run choose as an unbroken one would.
        counted = [
            each.id
            for each in self._store.tournaments.all()
            if each.id <= tournament.id
            and (tournament.practice or each.result_id == tournament.result_id)
        ]
        results = self._store.matches.results(tournament.ladder.id, *counted)
        found = Strengths(results, plan.entrants)
        weights = found.doubt(plan.entrants)
        if not any(weights if plan.gauntlet is None else [weights[plan.gauntlet]]):
            self._ending = Ending.SETTLED
            return
        if plan.seconds is not None and self.seconds >= plan.seconds:
            self._ending = Ending.OUT_OF_TIME
            return
        wanted = max(_FOCUSED_TABLES, len(plan.entrants))
        if plan.matches is not None:
            left = plan.matches - (self._matches_stored - plan.reference_matches)
            wanted = min(wanted, left // max(plan.sizes))
        if wanted <= 0:
            self._ending = Ending.OUT_OF_MATCHES
            return
        number, batch = self._store.tournaments.next_slot(tournament.id)
        key = derive(schedule_key(tournament.seed), "batch", batch)
        repeats = self._store.matches.repeats(tournament.ladder.id, tournament.serial(number, 0))
        if tables := further_tables(plan, found, repeats, weights, wanted, key):
            self._extend(list(plan.slots(tables, number, batch)))
        else:
            self._ending = Ending.ONLY_COPIES
