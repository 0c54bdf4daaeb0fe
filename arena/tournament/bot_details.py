"""One bot in depth."""

from dataclasses import dataclass

from arena.bots.listing import VersionRow, version_row
from arena.model.values import Detailed, Value
from arena.store.home import Home
from arena.tournament.result_set import choose_results
from arena_leaderboard.profile import Profile, profile


@dataclass(frozen=True)
class BotDetails(Value, Detailed[tuple[str, int | None]]):
    """Its detail is the ladder's title, and the version that was asked for."""

    bot: str
    disqualified: str | None
    versions: list[VersionRow]
    ladder: int | None
    profile: Profile | None


def bot_details(home: Home, reference: str, game: str | None, ladder: int | None) -> BotDetails:
    bots, game = home.store.bots, home.game_name(game)
    chosen = bots.resolve(reference, game)
    versions = bots.versions(chosen.name)
    games = [entry.game for entry in bots.enrolments() if entry.version in versions]
    if game is None and ladder is None and len(games) == 1:
        game = games[0]
    result_set = choose_results(home, game=game, ladder_id=ladder)
    found, title = None, ""
    if result_set and not chosen.disqualified:
        found = profile(result_set.results, result_set.entrants, chosen.name)
        title = result_set.heading_with_rules
    rows, ladder = list(map(version_row, versions)), result_set.ladder.id if result_set else None
    details = BotDetails(chosen.name, chosen.disqualified, rows, ladder, found)
    return details._with((title, chosen.number if "@" in reference else None))
