"""What goes on the public site."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from arena.contest.output_folder import Kind, output_folder
from arena.contest.privacy import publish_standing, record_for_owner
from arena.contest.publishing import Written, written
from arena.errors import InvalidInput, UsageError
from arena.model.progress import Reporter
from arena.tournament.result_set import ResultSet
from arena_leaderboard.site import SiteContent, SiteError, choose_replays, render_site
from arena_leaderboard.text import plural

MAX_TITLE_CHARS = 200

_KIND = Kind(
    "site",
    heading="# Written by `arena site`, which replaces these files and leaves all others alone.",
    paths=r"((assets|bots|replays)/)?[a-z0-9_-]+\.(html|css|js|json|svg)",
)


def check_title(title: str | None) -> None:
    if title and len(title) > MAX_TITLE_CHARS:
        raise UsageError(f"--title takes up to {MAX_TITLE_CHARS} characters.")


def publish_site(
    folder: Path, result_set: ResultSet, title: str | None, progress: Reporter
) -> Written[int]:
    """Its detail is the number of bots."""
    progress.count("Rating the matches", 0, 2)
    content = site_content(result_set, title and title.strip())
    progress.count("Writing the pages", 1, 2)
    write_site(folder, content)
    return written(folder, result_set, len(content.standings))


def write_site(folder: Path, content: SiteContent) -> None:
    with output_folder(folder, _KIND) as draft:
        try:
            files = render_site(content)
        except SiteError as error:
            raise InvalidInput(str(error)) from None
        for name, data in files.items():
            draft.write(name, data)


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
