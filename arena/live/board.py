"""The public ranking at one moment, under aliases."""

from dataclasses import dataclass, replace

from arena.bots.aliases import publish_standing
from arena.live.contest import Contest
from arena.publish.site_links import bot_key
from arena.tournament.history import progress_of
from arena.tournament.rankings import LeaderboardRow
from arena.tournament.result_set import ResultSet
from arena_leaderboard.site.content import BotPage, SiteContent

_TOURNAMENTS_LISTED = 3


@dataclass(frozen=True)
class Board:
    content: SiteContent
    ladder_id: int
    is_final: bool
    """It then counts the final alone."""
    final_progress: tuple[int, int] | None
    """Matches played and scheduled, while the final is played."""

    @property
    def rows(self) -> list[LeaderboardRow]:
        return list(map(LeaderboardRow._of, self.content.standings))


def read_board(contest: Contest) -> Board:
    home, config = contest.home, contest.config
    with home.store.database.frozen():
        final, ladder = contest.final(), contest.ladder()
        counted = [final.id] if final and final.finished else []
        found = ResultSet(home, ladder, counted)
        results = found.results
        progress = progress_of(home, final) if final and not counted else None
    names = found.public_names
    entrants = [replace(each, name=names[each.name]) for each in found.entrants]
    ranked = {standing.id for standing in found.standings}
    waiting = [each for each in entrants if each.current and each.id not in ranked]
    facts = []
    for each in reversed(found.tournaments[-_TOURNAMENTS_LISTED:]):
        facts.append((f"Tournament {each.id}: seed hash", each.seed_hash))
        facts += [(f"Tournament {each.id}: results digest", each.digest)] if each.digest else []
    content = SiteContent(
        title=contest.title,
        game=config.game_name,
        description=f"{'the final' if counted else 'live ladder'} \u00b7 {config.describe()}",
        results=results,
        entrants=entrants,
        standings=[publish_standing(standing, names) for standing in found.standings],
        replays=(),
        replay_note="",
        facts=facts,
        options=config.options,
        rules_version=config.rules_version,
        unrated=[each.label for each in waiting if not found.versions[each.id].sample],
        bot_pages=[
            BotPage(bot_key(version), "", names[version.name], version.number)
            for version in found.versions.values()
            if not version.disqualified
        ],
    )
    return Board(content, ladder.id, bool(counted), progress)
