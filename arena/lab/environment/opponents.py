"""The bots that fill an environment's other seats.

Only the caller's own functions and the arena's own samples run in the caller's process.
"""

import os
import warnings
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, NoReturn, Protocol

from arena.bots import samples
from arena.bots.read import read_entry
from arena.errors import BotRejected, HostFailure, InvalidInput, UsageError, typed_errors
from arena.lab.in_process import LoopThread, open_sandbox
from arena.model.match import Contender, MatchConfig
from arena.model.progress import Reporter
from arena.model.snapshot import Snapshot
from arena.play.plugins import offer_rules
from arena.play.referee import play_turns
from arena.play.seat import BotFault, BotSeat
from arena.play.watchdog import GameCalls
from arena.sandbox.spec import SandboxSpec
from arena.store.home import locate_home
from arena.workspace import Workspace
from arena_protocol.bot import Act, Conversation, Turn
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


@dataclass(frozen=True)
class _Sample:
    """Its `act`, in a form that can be pickled: its module has no name to be imported by."""

    name: str

    def __call__(self, turn: Turn[Any, Any, Any]) -> Any:
        return _load(self.name)(turn)


def open_workspace(home: Path | None, settings: Path | None, *, unsafe: bool) -> Workspace:
    remarks = Reporter(lambda progress: warnings.warn(progress.message, stacklevel=1))
    return Workspace(locate_home(home), home, settings, remarks, unsafe=unsafe)


class Host:
    """A sandbox, and a loop that talks to its bots. Both end with `space`."""

    def __init__(self, space: Workspace, game: str) -> None:
        self.sandbox, self._pid = open_sandbox(space), os.getpid()
        offer_rules(self.sandbox, game)
        self._loop = space.enter_context(closing(LoopThread(space.progress)))

    def run(self, work: Callable[[], Awaitable[None]]) -> None:
        self.require_own_process()
        with typed_errors():
            try:
                self._loop.run(work)
            except OSError as error:
                raise HostFailure(str(error)) from error

    def require_own_process(self) -> None:
        if os.getpid() != self._pid:
            raise UsageError(
                "The sandboxed bots of this match stayed in the process that dealt it. "
                "Call reset(), which starts them here."
            )


@dataclass(frozen=True)
class Packed:
    """All that another process needs to seat a confined bot, whatever becomes of its files."""

    player: Player
    files: Snapshot
    home: Path
    spec: SandboxSpec


class Confined:
    """A bot in the sandbox, with a fresh process and a clock as in a rated match."""

    def __init__(self, host: Host, bot: Contender, packed: Packed) -> None:
        self.player, self.packed = bot.player, packed
        self._host, self._bot = host, bot
        self._seat: BotSeat | None = None

    def start(self, match: Match, seat: int) -> None:
        process = self._seat = BotSeat(
            self._host.sandbox, self._bot.program, match.limits, self._refuse
        )
        try:
            self._host.run(lambda: process.start(match.start_message(seat)))
        except BotFault as fault:
            self.leave()
            raise BotRejected(f"{self._bot.label} does not start: {fault.message}") from None

    async def _refuse(self, *_: object) -> NoReturn:
        raise InvalidInput(
            f"{self._bot.label} asks a language model, and an environment makes no such call: "
            "training would take millions. Choose another opponent."
        )

    def move(self, match: Match, seat: int) -> None:
        process = self._seat
        if process is None:
            match.play_stand_in(seat)
            return
        self._host.run(lambda: play_turns(match, {seat: process}, GameCalls()))
        if fault := match.seats[seat]["fault"]:
            self._keep_log(match, seat)
            warnings.warn(
                f"{self._bot.label} had a fault ({fault['kind']}). It takes last place, and a "
                "stand-in makes its moves. The environment's record() has the cause.",
                stacklevel=1,
            )

    def finish(self, match: Match, seat: int) -> None:
        if process := self._seat:
            self._host.run(lambda: process.finish(match.end_message(seat), match.move_index))
            self._keep_log(match, seat)

    def _keep_log(self, match: Match, seat: int) -> None:
        process = self._seat
        assert process
        self.leave()
        match.seats[seat]["stderr"] = process.log()

    def leave(self) -> None:
        if process := self._seat:
            self._host.require_own_process()
            self._seat = None
            process.close()


def find_opponents(
    space: Workspace, config: MatchConfig, wishes: Sequence[Wish | None]
) -> list[Opponent | None]:
    """Those that are no `Function` last only as long as `space`."""
    found = [wish and _find(space, config.game_name, *wish) for wish in wishes]
    if not any(isinstance(each, Contender) for each in found):
        return [each if isinstance(each, Function) else None for each in found]
    host = Host(space, config.game_name)

    def confine(bot: Contender) -> Confined:
        files = space.entry_of(bot).snapshot
        return Confined(host, bot, Packed(bot.player, files, space.home_path, space.sandbox_spec))

    return [confine(each) if isinstance(each, Contender) else each for each in found]


def unpack(held: ExitStack, game: str, bots: Sequence[Packed]) -> list[Confined]:
    """In a new sandbox like their first one, which ends with `held`."""
    home, spec = bots[0].home, bots[0].spec
    space = held.enter_context(open_workspace(home, None, unsafe=spec.kind == "none"))
    space.sandbox_spec = spec
    host, seated = Host(space, game), []
    for bot in bots:
        guest = space.guest(bot.player["bot"], bot.files, dict(bot.player["params"]))
        seated.append(Confined(host, replace(guest, player=bot.player), bot))
    return seated


def _find(
    space: Workspace, game: str, bot: str | Act, params: Mapping[str, Any]
) -> Function | Contender:
    if callable(bot):
        return Function(function_player(bot, params), bot)
    name = bot.removeprefix(samples.PREFIX)
    path = _own_samples().get(name)
    if path and (name != bot or _would_be_enrolled(space, game, name)):
        player: Player = {"bot": name, "version": 0, "hash": _hash(path), "params": dict(params)}
        return Function(player, _Sample(name))
    contender = space.contender(bot, game, params)
    # By its files and not by its name, which anyone can take over.
    path = _own_samples().get(contender.player["bot"])
    if path and _hash(path) == contender.player["hash"]:
        return Function(contender.player, _Sample(contender.player["bot"]))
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
def _load(name: str) -> Act:
    script = _own_samples()[name]
    spec = spec_from_file_location(f"arena_sample_{script.stem}", script)
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    act: Act = module.act
    return act
