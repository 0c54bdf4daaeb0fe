"""How much a gauntlet plays by default: what its bot lacks, beside the rest of the ladder."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

from arena.model.match import MatchConfig
from arena.model.versions import Version
from arena.store.home import Home


@dataclass(frozen=True)
class Arrears:
    has: int
    others_have: int

    @property
    def matches(self) -> int:
        return max(1, self.others_have - self.has)


def arrears(
    home: Home, config: MatchConfig, bot: Version, field: Sequence[Version]
) -> Arrears | None:
    """None if the others have played no round-robin on this ladder.

    Their matches in gauntlets are left out, or each gauntlet would be longer than the last.
    """
    has, others = 0, Counter[int]()
    for each in home.store.tournaments.all():
        if each.ladder.config == config:
            seated = Counter(home.store.matches.results(each.ladder.id, each.id).players.tolist())
            has += seated[bot.id]
            if each.plan["gauntlet"] is None:
                others += seated
    counts = [others[each.id] for each in field if each != bot and others[each.id]]
    return Arrears(has, median_low(counts)) if counts else None
