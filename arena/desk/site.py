"""What goes on the public site."""

from collections.abc import Iterator
from dataclasses import replace

from arena.desk.counted import Counted
from arena.publishing import publish_standing, record_for_owner
from arena_leaderboard.site import SiteContent, choose_replays
from arena_leaderboard.text import plural


def site_content(counted: Counted, title: str | None) -> SiteContent:
    rules, names = counted.ladder.rules, counted.public_names
    tables = (
        (match.position, [seat.version_id or 0 for seat in match.seats])
        for match in counted.matches()
        if counted.counts(match)
    )
    positions, note = choose_replays(tables, [standing.id for standing in counted.standings])
    return SiteContent(
        title=title or f"{rules.game.title} Arena",
        game=rules.game_name,
        description=f"{counted.title} \u00b7 {rules.describe()}",
        results=counted.results,
        entrants=[replace(entrant, name=names[entrant.name]) for entrant in counted.entrants],
        standings=[publish_standing(standing, names) for standing in counted.standings],
        replays=[record_for_owner(counted.record(position), names, ()) for position in positions],
        replay_note=note,
        facts=list(_facts(counted)),
    )


def _facts(counted: Counted) -> Iterator[tuple[str, str]]:
    for each in counted.tournaments:
        chosen = " (a chosen seed, so guessable)" if each.seed_chosen else ""
        yield f"Tournament {each.id}: seed hash{chosen}", each.seed_hash
        yield f"Tournament {each.id}: results digest", each.digest or "none: it is unfinished"
    if dropped := counted.dropped:
        yield "Left out", f"{plural(dropped, 'match', 'matches')} with a disqualified bot"
