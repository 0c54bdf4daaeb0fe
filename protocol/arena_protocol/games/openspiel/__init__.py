"""OpenSpiel's games, named `openspiel:NAME`. Importing this module does not load OpenSpiel."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from arena_protocol import OptionError, Turn
from arena_protocol.games import Game, load_game
from arena_protocol.games.registry import Family, GameUnavailable

__all__ = ["spiel_state"]

REQUIREMENT = "open_spiel>=2.0.2,<3"


def spiel_state(turn: Turn[Any, Any, Any]) -> Any:
    """A `pyspiel.State` that agrees with this turn's view. Each call draws hidden cards anew."""
    game = load_game(turn.game)
    if game.sample is None or not game.name.startswith("openspiel:"):
        raise OptionError(
            f"A pyspiel state of {game.name} cannot be rebuilt from one seat's view. "
            "Read turn.view instead."
        )
    state: Any = game.sample(turn.view, turn.random)
    return state.spiel


def _need_library() -> None:
    try:
        import_module("pyspiel")
    except ImportError as error:
        from arena_protocol.text import install_line  # No bot that starts needs it.

        cause = "is not installed" if error.name == "pyspiel" else f"cannot be loaded ({error})"
        raise GameUnavailable(
            f"OpenSpiel {cause}. Install it with: {install_line(REQUIREMENT)}"
        ) from None


def _load(text: str) -> Game:
    _need_library()
    from arena_protocol.games.openspiel.catalogue import host

    return host(text)


def _members() -> Sequence[str]:
    _need_library()
    from arena_protocol.games.openspiel.catalogue import hostable

    return hostable()


FAMILY = Family(_load, _members, package="open_spiel")
