"""What each version's matches add up to: its reference score, its faults and some examples."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import takewhile
from statistics import stdev

from arena.model.history import (
    MatchSummary,
    SeatSummary,
    Slot,
    block_and_rotation,
    tournament_serials,
)
from arena.model.match import rotations
from arena.model.repeats import Seating
from arena.tournament.result_set import ResultSet
from arena_protocol.scoring import counted_scores

MAX_FAULTS_LISTED = 100
MAX_MATCHES_LOGGED = 20


def share_beaten(own: SeatSummary, match: MatchSummary) -> float:
    """Of its opponents. A tie is half. A fault is last, even beside another fault."""
    ranks = [seat.rank for seat in match.seats if seat is not own]
    beaten = sum((own.rank < rank) + (own.rank == rank) / 2 for rank in ranks)
    return 0.0 if own.fault else beaten / len(ranks)


@dataclass
class ReferenceScore:
    """A bot's mean result at reference tables: its share beaten, or in a game for score, its score.

    A copied match is one match. In the mean it stands for all its turns in the schedule, played
    or skipped, so that each reference bot weighs the same for everyone.
    """

    varied: int = 0
    """The matches that chance had a part in."""
    faults: int = 0
    _sum: float = 0.0
    _squares: float = 0.0
    """Around `_origin`, so that large scores keep their digits."""
    _origin: float = 0.0
    bounds: tuple[float, float] = (0.0, 1.0)
    """The lowest result and the highest, as far as is known."""
    _copied: dict[Seating, float] = field(default_factory=dict)
    _turns: Counter[Seating] = field(default_factory=Counter)

    def add(self, result: float, *, fault: bool, copied: Seating | None = None) -> None:
        self.faults += fault and copied not in self._copied
        if copied:
            self._copied[copied] = result
            self._turns[copied] += 1
        else:
            self._origin = self._origin if self.varied else result
            self.varied += 1
            self._sum += result
            self._squares += (result - self._origin) ** 2

    def skip(self, seating: Seating) -> None:
        if seating in self._copied:
            self._turns[seating] += 1

    @property
    def matches(self) -> int:
        return self.varied + len(self._copied)

    @property
    def mean(self) -> float | None:
        copied = math.fsum(result * self._turns[each] for each, result in self._copied.items())
        return (self._sum + copied) / (self.varied + self._turns.total()) if self.matches else None

    @property
    def error(self) -> float | None:
        """The standard error. It comes from the matches with chance, if there are any."""
        if self.varied < 2:
            results = [*self._copied.values(), *[self._sum] * self.varied]
            return stdev(results) / math.sqrt(len(results)) if results[1:] else None
        offset = self._sum - self._origin * self.varied
        spread = max(0.0, self._squares - offset**2 / self.varied) / (self.varied - 1)
        return math.sqrt(spread * self.varied) / (self.varied + self._turns.total())


@dataclass(frozen=True)
class Sitting:
    """A bot's seat in a stored match."""

    serial: int
    seat: int
    table: str
    """rated, reference or not counted."""


@dataclass
class Totals:
    """Of one version. The lists hold the earliest, so that results play no part in the choice."""

    reference: ReferenceScore = field(default_factory=ReferenceScore)
    fault_kinds: Counter[str] = field(default_factory=Counter)
    faults: list[Sitting] = field(default_factory=list)
    logged: list[Sitting] = field(default_factory=list)
    examples: dict[str, Sitting] = field(default_factory=dict)
    """By what they show: won, drew, lost or reference."""

    def add(self, sitting: Sitting, own: SeatSummary, *, drawn: bool = False) -> None:
        if own.fault:
            self.fault_kinds[own.fault] += 1
            if len(self.faults) < MAX_FAULTS_LISTED:
                self.faults.append(sitting)
        elif sitting.table == "reference":
            self.examples.setdefault("reference", sitting)
        else:
            shows = "drew" if drawn else "won" if own.rank == 1 else "lost"
            earlier = self.examples.get(shows)
            if earlier is None or (earlier.table != "rated" and sitting.table == "rated"):
                self.examples[shows] = sitting
            if len(self.logged) < MAX_MATCHES_LOGGED:
                self.logged.append(sitting)


def totals_by_version(result_set: ResultSet) -> dict[int, Totals]:
    """By version id, from one pass over the matches in bounded memory."""
    store, ladder = result_set.home.store, result_set.ladder
    measured: dict[tuple[int | None, int], Slot] = {
        (tournament.id, slot.number): slot
        for tournament in result_set.reference_tournaments
        for slot in takewhile(lambda slot: not slot.rated, store.tournaments.slots(tournament.id))
    }
    last = tournament_serials(result_set.tournaments[-1].id)[1] if measured else 0
    repeats, for_score = store.matches.repeats(ladder.id, last), ladder.config.objective == "score"
    totals: dict[int, Totals] = defaultdict(Totals)
    low, high = math.inf, -math.inf
    lowest: dict[int, float] = defaultdict(lambda: math.inf)
    for match in result_set.matches():
        slot = measured.get((match.tournament_id, block_and_rotation(match.serial)[0]))
        table = "reference" if slot else "rated" if result_set.counts(match) else "not counted"
        drawn = sum(seat.rank == 1 for seat in match.seats) > 1
        for number, seat in enumerate(match.seats):
            if not seat.version_id or (slot and seat.version_id != slot.versions[0]):
                continue
            own = totals[seat.version_id]
            own.add(Sitting(match.serial, number, table), seat, drawn=drawn and seat.rank == 1)
            if not slot:
                continue
            if for_score:
                scores = _scores(result_set, match)
                sound = [x for x, each in zip(scores, match.seats, strict=True) if not each.fault]
                low, high = min([low, *sound]), max([high, *sound])
                lowest[seat.version_id] = min(lowest[seat.version_id], scores[number])
            seating = tuple(each.version_id for each in match.seats)
            own.reference.add(
                scores[number] if for_score else share_beaten(seat, match),
                fault=bool(seat.fault),
                copied=seating if repeats.is_copied(seating) else None,
            )
    # A bot that has met no huge pot looks steady. It may yet meet what any other has, faults aside.
    for id, own_lowest in lowest.items():
        totals[id].reference.bounds = min(low, own_lowest), max(high, own_lowest)
    for slot in measured.values():
        for seating in rotations(slot.versions) if slot.skipped else ():
            totals[slot.versions[0]].reference.skip(seating)
    return totals


def _scores(result_set: ResultSet, match: MatchSummary) -> list[float]:
    """A fault's stored score may be from when its game was missing, or was played for places."""
    stored = [seat.score for seat in match.seats if seat.score is not None and not seat.fault]
    if len(stored) == len(match.seats):
        return stored
    return counted_scores(result_set.record(match.serial))
