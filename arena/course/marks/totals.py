"""What each version's matches add up to: its reference score, its faults and some examples."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import takewhile

from arena.model.history import MatchSummary, SeatSummary, block_and_rotation
from arena.tournament.result_set import ResultSet

MAX_FAULTS_LISTED = 100
MAX_MATCHES_LOGGED = 20


@dataclass
class ReferenceScore:
    """The share of its opponents that a bot finished above, from 0 to 1."""

    matches: int = 0
    faults: int = 0
    _sum: float = 0.0
    _squares: float = 0.0

    def add(self, own: SeatSummary, match: MatchSummary) -> None:
        """A tie is half. A fault is last, even beside another fault."""
        ranks = [seat.rank for seat in match.seats if seat is not own]
        beaten = sum((own.rank < rank) + (own.rank == rank) / 2 for rank in ranks)
        share = 0.0 if own.fault else beaten / len(ranks)
        self.matches += 1
        self.faults += own.fault is not None
        self._sum += share
        self._squares += share**2

    @property
    def mean(self) -> float | None:
        return self._sum / self.matches if self.matches else None

    @property
    def error(self) -> float | None:
        """The standard error. Each match has its own deal, so they are independent."""
        if self.matches < 2:
            return None
        spread = max(0.0, self._squares - self._sum**2 / self.matches) / (self.matches - 1)
        return math.sqrt(spread / self.matches)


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
    slots = result_set.home.store.tournaments.slots
    measured: dict[tuple[int | None, int], int] = {
        (tournament.id, slot.number): slot.versions[0]
        for tournament in result_set.reference_tournaments
        for slot in takewhile(lambda slot: not slot.rated, slots(tournament.id))
    }
    totals: dict[int, Totals] = defaultdict(Totals)
    for match in result_set.matches():
        subject = measured.get((match.tournament_id, block_and_rotation(match.serial)[0]))
        table = "reference" if subject else "rated" if result_set.counts(match) else "not counted"
        drawn = all(seat.rank == 1 for seat in match.seats)
        for number, seat in enumerate(match.seats):
            if seat.version_id and subject in (None, seat.version_id):
                own = totals[seat.version_id]
                own.add(Sitting(match.serial, number, table), seat, drawn=drawn)
                if subject:
                    own.reference.add(seat, match)
    return totals
