"""Who took part in a tournament, as things stood when it began."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from arena.model.entrants import Person
from arena.model.names import name_key

Part = Literal["entered", "not entered", "refused", "untried", "missing"]


@dataclass(frozen=True)
class Participant:
    """A version that was entered, or someone who had none. Nothing that happens later alters it."""

    name: str
    """The bot's. Empty for someone on the roster who has no entry."""
    owner: str | None
    alias: str | None
    members: tuple[Person, ...]
    status: Part
    version_id: int | None = None
    hash: str | None = None
    """Of the version, or else of the upload that was refused."""
    reason: str = ""
    """Why there is no version, or why it is not the latest upload."""
    sample: bool = False
    retired: bool = False
    submitted: float | None = None
    """When it was handed in, if that is known."""
    deadline: float | None = None
    """The one that applied to this entrant."""
    late: bool = False
    """This version came after the deadline, and counts."""
    late_left_out: bool = False
    """The latest upload came after the deadline, and was left out."""


def amended(earlier: Sequence[Participant], later: Sequence[Participant]) -> list[Participant]:
    """A version that was entered stays, unless `later` has it too. Other rows give way."""
    again = {each.version_id for each in later if each.status == "entered"}
    names = {name_key(each.name) for each in later if each.name}
    owners = {name_key(each.owner) for each in later if each.owner}

    def stays(each: Participant) -> bool:
        if each.status == "entered":
            return each.version_id not in again
        is_found = each.status == "missing" and name_key(each.owner or "") in owners
        return not is_found and name_key(each.name) not in names

    kept = list(filter(stays, earlier))
    playing = {each.name for each in kept if each.status == "entered"}
    kept += (each for each in later if each.status == "entered" or each.name not in playing)
    # One person may be in two rows, and have gained an id or a new spelling in between.
    latest = {person.number: person for each in later for person in each.members if person.number}

    def same(old: Person) -> Person:
        new = latest.get(old.number or 0, old)
        return new if new.name == old.name or new.ids & old.ids else old

    return [replace(each, members=tuple(map(same, each.members))) for each in kept]
