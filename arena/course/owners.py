"""Everything of one owner: their bots, uploads, refusals and matches."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from arena.bots.listing import BotRow
from arena.course.matching import label_of, letters, may_be_named
from arena.errors import InvalidInput, NotFound
from arena.model.entrants import Attempt
from arena.model.history import MatchFilter
from arena.model.live import FAILED, TURNED_AWAY, UNTRIED
from arena.model.names import name_key
from arena.model.values import Rows, Value
from arena.settings import EntryRules
from arena.store.home import Home
from arena.tournament.lateness import Deadlines
from arena.wording import some
from arena_protocol.options import suggestion
from arena_protocol.text import printable


@dataclass(frozen=True)
class UploadRow(Value):
    entry: str | None
    bot: str | None
    owner: str | None
    members: list[str]
    game: str
    status: str
    version: int | None
    hash: str | None
    reason: str | None
    match: str | None
    """Its try-out, if it failed that."""
    late: bool
    submitted: float | None
    created: float | None
    """When it was first imported, if that is known."""


def _owner_keys(home: Home, who: str) -> set[str]:
    """By owner, or by a person's id or name. A person may be in several entrants."""
    entrants, key = home.store.entrants.all(), name_key(who)
    named = [each for each in entrants if name_key(each.owner) == key]
    if named and named[0].members[1:]:
        return {key}
    everyone = {person for each in entrants for person in each.members}
    people = (
        set(named[0].members if named else ())
        or {each for each in everyone if any(value == key for _, value in each.ids)}
        or {each for each in everyone if may_be_named(each, who.replace(",", " "))}
    )
    found = [each for each in entrants if not people.isdisjoint(each.members)]
    found = found or [
        each for each in entrants if letters(who) and letters(each.name) == letters(who)
    ]
    if len(people) > 1:
        owners = some([f'"{each.owner}"' for each in found])
        raise InvalidInput(printable(f"{who} may be any of {owners}. Give one of those, or an id."))
    if not found:
        known = [name for each in entrants for name in (each.owner, each.name)]
        hint = suggestion(who, known) or " `arena uploads` lists the owners."
        raise NotFound(printable(f"No owner has the name, id or email {who!r}.{hint}"))
    return {name_key(each.owner) for each in found}


def bots_of(home: Home, rows: Rows[BotRow], who: str) -> Rows[BotRow]:
    owners = _owner_keys(home, who)
    return Rows(row for row in rows if name_key(row.owner or "") in owners)


def matches_of(home: Home, which: MatchFilter, who: str) -> MatchFilter:
    owners = _owner_keys(home, who)
    ids = [each.id for each in home.store.bots.versions() if name_key(each.owner or "") in owners]
    return replace(which, versions=[id for id in ids if id in (which.versions or ids)])


def list_uploads(
    home: Home, rules: EntryRules, who: str | None, game: str | None
) -> Rows[UploadRow]:
    """Oldest first, and then the people who have sent nothing."""
    store, game = home.store, home.game_name(game)
    versions = store.bots.versions()
    numbers = {each.id: each.number for each in versions}
    owner_of = {name_key(each.name): each.owner for each in versions}
    members = {
        name_key(each.owner): [person.name or label_of(person) for person in each.members]
        for each in store.entrants.all()
    }
    attempts, deadlines = store.entrants.attempts(game), Deadlines(store, rules)
    logged = {(each.game, name_key(each.bot)) for each in attempts}

    def row(each: Attempt, status: str) -> UploadRow:
        owner = (each.version_id and owner_of.get(name_key(each.bot))) or each.owner
        return UploadRow._of(
            each,
            entry=each.entry or None,
            bot=each.bot or None,
            owner=owner,
            members=members.get(name_key(owner or ""), []),
            status=status,
            version=numbers.get(each.version_id or 0),
            reason=each.reason or None,
            late=each.late or deadlines.is_late(owner, each.submitted, False),
            created=each.created or None,
        )

    rows = [row(each, each.status) for each in attempts]
    # What was sent to a live contest, and came to no verdict there, is not in that log.
    judged = {(name_key(each.owner or ""), each.submitted) for each in attempts}
    for sent in store.live.with_any_status((UNTRIED, TURNED_AWAY, FAILED), -1):
        time = datetime.fromtimestamp(sent.received, UTC).timestamp()
        if game in (None, sent.game) and (sent.key, time) not in judged:
            about = Attempt(sent.game or "", "", sent.owner, sent.file, None, "refused")
            about = replace(about, reason=sent.reason or "", submitted=time, created=time)
            rows.append(row(about, sent.status))
    rows.sort(key=lambda each: each.created or 0)
    for each_game in [game] if game else store.bots.imported_games():
        for last in store.bots.uploads(each_game):
            if (each_game, name_key(last.name)) not in logged:
                version = last.version_id if last.status == "enrolled" else None
                facts = each_game, last.name, last.owner, "", last.hash
                rows.append(row(Attempt(*facts, "refused", last.reason, version), last.status))
    owners = None if who is None else _owner_keys(home, who)
    return Rows(each for each in rows if owners is None or name_key(each.owner or "") in owners)
