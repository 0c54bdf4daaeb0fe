"""What matches will ask of language models, found without a call, and whether the caps allow it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from math import ceil
from statistics import fmean

from arena.bots.tryout import TryoutTable
from arena.errors import InvalidInput, ModelFailure
from arena.model.language_models import Allowances, Model, Uses
from arena.model.match import Contender, MatchConfig
from arena.model.values import Value
from arena.play.runner import Runner, play_all
from arena.workspace import Workspace
from arena_protocol.text import plural

_TRIALS = [f"trial {number}" for number in range(5)]
_LEEWAY = 0.9  # A size that is advised leaves room for longer matches.

Sittings = Iterable[tuple[int, int, float]]
"""A bot's index, the size of the table, and its number of matches there."""


@dataclass(frozen=True)
class Bill(Value):
    """An estimate, for one model."""

    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """None without prices, as is `max_cost`."""
    max_calls: int
    max_cost: float | None
    wait_seconds: float
    """If the provider takes as many calls at once as the settings allow."""

    @property
    def _share_of_cap(self) -> float:
        return max(self.calls / self.max_calls, (self.cost or 0) / (self.max_cost or 1))

    def __str__(self) -> str:
        tokens = self.input_tokens + self.output_tokens
        words = f"about {plural(self.calls, 'call')} to {self.model}, of {plural(tokens, 'token')}"
        caps = f"max_calls = {self.max_calls}"
        if self.cost is not None:
            words += f", at a cost of {self.cost:,.{2 if self.cost >= 0.1 else 4}f}"
            caps += f", max_cost = {self.max_cost:g}"
        return f"{words} ({caps})"


def share_of_cap(bills: Iterable[Bill]) -> float:
    return max((bill._share_of_cap for bill in bills), default=0.0)


def require_models(space: Workspace, bots: Iterable[Contender], *, here: bool) -> None:
    """Refuses now what would stop the first call. `here` if this machine is to make it."""
    for bot in (bot for bot in bots if bot.models):
        from arena.play.models.desk import require_same_models
        from arena.play.models.provider import lack

        try:
            require_same_models(bot, bot.models, space.settings.models)
            for name in filter(None, bot.models):
                if here and (why := lack(space.settings.models[name])):
                    raise ModelFailure(f"the model {name} cannot be used: {why}")
        except ModelFailure as failure:
            raise failure.as_error() from None


class Biller:
    """It goes by each bot's try-out, or for want of one, by a match in which no call is made."""

    def __init__(
        self,
        space: Workspace,
        runner: Runner,
        config: MatchConfig,
        bots: Sequence[Contender],
        margin: float = 1,
    ) -> None:
        """Each bot is taken to ask `margin` times as often."""
        self._space, self._runner, self._config = space, runner, config
        self._bots, self._margin = bots, margin
        self._models = space.settings.models
        self._moves: dict[int, float] = {}
        self._uses = self._find_uses(bots) if self._models else {}

    def __bool__(self) -> bool:
        """Whether any of the bots asks."""
        return any(self._uses.values())

    def _find_uses(self, bots: Sequence[Contender]) -> dict[int, Uses]:
        space, found, unknown = self._space, {}, []
        enrolments = space.home.store.bots.enrolments() if space.has_home else []
        tried = [each.version for each in enrolments if each.timing]
        table = space.tryout_table(self._config)
        for index, bot in enumerate(bots):
            code = bot.player["hash"], bot.player["params"]
            same = [each.models for each in tried if (each.hash, each.params) == code]
            uses = bot.models if bot.models or not same else same[0]
            if (uses or same) and all(use.seconds for use in uses.values()):
                found[index] = uses
            else:
                unknown.append(replace(table.block(index, bot), rehearsal=True))
        for block, (played,) in play_all(self._runner, unknown):
            seat = played.seats[0]
            # One that could not go on without an answer is taken to ask in every move.
            guessed = {
                name: replace(use, calls=1 if seat.fault else use.calls)
                for name, use in seat.models.items()
            }
            found[block.number] = bots[block.number].models | guessed
        return {
            index: {name: use for name, use in uses.items() if name in self._models}
            for index, uses in found.items()
        }

    def moves_at(self, size: int) -> float:
        """Of one seat in a match."""
        if size not in self._moves:
            bot = self._space.baseline
            block = TryoutTable(self._config, bot, size).block(0, bot, _TRIALS)
            ((_, results),) = play_all(self._runner, [block])
            self._moves[size] = fmean(result.moves for result in results) / size
        return self._moves[size]

    def bills(self, sittings: Sittings) -> list[Bill]:
        matches = defaultdict[tuple[int, int], float](float)
        for index, size, count in sittings if self else ():
            matches[index, size] += count
        sums = defaultdict[str, list[float]](lambda: [0.0] * 4)
        for (index, size), count in matches.items():
            for name, use in self._uses[index].items():
                model = self._models[name]
                calls = count * min(
                    model.seat_calls, self._margin * use.calls * self.moves_at(size)
                )
                each = 1, use.input_tokens, use.output_tokens or model.answer_tokens, use.seconds
                sums[name] = [x + calls * y for x, y in zip(sums[name], each, strict=True)]
        return [_bill(self._models[name], *sums[name]) for name in sorted(sums)]

    def allowances(self, sittings: Sittings) -> Allowances:
        """Each seat that asks gets its own bill, and an equal part of what the caps leave over."""
        own = defaultdict[int, list[tuple[int, int, float]]](list)
        seats = defaultdict[str, float](float)
        for index, size, count in sittings:
            own[index].append((index, size, count))
            for name in self._uses.get(index, ()):
                seats[name] += count
        totals = {bill.model: bill for bill in self.bills(chain(*own.values()))}
        found: Allowances = {}
        for index, its in own.items():
            matches = sum(count for *_, count in its)
            for bill in self.bills(its):
                total, parts = totals[bill.model], seats[bill.model]
                calls = bill.calls / matches + (total.max_calls - total.calls) / parts
                spare = (total.max_cost or 0) - (total.cost or 0)
                share = max(1, int(calls)), (bill.cost or 0) / matches + spare / parts
                found.setdefault(self._bots[index].label, {})[bill.model] = share
        return found


def _bill(model: Model, calls: float, tokens_in: float, tokens_out: float, seconds: float) -> Bill:
    cost = model.cost(tokens_in, tokens_out)
    caps = model.max_calls, None if cost is None else model.max_cost
    counts = ceil(calls), round(tokens_in), round(tokens_out)
    return Bill(model.name, *counts, cost, *caps, seconds / model.at_once)


def fitting(matches: int, bills: Iterable[Bill]) -> int:
    return int(matches * _LEEWAY / share_of_cap(bills))


def over_the_cap(matches: int, bills: Sequence[Bill], size: str) -> str:
    """`size` is the flags for a run that would fit, if any would."""
    worst = max(bills, key=lambda bill: bill._share_of_cap)
    return (
        f"{plural(matches, 'match', 'matches')} would take {worst}. That is over the cap, so no "
        f"call was made. {f'{size} would fit. Or raise' if size else 'Raise'} the cap under "
        f"[models.{worst.model}] in arena.toml{'' if size else ', or play fewer bots that ask'}."
    )


@dataclass(frozen=True)
class Budget:
    """Matches in which each seat goes to any one of its bots."""

    matches: int
    seats: Sequence[Sequence[Contender]]
    flags: Sequence[str] = ("--matches",)
    """They share the matches out. None of them may be under `least`."""
    least: int = 1

    @property
    def bots(self) -> list[Contender]:
        everyone = [bot for seat in self.seats for bot in seat]
        return [bot for at, bot in enumerate(everyone) if bot not in everyone[:at]]

    @property
    def sittings(self) -> Sittings:
        bots, size = self.bots, len(self.seats)
        return [
            (bots.index(x), size, self.matches / len(seat)) for seat in self.seats for x in seat
        ]

    def bills(
        self, space: Workspace, runner: Runner, config: MatchConfig
    ) -> tuple[list[Bill], str]:
        """With the reason to refuse it, if it would pass a cap."""
        require_models(space, self.bots, here=False)
        bills = Biller(space, runner, config, self.bots).bills(self.sittings)
        if share_of_cap(bills) <= 1:
            return bills, ""
        size = fitting(self.matches, bills) // len(self.flags)
        words = " ".join(f"{flag} {size}" for flag in self.flags) * (size >= self.least)
        return bills, over_the_cap(self.matches, bills, words)


def require_affordable(
    space: Workspace, runner: Runner, config: MatchConfig, budget: Budget
) -> None:
    bills, refusal = budget.bills(space, runner, config)
    if refusal:
        raise InvalidInput(refusal)
    for bill in bills:
        space.progress.remark(f"It may take {bill}.")


def warn_of_try_outs(space: Workspace, runner: Runner, config: MatchConfig, entries: int) -> None:
    """Nothing is known yet of what they ask, so it cannot refuse them."""
    biller = Biller(space, runner, config, [])
    for model in space.settings.models.values():
        each = min(model.seat_calls, biller.moves_at(space.table_size(config)))
        if entries * each > model.max_calls:
            space.progress.remark(
                f"Warning: if each entry asks {model.name} in every move, the try-outs take about "
                f"{entries * each:,.0f} calls, and max_calls = {model.max_calls} is enough for "
                f"{int(model.max_calls / each):,}. Import again for those left untried."
            )
