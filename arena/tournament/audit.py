"""Checks everything in a home against everything else, and names what was altered."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from itertools import chain, zip_longest

from arena.errors import ArenaError, InvalidInput, NotInstalled
from arena.model.history import (
    ENTRY_SEAL,
    Ladder,
    MatchFilter,
    MatchSummary,
    Slot,
    Tournament,
    block_and_rotation,
)
from arena.model.match import MatchConfig, rotations, seal
from arena.model.packing import line_of, unpack_columns, unpack_record
from arena.model.progress import Reporter
from arena.model.repeats import can_repeat
from arena.model.values import Detailed, Value
from arena.store.home import Home
from arena.store.tournaments import Tournaments
from arena.tournament.plan import Plan, match_key, seed_hash, tournament_match_id
from arena.tournament.rankings import RankingCache
from arena.tournament.result_set import ResultSet
from arena.tournament.schedule import PLANNER_VERSION
from arena.tournament.skipping import OPENING_TURNS
from arena_leaderboard.standings import Standing
from arena_protocol.chance import seed_key
from arena_protocol.columns import Columns
from arena_protocol.games import ChanceError, GameError, GameUnavailable
from arena_protocol.match import Match
from arena_protocol.options import OptionError
from arena_protocol.record import Record, RecordError
from arena_protocol.replay import OtherRules, restore, walk
from arena_protocol.scoring import counted_scores
from arena_protocol.text import plural


@dataclass(frozen=True)
class AuditScope:
    digests: list[tuple[int, bool, str, str | None]]
    """Each tournament's id, whether its seed was chosen, its seed hash and its digest."""
    disqualified: list[str]
    snapshots: int


@dataclass(frozen=True)
class Verification(Value, Detailed[AuditScope]):
    ok: bool
    matches: int
    problems: list[str]
    not_derived: list[str]
    """The parts of schedules that no seed can confirm. They are not faults."""
    not_checked: list[str]
    """The matches that could not be replayed, since their rules are not installed."""

    def __bool__(self) -> bool:
        return self.ok


def verify(home: Home, progress: Reporter) -> Verification:
    with home.store.database.frozen():
        audit = Audit(home, progress)
        problems = list(audit.problems())
    tournaments = sorted(audit.tournaments.items())
    scope = AuditScope(
        [(id, each.seed_chosen, each.seed_hash, each.digest) for id, each in tournaments],
        sorted({each.name for each in audit.versions.values() if each.disqualified}),
        len(audit.versions),
    )
    not_checked = [
        f"The moves of {plural(count, 'match', 'matches')}, though their seals were. {why}"
        for why, count in audit.not_replayed.items()
    ]
    found = Verification(not problems, audit.matches, problems, audit.not_derived, not_checked)
    return found._with(scope)


class Audit:
    """Each check yields one sentence for each problem."""

    def __init__(self, home: Home, progress: Reporter | None = None) -> None:
        self._home, self._store, self._progress = home, home.store, progress or Reporter()
        self.versions = {version.id: version for version in home.store.bots.versions()}
        self.tournaments = {each.id: each for each in home.store.tournaments.all()}
        self._ladders, self._missing = home.store.tournaments.ladders(), dict[int, str]()
        for id, ladder in self._ladders.items():
            try:
                self._ladders[id] = replace(ladder, config=ladder.config.resolved())
            except NotInstalled as error:
                self._missing[id] = str(error)
            except OptionError:
                pass  # Each of its matches will say so.
        self.matches = home.store.matches.count(MatchFilter())
        self.not_derived: list[str] = []
        self.not_replayed = Counter[str]()
        """Matches, by what is missing."""
        self._other_rules: dict[str, list[str]] = {}
        """Unaltered matches that do not replay, by the likely cause."""

    def problems(self) -> Iterator[str]:
        for problem in self._store.database.integrity_problems():
            yield f"The database is damaged: {problem}."
        for version in self.versions.values():
            try:
                self._home.contender(version)
            except ArenaError as refusal:
                yield str(refusal)
        for tournament in self.tournaments.values():
            for problem in self._tournament(tournament):
                yield f"Tournament {tournament.id}: {problem}."
        for done, summary in enumerate(self._store.matches.summaries(MatchFilter()), 1):
            for problem in self._match(summary):
                yield f"Match {summary.id}: {problem}."
            self._progress.count(
                f"Replayed {done:,} of {self.matches:,} matches", done, self.matches
            )
        for cause, found in self._other_rules.items():
            count = plural(len(found), "unaltered match", "unaltered matches")
            yield f"{count} cannot be replayed. The first is {found[0]}. {cause}."
        yield from self._ratings()

    def _tournament(self, tournament: Tournament) -> Iterator[str]:
        if seed_hash(tournament.seed) != tournament.seed_hash:
            yield "its seed does not give the hash that was printed at its start"
        sealed = tournament.plan.get(ENTRY_SEAL)
        if sealed and sealed != self._store.tournaments.entry_seal(tournament):
            yield "who entered, or on what terms, was changed after it began"
        if (
            tournament.finished
            and self._store.tournaments.digest(tournament.id) != tournament.digest
        ):
            yield "its matches do not give the digest that was printed at its end"
        derivation = Derivation(self._store.tournaments, tournament, self._progress)
        yield from derivation.problems
        self.not_derived += (f"Tournament {tournament.id}: {x}." for x in derivation.not_derived)
        stored = self._store.matches.summaries(MatchFilter(tournament_id=tournament.id))
        match = next(stored, None)
        may_skip = can_repeat(tournament.ladder.config)
        openings: dict[tuple[int, ...], list[int | None]] = {}
        for slot in self._store.tournaments.slots(tournament.id):
            seatings = rotations(slot.versions)
            if slot.skipped and not all(_repeated(openings.get(each, [])) for each in seatings):
                yield f"block {slot.number} was skipped, though its table had not repeated itself"
            for rotation, seats in enumerate(seatings if slot.done and not slot.skipped else ()):
                serial = tournament.serial(slot.number, rotation)
                while match and match.serial < serial:
                    yield f"match {match.id} is not in its schedule"
                    match = next(stored, None)
                if match is None or match.serial > serial:
                    yield f"match {rotation + 1} of block {slot.number} is missing"
                    continue
                if tuple(seat.version_id for seat in match.seats) != seats:
                    yield f"match {match.id} does not have the seats that were scheduled"
                if may_skip and len(lines := openings.setdefault(seats, [])) < OPENING_TURNS:
                    lines.append(match.line)
                if match.rated != (slot.rated and not all(seat.fault for seat in match.seats)):
                    yield f"match {match.id} should {'not ' * match.rated}be rated"
                match = next(stored, None)
        if match:
            yield f"match {match.id} is not in its schedule"

    def _match(self, summary: MatchSummary) -> Iterator[str]:
        stored = self._store.matches.stored(summary.serial)
        tournament = self.tournaments.get(summary.tournament_id or 0)
        if tournament:
            key = match_key(tournament.seed, *block_and_rotation(summary.serial))
            if summary.id != tournament_match_id(tournament, key):
                yield "its id does not follow from its tournament's seed"
            if summary.ladder_id != tournament.ladder.id:
                yield "it is not on its tournament's ladder"
        else:
            key = seed_key(stored.seed or "")
            if summary.rated:
                yield "it is rated, but belongs to no tournament"
        sealed = stored.packed is not None and seal(stored.packed, key) == stored.seal
        ladder = self._ladders.get(summary.ladder_id)
        try:
            if missing := self._missing.get(summary.ladder_id):
                self.not_replayed[missing] += 1
                if stored.packed is None:
                    raise RecordError("its record is missing")
                if sealed:  # So its shape is sound, which only the game could otherwise tell.
                    yield from self._against_tables(unpack_record(stored.packed), summary, ladder)
            else:
                record = self._store.matches.record(summary.serial)
                yield from self._against_tables(record, summary, ladder)
                yield from _against_seed(record, key)
            if sealed and stored.packed:
                yield from _against_columns(unpack_columns(stored.packed), summary, ladder)
        except OtherRules as error:
            if sealed:
                found = self._other_rules.setdefault(error.cause, [])
                found.append(f"{summary.id}: {error.problem}")
            else:
                yield error.problem
        except (RecordError, GameError) as error:
            yield str(error).rstrip(".")
        if stored.packed is not None and not sealed:
            yield "its record was changed after it was played"

    def _against_tables(
        self, record: Record, summary: MatchSummary, ladder: Ladder | None
    ) -> Iterator[str]:
        rules = record["game"], record["options"], record["limits"], record["rules_version"]
        if ladder is None or ladder.config != MatchConfig(*rules):
            yield "it was not played under its ladder's options and limits, or rules"
        if record["id"] != summary.id:
            yield f"its record is that of match {record['id']}"
        usages = enumerate(seat.get("usage") for seat in record["seats"])
        asked = {number: usage for number, usage in usages if usage and usage["calls"]}
        if self._store.matches.usage(summary.serial) != asked:
            yield "its calls to models, their tokens or their cost are not those of its record"
        for number, (seat, row) in enumerate(zip_longest(record["seats"], summary.seats)):
            if seat is None or row is None:
                yield "its results and its record have different numbers of seats"
                return
            fault = seat["fault"] and seat["fault"]["kind"]
            if (row.rank, row.fault) != (seat["rank"], fault):
                yield (
                    f"the result of seat {number} is rank {row.rank} with fault {row.fault}, "
                    f"but the record has rank {seat['rank']} with fault {fault}"
                )
            version = self.versions.get(row.version_id or 0)
            if version and not all(fact in seat.items() for fact in version.player.items()):
                yield f"seat {number} is credited to {version.label}, which is not what played"

    def _ratings(self) -> Iterator[str]:
        scopes: list[tuple[Ladder, list[int]]] = [(each, []) for each in self._ladders.values()]
        scopes += [(each.ladder, [each.id]) for each in self.tournaments.values()]
        for result_set in (ResultSet(self._home, *scope) for scope in scopes):
            for all_versions in (False, True):
                cache = RankingCache(result_set, all_versions=all_versions)
                shown = cache.cached()
                if shown is None:
                    continue
                rows = zip_longest(shown, result_set.fit(all_versions=all_versions))
                if wrong := [(one or other).label for one, other in rows if not _same(one, other)]:
                    yield (
                        f"{result_set.heading}: the ratings shown for {', '.join(wrong[:5])} do "
                        f"not follow from the results. Deleting {cache.file} refits them."
                    )


def _repeated(lines: list[int | None]) -> bool:
    return len(lines) == OPENING_TURNS and len(set(lines)) == 1


def _against_columns(
    columns: Columns, summary: MatchSummary, ladder: Ladder | None
) -> Iterator[str]:
    if (summary.line, summary.moves) != (line_of(columns), len(columns.chosen)):
        yield "its line of play, by which copies are found, is not that of its record"
    with suppress(GameUnavailable):  # Only its game can say what a fault scores.
        scores = counted_scores(columns.head)
        for number, (row, score) in enumerate(zip(summary.seats, scores, strict=False)):
            is_unused = row.fault and (
                row.score is None or (ladder and ladder.config.changed_objective)
            )
            if row.score != score and not is_unused:
                yield f"the score of seat {number} is {row.score}, but the record gives {score}"


def _against_seed(record: Record, key: bytes) -> Iterator[str]:
    """Play the moves on the deal that the seed gives, which checks the rules and deal at once."""
    rules = restore(record).game
    players = record["seats"]
    match = Match.deal(rules, record["options"], record["limits"], players, key)
    if [seat["seed"] for seat in match.seats] != [seat["seed"] for seat in players]:
        yield "its bots' seeds do not follow from its seed"
    match.seats = players
    try:
        for number, _, _, move in walk(record, match):
            if move.get("stand_in") and move["action"] != match.stand_in_action(move["seat"]):
                raise ChanceError(f"move {number} is not the one that the stand-in drew")
    except ChanceError as error:
        yield str(error)
    except RecordError:
        for _ in walk(record, restore(record)):  # Raises if the moves are wrong on its own deal.
            pass
        yield "its deal does not follow from its seed"


def _same(one: Standing | None, other: Standing | None) -> bool:
    """Equal but for rounding, since a home may have moved to another machine."""

    def close(left: object, right: object) -> bool:
        if isinstance(left, tuple) and isinstance(right, tuple):
            return all(map(close, left, right))
        if isinstance(left, float) and isinstance(right, float):
            return math.isclose(left, right, abs_tol=1e-4)
        return left == right

    return one is not None and other is not None and close(astuple(one), astuple(other))


class Derivation:
    """Derives a schedule again from its seed. Its findings are clauses about the tournament."""

    def __init__(self, store: Tournaments, tournament: Tournament, progress: Reporter) -> None:
        self.problems: list[str] = []
        self.not_derived: list[str] = []
        """What the seed cannot confirm. None of it is a fault."""
        self._store, self._tournament, self._progress = store, tournament, progress
        version = tournament.plan.get("planner", Plan.planner)
        if version != PLANNER_VERSION:
            self.not_derived.append(
                f"its schedule, which version {version} of the planner made, "
                f"while this arena has version {PLANNER_VERSION}"
            )
            return
        try:
            self._compare(Plan.load(tournament.plan))
        except (InvalidInput, ArithmeticError, LookupError, TypeError, ValueError) as error:
            self.problems.append(f"its plan is damaged, and gives no schedule ({error})")

    def _compare(self, plan: Plan) -> None:
        tournament = self._tournament
        planner = plan.make_planner(tournament.seed, self._progress.checkpoint)

        def derive(start: int) -> Iterator[Slot]:
            return chain.from_iterable(plan.batches(tournament.seed, planner, start))

        derived, gaps, end, chosen = derive(0), list[range](), 0, 0
        for slot in self._store.slots(tournament.id):
            if slot.number > end:
                gaps.append(range(end, slot.number))
                derived = derive(slot.number)
            end, due = slot.number + 1, next(derived, None)
            if tournament.finished and not slot.done:
                self.problems.append(f"it is finished, but block {slot.number} was not played")
            if due is None and plan.is_chosen(slot.batch):
                chosen += 1
            elif due is None:
                self.problems.append(f"block {slot.number} is more than its seed gives")
            elif (slot.versions, slot.batch, slot.rated) != (due.versions, due.batch, due.rated):
                self.problems.append(f"block {slot.number} is not the table that its seed gives")
        if chosen:
            self.not_derived.append(f"{plural(chosen, 'block')} chosen where ranks were in doubt")
        length = plan.length(planner)
        if tournament.finished:
            self._check_ending(plan, gaps, range(end, length or 0))
        else:
            # A plan with no count of its matches had its whole schedule stored at the start.
            least = length if plan.planned_matches is None else None
            self._dropped([*gaps, range(end, least or plan.opening_length(planner))])

    def _check_ending(self, plan: Plan, gaps: list[range], rest: range) -> None:
        """Finishing drops the blocks that were not played, so some may be missing by right."""
        played, _ = self._store.progress(self._tournament.id)
        ending = self._tournament.plan.get("ending")
        if ending and ending["matches"] != played:
            self.problems.append(
                f"it ended with {ending['matches']:,} matches, but its schedule has {played:,}"
            )
        missing = sum(map(len, (*gaps, rest)))
        if ending and ending["abandoned"]:
            self.not_derived.append("which of its blocks were played, since it was abandoned")
        elif not ending and (gaps or (rest and plan.seconds is None)):
            self.not_derived.append(
                f"why it lacks {plural(missing, 'block')}: its home did not record "
                "whether a tournament was abandoned"
            )
        elif plan.seconds is None:
            self._dropped([*gaps, rest])
        else:
            self._dropped(gaps)
            if rest or plan.passes is None:
                self.not_derived.append("where it stopped, which --time decided")

    def _dropped(self, gaps: list[range]) -> None:
        for gap in filter(None, gaps):
            which = f"block {gap[0]} is" if len(gap) == 1 else f"blocks {gap[0]} to {gap[-1]} are"
            self.problems.append(f"{which} missing from the schedule that its seed gives")
