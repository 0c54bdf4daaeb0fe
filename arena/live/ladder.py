"""The ladder that runs by itself.

Its batches go into an ordinary tournament, and each is stored before it is played. So a restart
loses nothing, and `verify` audits it all. The tournament ends now and then, which gives it a digest
and lets its seed be revealed. The next batch does not wait for slow blocks.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from time import monotonic

from arena.errors import ArenaError, Busy, GameFailure, HostFailure, ModelFailure, Unfit
from arena.live.calls import LadderCalls
from arena.live.contest import RESERVE_BYTES, Contest, owners_of
from arena.live.shares import Seated, Shares
from arena.live.workers import Lane
from arena.model.history import LIVE, STAFF, Slot, Tournament
from arena.model.match import Block, Contender, usual_seats
from arena.model.versions import Version
from arena.play.runner import play_blocks
from arena.tournament.further import further_tables
from arena.tournament.history import GAME_FAILED, finish
from arena.tournament.plan import Plan, TooFewBots, fit_sizes, schedule_key, seed_hash
from arena.tournament.run import block_of
from arena.tournament.schedule import PLANNER_VERSION
from arena.tournament.start import package_note
from arena.workspace import choose_seed
from arena_leaderboard.ranking import Strengths
from arena_leaderboard.results import Results
from arena_leaderboard.standings import PROVISIONAL_MATCHES
from arena_protocol.chance import derive
from arena_protocol.text import plural

_TABLES_PER_NEWCOMER = 2  # Few, so that a slow newcomer does not hold up the next one.
TOURNAMENT_MATCHES, TOURNAMENT_SECONDS = 10_000, 86_400
"""After either, the ladder's tournament ends, and the next batch starts another."""
_BATCH_SECONDS, _MOST_TABLES = 4, 500
_UNFITTED, _UNFITTED_OWN = 0.05, 0.25
"""By how much all matches, or a version's own, may grow before the ladder fits them again."""
_BENCH_SECONDS, _FAILURE_PAUSE_SECONDS, _IDLE_SECONDS = 600, 30, 0.5


class Refits:
    """The fit by which tables are chosen. In a long history, one batch changes it too little."""

    def __init__(self) -> None:
        self._last: Strengths | None = None

    def fresh(self, results: Results, ids: Sequence[int]) -> Strengths:
        self._last = Strengths(results, ids, self._last)
        return self._last

    def recent(self, results: Results, ids: Sequence[int], watched: Sequence[int]) -> Strengths:
        """It knows nearly all the matches, and most of those of each `watched` version."""
        if self._last and results.objective == "place":  # Scores need new neighbours each time.
            then, now = self._last.results.played(), results.played()
            is_near = abs(now.total() - then.total()) <= _UNFITTED * then.total()
            if is_near and all(now[id] - then[id] <= _UNFITTED_OWN * then[id] for id in watched):
                return self._last
        return self.fresh(results, ids)


@dataclass(frozen=True)
class Need:
    weights: list[float]
    newcomers: int
    strengths: Strengths

    def tables(self, least: int, most: int) -> int:
        wanted = self.newcomers * _TABLES_PER_NEWCOMER if self.newcomers else most
        return max(least, min(wanted, most))


def find_need(
    results: Results, field: Sequence[Version], enough: int, refits: Refits
) -> Need | None:
    """Who plays next: new versions, then those whose rank is in doubt. None if all is settled.

    A version with `enough` matches only fills seats.
    """
    ids, played = [each.id for each in field], results.played()
    new = [id for id in ids if not played[id]]
    new = new or [id for id in ids if played[id] < min(PROVISIONAL_MATCHES, enough)]
    if new:
        # The others get up to half of the seats, or newcomers would meet only each other.
        share = min(0.5, len(new) / max(1, len(ids) - len(new)))
        weights = [1.0 if id in new else share for id in ids]
        return Need(weights, len(new), refits.recent(results, ids, ()))

    def in_doubt(strengths: Strengths) -> Need | None:
        doubts = zip(ids, strengths.doubt(ids), strict=True)
        weights = [weight * (played[id] < enough) for id, weight in doubts]
        return Need(weights, 0, strengths) if any(weights) else None

    if all(played[id] >= enough for id in ids):
        if results.objective == "place":  # Fit now, or the next newcomer would wait for it.
            _ = refits.recent(results, ids, ()).ratings
        return None
    # Only all the results can say that the ranks are settled.
    return in_doubt(refits.recent(results, ids, ids)) or in_doubt(refits.fresh(results, ids))


def _plan(field: Sequence[Version], sizes: tuple[int, ...]) -> Plan:
    """It has no passes: all its batches are chosen, as the last ones of --until-settled are."""
    ids = tuple(each.id for each in field)
    return Plan(ids, owners_of(field), sizes, None, 0, until_settled=True, planner=PLANNER_VERSION)


class LiveLadder:
    def __init__(
        self,
        contest: Contest,
        lane: Lane,
        on_state: Callable[[str], None],
        on_trouble: Callable[[str], None],
    ) -> None:
        self._contest, self._lane, self._store = contest, lane, contest.home.store
        self._shares, self._refits = Shares(lane.shared.costs), Refits()
        self._on_state, self._on_trouble = on_state, on_trouble
        self._tables = 0
        """As many as would make the next batch take a few seconds."""
        self._batch: tuple[int, float, float] | None = None
        """The last one's tables, when it began, and the seconds that choosing it took."""
        self._choosing = 0.0
        """Those seconds, of the one before."""
        self._idle_at: object = None
        self._benched: dict[str, float] = {}
        """Until when each version that this machine cannot play is left out, by label."""
        self._set_aside = set[tuple[int, int]]()
        self._put_off: dict[tuple[int, int], str] = {}
        """Blocks that a model failed, with the bot that asked. They come first when it is back,
        or a bot could drop a lost match by asking during an outage."""

    def step(self) -> float | None:
        """Plays a batch, if one is due. Returns the seconds to wait, or None after the deadline."""
        contest = self._contest
        stamp, is_closed = self._stamp(), contest.is_closed()
        if stamp == self._idle_at and not is_closed:
            return _IDLE_SECONDS
        if contest.free_bytes() < RESERVE_BYTES and not is_closed:
            self._on_state("The ladder is paused: the disk is nearly full.")
            return 5
        try:
            with contest.home.tournament_lock():
                current = self._current()
                if current and (slots := self._due(current)):
                    return self._play(current, slots)
                if is_closed:
                    self._end(current)
                    return None
                if chosen := self._choose(current):
                    return self._play(*chosen)
        except Busy:
            self._on_state("The ladder waits, while another command plays a tournament.")
            return 1
        self._idle_at = stamp
        return 0

    def pack_up(self) -> None:
        """With nothing left to play, a stopped server leaves no tournament unfinished."""
        with self._contest.home.tournament_lock():
            current = self._current()
            if current and not self._unplayed(current):
                self._end(current)

    def _stamp(self) -> object:
        self._benched = {label: end for label, end in self._benched.items() if end > monotonic()}
        return self._contest.stamp(), list(self._benched)

    def _current(self) -> Tournament | None:
        """Read anew under the lock, since `reveal --abandon` may have given its seed away."""
        found = reversed(self._contest.tournaments())
        return next((each for each in found if each.live), None)

    def _unplayed(self, tournament: Tournament) -> list[Slot]:
        return list(self._store.tournaments.slots(tournament.id, pending=True))

    def _due(self, tournament: Tournament) -> list[Slot]:
        put_off = {block for block, label in self._put_off.items() if label in self._benched}
        slots, left_out = self._unplayed(tournament), self._set_aside | put_off
        return [slot for slot in slots if (tournament.id, slot.number) not in left_out]

    def _end(self, tournament: Tournament | None) -> None:
        if tournament:
            finish(self._contest.home, tournament, abandoned=bool(self._unplayed(tournament)))

    def _choose(self, current: Tournament | None) -> tuple[Tournament, list[Slot]] | None:
        """Stores the next batch. None if there is nothing to play, beside what is in play."""
        contest, settings, config = self._contest, self._contest.settings, self._contest.config
        began, shared, shares = monotonic(), self._lane.shared, self._shares
        field = [each for each in contest.field() if each.label not in self._benched]
        try:
            wanted = settings.schedule.seats or (usual_seats(config.game),)
            sizes, _ = fit_sizes(config.game, owners_of(field), wanted)
        except TooFewBots:
            self._on_state(f"The ladder waits for {config.game.seats[0]} bots, to fill a table.")
            return None
        least = room = shared.blocks_at_once
        if current and self._is_over(current, sizes):
            if not shares.in_play:
                self._end(current)
                current = None
            elif tuple(current.plan["sizes"]) != sizes:
                return None
            else:
                room = 0  # Quick blocks go on, until the slow ones have ended.
        number, batch = self._store.tournaments.next_slot(current.id) if current else (0, 0)
        seed, batch = current.seed if current else choose_seed(None), max(1, batch)
        key, ladder = derive(schedule_key(seed), "batch", batch), contest.ladder().id
        results, repeats = self._store.matches.results(ladder), self._store.matches.repeats(ladder)
        need: Need | None = None
        calls = LadderCalls(contest, field, shares.in_play.values())

        def draw(bots: Sequence[Version]) -> list[Seated]:
            nonlocal need
            bots = calls.free(bots)
            owners = owners_of(bots)
            most = owners.count(None) + len(set(owners) - {None})
            if not (fitting := tuple(size for size in sizes if size <= most)):
                return []
            enough = settings.serve.matches_per_version
            if not (need := find_need(results, bots, enough, self._refits)):
                return []
            plan, count = _plan(bots, fitting), need.tables(least, max(self._tables, least))
            tables = further_tables(plan, need.strengths, repeats, need.weights, count, key)
            return calls.take(tuple(bots[at] for at in table) for table in tables)

        shared.costs.expect(self._store.bots.enrolments(config.game_name))
        tables = shares.choose(field, results.played(), max(sizes), room, draw)
        plan = _plan(field, sizes)
        if not (need and tables):
            if current:
                self._extend(current, plan, [])  # A bot may have gone back to a settled version.
            if not shares.in_play:
                why = "more matches would be copies" if need else "the ranks are settled"
                if calls.spent:
                    why = f"it has no more calls to models for {plural(len(calls.spent), 'bot')}"
                self._on_state(f"The ladder is idle: {why}.")
            return None
        self._on_state(
            f"The ladder plays {plural(need.newcomers, 'new version')} first."
            if need.newcomers
            else "The ladder plays where the ranks are in doubt."
        )
        shares.wanting = sum(map(bool, need.weights))
        current = current or self._begin(plan, seed)
        ids = (tuple(each.id for each in table) for table in tables)
        slots = [Slot(at, batch, table) for at, table in enumerate(ids, number)]
        self._extend(current, plan, slots)
        quick = sum(not shares.is_slow(table) for table in tables)
        self._batch = (quick, monotonic(), monotonic() - began) if quick else None
        return current, slots

    def _is_over(self, tournament: Tournament, sizes: tuple[int, ...]) -> bool:
        return (
            self._store.tournaments.progress(tournament.id)[0] >= TOURNAMENT_MATCHES
            or time.time() - tournament.created >= TOURNAMENT_SECONDS
            or tuple(tournament.plan["sizes"]) != sizes
        )

    def _begin(self, plan: Plan, seed: str) -> Tournament:
        config = self._contest.config
        stored = replace(plan, matches=0).dump() | package_note(config) | {LIVE: True}
        return self._store.tournaments.create(
            config, seed, seed_chosen=False, seed_hash=seed_hash(seed), plan=stored, slots=()
        )

    def _extend(self, tournament: Tournament, plan: Plan, slots: Sequence[Slot]) -> None:
        """The plan allows no more than is stored, so `tournament --resume` plays that and ends."""
        tournaments = self._store.tournaments
        with self._contest.live.writing():
            tournaments.extend(tournament.id, slots)
            seated = {id for slot in self._unplayed(tournament) for id in slot.versions}
            left = tuple(seated.difference(plan.entrants))
            plan = replace(
                plan,
                entrants=plan.entrants + left,
                owners=plan.owners + (None,) * len(left),
                matches=tournaments.progress(tournament.id)[1],
            )
            staff = {STAFF: list(self._contest.settings.reference)}
            self._contest.live.replace_plan(tournament.id, tournament.plan | plan.dump() | staff)

    def _play(self, tournament: Tournament, slots: Sequence[Slot]) -> float:
        """Goes on with further batches for as long as slow blocks are in play."""
        began, rated, is_well = monotonic(), 0, True

        def log(block: Block, failure: HostFailure) -> None:
            message = GAME_FAILED * isinstance(failure, GameFailure) + str(failure)
            self._store.tournaments.log_incident(tournament.id, block.number, message)

        def blocks() -> Iterator[Block | None]:
            yield from self._blocks(tournament, slots)
            look_at = 0.0
            while True:
                yield None
                in_play = self._shares.in_play.values()
                if is_well and monotonic() >= look_at and all(map(self._shares.is_slow, in_play)):
                    more = self._meanwhile(tournament) if in_play else []
                    look_at = 0 if more else monotonic() + _IDLE_SECONDS
                    yield from self._blocks(tournament, more)

        for block, result in play_blocks(self._lane, blocks(), log):
            played = [] if isinstance(result, HostFailure) else result
            if isinstance(result, HostFailure):
                log(block, result)
                if isinstance(result, ModelFailure):
                    self._put_off[tournament.id, block.number] = result.bot
                else:
                    self._set_aside.add((tournament.id, block.number))
                if isinstance(result, Unfit) and result.bot:
                    self._bench(result.bot, result.as_error())
            else:
                seconds = tournament.seconds + monotonic() - began
                matches = self._store.matches
                matches.store_block(tournament, block, result, rated=True, seconds=seconds)
            self._shares.ended(block.number, played)
            is_well = not all(each.all_faulted for each in played)
            rated += is_well
        self._size_the_next_batch()
        self._idle_at = None
        if rated or self._benched or self._contest.is_closed():
            return 0 if rated else 1
        self._on_state("The ladder is paused: its last batch gave no rated match.")
        return _FAILURE_PAUSE_SECONDS

    def _meanwhile(self, tournament: Tournament) -> list[Slot]:
        """The next batch, while only slow blocks are in play."""
        self._size_the_next_batch()
        contest, stamp = self._contest, self._stamp()
        if stamp == self._idle_at or contest.is_closed() or contest.free_bytes() < RESERVE_BYTES:
            return []
        if chosen := self._choose(tournament):
            return chosen[1]
        self._idle_at = stamp
        return []

    def _size_the_next_batch(self) -> None:
        """Short, so that a new version soon gets its turn, but long beside the choosing of it."""
        if self._batch:
            (tables, began, choosing), self._batch = self._batch, None
            usual, self._choosing = min(choosing, self._choosing), choosing  # Not a rare refit's.
            fitting = tables * max(_BATCH_SECONDS, 4 * usual) / max(monotonic() - began, 0.001)
            self._tables = min(int(fitting), 2 * max(self._tables, tables), _MOST_TABLES)

    def _blocks(self, tournament: Tournament, slots: Sequence[Slot]) -> Iterator[Block]:
        if not slots:
            return
        config, seated = self._contest.config.resolved(), {id for x in slots for id in x.versions}
        versions = {each.id: each for each in self._store.bots.versions_by_id(seated)}
        bots = {id: bot for id, each in versions.items() if (bot := self._contender(each))}
        openings = self._store.answers.openings()
        for slot in slots:
            if bots.keys() >= set(slot.versions):
                self._shares.in_play[slot.number] = tuple(versions[id] for id in slot.versions)
                yield block_of(tournament, config, slot, bots, openings)
            else:
                self._set_aside.add((tournament.id, slot.number))

    def _contender(self, version: Version) -> Contender | None:
        try:
            return self._contest.home.contender(version)
        except ArenaError as error:
            self._bench(version.label, error)
            return None

    def _bench(self, label: str, error: ArenaError) -> None:
        if label not in self._benched:
            self._on_trouble(f"The ladder leaves {label} out for now. {error}")
        self._benched[label] = monotonic() + _BENCH_SECONDS
