"""What the lab's commands share: seating the bots that a user names, and playing in order."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from arena.bots.advice import unread_params
from arena.errors import UsageError
from arena.model.match import Block, Contender, MatchResult
from arena.model.params import parse_params, variant_label
from arena.play.runner import Runner, play_all
from arena.workspace import Workspace
from arena_protocol.chance import Stream

T = TypeVar("T")

_VARIANT = re.compile(r"(.+?):([^:=,/]*=.*)", re.DOTALL)
_NEXT_PARAM = re.compile(r",(?=[^,=]*=)")


def split_variant(word: str) -> tuple[str, dict[str, Any]]:
    """The bot and the params of `my_bot.py:k=0.9,depth=2`, unless a file has this very name."""
    found = _VARIANT.fullmatch(word)
    if not found or os.path.lexists(os.path.expanduser(word)):
        return word, {}
    return found[1], parse_params(_NEXT_PARAM.split(found[2]))


def joined_params(
    word: str, inline: Mapping[str, Any], flagged: Mapping[str, Any], flag: str
) -> dict[str, Any]:
    if twice := inline.keys() & flagged.keys():
        raise UsageError(f"{word} has {min(twice)} already, so leave it out of {flag}.")
    return {**inline, **flagged}


def seat_variant(space: Workspace, word: str, game: str) -> tuple[Contender, str]:
    """The bot and its label. It warns of params that the bot does not read."""
    reference, params = split_variant(word)
    bot = space.contender(reference, game, params)
    for unread in unread_params(space.entry_of(bot).snapshot, params, flag="") if params else ():
        space.progress.remark(f"Warning: {reference}: {unread.sentence}")
    return bot, variant_label(bot.label, params)


def fill_seats(stream: Stream, bots: Sequence[T], seats: int) -> list[T]:
    """In a random order. No bot sits twice before each has sat once."""
    table: list[T] = []
    while len(table) < seats:
        everyone = list(bots)
        stream.shuffle(everyone)
        table += everyone[: seats - len(table)]
    stream.shuffle(table)
    return table


def play_in_order(
    runner: Runner, blocks: Iterable[Block]
) -> Iterator[tuple[Block, list[MatchResult]]]:
    """By arrival, quick matches would count first, and a crash is quick."""
    due, arrived = deque[Block](), dict[int, list[MatchResult]]()

    def sent() -> Iterator[Block]:
        for block in blocks:
            due.append(block)
            yield block

    for block, results in play_all(runner, sent()):
        arrived[block.number] = results
        while due and due[0].number in arrived:
            yield due[0], arrived.pop(due.popleft().number)
