"""The bots that fill an environment's other seats.

Only the caller's own functions and the arena's own samples run in the caller's process.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, Protocol

from arena.bots import samples
from arena.bots.intake.reading import read_entry
from arena.model.match import Contender, MatchConfig
from arena.workspace import Workspace
from arena_protocol.bot import Act, Conversation
from arena_protocol.games import IllegalAction
from arena_protocol.local import as_sent, function_player, own_copy
from arena_protocol.match import Match
from arena_protocol.record import Player, seat_label

Wish = tuple[str | Act, Mapping[str, Any]]
"""A bot as the caller named it, and its params."""


class Opponent(Protocol):
    """Plays one seat, in one match at a time."""

    @property
    def player(self) -> Player: ...

    def start(self, match: Match, seat: int) -> None: ...

    def move(self, match: Match, seat: int) -> None: ...

    def finish(self, match: Match, seat: int) -> None: ...

    def leave(self) -> None:
        """Give up the match, finished or not."""


@dataclass
class Function:
    """As in the SDK's `play`, it has no clock, and its exceptions reach the caller."""

    player: Player
    act: Act

    def start(self, match: Match, seat: int) -> None:
        self._conversation = Conversation(self.act)
        self._conversation.reply(as_sent(match.start_message(seat)))

    def move(self, match: Match, seat: int) -> None:
        message = own_copy(match.act_message(seat))
        try:
            answer = self._conversation.reply(message)
        except Exception as error:
            who = f"{seat_label(self.player)}, in seat {seat}"
            error.add_note(f"The bot {who} of a {match.game.title} match, raised this.")
            raise
        assert answer
        try:
            match.play(seat, as_sent(answer["action"]), 0.0, answer.get("note"))
        except IllegalAction as error:
            raise IllegalAction(f"{seat_label(self.player)}, in seat {seat}: {error}") from None

    def finish(self, match: Match, seat: int) -> None:
        pass

    def leave(self) -> None:
        pass


def find_opponents(
    space: Workspace, config: MatchConfig, wishes: Sequence[Wish | None]
) -> list[Opponent | None]:
    """Those that are no `Function` last only as long as `space`."""
    found = [wish and _find(space, config.game_name, *wish) for wish in wishes]
    if not any(isinstance(each, Contender) for each in found):
        return [each if isinstance(each, Function) else None for each in found]
    from arena.lab.environment.confined import Confined, Host  # It loads trio.

    host = Host(space, config.game_name)
    return [Confined(host, each) if isinstance(each, Contender) else each for each in found]


def _find(
    space: Workspace, game: str, bot: str | Act, params: Mapping[str, Any]
) -> Function | Contender:
    if callable(bot):
        return Function(function_player(bot, params), bot)
    name = bot.removeprefix(samples.PREFIX)
    path = _own_samples().get(name)
    if path and (name != bot or _would_be_enrolled(space, game, name)):
        player: Player = {"bot": name, "version": 0, "hash": _hash(path), "params": dict(params)}
        return Function(player, _load(path))
    contender = space.contender(bot, game, params)
    # By its files and not by its name, which anyone can take over.
    path = _own_samples().get(contender.player["bot"])
    if path and _hash(path) == contender.player["hash"]:
        return Function(contender.player, _load(path))
    return contender


def _would_be_enrolled(space: Workspace, game: str, name: str) -> bool:
    """If there is no home, this spares the making of one for each environment."""
    is_free = not space.has_home and not os.path.lexists(name)
    return is_free and samples.quick_samples(game).get(name) == _own_samples()[name]


@cache
def _own_samples() -> dict[str, Path]:
    """Those of one file. They keep nothing between matches, so all seats can share one copy."""
    return {name: path for name, path in samples.shipped_samples().items() if path.is_file()}


@cache
def _hash(script: Path) -> str:
    return read_entry(script).snapshot.hash


@cache
def _load(script: Path) -> Act:
    spec = spec_from_file_location(f"arena_sample_{script.stem}", script)
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    act: Act = module.act
    return act
