"""The ladder's time is shared equally among the entrants that need matches.

Each is charged what its own seats use, and earns its share of every match that anyone plays. One
that is too far ahead rests, whatever it uploads. Time that nobody else needs is free.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from arena.live.workers import SLOW_SECONDS, Costs
from arena.model.match import MatchResult, rotations
from arena.model.names import name_key
from arena.model.versions import Version

LEAD_SECONDS = 10
"""How far an entrant may be ahead of its share, and still be seated."""

Seated = tuple[Version, ...]
Draw = Callable[[Sequence[Version]], list[Seated]]
"""The tables that these bots need among themselves, if any."""


def _entrant(version: Version) -> str:
    return name_key(version.owner) if version.owner else f"/{version.name}"


class Shares:
    def __init__(self, costs: Costs) -> None:
        self._costs = costs
        self._lead = defaultdict[str, float](float)
        self.in_play: dict[int, Seated] = {}
        """By block."""
        self.wanting = 1
        """How many of those that do not rest need matches."""

    def is_slow(self, table: Seated) -> bool:
        waits = any(any(each.models) for each in table)
        return waits or self._costs.of_table(each.player for each in table) > SLOW_SECONDS

    def ended(self, block: int, results: Sequence[MatchResult]) -> None:
        """With no results if the host failed."""
        for seated, result in zip(rotations(self.in_play.pop(block)), results, strict=False):
            for version, seat in zip(seated, result.seats, strict=True):
                self._lead[_entrant(version)] += seat.used_ms / 1000
        resting = sum(lead > LEAD_SECONDS for lead in self._lead.values())
        self._earn(sum(result.seconds for result in results) / max(1, self.wanting + resting))

    def _earn(self, seconds: float) -> None:
        """Nobody saves up, or it could later take all the time at once."""
        ahead = {key: lead - seconds for key, lead in self._lead.items() if lead > seconds}
        self._lead = defaultdict(float, ahead)

    def choose(
        self, field: Sequence[Version], played: Mapping[int, int], seats: int, room: int, draw: Draw
    ) -> list[Seated]:
        """The next tables. `room` is how many slow ones may be in play."""
        cost = {each.id: self._costs.of(each.player) for each in field}
        quick, lead = SLOW_SECONDS / seats, self._lead.copy()
        slow = sum(map(self.is_slow, self.in_play.values()))

        def charge(table: Seated) -> None:
            for each in table:
                lead[_entrant(each)] += len(table) * self._costs.of(each.player)

        def may_play(version: Version) -> bool:
            # A quick version gets its first rating, whatever the one before it has used.
            is_free = not played.get(version.id) and cost[version.id] <= quick
            return is_free or lead[_entrant(version)] <= LEAD_SECONDS

        def accept(tables: Iterable[Seated], room: int, *, for_free: bool = False) -> list[Seated]:
            nonlocal slow
            taken: list[Seated] = []
            for table in tables:
                if self.is_slow(table) and slow >= room:
                    continue
                if for_free and not taken:
                    self._earn(max(self._lead[_entrant(each)] for each in table))
                elif not all(map(may_play, table)):
                    continue
                slow += self.is_slow(table)
                charge(table)
                taken.append(table)
            return taken

        for table in self.in_play.values():
            charge(table)
        # The quickest version without a rating does not wait for any that is much slower.
        if unrated := [cost[x.id] for x in field if may_play(x) and not played.get(x.id)]:
            bar = max(quick, 2 * min(unrated))
            peers = [each for each in field if may_play(each) and cost[each.id] <= bar]
            if tables := accept(draw(peers), 2 * room):
                return tables
        field = [each for each in field if slow < room or cost[each.id] <= quick]
        resting = sorted((x for x in field if not may_play(x)), key=lambda x: -lead[_entrant(x)])
        tables = accept(draw(list(filter(may_play, field))), room)
        # The others need nothing, so those that are least ahead may have the time.
        while resting and not tables:
            resting = resting[: len(resting) // 2]
            ids = {each.id for each in resting}
            drawn = draw([each for each in field if each.id not in ids])
            drawn.sort(key=lambda table: max(lead[_entrant(each)] for each in table))
            tables = accept(drawn, room, for_free=True)
        return tables
