"""The addresses that a site has published, which every later build in its folder keeps."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from arena.errors import InvalidInput, NotFound
from arena.model.match import NotInstalled
from arena.model.packing import unpack_record
from arena.model.versions import Version
from arena.publish.folder import Draft
from arena.tournament.result_set import ResultSet
from arena_leaderboard.site.asset_files import file_stem
from arena_leaderboard.site.content import BotPage

_MATCH_ID = re.compile(r"[0-9a-f]{12}")
_BOT_KEY = re.compile(rb'<meta name="arena-bot" content="(\w+)">')
_GAME_ASSET = re.compile(rb'="\.\./(assets/game-\w+\.\w+)')


@dataclass
class Links:
    replays: dict[int, str] = field(default_factory=dict)
    """The stem of each replay's files, by the match's serial number."""
    bots: dict[str, Version | None] = field(default_factory=dict)
    """Whose page each stem is, where that can be told."""
    foreign: int = 0
    """Replays of matches that this home does not have."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """The game of each stem whose rules are no longer installed."""


def bot_key(version: Version) -> str:
    """The same under any alias. It leaves the name out, or a guess at that could be checked."""
    return file_stem(f"{version.id} {version.created!r} {version.hash}")


def bot_pages(result_set: ResultSet, links: Links) -> Iterator[BotPage]:
    ranked = [result_set.versions[row.id] for row in result_set.standings]
    known = {version.id for version in links.bots.values() if version}
    new = {bot_key(version): version for version in ranked if version.id not in known}
    for stem, version in (links.bots | new).items():
        if version is None:
            yield BotPage(stem)
        elif not version.disqualified:
            yield BotPage(
                stem, bot_key(version), result_set.public_names[version.name], version.number
            )


def published_links(draft: Draft, result_set: ResultSet) -> Links:
    """Read from the earlier site's own files, so that they travel with its folder.

    Release 1.0 named a replay by a hash of its record, and a bot's page by a hash of its alias.
    """
    links, matches = Links(), result_set.home.store.matches
    versions = {(each.name, each.number): each for each in result_set.versions.values()}
    barred = {version.name for version in versions.values() if version.disqualified}
    by_stem = {
        file_stem(f"{name}@{version.number}"): version
        for version in versions.values()
        for name in (version.name, result_set.public_names[version.name])
    }
    for stem in _stems(draft.earlier, "replays"):
        match_id, labels = (stem, []) if _MATCH_ID.fullmatch(stem) else _hashed_replay(draft, stem)
        try:
            serial = matches.find(match_id)
        except (NotFound, InvalidInput):
            links.foreign += 1
            continue
        try:
            seats = result_set.record(serial)["seats"]
        except NotInstalled:
            record = unpack_record(matches.stored(serial).packed or b"")
            if barred.isdisjoint(seat["bot"] for seat in record["seats"]):
                links.unreadable[stem] = record["game"]
            continue
        links.replays[serial] = stem
        # The labels tell who had an alias that has since changed.
        for label, seat in zip(labels, seats, strict=False):
            if version := versions.get((seat["bot"], seat["version"])):
                by_stem[file_stem(label)] = version
    by_key = {bot_key(version): version for version in versions.values()}
    for stem in _stems(draft.earlier, "bots"):
        marked = _BOT_KEY.search(draft.read_earlier(f"bots/{stem}.html"))
        key = marked[1].decode() if marked else stem
        links.bots[stem] = by_key.get(key) or (None if marked else by_stem.get(stem))
    return links


def keep_unchanged(draft: Draft, stem: str) -> None:
    """A replay that cannot be made again, with its game's own scripts and style sheets."""
    page = f"replays/{stem}.html"
    assets = _GAME_ASSET.findall(draft.read_earlier(page))
    for name in (page, f"replays/{stem}.json", *map(bytes.decode, assets)):
        if data := draft.read_earlier(name):
            draft.update(name, data)


def _stems(names: Iterable[str], folder: str) -> list[str]:
    return sorted({PurePosixPath(name).stem for name in names if name.startswith(f"{folder}/")})


def _hashed_replay(draft: Draft, stem: str) -> tuple[str, list[str]]:
    """The match's id, and its seats as they were published."""
    with suppress(ValueError, LookupError, TypeError):
        record = json.loads(draft.read_earlier(f"replays/{stem}.json"))
        return str(record["id"]), [f"{seat['bot']}@{seat['version']}" for seat in record["seats"]]
    title = re.search(rb"<title>Match (\w+)", draft.read_earlier(f"replays/{stem}.html"))
    return title[1].decode() if title else stem, []
