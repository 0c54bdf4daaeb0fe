"""The bot as it is before tuning, and whether the ranges suit it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from arena.errors import BotRejected, InvalidInput
from arena.lab.tune.defaults import defaults_in
from arena.lab.tune.ranges import Numbers, Range, parse_ranges, value_text
from arena.lab.tune.trials import with_params
from arena.lab.variants import unread
from arena.model.match import Block, Contender, MatchConfig, casual_spec, describe_fault
from arena.model.params import check_params, describe_params
from arena.play.runner import Runner, play_all
from arena.wording import gist
from arena.workspace import Workspace

_CHECKS = 3


@dataclass(frozen=True)
class Start:
    bot: Contender
    ranges: list[Range]
    values: dict[str, Any]
    """Its params, on top of the defaults that its source shows."""


def read_start(
    space: Workspace, reference: str, game: str, params: Mapping[str, Any], words: Sequence[str]
) -> Start:
    bot = space.contender(reference, game, params)
    given = bot.player["params"]
    values = defaults_in(space.entry_of(bot).snapshot) | given
    ranges = parse_ranges(words, values)
    keys = [each.key for each in ranges]
    for remark in unread(space, bot, keys):
        if "probably" not in remark.partition("--param")[0]:
            raise InvalidInput(f"{reference}: {remark.replace('--param', '--range')}")
        space.progress.remark(f"Warning: {remark.replace('--param', '--range')}")
    for remark in unread(space, bot, [key for key in params if key not in keys]):
        space.progress.remark(f"Warning: {remark}")
    for each in ranges:
        if each.key in values and not each.holds(values[each.key]):
            outside = f"{each.key} starts at {value_text(values[each.key])}, outside its range"
            if each.key in given:
                raise InvalidInput(
                    f"{outside}: {each}. Widen the range, or start inside it with --param."
                )
            space.progress.remark(f"Warning: by the bot's own default, {outside}.")
    check_params(given | {each.key: _longest(each) for each in ranges})
    return Start(bot, ranges, values)


def _longest(each: Range) -> object:
    if isinstance(each, Numbers):
        return each.value(0.123456)
    return max(each.values, key=lambda value: len(value_text(value)))


def working_start(
    space: Workspace, runner: Runner, config: MatchConfig, start: Start, seats: int, *, fast: bool
) -> Start:
    """Anything would beat a start that always faults, and that would be called a gain."""

    def fault(bot: Contender) -> str | None:
        for seat in range(_CHECKS):
            table = [space.baseline] * seats
            table[seat % seats] = bot
            block = Block(0, config, (casual_spec(f"start {seat}", table),), fast=fast)
            ((_, (played,)),) = play_all(runner, [block])
            if not played.seats[seat % seats].fault:
                return None
        return gist(describe_fault(played.record, seat % seats) or "")

    if not (first := fault(start.bot)):
        return start
    middles = {
        each.key: each.value(0.5 if isinstance(each, Numbers) else 0)
        for each in start.ranges
        if each.key not in start.values
    }
    if middles and not fault(bot := with_params(start.bot, middles)):
        space.progress.remark(
            f"The bot faults without its params, so it starts from {describe_params(middles)}. "
            "--param gives another start."
        )
        return replace(start, bot=bot, values=start.values | middles)
    raise BotRejected(
        f"{start.bot.label} faults with its starting params, so there is nothing to improve on: "
        f"{first}\nFix it, or give params that work with --param."
    )
