"""`invite` gives each entrant a private link. Its token, or a cookie, then tells who calls."""

import csv
import os
import secrets
from collections.abc import Container, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Literal, TextIO
from urllib.parse import urlsplit

from arena.course.importing.people import add_roster
from arena.course.matching import label_of
from arena.course.roster import RosterRow
from arena.course.roster_times import own_deadlines, read_timed_roster
from arena.errors import InvalidInput, NotFound, UsageError
from arena.live.contest import ORGANISER, Caller, NotSignedIn, bot_of
from arena.model.aliases import new_alias, spellings
from arena.model.entrants import MAX_OWNER_LENGTH, Entrant, Person
from arena.model.live import DEFAULT_HOST, DEFAULT_PORT
from arena.model.names import MAX_NAME_LENGTH, name_key
from arena.model.values import Detailed, Rows, Value
from arena.model.versions import Upload
from arena.settings import check_url
from arena.store.home import Home, Store
from arena.store.live import Live
from arena.tournament.lateness import Deadlines
from arena.wording import some
from arena.workspace import Workspace
from arena_protocol.text import printable, spreadsheet_cell

_USUAL_ADDRESS = f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"


@dataclass(frozen=True)
class Invite(Value, Detailed[str]):
    """Its detail is the link."""

    owner: str | None
    """None for the organiser."""
    token: str


def invite(
    space: Workspace,
    owners: Sequence[str],
    roster: Path | None,
    file: Path | None,
    url: str | None,
    *,
    organiser: bool,
    encoding: str | None = None,
) -> Rows[Invite]:
    if organiser and (owners or roster or file):
        raise UsageError("--organiser makes your own link alone. Invite entrants without it.")
    settings, remark = space.settings, space.progress.remark
    address = check_url(url) if url else settings.serve.url
    rows = read_timed_roster(roster, settings.entries, encoding) if roster else []
    game = space.config().game_name
    home, notes = space.ensure_home(), list[str]()
    store, served = home.store, local_address(home)
    base = address or served or _USUAL_ADDRESS

    def issue(entrant: Entrant | None) -> Invite:
        token = _new_token(store.live, name_key(entrant.owner) if entrant else ORGANISER)
        # A browser does not send what follows the #, so no proxy can log it.
        link = f"{base}/join#{token}"
        return Invite(entrant.owner if entrant else None, token)._with(link)

    # A token cannot be shown again, so no old one is revoked unless the new ones were written.
    with ExitStack() as undo:
        with store.live.writing():
            chosen = [] if organiser else _choose(store, game, owners, rows, notes)
            invites = Rows(map(issue, [None] if organiser else chosen))
            if file and invites:
                with _create(file) as opened:
                    undo.callback(file.unlink)
                    _write_csv(opened, chosen, invites)
        undo.pop_all()
    notes += own_deadlines(store, Deadlines(store, settings.entries)) if rows else ()
    if invites and not address:
        if not served:
            note_address(home, base)
        notes.append(_reach_of(base))
    for note in notes:
        remark(note)
    return invites


def _address_file(home: Home) -> Path:
    return home.path / "serve-queue" / "address"


def local_address(home: Home) -> str | None:
    """Where the server listens or last did. Before its first start, what the links said."""
    with suppress(FileNotFoundError):
        return _address_file(home).read_text()
    return None


def note_address(home: Home, address: str) -> str | None:
    """Returns the one that links had until now, if that was another."""
    # A server that listens on every address has none that a link could name.
    address = address.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
    was, file = local_address(home), _address_file(home)
    file.parent.mkdir(exist_ok=True)
    file.write_text(address)
    return None if was == address else was


def _reach_of(address: str) -> str:
    parts = urlsplit(address)
    if parts.hostname not in (DEFAULT_HOST, "::1"):
        return f"These links name {address}, which has no TLS. For another, set url under [serve]."
    return (
        f"These links work on this machine only, while `arena serve` has port {parts.port}. "
        "For others, set url under [serve]."
    )


def _choose(
    store: Store, game: str, owners: Sequence[str], rows: Sequence[RosterRow], notes: list[str]
) -> list[Entrant]:
    wishes, warnings = add_roster(store, game, rows) if rows else ({}, [])
    notes += (f"Warning: {warning}" for warning in warnings)
    entrants, invited = store.entrants.all(), store.live.invited()
    keys = [_key_of(who, entrants, notes) for who in owners]
    if not owners:
        listed = [each for each in entrants if any(one.on_roster for one in each.members)]
        if not entrants:
            raise NotFound("Nobody is known yet. Name the entrants, or give --roster FILE.")
        keys = [key for each in listed or entrants if (key := name_key(each.owner)) not in invited]
    if replaced := [each.owner for each in entrants if name_key(each.owner) in invited & {*keys}]:
        notes.append(f"The earlier link no longer works for {some(replaced)}.")
    store.entrants.save(entrants)
    by_key = {name_key(each.owner): each for each in entrants}
    chosen = {key: replace(by_key[key], alias=by_key[key].alias or wishes.get(key)) for key in keys}
    named = _with_aliases(store, game, chosen)
    _expect_uploads(store, game, named, by_key)
    _free_names(store, game, [each for each in named if name_key(each.owner) not in invited], notes)
    return named


def _real_names(entrant: Entrant) -> set[str]:
    names = entrant.owner, entrant.name, *(each.name for each in entrant.members)
    return {spelling for name in names if name for spelling in spellings(name)}


def _free_names(store: Store, game: str, joining: Sequence[Entrant], notes: list[str]) -> None:
    """An entrant may have chosen a rival's name as their alias, before that rival was known."""
    names = {name for each in joining for name in _real_names(each)}
    bots, wishes, invited = store.live.bots(), store.live.wished_aliases(), store.live.invited()
    taken = set(map(name_key, (*wishes.values(), *(each.public_name for each in bots.values()))))
    for each in store.entrants.all():
        key = name_key(each.owner)
        own = spellings(each.alias) if each.alias and key in invited else set()
        if own & names and not own & _real_names(each):
            alias = new_alias(taken, " ".join([each.owner, *map(label_of, each.members)]))
            taken.add(name_key(alias))
            store.live.wish_alias(key, alias)
            if bot := bot_of(key, bots, store.entrants.sources(), store.live.enrolments_of(game)):
                store.bots.relabel({bot.name: (bot.owner, alias)})
            notes.append(
                f"The alias of {each.owner} is now {alias}: {each.alias} is a new entrant's name."
            )


def _expect_uploads(
    store: Store, game: str, invited: Sequence[Entrant], known: Container[str]
) -> None:
    """So that a report has a row for one who never uploads. A roster may have merged others."""
    uploads = [
        each
        for each in store.bots.uploads(game)
        if each.status != "missing" or not each.owner or name_key(each.owner) in known
    ]
    owners = [each.owner for each in uploads]
    owners += (each.version.owner for each in store.bots.enrolments(game))
    listed = {name_key(owner or "") for owner in owners}
    uploads += (
        Upload("", "", each.owner, each.alias, "missing", "", None, None)
        for each in invited
        if name_key(each.owner) not in listed
    )
    store.bots.set_uploads(game, uploads)


def _key_of(who: str, entrants: list[Entrant], notes: list[str]) -> str:
    """By owner, or by a member's whole name or id. Anyone else is added to `entrants`."""
    key = name_key(who)
    if not (key and who.isprintable() and len(who) <= MAX_OWNER_LENGTH):
        raise InvalidInput(
            f'"{printable(who):.60}" cannot be an owner, which is 1 to {MAX_OWNER_LENGTH} '
            "printable characters."
        )
    found = [each for each in entrants if name_key(each.owner) == key] or [
        each
        for each in entrants
        if any(key in (name_key(one.name), *(id for _, id in one.ids)) for one in each.members)
    ]
    if found[1:]:
        owners = some([f'"{each.owner}"' for each in found])
        raise InvalidInput(f"{who} may be any of {owners}. Give one of those.")
    if found:
        return name_key(found[0].owner)
    if any(one.on_roster for each in entrants for one in each.members):
        notes.append(f"Warning: {who} is not on the roster, and is invited as a new entrant.")
    entrants.append(Entrant(who.strip(), (Person(who.strip()),), who.strip()))
    return key


def _with_aliases(store: Store, game: str, chosen: dict[str, Entrant]) -> list[Entrant]:
    """Each gets a public name now, so that two first uploads cannot draw the same one."""
    bots, sources = store.live.bots(), store.entrants.sources()
    enrolled = store.live.enrolments_of(game)
    wishes = store.live.wished_aliases()
    taken = {name_key(each.public_name) for each in bots.values()}
    taken |= {name_key(alias) for key, alias in wishes.items() if key not in chosen}
    named = []
    for key, entrant in chosen.items():
        bot = bot_of(key, bots, sources, enrolled)
        alias = bot.alias if bot else None
        if not alias:
            alias = (entrant.alias or "")[:MAX_NAME_LENGTH].rstrip()
            if not alias or name_key(alias) in taken:
                private = " ".join([entrant.owner, *map(label_of, entrant.members)])
                alias = new_alias(taken, private)
            if bot:
                store.bots.relabel({bot.name: (bot.owner, alias)})
        taken.add(name_key(alias))
        store.live.wish_alias(key, alias)
        named.append(replace(entrant, alias=alias))
    return named


def _create(file: Path) -> TextIO:
    try:
        descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise InvalidInput(
            f"{file} exists, and may hold links that cannot be shown again. Choose another name."
        ) from None
    return open(descriptor, "w", encoding="utf-8-sig", newline="")


def _write_csv(file: TextIO, entrants: Sequence[Entrant], invites: Sequence[Invite]) -> None:
    """A row for each person, so that every member of a team gets its link."""
    writer = csv.writer(file)
    writer.writerow(["owner", "name", "email", "alias", "link", "token"])
    for entrant, each in zip(entrants, invites, strict=True):
        for person in entrant.members:
            email = min((value for kind, value in person.ids if kind == "email"), default="")
            cells = entrant.owner, person.name, email, entrant.alias or ""
            writer.writerow([*map(spreadsheet_cell, cells), each.detail, each.token])


def _hash(purpose: str, secret: str) -> str:
    """Secrets are long and random, so a plain hash protects them."""
    return sha256(f"{purpose} {secret}".encode(errors="replace")).hexdigest()


def _new_token(live: Live, key: str) -> str:
    """A new token. The holder's earlier one stops working, and so do the cookies made from it."""
    token = secrets.token_hex(20)
    live.invite(key, _hash("stored", token), _hash("stored", cookie_for(token)))
    return token


def cookie_for(token: str) -> str:
    return _hash("cookie", token)


def form_key(cookie: str) -> str:
    """What a form must send along. Another site cannot know it."""
    return _hash("form", cookie)


def by_token(live: Live, token: str) -> Caller:
    if caller := _holder(live, "token_hash", token):
        return caller
    raise NotSignedIn(
        "This token is not valid. It may be cut short, or a newer link may have replaced it. "
        "Ask the organiser for a new link."
    )


def by_cookie(live: Live, cookie: str) -> Caller | None:
    return _holder(live, "cookie_hash", cookie)


def _holder(live: Live, column: Literal["token_hash", "cookie_hash"], secret: str) -> Caller | None:
    key, owner, name, alias = live.holder(column, _hash("stored", secret)) or (None,) * 4
    if key == ORGANISER:
        return Caller(ORGANISER)
    # An import may have merged an entrant who had sent nothing into a team.
    return Caller(key, owner, name or owner, alias or "") if key and owner else None
