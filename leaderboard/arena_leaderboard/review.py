"""A seat's reviewed decisions, as the terminal and the replay page are handed them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import hypot
from statistics import fmean

from arena_leaderboard.games.base import Audience, Drawing
from arena_protocol.games.base import Data
from arena_protocol.text import plural, printable

_LEAST_LOSS = 0.005  # Less would be shown as 0.00.


@dataclass(frozen=True)
class Verdict:
    number: int
    """Of the move, as a replay counts."""
    view: Data
    played: Data
    best: Data
    loss: float
    error: float

    @property
    def is_mistake(self) -> bool:
        return self.loss > max(self.error, _LEAST_LOSS)

    @property
    def cost(self) -> str:
        return _with_error(self.loss, self.error)

    def in_words(self, drawing: Drawing, audience: Audience) -> tuple[str, str]:
        """The move played, and the better one."""
        played, best = (drawing.describe(a, self.view, audience) for a in (self.played, self.best))
        return printable(played), printable(best)


@dataclass(frozen=True)
class KindTotal:
    kind: str
    decisions: int
    mistakes: int
    cost: str
    """Of the average mistake. Empty if there is none."""
    instead: str
    """The kind of move that would have saved the most in those mistakes."""


@dataclass(frozen=True)
class SeatReview:
    seat: int
    verdicts: Sequence[Verdict]
    """Worst first."""
    forced: int
    by_stand_in: int
    rollouts: int
    is_random: bool
    """The game has no `forecast`, so its rollouts were played at random."""
    chances: Mapping[int, Sequence[float]]
    """After each move of this seat, by its number: every seat's chance of first place."""
    unit: str = "places"

    @property
    def mistakes(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.is_mistake]

    @property
    def headline(self) -> str:
        """It gives no sum. Each loss starts from its own position, so a sum can pass any result."""
        mistakes = self.mistakes
        found = f"{plural(len(mistakes), 'mistake')} in {plural(len(self.verdicts), 'decision')}."
        if not mistakes:
            return found
        which = "The worst" if len(mistakes) > 1 else "It"
        if self.unit == "places":
            return f"{found} {which} made its expected place worse by {mistakes[0].cost}."
        return f"{found} {which} lowered its expected score by {mistakes[0].cost} {self.unit}."

    def by_kind(self, drawing: Drawing, audience: Audience) -> list[KindTotal]:
        """By the kind of the move played, the costliest first."""
        kinds = defaultdict(list)
        for verdict in self.verdicts:
            kinds[verdict.played["kind"]].append(verdict)
        ordered = sorted(kinds.items(), key=lambda item: -sum(each.loss for each in item[1]))
        return [_kind_total(kind, verdicts, drawing, audience) for kind, verdicts in ordered]

    def method(self) -> str:
        left_out = [plural(self.forced, "forced move")] * bool(self.forced)
        left_out += [f"{plural(self.by_stand_in, 'move')} of its stand-in"] * bool(self.by_stand_in)
        sentences = [
            f"A loss is in final {self.unit}, by up to {self.rollouts:,} rollouts from what the "
            "seat knew. After ± is the 95% margin for their luck, and a mistake is a loss above "
            "that."
        ]
        sentences.append(
            "This game's rollouts are random play, so the advice is rough."
            if self.is_random
            else "Rollouts follow rules of thumb, so they can miss a deeper plan."
        )
        if left_out:
            sentences.append(f"Left out: {' and '.join(left_out)}.")
        return " ".join(sentences)


def _kind_total(
    kind: str, verdicts: Sequence[Verdict], drawing: Drawing, audience: Audience
) -> KindTotal:
    mistakes = [verdict for verdict in verdicts if verdict.is_mistake]
    saved: dict[str, float] = defaultdict(float)
    for mistake in mistakes:
        saved[mistake.best["kind"]] += mistake.loss
    instead = max(saved, key=saved.__getitem__, default="")
    kind, instead = (each and drawing.describe_kind(each, audience) for each in (kind, instead))
    instead = f"{kind}, but differently" if instead == kind else instead
    counts = len(verdicts), len(mistakes)
    return KindTotal(printable(kind), *counts, _mean(mistakes), printable(instead))


def _mean(verdicts: Sequence[Verdict]) -> str:
    """Each decision has rollouts of its own, so the errors are independent."""
    if not verdicts:
        return ""
    error = hypot(*(each.error for each in verdicts)) / len(verdicts)
    return _with_error(fmean(each.loss for each in verdicts), error)


def _with_error(loss: float, error: float) -> str:
    return f"{loss:z.2f} ± {error:.2f}"
