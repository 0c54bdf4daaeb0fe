"""What goes on the public site.

A replay's address is its match's id, and a bot's page's is `bot_key`. So the folder's list of files
tells what was published, and every later build keeps those addresses.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from arena.bots.aliases import publish_standing, record_for_owner
from arena.errors import InvalidInput, NotFound, NotInstalled, UsageError
from arena.model.history import MatchFilter
from arena.model.packing import unpack_record
from arena.model.progress import Reporter
from arena.model.versions import Version
from arena.publish.folder import Draft, Kind, Written, output_folder, written
from arena.tournament.history import progress_of
from arena.tournament.result_set import ResultSet
from arena_leaderboard.site import SiteContent, SiteError, choose_replays, render_site
from arena_leaderboard.site.content import BotPage, Unfinished
from arena_leaderboard.site.rendering import file_stem
from arena_protocol.record import Record
from arena_protocol.text import plural

MAX_TITLE_CHARS = 200

_KIND = Kind(
    "site",
    heading="# Written by `arena site`, which replaces these files and leaves all others alone.",
    paths=r"((assets|bots|replays)/)?[a-z0-9_-]+\.(html|css|js|json|svg)",
)


def bot_key(version: Version) -> str:
    """The same under any alias. It leaves the name out, or a guess at that could be checked."""
    return file_stem(f"{version.id} {version.created!r} {version.hash}")


def check_title(title: str | None) -> None:
    if title and len(title) > MAX_TITLE_CHARS:
        raise UsageError(f"--title takes up to {MAX_TITLE_CHARS} characters.")


def publish_site(
    folder: Path, result_set: ResultSet, title: str | None, progress: Reporter
) -> Written[int]:
    """Its detail is the number of bots."""
    with output_folder(folder, _KIND) as draft:
        progress.count("Rating the matches", 0, None)
        serials, unreadable, unknown = _published_replays(draft, result_set)
        content = site_content(result_set, title and title.strip(), serials, _stems(draft, "bots"))
        _write(draft, content, progress)
        # These stay as they are, and so do the games' scripts and style sheets.
        kept = ("assets/game-", *(f"replays/{id}." for id in unreadable))
        for name in draft.earlier - draft.names if unreadable else ():
            if name.startswith(kept) and (data := draft.read_earlier(name)):
                draft.update(name, data)
    warnings = []
    blank = {f"bots/{page.stem}.html" for page in content.bot_pages if not page.bot}
    if (emptied := len(blank - draft.unchanged)) or unknown:
        warnings.append(
            f"Removed {plural(unknown, 'replay')} and emptied {plural(emptied, 'bot page')} in "
            f"{folder}, whose addresses name no match or bot of this home."
        )
    if unreadable:
        warnings.append(
            f"The rules of {', '.join(sorted(set(unreadable.values())))} are not installed, so "
            f"{folder} keeps {plural(len(unreadable), 'replay')} as published, but unlisted."
        )
    return written(folder, result_set, len(content.standings), warnings)


def _write(draft: Draft, content: SiteContent, progress: Reporter) -> None:
    try:
        for name, data in render_site(content, draft.read_earlier, progress.count):
            draft.update(name, data)
    except SiteError as error:
        raise InvalidInput(str(error)) from None


def site_content(
    result_set: ResultSet,
    title: str | None,
    replays: Collection[int] = (),
    pages: Iterable[str] = (),
) -> SiteContent:
    """`replays` are the serials of those that were published, and `pages` the bots' keys."""
    config, names = result_set.ladder.config, result_set.public_names
    shown = [standing.id for standing in result_set.standings]
    tables = (
        (match.serial, [seat.version_id or 0 for seat in match.seats])
        for match in result_set.matches()
        if result_set.counts(match)
    )
    with_a_fault = MatchFilter(faults=True, ladder_id=result_set.ladder.id)
    faults = {
        match.serial: [seat.version_id or 0 for seat in match.seats if seat.fault]
        for match in result_set.home.store.matches.summaries(with_a_fault)
    }
    counted, note = choose_replays(tables, shown, replays, faults)
    records = _public_records(result_set, {*counted, *replays})
    entrants = [replace(entrant, name=names[entrant.name]) for entrant in result_set.entrants]
    return SiteContent(
        title=title or f"{config.game.title} Arena",
        game=config.game_name,
        description=result_set.title,
        results=result_set.results,
        strengths=result_set.strengths,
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
        notes=list(result_set.ended_early()),
        unrated=[each.label for each in entrants if each.current and each.id not in shown],
        bot_pages=list(_bot_pages(result_set, {*pages}, {*shown})),
        published={records[n]["id"] for n in replays if n in records},
        uncounted={record["id"] for serial, record in records.items() if serial not in counted},
    )


def _stems(draft: Draft, folder: str) -> set[str]:
    return {PurePosixPath(name).stem for name in draft.earlier if name.startswith(f"{folder}/")}


def _published_replays(draft: Draft, result_set: ResultSet) -> tuple[set[int], dict[str, str], int]:
    """Their serials; by id, the game of each whose rules are gone; and how many are unknown."""
    serials, unreadable, unknown, matches = set(), {}, 0, result_set.home.store.matches
    for id in _stems(draft, "replays"):
        try:
            serial = matches.find(id)
            result_set.record(serial)
            serials.add(serial)
        except NotInstalled:
            record = unpack_record(matches.stored(serial).packed or b"")
            if _is_public(record, result_set):
                unreadable[id] = record["game"]
        except NotFound:
            unknown += 1
    return serials, unreadable, unknown


def _bot_pages(result_set: ResultSet, published: set[str], ranked: set[int]) -> Iterator[BotPage]:
    versions = {bot_key(version): version for version in result_set.versions.values()}
    for key, version in versions.items():
        if (key in published or version.id in ranked) and not version.disqualified:
            yield BotPage(key, bot=result_set.public_names[version.name], version=version.number)
    yield from map(BotPage, sorted(published - versions.keys()))


def _is_public(record: Record, result_set: ResultSet) -> bool:
    seated = {seat["bot"] for seat in record["seats"]}
    return not any(bot.disqualified and bot.name in seated for bot in result_set.versions.values())


def _public_records(result_set: ResultSet, serials: Iterable[int]) -> dict[int, Record]:
    """In schedule order, and without those at which a disqualified bot sat."""
    records = ((serial, result_set.record(serial)) for serial in sorted(serials))
    return {
        serial: record_for_owner(record, result_set.public_names, ())
        for serial, record in records
        if _is_public(record, result_set)
    }


def _facts(result_set: ResultSet) -> Iterator[tuple[str, str]]:
    yield "Options", result_set.ladder.config.describe()
    for each in result_set.tournaments:
        chosen = " (a chosen seed, so guessable)" if each.seed_chosen else ""
        yield f"Tournament {each.id}: seed hash{chosen}", each.seed_hash
        yield f"Tournament {each.id}: results digest", each.digest or "none: it is unfinished"
    if dropped := result_set.dropped:
        yield "Left out", f"{plural(dropped, 'match', 'matches')} with a disqualified bot"
