"""What goes on the public site."""

from collections.abc import Iterator
from dataclasses import replace

from arena.contest.publishing import publish_standing, record_for_owner
from arena.tournament.result_set import ResultSet
from arena_leaderboard.site import SiteContent, choose_replays
from arena_leaderboard.text import plural


def site_content(result_set: ResultSet, title: str | None) -> SiteContent:
    config, names = result_set.ladder.config, result_set.public_names
    tables = (
        (match.serial, [seat.version_id or 0 for seat in match.seats])
        for match in result_set.matches()
        if result_set.counts(match)
    )
    serials, note = choose_replays(tables, [standing.id for standing in result_set.standings])
    return SiteContent(
        title=title or f"{config.game.title} Arena",
        game=config.game_name,
        description=f"{result_set.title} \u00b7 {config.describe()}",
        results=result_set.results,
        entrants=[replace(entrant, name=names[entrant.name]) for entrant in result_set.entrants],
        standings=[publish_standing(standing, names) for standing in result_set.standings],
        replays=[record_for_owner(result_set.record(serial), names, ()) for serial in serials],
        replay_note=note,
        facts=list(_facts(result_set)),
    )


def _facts(result_set: ResultSet) -> Iterator[tuple[str, str]]:
    for each in result_set.tournaments:
        chosen = " (a chosen seed, so guessable)" if each.seed_chosen else ""
        yield f"Tournament {each.id}: seed hash{chosen}", each.seed_hash
        yield f"Tournament {each.id}: results digest", each.digest or "none: it is unfinished"
    if dropped := result_set.dropped:
        yield "Left out", f"{plural(dropped, 'match', 'matches')} with a disqualified bot"
