"""Names that were read in the wrong code page, as when Żak became ¯ak.

No code page is guessed. But two names that are the same bytes in two code pages are one name.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from arena.course.roster import RosterRow
from arena.errors import InvalidInput
from arena.model.entrants import Entrant, Person
from arena.model.names import name_key
from arena.store.home import Store
from arena.wording import some
from arena_protocol.text import printable

_CODE_PAGES = [*(f"cp{n}" for n in (*range(1250, 1259), 874, 932, 936, 949, 950)), "iso8859-2"]


def refuse_wrong_encoding(rows: Sequence[RosterRow], senders: Iterable[Person]) -> None:
    """A download's names are right, and may show that the roster's are not."""
    by_name = {row.person.name: row for row in rows}
    for right, (wrong, codec) in _twins((each.name for each in senders), by_name).items():
        raise InvalidInput(
            printable(
                f'{by_name[wrong].where} reads "{wrong}", but the download has "{right}". So the '
                f"encoding is wrong. Try --encoding {codec}."
            )
        )


def respell(store: Store, rows: Sequence[RosterRow]) -> list[str]:
    """People, teams and owners get the roster's spelling. Returns warnings. Call it in a write."""
    entrants = store.entrants.all()
    people = [person for each in entrants for person in each.members]
    stored = [text for each in people if each.on_roster for text in (each.name, each.team)]
    stored += (each.owner for each in entrants if each.members[0].on_roster)
    listed = [text for row in rows for text in (row.person.name, row.person.team, row.owner)]
    names = {old: new for old, (new, _) in _twins(stored, listed).items()}
    # Zoë and Zoė may be two people.
    ids = {row.person.name: row.person.ids for row in rows}
    for person in people:
        theirs = ids.get(names.get(person.name, ""), frozenset())
        if dict(theirs).keys() & dict(person.ids).keys() and not theirs & person.ids:
            del names[person.name]
    if not names:
        return []

    def mend(each: Entrant) -> Entrant:
        owner, name = names.get(each.owner, each.owner), names.get(each.name, each.name)
        members = []
        for one in each.members:
            new, team = names.get(one.name, one.name), names.get(one.team, one.team)
            owner, name = owner.replace(one.name, new), name.replace(one.name, new)
            members.append(replace(one, name=new, team=team))
        return replace(each, owner=owner, name=name, members=tuple(members))

    taken = {name_key(each.owner) for each in entrants}
    strangers = {each.name for each in people if not each.on_roster}
    senders = {each.owner for each in store.bots.versions()}
    senders |= {each.owner for each in store.entrants.attempts()}
    kept, renamed = [], []
    for old, new in zip(entrants, map(mend, entrants), strict=True):
        if new.owner != old.owner and new.name in strangers and old.owner not in senders:
            store.entrants.rename(old.owner, None)  # Their upload came under the right name.
            continue
        if name_key(new.owner) in taken:
            new = replace(new, owner=old.owner)
        else:
            taken.add(name_key(new.owner))
            store.entrants.rename(old.owner, new.owner)
            renamed.append(f"{old.owner} is now {new.owner}")
        kept.append(new)
    store.entrants.save(kept)
    warning = (
        f"This roster's encoding is not the last one's, so {some(renamed, 5)}. If that is wrong, "
        "give it again with the right --encoding."
    )
    return [printable(warning)] if renamed else []


def _twins(names: Iterable[str], others: Iterable[str]) -> dict[str, tuple[str, str]]:
    """For each name that `others` lacks: its twin among them, and the name's own code page."""
    names, others = ({text for text in each if not text.isascii()} for each in (names, others))
    if not (lacking := sorted(names - others)):
        return {}
    by_bytes = {data: text for text in sorted(others) for data in _encodings(text)}
    return {
        name: (by_bytes[data], codec)
        for name in lacking
        for data, codec in _encodings(name).items()
        if data in by_bytes
    }


def _encodings(text: str) -> dict[bytes, str]:
    found: dict[bytes, str] = {}
    for codec in _CODE_PAGES:
        with suppress(UnicodeError):
            found.setdefault(text.encode(codec), codec)
    return found
