"""Reads an upload, which is a script, a folder or a zip. Writes nothing and runs nothing."""

import posixpath
import shlex
import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from arena.bots.manifest import is_manifest, script_line
from arena.bots.project import Project
from arena.bots.start import Layout, NoStart
from arena.bots.tree import (
    DiskNode,
    Listing,
    Node,
    Tree,
    advice_on,
    check_limits,
    is_document,
    is_script,
    readable,
    real_path,
    unreadable,
)
from arena.bots.zips import check_zip_size, damage_refused, read_zip
from arena.errors import BotRejected
from arena.model.snapshot import MANIFEST, Snapshot, plain_path
from arena.sandbox.compilers import COMPILERS
from arena.wording import some
from arena_protocol.text import printable

MAX_ZIPS = 10


@dataclass(frozen=True)
class Entry:
    """A snapshot, and what is known of the upload that it came from."""

    snapshot: Snapshot
    choice: str = ""
    """Why it starts where it does, as the end of a sentence. Empty if there was no other way."""
    skipped: Sequence[str] = ()
    """The files and whole folders that were left out, as paths within what was sent."""
    excluded: Sequence[str] = ()
    """Those among them that a bot.toml names."""
    warnings: Sequence[str] = ()
    root: Path | None = None
    """The folder on the user's disk that is the snapshot's top."""
    alone: Path | None = None
    """The path of a script that was sent by itself."""

    @property
    def start(self) -> str:
        """What its author is told of how it starts."""
        start = self.snapshot.start
        cwd, package = start.startup.cwd, start.startup.package
        if start.lang:
            how = f"{COMPILERS[start.lang].title} from {start.main}{self.choice and ', '}"
            unused = Project(self.snapshot.files).unused(start)
            return printable(
                f"It is built as {how}{self.choice}."
                + (unused and f" {unused}")
                + (cwd and f" It runs in {cwd}/.")
            )
        is_script_alone = start.script and not start.command[2:]
        how = f"at {start.script}" if is_script_alone else f"with `{shlex.join(start.command)}`"
        sentences = [f"It starts {how}{self.choice and ', '}{self.choice}."]
        if cwd or "/" in start.script or start.startup.import_first[1:]:
            path = dict.fromkeys(start.startup.import_first + start.startup.import_last)
            folders = ", ".join(f"{each or '.'}/" for each in path)
            module = package and f" as a module of {package}"
            imports = folders and f", and imports from {folders}"
            sentences.append(f"It runs in {cwd or '.'}/{module}{imports}.")
        return printable(" ".join(sentences))


def read_entry(path: Path, *, entry: str | None = None, skip: Sequence[Path] = ()) -> Entry:
    """The bot at `path`, without the `skip` paths. A path to a bot.toml stands for its folder."""
    try:
        status, name = path.stat(), printable(path.name)
        is_folder = stat.S_ISDIR(status.st_mode)
        if is_folder or is_manifest(path.name):
            root = real_path(path if is_folder else path.parent)
            node = DiskNode(root, root, frozenset(map(real_path, skip)))
            tree = Listing(node.children() or {}, node.identity).read()
            return _entry(tree, readable(root.name), entry, root)
        if not stat.S_ISREG(status.st_mode):
            raise BotRejected(f"{name} is a device, a pipe or a socket, not a file.")
        node = DiskNode(real_path(path), real_path(path.parent))
        if _is_zip(path.name, node):
            return _entry(read_zip(path, path.name), readable(path.stem), entry)
        if entry is not None and posixpath.basename(plain_path(entry)) != path.name:
            raise BotRejected(f"{name} is one script. --entry is for a folder or a zip.")
        return replace(_script(readable(path.name), node), root=node.root, alone=path)
    except OSError as error:
        raise unreadable(path, error) from None


def read_handed_in(children: Mapping[str, Node], name: str = "") -> Entry:
    """One entrant's files in a download. Beside a script, a zip is data. Otherwise it is opened."""
    with damage_refused("The download's copy of this entry", "Download it again."):
        is_alone = not name and len(children) == 1
        if is_alone and is_manifest(*children):
            raise BotRejected(
                f"{MANIFEST} alone is not a bot. Send its whole folder, or a zip of it."
            )
        listing = Listing(children)
        is_alone &= listing.files.keys() == children.keys()
        zips = [
            path
            for path, node in listing.files.items()
            if (_is_zip(path, node) if is_alone else path.lower().endswith(".zip"))
        ]
        if zips and not any(
            is_script(path) or is_manifest(path) for path in listing.files if path not in zips
        ):
            return _entry(_unzipped(listing, zips), name if zips[1:] else Path(zips[0]).stem)
        if is_alone:
            return _script(*listing.files.popitem())
        tree = listing.read()
    return _entry(tree, name)


def read_files(files: Mapping[str, bytes], entry: str | None = None) -> Entry:
    return _entry(Tree(dict(files)), "", entry)


def _is_zip(name: str, node: Node) -> bool:
    if name.lower().endswith(".zip"):
        return node.size() > 0
    if advice_on(name) or is_document(name):
        return False
    check_zip_size(name, node.size())
    with node.as_file() as path, path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def _script(name: str, node: Node) -> Entry:
    """A file that was sent by itself, and is no zip."""
    if advice := advice_on(name) if node.size() else "is empty.":
        raise BotRejected(f"{printable(name)} {advice}")
    check_limits({name: node.size()})
    return read_files({plain_path(name): node.read()})


def _unzipped(listing: Listing, names: list[str]) -> Tree:
    """Several zips become a folder each."""
    zips = {path: listing.files.pop(path) for path in names}
    if len(zips) > MAX_ZIPS:
        raise BotRejected(f"It has more than the limit of {MAX_ZIPS} zips. Send one.")
    check_zip_size(" with ".join(zips), sum(node.size() for node in zips.values()))
    tree = Tree({}, listing.skipped, listing.excluded)
    for path, node in zips.items():
        with node.as_file() as file:
            inside = read_zip(file, path)
        folder = f"{path[:-4]}/" * (len(zips) > 1)
        tree.files |= {folder + name: content for name, content in inside.files.items()}
        tree.skipped += (folder + name for name in inside.skipped)
        tree.excluded += (folder + name for name in inside.excluded)
        tree.warnings += inside.warnings
        check_limits({name: len(content) for name, content in tree.files.items()})
    # What came beside the zip goes beside the code.
    top = posixpath.commonpath([posixpath.dirname(name) for name in tree.files] or [""])
    loose = {posixpath.join(top, path): node for path, node in listing.files.items()}
    sizes = {path: node.size() for path, node in loose.items()}
    check_limits(sizes | {name: len(content) for name, content in tree.files.items()})
    tree.files = {path: node.read() for path, node in loose.items()} | tree.files
    return tree


def _entry(tree: Tree, name: str, entry: str | None = None, folder: Path | None = None) -> Entry:
    layout = Layout(tree.files, name)
    try:
        choice = layout.choose() if entry is None else layout.entry(entry)
        snapshot, top = layout.snapshot(choice)
    except NoStart as error:
        if not tree.excluded:
            raise
        cause = f"exclude in {MANIFEST} leaves out {printable(some(tree.excluded, 5))}"
        if any(map(is_script, tree.excluded)) and not any(map(is_script, tree.files)):
            raise BotRejected(f"{cause}, and so every script. Take them off it.") from None
        raise BotRejected(f"{error} But {cause}. If the bot is there, take it off.") from None
    warnings, why = list(tree.warnings), choice.why
    if is_manifest(choice.path) and (snapshot.start.script or snapshot.start.main):
        why = why or f"as {MANIFEST} says"
    if choice.rivals:
        warnings.append(
            f"{layout.shown(*choice.rivals)} could be the bot too, and {layout.shown(choice.path)} "
            f"won only by its name and place. To choose, put a {MANIFEST} at the top, with a line "
            f"such as {script_line(layout.shown(choice.rivals[0]))}."
        )
    below = layout.enclosing.split("/")[: top.count("/")]
    root = folder and (folder.joinpath(*below) if top else folder.parent)
    return Entry(snapshot, why, sorted(tree.skipped), tree.excluded, warnings, root)
