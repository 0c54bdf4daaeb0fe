"""Who plays when nobody is named."""

from arena.bots.samples import BASELINE
from arena.model.match import MatchConfig
from arena.model.versions import Version
from arena.store.home import Home


def gives_away(version: Version, config: MatchConfig) -> bool:
    """Whether it is `random` in a game with trades, where it accepts half of all offers."""
    return version.sample and version.name == BASELINE and config.game.has_trades(config.options)


def default_field(home: Home, config: MatchConfig, *, samples: bool = True) -> list[Version]:
    return [
        entry.version
        for entry in home.store.bots.enrolments(config.game_name)
        if entry.active
        and (samples or not entry.version.sample)
        and not gives_away(entry.version, config)
    ]
