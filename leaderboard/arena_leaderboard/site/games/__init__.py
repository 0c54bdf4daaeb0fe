"""How each game appears in the replay viewer.

Each is a package here, named as its game. Its `STAGE` turns views and events into plain pictures
with every figure worked out, and the scripts and style sheets beside it draw those pictures.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, Protocol

from arena_leaderboard.games.base import Audience
from arena_protocol.games import load_game
from arena_protocol.games.base import Data


class Stage(Protocol):
    """Like a `Drawing`, it gets only what the watching seat knew. It returns JSON values."""

    def table(self, view: Any, events: Sequence[Any], audience: Audience) -> Data:
        """The position, and what the events that led to it should highlight."""

    def scene(self, event: Any, audience: Audience) -> Data | None:
        """A picture to show in place of the table for a big event, such as a settlement."""

    def report(self, view: Any, audience: Audience) -> Data:
        """The final standings at the table, from the last view of a match."""


def stage_package(game: str) -> str:
    return f"{__name__}.{load_game(game).name}"


def load_stage(game: str) -> Stage:
    stage: Stage = import_module(stage_package(game)).STAGE
    return stage
