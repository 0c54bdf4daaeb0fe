"""Keeps two games out of one ladder, when a plug-in changes and its rules_version does not."""

from time import process_time

from arena.errors import InvalidInput
from arena.model.history import MatchFilter
from arena.model.match import MatchConfig
from arena.store.home import Home
from arena_protocol.games import GAME_NAMES, GameError
from arena_protocol.record import RecordError
from arena_protocol.replay import OtherRules, likely_cause, restore, walk

_MATCHES = 50
_CPU_SECONDS = 1.0


def require_same_rules(home: Home, config: MatchConfig) -> None:
    """Replays the ladder's last matches. The ones before were checked when those began."""
    if config.game_name in GAME_NAMES:
        return
    matches, end = home.store.matches, process_time() + _CPU_SECONDS
    on_the_ladder = [each for each in home.store.tournaments.all() if each.ladder.config == config]
    latest = (
        match
        for each in reversed(on_the_ladder)
        for match in matches.summaries(MatchFilter(tournament_id=each.id), last=_MATCHES)
    )
    for count, match in enumerate(latest, 1):
        try:
            record = matches.record(match.serial)
            for _ in walk(record, restore(record)):
                pass
        except (OtherRules, GameError) as error:
            problem = error.problem if isinstance(error, OtherRules) else str(error).rstrip(".")
            raise InvalidInput(
                f"This ladder takes no more matches, since its match {match.id} no longer "
                f"replays: {problem}. {likely_cause(config.game_name)}."
            ) from None
        except RecordError:
            pass  # A damaged record says nothing of the rules. `verify` names it.
        if count == _MATCHES or process_time() > end:
            return
