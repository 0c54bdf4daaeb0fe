"""Derives a tournament's schedule again from its seed, and compares the stored one with it."""

from collections.abc import Iterator
from itertools import chain

from arena.errors import InvalidInput
from arena.model.history import Slot, Tournament
from arena.model.progress import Reporter
from arena.store.tournaments import Tournaments
from arena.tournament.plan import Plan
from arena.tournament.schedule import PLANNER_VERSION
from arena_protocol.text import plural


class Derivation:
    """Its findings are clauses about the tournament."""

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
            # The first release stored the whole schedule at the start.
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
                f"why it lacks {plural(missing, 'block')}: the first release did not record "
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
