"""What goes on the public site."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from arena.bots.aliases import publish_standing, record_for_owner
from arena.errors import InvalidInput, UsageError
from arena.model.progress import Reporter
from arena.publish.folder import Draft, Kind, output_folder
from arena.publish.site_links import Links, bot_pages, keep_unchanged, published_links
from arena.publish.written import Written, written
from arena.tournament.differences import site_notes
from arena.tournament.history import progress_of
from arena.tournament.result_set import ResultSet
from arena_leaderboard.site import SiteContent, SiteError, choose_replays, render_site
from arena_leaderboard.site.content import Unfinished
from arena_protocol.record import Record
from arena_protocol.text import plural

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
    with output_folder(folder, _KIND) as draft:
        progress.count("Rating the matches", 0, None)
        links = published_links(draft, result_set)
        content = site_content(result_set, title and title.strip(), links)
        for stem in links.unreadable:
            keep_unchanged(draft, stem)
        _write(draft, content, progress)
    warnings = list(site_notes(result_set, result_set.standings, {}))
    if links.foreign:
        warnings.append(
            f"Removed {plural(links.foreign, 'replay')} that {folder} held, of matches that are "
            "not in this home."
        )
    if links.unreadable:
        games = ", ".join(sorted(set(links.unreadable.values())))
        warnings.append(
            f"The rules of {games} are not installed, so {folder} keeps "
            f"{plural(len(links.unreadable), 'replay')} as published, and does not list them."
        )
    return written(folder, result_set, len(content.standings), warnings)


def write_site(folder: Path, content: SiteContent) -> None:
    with output_folder(folder, _KIND) as draft:
        _write(draft, content, Reporter())


def _write(draft: Draft, content: SiteContent, progress: Reporter) -> None:
    try:
        for name, data in render_site(content, draft.read_earlier, progress.count):
            draft.update(name, data)
    except SiteError as error:
        raise InvalidInput(str(error)) from None


def site_content(
    result_set: ResultSet, title: str | None, links: Links | None = None
) -> SiteContent:
    links = links or Links()
    config, names = result_set.ladder.config, result_set.public_names
    shown = [standing.id for standing in result_set.standings]
    tables = (
        (match.serial, [seat.version_id or 0 for seat in match.seats])
        for match in result_set.matches()
        if result_set.counts(match)
    )
    counted, note = choose_replays(tables, shown, links.replays)
    records = _public_records(result_set, {*counted, *links.replays})
    entrants = [replace(entrant, name=names[entrant.name]) for entrant in result_set.entrants]
    return SiteContent(
        title=title or f"{config.game.title} Arena",
        game=config.game_name,
        description=f"{result_set.title} \u00b7 {config.describe()}",
        results=result_set.results,
        entrants=entrants,
        standings=[publish_standing(standing, names) for standing in result_set.standings],
        replays=list(records.values()),
        replay_note=note,
        facts=list(_facts(result_set)),
        options=config.options,
        rules_version=config.game.rules_version,
        unfinished=[
            Unfinished(each.id, *progress_of(result_set.home, each), each.live)
            for each in result_set.tournaments
            if not each.finished
        ],
        notes=[*site_notes(result_set, result_set.standings, names), *result_set.repeats()],
        unrated=[each.label for each in entrants if each.current and each.id not in shown],
        bot_pages=list(bot_pages(result_set, links)),
        published={records[n]["id"]: stem for n, stem in links.replays.items() if n in records},
        uncounted={record["id"] for serial, record in records.items() if serial not in counted},
    )


def _public_records(result_set: ResultSet, serials: Iterable[int]) -> dict[int, Record]:
    """In schedule order, and without those at which a disqualified bot sat."""
    barred = {version.name for version in result_set.versions.values() if version.disqualified}
    records = ((serial, result_set.record(serial)) for serial in sorted(serials))
    return {
        serial: record_for_owner(record, result_set.public_names, ())
        for serial, record in records
        if barred.isdisjoint(seat["bot"] for seat in record["seats"])
    }


def _facts(result_set: ResultSet) -> Iterator[tuple[str, str]]:
    for each in result_set.tournaments:
        chosen = " (a chosen seed, so guessable)" if each.seed_chosen else ""
        yield f"Tournament {each.id}: seed hash{chosen}", each.seed_hash
        yield f"Tournament {each.id}: results digest", each.digest or "none: it is unfinished"
    if dropped := result_set.dropped:
        yield "Left out", f"{plural(dropped, 'match', 'matches')} with a disqualified bot"
