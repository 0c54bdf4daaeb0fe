"""Opens a download, recognises its layout, and sorts its files by sender."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from arena.bots.intake.advice import is_document
from arena.bots.intake.archive import zip_of_entries
from arena.bots.intake.disk import DiskNode, readable, real_path
from arena.bots.intake.handed_in import holds_only_zips, read_handed_in
from arena.bots.intake.reading import Entry, list_entries, read_entry, unreadable
from arena.bots.intake.tree import Node, is_environment, is_litter, list_tree
from arena.course.importing.download.layouts import LAYOUTS, Layout
from arena.course.importing.download.parts import (
    DIRECT,
    REPOSITORY,
    Download,
    HandIn,
    Piece,
    Sender,
    Top,
    read_time,
)
from arena.errors import BotRejected, InvalidInput
from arena.model.entrants import Person
from arena.model.entry_rules import EntryRules
from arena.model.manifest import MANIFEST
from arena.model.names import file_stem, name_key
from arena.model.snapshot import SCRIPT
from arena.wording import some
from arena_protocol.text import plural, printable

_MAX_WRAPPERS = 4


@contextmanager
def open_download(
    path: Path, rules: EntryRules, skip: Collection[Path], known: Top
) -> Iterator[Download]:
    """`known` has what the roster says of repositories. Entries can be read until it is closed."""
    with ExitStack() as stack:
        root, skipped = real_path(path), frozenset(map(real_path, skip))
        if is_zip := _is_zip(path):
            top = replace(known, name=path.stem, items=_items(_open_zip(path, stack)))
        else:
            paths = {each.name: each for each in list_entries(path)}
            paths = {name: each for name, each in paths.items() if root / name not in skipped}
            items = {readable(name): DiskNode(root / name, root, skipped) for name in paths}
            top = replace(known, name=root.name, items=items)
        levels = [top]
        while not (download := _recognise(levels[-1], rules)) and len(levels) <= _MAX_WRAPPERS:
            if not (inner := _unwrapped(levels[-1], stack)):
                break
            levels.append(inner)
        if download is None and (rules.pattern or rules.layout not in (None, "plain")):
            key, held = "pattern" if rules.pattern else "layout", some(list(levels[-1].items), 3)
            raise InvalidInput(
                printable(f"Nothing in {path} fits the {key} under [entries]. It holds: {held}.")
            )
        if download is None and is_zip:
            loose = [_loose(*item) for item in levels[:2][-1].items.items()]
            download = Download("plain", "a plain zip of entries", [], loose)
        elif download is None:
            loose = [_on_disk(each, path, skipped) for each in paths.values()]
            download = Download("plain", "a plain folder of entries", [], loose)
        yield download


def one_upload(owner: str, path: Path, time: datetime) -> Download:
    """A script, a folder or a zip, which `owner` handed in at that time."""
    sent = replace(_on_disk(path, path.parent, frozenset()), time=time)
    sent.serial = int(time.timestamp() * 1_000_000)
    return Download(DIRECT, "one upload", [Sender("", [], [sent])], [], owner=owner)


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def _open_zip(path: Path, stack: ExitStack) -> Node:
    try:
        return stack.enter_context(zip_of_entries(path))
    except BotRejected as error:
        raise InvalidInput(str(error)) from None
    except OSError as error:
        raise unreadable(path, error) from None


def _children(node: Node) -> Mapping[str, Node] | None:
    try:
        return node.children()
    except OSError:
        return {}  # Reading the entry tells why.


def _items(folder: Node) -> dict[str, Node]:
    return {
        name: node
        for name, node in sorted((_children(folder) or {}).items(), key=lambda x: name_key(x[0]))
        if not is_litter(name)
        and name != "arena.toml"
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


def _recognise(top: Top, rules: EntryRules) -> Download | None:
    if rules.pattern:
        layouts = {"pattern": Layout("your pattern", rules.pattern.pattern, "id")}
    else:
        layouts = {key: each for key, each in LAYOUTS.items() if rules.layout in (None, key)}
    for key, layout in layouts.items():
        pieces = list(_pieces(layout, top.items, ""))
        matched = {piece.item.partition("/")[0] for piece in pieces}
        others = [name for name in top.items if name not in matched and not is_document(name)]
        is_chosen = rules.pattern or (rules.layout and (key != "classroom" or len(pieces) > 1))
        if pieces and (
            is_chosen or (len(matched) >= len(others) and layout.is_likely(pieces, top))
        ):
            layout.complete(pieces, top)
            others += (each.item for each in pieces if not (each.id or each.name or each.skip))
            loose = [_loose(name, top.items[name]) for name in others if not is_document(name)]
            return _download(key, layout, [each for each in pieces if each.id or each.name], loose)
    return None


def _pieces(layout: Layout, items: Mapping[str, Node], above: str) -> Iterator[Piece]:
    for name, node in items.items():
        item = above + name
        found = re.fullmatch(layout.pattern, unicodedata.normalize("NFC", item))
        if found is None:
            if item.count("/") < min(layout.pattern.count("/"), _MAX_WRAPPERS):
                yield from _pieces(layout, _items(node), f"{item}/")
            continue
        group = defaultdict(str, found.groupdict(""))
        piece = Piece(item, node.alone(), group["id"], group["name"], group["file"])
        piece.late, piece.skip = bool(group["late"]), bool(group["skip"])
        piece.serial = int(group["serial"]) if group["serial"] else None
        piece.attempt = int(group["attempt"][:18]) if group["attempt"].isdecimal() else 0
        if time := read_time(group["time"]):
            piece.time, piece.serial = time, int(time.strftime("%Y%m%d%H%M%S"))
        elif group["time"]:
            piece.problem = (
                f"Its time, {printable(group['time'])}, is not like 2026-10-05-23-59-00."
            )
        yield piece


def _download(key: str, layout: Layout, pieces: list[Piece], loose: list[HandIn]) -> Download:
    by_sender = defaultdict(list)
    for piece in sorted(pieces, key=lambda each: each.serial or 0):
        by_sender[name_key(piece.id or piece.name)].append(piece)
    everyone = [_sender(layout, own) for own in by_sender.values()]
    senders = [each for each in everyone if each.attempts]
    senders.sort(key=lambda each: name_key(each.attempts[-1].items[0]))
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
    description = (
        f"{what}, with uploads from {plural(len(senders), 'person or group', 'people or groups')}"
    )
    return Download(key, description, senders, loose, warnings)


def _sender(layout: Layout, pieces: list[Piece]) -> Sender:
    last = pieces[-1]
    name = next((each.name for each in reversed(pieces) if each.name), "")
    known = {layout.id_kind: last.id, REPOSITORY: last.repository}
    ids = frozenset((kind, name_key(value)) for kind, value in known.items() if value)
    attempts = defaultdict(list)
    for piece in sorted(pieces, key=lambda each: each.attempt):
        if not piece.skip:
            attempts[piece.attempt, piece.time].append(piece)
    handed_in = [_hand_in(layout, each) for each in attempts.values()]
    if handed_in and last.skip and (last.serial or 0) > (handed_in[-1].serial or 0):
        handed_in[-1].notes.append("A later attempt has no file, so this one counts.")
    people = list(last.people) or [Person(name, ids)]
    label = "" if last.people else name or last.id
    return Sender(label, people, handed_in, bool(last.people), last.problem)


def _hand_in(layout: Layout, pieces: list[Piece]) -> HandIn:
    names = [each.item for each in pieces]
    stems = [file_stem(each.item, is_folder=_children(each.node) is not None) for each in pieces]
    last, files = pieces[-1], Counter(each.file for each in pieces if each.file)
    late = last.late if layout.tells_lateness else None
    notes = [
        f"{printable(name)} came {count} times, and the latest counts."
        for name, count in files.items()
        if count > 1
    ]
    return HandIn(names, partial(_read_pieces, pieces), stems, last.serial, last.time, late, notes)


def _read_pieces(pieces: list[Piece], name: str = "") -> Entry:
    try:
        files: dict[str, Node] = {}
        for piece in pieces:
            node = piece.node.follow(piece.item)
            inside = node.children() if node else {}
            own_name = (piece.file or piece.item).rpartition("/")[2]
            files |= {own_name: piece.node} if inside is None else inside
        return read_handed_in(files, name)
    except OSError as error:
        raise unreadable(Path(pieces[0].item), error) from None


def _loose(name: str, node: Node) -> HandIn:
    is_folder = _children(node) is not None
    read = partial(_read_pieces, [Piece(name, node.alone())], name * is_folder)
    return HandIn([name], read, [file_stem(name, is_folder=is_folder)])


def _on_disk(path: Path, folder: Path, skip: frozenset[Path]) -> HandIn:
    def read() -> Entry:
        try:
            return read_entry(path, skip=list(skip), within=folder)
        except BotRejected:
            inside = _children(DiskNode(real_path(folder) / path.name, real_path(path), skip))
            if not (inside and holds_only_zips(list_tree(inside))):
                raise
        return read_handed_in(inside)

    return HandIn([path.name], read, [file_stem(path.name, is_folder=os.path.isdir(path))])
