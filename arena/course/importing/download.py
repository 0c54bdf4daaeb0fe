"""Opens a folder or a zip, recognises its layout, and sorts its files by sender.

A plain folder is a download in which no name fits a layout: each file is a sender, as yet unknown.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from arena.bots.read import Entry, read_handed_in
from arena.bots.tree import (
    DiskNode,
    Node,
    is_document,
    is_environment,
    is_litter,
    outward_link,
    real_path,
    unreadable,
)
from arena.bots.zips import zip_of_entries
from arena.course.importing.layouts import LAYOUTS, Layout, Piece, Top
from arena.course.roster import RosterRow
from arena.course.times import read_time
from arena.errors import BotRejected, InvalidInput
from arena.model.entrants import LIVE_UPLOAD, Entrant, Person
from arena.model.names import file_stem, name_key, tidy_key
from arena.model.snapshot import MANIFEST, MAX_PATH_BYTES, SCRIPT
from arena.model.versions import Version
from arena.settings import EntryRules
from arena.wording import some
from arena_protocol.text import plural, printable

PLAIN = "plain"
_REPOSITORY = "repository"
"""A kind of id. It outlasts a wrong guess at where the login starts."""
_MAX_WRAPPERS = 4
_LOST_COLON = re.compile(r"(?<=\d{4} )(\d\d?)(?=\d\d$)")  # No file's name may have one on Windows.


@dataclass
class HandIn:
    """One attempt's files."""

    pieces: list[Piece]
    notes: list[str] = field(default_factory=list)

    @property
    def entry(self) -> str:
        """What the organiser calls it."""
        return printable(self.pieces[0].item)

    @property
    def last(self) -> Piece:
        """It says when the attempt came."""
        return self.pieces[-1]

    def stems(self) -> list[str]:
        return [file_stem(each.item, is_folder=_is_folder(each.node)) for each in self.pieces]

    def read(self) -> Entry:
        first, files = self.pieces[0], dict[str, Node]()
        try:
            for piece in self.pieces:
                if (node := piece.node.follow(piece.item)) is None:
                    raise outward_link(piece.item)  # To the home or the roster.
                inside = node.children()
                own_name = (piece.file or piece.item).rpartition("/")[2]
                files |= {own_name: piece.node} if inside is None else inside
            is_own_folder = not (first.id or first.name) and _is_folder(first.node)
            return read_handed_in(files, first.item if is_own_folder else "")
        except OSError as error:
            raise unreadable(Path(first.item), error) from None


@dataclass(eq=False)
class Sender:
    """A person or a group, as one download knows them."""

    attempts: list[HandIn]
    """Oldest first."""
    people: list[Person] = field(default_factory=list)
    label: str = ""
    """The name that the download uses, which may be a group's."""
    stem: str = ""
    """Its file's name without the extension, if the download says nothing else of it."""
    lists_members: bool = False
    problem: str | None = None
    disorder: str | None = None
    """Why it is unknown which attempt is the latest."""
    bot: Version | None = None
    """The bot that its files became, if they were once imported under their own name."""


@dataclass
class Download:
    layout: str
    senders: list[Sender]
    description: str = ""
    warnings: list[str] = field(default_factory=list)
    owner: str = ""
    """Set if this is one upload from an entrant who is known."""


@contextmanager
def open_download(
    path: Path,
    rules: EntryRules,
    skip: Collection[Path],
    rows: Sequence[RosterRow],
    entrants: Sequence[Entrant],
) -> Iterator[Download]:
    """Its entries can be read until it is closed. The people help to tell where a login starts."""
    with ExitStack() as stack:
        root, is_zip = real_path(path), _is_zip(path)
        node = _open_zip(path, stack) if is_zip else _open_folder(path, skip)
        levels = [Top(path.stem if is_zip else root.name, _items(node), *_known(rows, entrants))]
        while not (download := _recognise(levels[-1], rules)) and len(levels) <= _MAX_WRAPPERS:
            if not (inner := _unwrapped(levels[-1], stack)):
                break
            levels.append(inner)
        if download is None and (rules.pattern or rules.layout not in (None, PLAIN)):
            key, held = "pattern" if rules.pattern else "layout", some(list(levels[-1].items), 3)
            raise InvalidInput(
                printable(f"Nothing in {path} fits the {key} under [entries]. It holds: {held}.")
            )
        # A folder's only folder is an entry, but a zip's is the folder that was zipped.
        yield download or Download(PLAIN, _unknown(levels[: 1 + is_zip][-1].items))


def one_upload(owner: str, path: Path, time: datetime) -> Download:
    """A script, a folder or a zip, which `owner` handed in at that time."""
    root, serial = real_path(path), int(time.timestamp() * 1_000_000)
    piece = Piece(path.name, DiskNode(root, root), serial=serial, time=time)
    return Download(LIVE_UPLOAD, [Sender([HandIn([piece])])], owner=owner)


def _known(
    rows: Sequence[RosterRow], entrants: Sequence[Entrant]
) -> tuple[dict[str, str], set[str], list[Person]]:
    def ids(person: Person, *kinds: str) -> list[str]:
        return sorted(value for kind, value in person.ids if kind in kinds)

    repositories = {
        name: login
        for each in entrants
        for person in each.members
        for name in ids(person, _REPOSITORY)
        for login in ids(person, "github")
        if name.endswith(login)
    }
    for row in filter(lambda each: each.repository, rows):
        login = "".join(ids(row.person, "github"))
        repositories[row.repository.casefold()] = row.person.team or login
    exported = (row.person for row in rows if not row.entry)
    logins = {each for person in exported for each in ids(person, "github", "login")}
    people = [row.person for row in rows] + [one for each in entrants for one in each.members]
    return repositories, logins, people


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def _open_zip(path: Path, stack: ExitStack) -> Node:
    try:
        return stack.enter_context(zip_of_entries(path))
    except BotRejected as error:
        raise InvalidInput(str(error)) from None
    except OSError as error:
        raise unreadable(path, error) from None


def _open_folder(path: Path, skip: Collection[Path]) -> Node:
    node = DiskNode(real_path(path), real_path(path), frozenset(map(real_path, skip)))
    try:
        if node.children() is None:
            raise InvalidInput(printable(f"{path} is a file, not a folder of entries or a zip."))
    except OSError as error:
        raise unreadable(path, error) from None
    return node


def _children(node: Node) -> Mapping[str, Node] | None:
    try:
        return node.children()
    except OSError:
        return {}  # Reading the entry tells why.


def _is_folder(node: Node) -> bool:
    return _children(node) is not None


def _items(folder: Node) -> dict[str, Node]:
    children = _children(folder) or {}
    return {
        name: node
        for name, node in sorted(children.items(), key=lambda item: (name_key(item[0]), item[0]))
        if not (is_litter(name) or name == "arena.toml")
        and not (isinstance(node, DiskNode) and node.path in node.skip)
        and not is_environment(list(_children(node) or ()))
    }


def _unwrapped(top: Top, stack: ExitStack) -> Top | None:
    """The inside of its only folder or zip, unless that is one bot."""
    names = [name for name in top.items if not is_document(name)]
    if len(names) != 1:
        return None
    name, node = names[0], top.items[names[0]]
    if isinstance(node, DiskNode) and _is_zip(node.path) and not node.path.is_symlink():
        with suppress(InvalidInput):
            name, node = node.path.stem, _open_zip(node.path, stack)
    items = _items(node)
    is_wrapper = items and {SCRIPT, MANIFEST}.isdisjoint(items)
    return replace(top, name=name, items=items) if is_wrapper else None


def _unknown(items: Mapping[str, Node]) -> list[Sender]:
    """A sender for each. But ann.pdf beside ann.py is no second entry."""
    sent = {name: HandIn([Piece(name, node.alone())]) for name, node in items.items()}
    stems = {name: each.stems()[0] for name, each in sent.items()}
    bots = {tidy_key(stem) for name, stem in stems.items() if not is_document(name)}
    return [
        Sender([sent[name]], stem=stem)
        for name, stem in stems.items()
        if not (is_document(name) and tidy_key(stem) in bots)
    ]


def _recognise(top: Top, rules: EntryRules) -> Download | None:
    layouts = {key: each for key, each in LAYOUTS.items() if rules.layout in (None, key)}
    if rules.pattern:
        layouts = {"pattern": Layout("your pattern", rules.pattern.pattern, "id")}
    for key, layout in layouts.items():
        pieces = list(_pieces(layout, top.items, ""))
        layout.split(pieces, top)
        matched = {piece.item.partition("/")[0] for piece in pieces}
        others = [name for name in top.items if name not in matched and not is_document(name)]
        is_chosen = rules.pattern or (rules.layout and (key != "classroom" or len(pieces) > 1))
        if pieces and (
            is_chosen or (len(matched) >= len(others) and layout.is_likely(pieces, top))
        ):
            layout.complete(pieces, top)
            others += (each.item for each in pieces if not (each.id or each.name or each.skip))
            download = _download(key, layout, [each for each in pieces if each.id or each.name])
            strays = (name for name in others if name in top.items and not is_document(name))
            download.senders += _unknown({name: top.items[name] for name in strays})
            return download
    return None


def _pieces(layout: Layout, items: Mapping[str, Node], above: str) -> Iterator[Piece]:
    for name, node in items.items():
        if len(item := above + name) > MAX_PATH_BYTES:
            continue  # No system writes such a name, and a pattern could take long over it.
        found = re.fullmatch(layout.pattern, unicodedata.normalize("NFC", item))
        if found is None:
            if item.count("/") < min(layout.pattern.count("/"), _MAX_WRAPPERS):
                yield from _pieces(layout, _items(node), f"{item}/")
            continue
        group = defaultdict(str, found.groupdict(""))
        piece = Piece(item, node.alone(), group["id"], group["name"], group["file"])
        piece.late = bool(group["late"]) if "late" in group else None
        piece.skip = bool(group["skip"])
        piece.serial = int(group["serial"]) if group["serial"] else None
        piece.attempt = int(group["attempt"][:18]) if group["attempt"].isdecimal() else 0
        if group["attempt"] and not group["attempt"].isdecimal():
            piece.disorder = printable(f"Its attempt, {group['attempt']}, is not a number.")
        if time := read_time(_LOST_COLON.sub(r"\1:", group["time"])):
            piece.time, piece.serial = time, int(time.strftime("%Y%m%d%H%M%S"))
        elif group["time"]:
            piece.disorder = printable(
                f"Its time, {group['time']}, is not like 2026-10-05-23-59-00."
            )
        yield piece


def _download(key: str, layout: Layout, pieces: list[Piece]) -> Download:
    by_sender = defaultdict(list)
    for piece in sorted(pieces, key=lambda each: each.serial or 0):
        by_sender[name_key(piece.id or piece.name)].append(piece)
    everyone = [_sender(layout, own) for own in by_sender.values()]
    senders = [each for each in everyone if each.attempts]
    senders.sort(key=lambda each: name_key(each.attempts[-1].entry))
    warnings = []
    if empty := [printable(each.label) for each in everyone if not each.attempts]:
        warnings.append(f"Only online text or a receipt, and no file, came from: {some(empty)}.")
    if any(each.is_anonymous for each in pieces):
        warnings.append(
            "This download is anonymous, and its ids hold for this assignment only. In another "
            "one, the same people would be new entrants. Keep to this assignment, or reveal the "
            f"names in {layout.title} and import that download into a new home."
        )
    what = layout.title if key == "pattern" else f"a {layout.title} download"
    who = plural(len(senders), "person or group", "people or groups")
    return Download(key, senders, f"{what}, with uploads from {who}", warnings)


def _sender(layout: Layout, pieces: list[Piece]) -> Sender:
    by_attempt, last = defaultdict(list), pieces[-1]
    for piece in sorted(pieces, key=lambda each: each.attempt):
        if not piece.skip:
            by_attempt[piece.attempt, piece.time].append(piece)
    attempts = list(map(HandIn, by_attempt.values()))
    # A report may be handed in by itself, after the bot.
    while attempts[1:] and _has_only_documents(attempts[-1]):
        attempts.pop()
    for sent in attempts:
        sent.notes += dict.fromkeys(printable(each.note) for each in sent.pieces if each.note)
        for file, count in Counter(each.file for each in sent.pieces if each.file).items():
            if count > 1:
                sent.notes.append(f"{printable(file)} came {count} times, and the latest counts.")
    if attempts and (last.serial or 0) > (attempts[-1].last.serial or 0):
        attempts[-1].notes.append("A later attempt has no bot, so this one counts.")
    if last.people:
        return Sender(attempts, list(last.people), lists_members=True)
    name = next((each.name for each in reversed(pieces) if each.name), "")
    known = {layout.id_kind: last.id, _REPOSITORY: last.repository, "file": last.other_id}
    ids = frozenset((kind, name_key(value)) for kind, value in known.items() if value)
    sender = Sender(attempts, [Person(name, ids)], name or last.id, problem=last.problem)
    doubts = [*(each.disorder for each in pieces), *map(_lack_of_order, attempts[-1:])]
    sender.disorder = next(filter(None, doubts), None)
    return sender


def _has_only_documents(sent: HandIn) -> bool:
    names = (_children(each.node) or [each.file or each.item] for each in sent.pieces)
    return all(is_document(name) or is_litter(name) for own in names for name in own)


def _lack_of_order(sent: HandIn) -> str | None:
    """Two folders are two attempts, and so are two files of one name."""
    rivals = defaultdict(list)
    for piece in sent.pieces:
        name = "" if _is_folder(piece.node) else (piece.file or piece.item).rpartition("/")[2]
        rivals[name, piece.serial].append(piece.item)
    for items in rivals.values():
        if items[1:]:
            return printable(
                f"Nothing says which of its uploads is the latest: {some(items, 5)}. Keep one. "
                "Or, in a pattern under [entries], add a group named time or attempt."
            )
    return None
