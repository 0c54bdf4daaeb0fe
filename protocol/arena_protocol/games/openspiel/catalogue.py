"""Which of OpenSpiel's games can be hosted, and each of them as a `Game`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from random import Random
from typing import Any

import pyspiel

from arena_protocol import OptionError
from arena_protocol.games import Chance, ChanceError, Game, Option, State
from arena_protocol.games.base import Objective
from arena_protocol.games.openspiel import names, views
from arena_protocol.games.openspiel.hands import Hands
from arena_protocol.games.openspiel.rules import rules_of
from arena_protocol.games.openspiel.state import SpielState
from arena_protocol.games.openspiel.views import Viewer, encoding_of
from arena_protocol.options import SEASON, Options

MAX_MOVES = 100_000
HANDS, MAX_HANDS = "hands", 1000

_Type = pyspiel.GameType
_ONE_PLAYER = "it has one player, so there is nobody to beat"
_COOPERATIVE = "it is cooperative: all players get the same score, so every match is a draw"
_FILE = "it is read from a file, and a record must mean the same on every machine"
_WRAPPERS = {"misere": "game=nim()", "repeated_game": "stage_game=matrix_pd(),num_repetitions=50"}
"""Those that pass on the chance and the views of the game inside, with an example of each."""
_REFUSED = {
    "efg_game": _FILE,
    "nfg_game": _FILE,
    # These two are listed as general-sum.
    "lewis_signaling": _COOPERATIVE,
    "trade_comm": _COOPERATIVE,
    "chat_game": "its moves are prompts for a language model, which OpenSpiel only imitates",
    "repeated_poker": "it does not show a player the cards on the board. Try universal_poker",
}
_MISLEADING_BOUNDS: dict[str, Objective] = {
    "skat": "score",  # Card points, scaled to lie between -1 and 1.
    "maedn": "place",  # It gives the bounds of four players at every table size.
}


def refusal(name: str) -> str | None:
    """Why a game cannot be hosted, whatever its parameters."""
    kind = names.game_types()[name]
    if name in _WRAPPERS or name in _REFUSED:
        return _REFUSED.get(name)
    if not kind.default_loadable:
        return "it is a tool that changes another game. Name that game instead"
    if kind.dynamics == _Type.Dynamics.MEAN_FIELD:
        return names.MEAN_FIELD
    if kind.max_num_players < 2:
        return _ONE_PLAYER
    if kind.utility == _Type.Utility.IDENTICAL:
        return _COOPERATIVE
    if kind.chance_mode == _Type.ChanceMode.SAMPLED_STOCHASTIC:
        return "it draws its chance itself, so a record could not hold the outcomes"
    has_text = kind.provides_observation_string or kind.provides_information_state_string
    if not (has_text or name in views.OBSERVED):
        return "it has no text that shows a player only what that player may know"
    return None


def hostable() -> list[str]:
    """The games that need no parameters."""
    names.add_python_games()
    return [
        name
        for name, kind in sorted(names.game_types().items())
        if kind.default_loadable
        and not (names.is_withheld(name) or refusal(name))
        and (kind.min_num_players > 1 or names.load({"name": name}).num_players() > 1)
    ]


def objective_of(game: Any, name: str) -> Objective:
    """Places, if one side's gain is another's loss and the bounds are those of a win and a loss."""
    if name in _MISLEADING_BOUNDS:
        return _MISLEADING_BOUNDS[name]
    others = game.num_players() - 1
    wins_or_loses = (game.min_utility(), game.max_utility()) in (
        (-1, 1),
        (0, 1),
        (-1, others),
        (-others, 1),
    )
    is_contest = game.get_type().utility != _Type.Utility.GENERAL_SUM
    return "place" if wins_or_loses and is_contest else "score"


def host(text: str) -> Game:
    spec = _checked(names.parse(text))
    name, game = names.spell(spec), names.load(spec)
    kind, players = game.get_type(), game.num_players()
    if players < 2:
        raise names.refused(name, _ONE_PLAYER)
    if kind.dynamics == _Type.Dynamics.SIMULTANEOUS:
        game = pyspiel.convert_to_turn_based(game)
    if game.max_game_length() > MAX_MOVES:
        raise names.refused(name, f"a match can be longer than the limit of {MAX_MOVES:,} moves")
    innermost = list(names.layers(spec))[-1]["name"]
    rules = rules_of(name)  # A game that has them has a drawing too.
    viewer = Viewer(game.get_type(), innermost, bool(rules))

    def match(options: Options, chance: Callable[[int], Random | list[int]]) -> State:
        def hand(index: int) -> SpielState:
            return SpielState(game.new_initial_state(), viewer, chance(index))

        return Hands(int(options[HANDS]), [0] * players, hand) if HANDS in options else hand(0)

    def deal(players: int, options: Options, key: bytes) -> State:
        # With a generator for each hand, bots that are compared get the same cards in all.
        return match(options, lambda index: Chance(key, "openspiel", *[index] * bool(index)))

    def restore(players: int, options: Options, rounds: Sequence[Mapping[str, Any]]) -> State:
        return match(options, partial(_chance_of, rounds))

    def sample(view: Mapping[str, Any], random: Random) -> State:
        if viewer.hides:
            now = SpielState(views.guess(game, innermost, view, random), viewer, random)
        else:
            now = SpielState(views.replay(game, view), viewer, random)
        if "hand" not in view:
            return now
        key = random.randbytes(32)

        def hand(index: int) -> SpielState:
            return SpielState(game.new_initial_state(), viewer, Chance(key, index))

        return Hands(view["hands"], view["totals"], hand, (view["hand"], now))

    parameters, objective = name.removeprefix(spec["name"]), objective_of(game, innermost)
    length = max(1, game.max_game_length())
    hands = min(MAX_HANDS, MAX_MOVES // length) if objective == "score" else 1
    return Game(
        name=f"openspiel:{name}",
        title=f"{kind.long_name} {parameters}".rstrip(),
        description=rules or _description(spec["name"], viewer.hides, objective),
        objective=objective,
        score_unit="chips" if "poker" in innermost else "points",
        lowest_score=game.min_utility(),
        options=(*[Option(HANDS, 1, between=(1, hands), added=True)] * (hands > 1), SEASON),
        independent_rounds=True,
        drawing="arena_leaderboard.games.openspiel" * bool(rules),
        library=f"open_spiel {pyspiel.__version__}",
        seats=range(players, players + 1),
        deal=deal,
        restore=restore,
        sample=sample if not viewer.hides or innermost in views.CLUES else None,
        encoding=None if viewer.hides else encoding_of(game),
        # A few games underestimate their own length.
        max_moves=max(10_000, 2 * length * hands),
    )


def _checked(spec: names.Spec) -> names.Spec:
    for layer in names.layers(spec):
        name = layer["name"]
        if reason := refusal(name):
            raise names.refused(name, reason)
        if name in _WRAPPERS and len(list(names.layers(layer))) == 1:
            raise OptionError(f"{name} needs a game, as in 'openspiel:{name}({_WRAPPERS[name]})'.")
    if len(spec) == 1:
        return spec
    from arena_protocol.games.openspiel.trial import failure  # Bots seldom need subprocess.

    if problem := failure(spec):
        raise OptionError(
            f"OpenSpiel cannot play {names.spell(spec)}: {problem}. Change the parameters."
        )
    return names.shortest(spec)


def _chance_of(rounds: Sequence[Mapping[str, Any]], index: int) -> list[int]:
    outcomes = rounds[index].get("chance") if index < len(rounds) else None
    if type(outcomes) is not list or any(type(each) is not int for each in outcomes):
        raise ChanceError(f"its round {index + 1} has no list of whole numbers as `chance`")
    return outcomes


def _description(name: str, hides: bool, objective: Objective) -> str:
    sees = (
        "A seat sees its own moves, and what the game's text tells it."
        if hides
        else "Every seat sees the whole game."
    )
    aim = (
        "A bot plays for the highest return that it can get, whatever the others get."
        if objective == "score"
        else "The seat with the highest return wins, and equal returns share a place."
    )
    listed = ", ".join(names.game_types()[name].parameter_specification)
    return (
        f"The rules are those of the game {name} in OpenSpiel. {sees} {aim}"
    ) + f"\n\nParameters go in the name, as {name}(KEY=VALUE): {listed}." * bool(listed)
