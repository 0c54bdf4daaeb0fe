"""The parts of a download, before anyone is recognised or any entry is read."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from arena.bots.intake.reading import Entry
from arena.bots.intake.tree import Node
from arena.model.entrants import Person

REPOSITORY = "repository"
"""A kind of id. It outlasts a wrong guess at where the login starts."""
DIRECT = "direct"
"""The layout of an upload that came by itself."""

_STAMP = re.compile(r"(\d{4})\D?(\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)")
_MOODLE_TIMES = ("%A, %d %B %Y, %I:%M %p", "%A, %B %d, %Y, %I:%M %p", "%A, %d %B %Y, %H:%M")


@dataclass(frozen=True)
class Top:
    """The folder in which the uploads lie side by side."""

    name: str
    items: Mapping[str, Node]
    repositories: Mapping[str, str]
    """The login or team of each repository that the roster names, or that came before."""
    logins: frozenset[str]
    """Those on the roster."""


@dataclass
class Piece:
    """One file or folder of a download, with what its name says."""

    item: str
    node: Node
    id: str = ""
    name: str = ""
    file: str = ""
    """As its sender called it. Empty for a folder of files."""
    attempt: int = 0
    serial: int | None = None
    """Higher for whatever the system received later, in any assignment."""
    time: datetime | None = None
    late: bool = False
    skip: bool = False
    """A receipt, or online text."""
    is_anonymous: bool = False
    repository: str = ""
    people: Sequence[Person] = ()
    problem: str | None = None


@dataclass
class HandIn:
    """One attempt's files."""

    items: list[str]
    """Their names in the download."""
    read: Callable[[], Entry]
    stems: list[str]
    """Those names without an extension."""
    serial: int | None = None
    time: datetime | None = None
    late: bool | None = None
    """None if the system does not say."""
    notes: list[str] = field(default_factory=list)


@dataclass
class Sender:
    """A person or a group, as one download knows them."""

    label: str
    """The name that the download uses, which may be a group's."""
    people: list[Person]
    attempts: list[HandIn]
    """Oldest first."""
    lists_members: bool = False
    problem: str | None = None
    is_copy: bool = False
    """Whether every member of its group has the same files."""


@dataclass
class Download:
    layout: str
    description: str
    senders: list[Sender]
    loose: list[HandIn]
    """Known by their file's name alone."""
    warnings: list[str] = field(default_factory=list)
    owner: str = ""
    """Set if this is one upload from an entrant who is known."""


def read_time(text: str) -> datetime | None:
    """Only forms in which the day cannot be taken for the month."""
    with suppress(ValueError):
        if stamp := _STAMP.fullmatch(text):
            return datetime.fromisoformat("{}-{}-{} {}:{}:{}".format(*stamp.groups()))
        if ":" in text:
            return datetime.fromisoformat(re.sub(r" (?=[-+Z])", "", text.replace("UTC", "Z")))
    for form in _MOODLE_TIMES:
        with suppress(ValueError):
            return datetime.strptime(text, form)
    return None
