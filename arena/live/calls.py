"""Each entrant's allowance of calls to language models, until the deadline.

The ladder and challenges start only within its first half, and that of the server's caps. So a
match that has begun can be played out, and a later upload can still be tried out. The final is
apart, with a cap of its own.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from arena.live.contest import Contest
from arena.model.language_models import Model
from arena.model.match import Block
from arena.model.versions import Version
from arena.play.runner import Outcome, Runner

Seated = tuple[Version, ...]


@dataclass(frozen=True)
class PaidBy:
    """A `Runner`, on which one entrant pays for every seat: nobody can spend a rival's calls."""

    runner: Runner
    entrant: str
    one_at_a_time: bool = False

    @property
    def capacity(self) -> int:
        return 1 if self.one_at_a_time else self.runner.capacity

    def submit(self, block: Block) -> None:
        self.runner.submit(replace(block, payer=self.entrant))

    def collect(self) -> list[Outcome]:
        return self.runner.collect()


def is_half_spent(contest: Contest, purse: str, names: Iterable[str]) -> bool:
    models, answers = contest.settings.models, contest.home.store.answers
    for model in (models[name] for name in names if name in models):
        own, (calls, cost) = (answers.spent(each, model.name) for each in (purse, contest.purse))
        if max(own[0] / model.entrant_calls, calls / model.max_calls, cost / model.max_cost) >= 0.5:
            return True
    return False


def calls_left(contest: Contest, entrant: str) -> list[tuple[Model, int]]:
    answers = contest.home.store.answers
    return [
        (model, max(0, model.entrant_calls - answers.spent(answers.purse_of(entrant), name)[0]))
        for name, model in contest.settings.models.items()
    ]


class LadderCalls:
    """Who may sit in the next batch. An entrant's bots that ask have one table at a time."""

    def __init__(self, contest: Contest, field: Sequence[Version], in_play: Iterable[Seated]):
        self._purse_of = contest.home.store.answers.purse_of
        self._busy = {purse for table in in_play for purse in self._purses(table)}
        self.spent = [
            bot
            for bot in field
            if any(is_half_spent(contest, purse, bot.models) for purse in self._purses([bot]))
        ]

    def _purses(self, bots: Iterable[Version]) -> set[str]:
        return {self._purse_of(bot.name, is_bot=True) for bot in bots if any(bot.models)}

    def free(self, bots: Sequence[Version]) -> list[Version]:
        return [x for x in bots if x not in self.spent and not self._purses([x]) & self._busy]

    def take(self, tables: Iterable[Seated]) -> list[Seated]:
        taken, busy = [], set[str]()
        for table in tables:
            if not (purses := self._purses(table)) & busy:
                taken.append(table)
                busy |= purses
        return taken
