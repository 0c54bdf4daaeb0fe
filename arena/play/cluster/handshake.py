"""What a coordinator and an agent tell each other."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict

import arena
import arena_protocol
from arena.errors import HostFailure
from arena.model.language_models import Ask, Model, Reply
from arena.model.match import Contender
from arena_protocol.asking import Message
from arena_protocol.games.origin import game_origin


class Rules(TypedDict):
    game: str
    rules_version: int
    package: str
    """Empty for the arena's own games, else with its version."""
    code: str


class Handshake(TypedDict):
    """Sent as JSON, like its answer, since the two sides may yet turn out to differ."""

    version: str
    code: str
    unsafe: bool
    python: str | None
    preload: list[str]
    settings: str
    home: str
    rules: NotRequired[Rules]


class Report(TypedDict):
    refusal: str | None
    runtimes: NotRequired[list[str]]
    software: NotRequired[dict[str, str]]
    """What bots run on: the processor, Python and its packages."""


class Waiting(NamedTuple):
    """In place of a block's results: a bot has asked, and the coordinator's desk is to decide."""

    table: int
    ask: Ask


class ModelRequest(NamedTuple):
    """The desk has allowed it. The agent sends it, with its own key."""

    model: Model
    messages: list[Message]


class GoOn(NamedTuple):
    table: int
    reply: Reply | HostFailure


class AgentLost(HostFailure):
    """The agent cannot go on, though a new one on the same worker might."""


def snapshots_of(bot: Contender) -> list[str]:
    """The hashes of what a worker is sent. It builds nothing, so all play the same program."""
    return [bot.player["hash"], *filter(None, [Path(bot.program.built).name])]


def code_hash() -> str:
    """Of the arena's and the rules' source, wherever they are installed."""
    return _source_hash(Path(package.__path__[0]) for package in (arena, arena_protocol))


def installed_rules(game: str, rules_version: int) -> Rules:
    origin = game_origin(game)
    return {
        "game": game,
        "rules_version": rules_version,
        "package": f"{origin.package} {origin.version}".strip(),
        "code": _source_hash(origin.paths),
    }


def _source_hash(roots: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for root in roots:
        for path in [root] if root.suffix == ".py" else sorted(root.rglob("*.py")):
            digest.update(path.relative_to(root).as_posix().encode())
            digest.update(hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).digest())
    return digest.hexdigest()
