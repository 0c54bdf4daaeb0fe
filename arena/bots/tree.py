"""One walk over folders and zips alike: leave out the litter, keep to the limits, then read."""

import errno
import os
import posixpath
import re
import stat
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Protocol

from arena.bots.binaries import SEND_SOURCE
from arena.bots.manifest import Manifest, is_manifest, read_manifest
from arena.bots.project import is_build_output
from arena.errors import ArenaError, BotRejected, HostError, InvalidInput, NotFound
from arena.model.snapshot import MANIFEST, MAX_BYTES, MAX_FILES, MEGABYTE, ancestors, path_problem
from arena.text_files import MAX_TOML_BYTES
from arena.wording import some
from arena_protocol.text import printable

MAX_MANIFESTS = 20
_STARTER = re.compile(rb"^# starter (\w+)/(\w+\.\w+) (\d{1,10})\b", re.MULTILINE)

_LITTER = re.compile(
    r"\..*|__macosx|__pycache__|thumbs\.db|desktop\.ini|icon\r|site-packages|\$recycle\.bin"
    r"|.*\.(pyc|pyo|egg-info)|.*~|~\$.*|.*:zone\.identifier",
    re.IGNORECASE | re.DOTALL,
)
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})
_ENVIRONMENT_PARTS = _ENVIRONMENT_MARKERS | {"bin", "include", "lib", "lib64", "scripts", "share"}
_HOST_ERRORS = (errno.EIO, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.ESTALE, errno.ETIMEDOUT)
_DOCUMENTS = ".pdf .doc .docx .odt .rtf .pages .xls .xlsx .csv .md .html"
_ARCHIVES = ".tar .gz .tgz .bz2 .xz .zst .rar .7z"
_OTHER_LANGUAGES = ".js .mjs .cjs .ts .jar .cs .rb .sh"
_ADVICE = {
    **dict.fromkeys(
        _ARCHIVES.split(), "is a kind of archive that the arena does not open. Send a zip."
    ),
    **dict.fromkeys(
        _OTHER_LANGUAGES.split(),
        "is not Python. A bot in another language is a folder with a bot.toml that names its "
        'command, such as run = ["node", "bot.js"]. Submit that folder.',
    ),
    ".exe": f"was built for Windows, not for Linux. {SEND_SOURCE}",
    ".ipynb": "is a notebook. Export it as a script (jupyter nbconvert --to script) and send that.",
    ".zip": "is a zip inside the entry. Unpack it, or send that zip itself.",
}


def advice_on(path: str) -> str | None:
    """The rest of a sentence that starts with the name of a file that was meant as a bot."""
    return _ADVICE.get(posixpath.splitext(path)[1].lower())


def is_script(path: str) -> bool:
    return path.lower().endswith((".py", ".pyw", ".py.txt"))


def is_document(path: str) -> bool:
    return posixpath.splitext(path)[1].lower() in _DOCUMENTS.split()


def is_litter(name: str) -> bool:
    """Whether this is hidden, a cache, or left behind by an editor or a file manager."""
    return bool(_LITTER.fullmatch(name))


def is_environment(names: list[str]) -> bool:
    """Whether a folder with these names in it is a virtual environment, and no bot."""
    return not _ENVIRONMENT_MARKERS.isdisjoint(names) and not any(
        name.lower().endswith((".py", "bot.toml")) for name in names
    )


class Node(Protocol):
    """A file, a folder or a link."""

    @property
    def identity(self) -> Hashable: ...

    def follow(self, path: str) -> "Node | None":
        """What this stands for, or None to skip it. Refuses outward links and devices."""

    def children(self) -> Mapping[str, "Node"] | None:
        """None for a file."""

    def size(self) -> int: ...

    def read(self) -> bytes:
        """The contents, which are never longer than `size` said."""

    def as_file(self) -> AbstractContextManager[Path]:
        """The contents on disk, for what is too large to hold."""

    def alone(self) -> "Node":
        """The same, as one entry among others': no link may lead out of it."""


@dataclass
class Tree:
    files: dict[str, bytes]
    skipped: list[str] = field(default_factory=list)
    """The files and whole folders that were left out."""
    excluded: list[str] = field(default_factory=list)
    """Those among them that a bot.toml names."""
    warnings: list[str] = field(default_factory=list)


class Listing:
    """The files below some nodes, of which nothing is read until the limits are checked."""

    def __init__(self, children: Mapping[str, Node], root: Hashable = None) -> None:
        self.files: dict[str, Node] = {}
        self.skipped: list[str] = []
        self.excluded: list[str] = []
        self._folders, self._manifests, self._met = 0, dict[str, Manifest | None](), set[str]()
        self._outputs: list[tuple[str, Callable[[], None]]] = []
        self._has_command = False
        self._walk(children, "", (root,), {}, is_below_code=False)
        for path, walk in self._outputs:  # It grows meanwhile.
            self._take_output(path, walk)

    def _take_output(self, path: str, walk: Callable[[], None]) -> None:
        """A `run` command may need what its author built, and so may Python. Source does not."""
        before = dict(self.files), self._folders
        try:
            if self._has_command or any(map(is_script, self.files)):
                walk()
                check_limits({path: node.size() for path, node in self.files.items()})
                return
        except BotRejected:
            if self._has_command:
                raise
        self.files, self._folders = before
        self.skipped.append(path)

    def read(self) -> Tree:
        check_limits({path: node.size() for path, node in self.files.items()})
        files = {path: node.read() for path, node in self.files.items()}
        return Tree(files, self.skipped, self.excluded, list(self._idle_exclusions()))

    def _idle_exclusions(self) -> Iterator[str]:
        """A slip in one would store, and perhaps hand in, what its author meant to keep back."""
        unopened = set(self.skipped)
        for top, manifest in self._manifests.items():
            met = {path.removeprefix(top) for path in self._met if path.startswith(top)}
            idle = [
                item
                for item in (sorted(manifest.exclude - met) if manifest else ())
                if unopened.isdisjoint(ancestors(top + item))
                and not is_litter(posixpath.basename(item))
                and not ("*" in item and any(map(_only(item).excludes, met)))
            ]
            if idle:
                name = posixpath.basename(idle[0]).casefold()
                near = sorted(x for x in met if posixpath.basename(x).casefold() == name)[:1]
                hint = f"There is {near[0]}." if near else "Its paths start at that file's folder."
                yield printable(
                    f"exclude in {top}{MANIFEST} has {some(idle, 5):.400}, which "
                    f"{'match' if idle[1:] else 'matches'} nothing. {hint}"
                )

    def _walk(
        self,
        children: Mapping[str, Node],
        prefix: str,
        above: tuple[Hashable, ...],
        manifests: dict[str, Manifest],
        *,
        is_below_code: bool,
    ) -> None:
        for name in filter(is_manifest, children):
            try:
                manifests = manifests | self._manifest(prefix, name, children)
            except BotRejected:
                if not is_below_code:  # Otherwise it may be no concern of the arena's.
                    raise
        is_below_code |= any(is_script(name) or is_manifest(name) for name in children)
        # `python -m venv .` mixes an environment with the bot's own files.
        mixed = not _ENVIRONMENT_MARKERS.isdisjoint(children)
        seen = set()
        for name, child in sorted(children.items()):
            path = prefix + unicodedata.normalize("NFC", name)
            self._met.add(path)
            unwanted = is_litter(name) or (mixed and name.lower() in _ENVIRONMENT_PARTS)
            excluded = any(each.excludes(path[len(top) :]) for top, each in manifests.items())
            node = None if unwanted or excluded else child.follow(path)
            inside = node.children() if node else None
            if node is None or node.identity in above or is_environment(list(inside or ())):
                self.skipped.append(path)
                self.excluded += [path] * (excluded and not unwanted)
                continue
            if problem := "occurs twice" if path in seen else path_problem(path):
                raise BotRejected(f"The path {printable(path):.200} {problem}.")
            seen.add(path)
            if inside is None:
                self.files[path] = node
            else:
                self._folders += 1
                chain = *above, node.identity
                walk = partial(
                    self._walk, inside, f"{path}/", chain, manifests, is_below_code=is_below_code
                )
                if is_build_output(inside) and not any(map(is_script, inside)):
                    self._outputs.append((path, walk))
                else:
                    walk()
            if max(len(self.files), self._folders) > MAX_FILES:
                raise _too_many([*self.files, path])

    def _manifest(
        self, prefix: str, name: str, children: Mapping[str, Node]
    ) -> dict[str, Manifest]:
        node = children[name].follow(prefix + name)
        if node is None or node.children() is not None:
            return {}
        self._manifests[prefix] = None
        if len(self._manifests) > MAX_MANIFESTS:
            raise BotRejected(
                f"The bot has more than the limit of {MAX_MANIFESTS} {MANIFEST} files."
            )
        if node.size() > MAX_TOML_BYTES:
            limit = MAX_TOML_BYTES // 1024
            raise BotRejected(f"{printable(prefix + name)} is larger than the limit of {limit} KB.")
        manifest = self._manifests[prefix] = read_manifest(text := node.read())
        _refuse_changed_starters(text, prefix, children)
        self._has_command |= bool(manifest.run)
        return {prefix: manifest}


def _refuse_changed_starters(manifest: bytes, prefix: str, children: Mapping[str, Node]) -> None:
    """A starter kit's bot.toml excludes its other languages, and has a checksum for each."""
    for found in _STARTER.findall(manifest)[:10]:
        top, name, checksum = map(bytes.decode, found)
        folder = children[top].follow(prefix + top) if top in children else None
        child = ((folder and folder.children()) or {}).get(name)
        file = child and child.follow(f"{prefix}{top}/{name}")
        if not file or file.children() is not None:
            continue
        if file.size() > MAX_TOML_BYTES or zlib.crc32(b"".join(file.read().split())) != int(
            checksum
        ):
            raise BotRejected(
                f"{top}/{name} was changed, but the whole kit means its Python bot. Send the "
                f"folder {top} alone. To send the Python bot, take the line with {top}/{name} out "
                f"of {MANIFEST}."
            )


def _only(pattern: str) -> Manifest:
    return Manifest.model_construct(exclude=frozenset([pattern]))


def check_limits(sizes: Mapping[str, int]) -> None:
    if len(sizes) > MAX_FILES:
        raise _too_many(list(sizes))
    if (total := sum(sizes.values())) > MAX_BYTES:
        largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:3]
        named = [
            f"{printable(path)} ({sizes[path] / MEGABYTE:,.1f} MB)"
            for path in largest
            if sizes[path] * 100 >= sizes[largest[0]]
        ]
        raise BotRejected(
            f"The bot has {total / MEGABYTE:,.1f} MB, more than the limit of "
            f"{MAX_BYTES // MEGABYTE} MB. The largest of its files: {', '.join(named)}. "
            + _how_to_exclude(largest[0], list(sizes))
        )


def _too_many(paths: list[str]) -> BotRejected:
    ((fullest, _),) = Counter(map(posixpath.dirname, paths)).most_common(1)
    return BotRejected(
        f"The bot has more than the limit of {MAX_FILES:,} files or folders. "
        + _how_to_exclude(fullest or paths[-1], paths)
    )


def _how_to_exclude(path: str, paths: list[str]) -> str:
    top = posixpath.commonpath(
        [posixpath.dirname(each) for each in paths if is_script(each)] or [""]
    )
    top = posixpath.commonpath([top, posixpath.dirname(path)])
    line = f'exclude = ["{printable(path.removeprefix(top).lstrip("/"))}"]'
    where = f"in {printable(top)}/" if top else "at its top"
    return f"To leave out what it does not need, put a line such as {line} in a {MANIFEST} {where}."


@dataclass(frozen=True)
class DiskNode:
    """All three of its paths are absolute, and only the last part of `path` may be a link."""

    path: Path
    root: Path
    skip: frozenset[Path] = frozenset()

    @property
    def identity(self) -> Hashable:
        return self.path

    @cached_property
    def _status(self) -> os.stat_result:
        return self.path.lstat()

    def follow(self, path: str) -> "DiskNode | None":
        if self.path in self.skip:
            return None
        if stat.S_ISLNK(self._status.st_mode):
            return self._follow_link(path)
        if not (stat.S_ISREG(self._status.st_mode) or stat.S_ISDIR(self._status.st_mode)):
            raise BotRejected(f"{printable(path)} is a device, a pipe or a socket, not a file.")
        return self

    def _follow_link(self, path: str) -> "DiskNode | None":
        target = real_path(self.path)
        if target in self.skip:
            return None
        if not target.is_relative_to(self.root) or any(
            folder != self.root
            and folder.is_relative_to(self.root)
            and (folder in self.skip or folder.name == ".arena")
            for folder in (target, *target.parents)
        ):
            raise outward_link(path)
        if not os.path.exists(target):
            raise broken_link(path)
        return DiskNode(target, self.root, self.skip).follow(path)

    def children(self) -> "dict[str, DiskNode] | None":
        if not stat.S_ISDIR(self._status.st_mode):
            return None
        return {
            readable(child.name): DiskNode(child, self.root, self.skip)
            for child in self.path.iterdir()
        }

    def size(self) -> int:
        return self._status.st_size

    def read(self) -> bytes:
        with self.path.open("rb") as file:
            content = file.read(self.size() + 1)
        if len(content) != self.size():
            raise BotRejected(f"{printable(self.path.name)} changed while it was being read.")
        return content

    def as_file(self) -> AbstractContextManager[Path]:
        return nullcontext(self.path)

    def alone(self) -> "DiskNode":
        return DiskNode(self.path, self.path, self.skip)


def real_path(path: Path) -> Path:
    """Unlike `Path.resolve`, treats a loop of links alike on every Python."""
    return Path(os.path.realpath(path))


def is_the_hosts(error: BaseException) -> bool:
    """Whether the machine failed, so that the same file may be read another time."""
    return isinstance(error, OSError) and error.errno in _HOST_ERRORS


def outward_link(path: str) -> BotRejected:
    return BotRejected(
        f"{printable(path)} is a link that leads outside the bot's files. Put a copy in its place."
    )


def broken_link(path: str) -> BotRejected:
    return BotRejected(f"{printable(path)} is a link that leads nowhere.")


def unreadable(path: Path, error: OSError) -> ArenaError:
    name = printable(str(error.filename or path))
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return NotFound(f"{name} does not exist.")
    kind = HostError if is_the_hosts(error) else InvalidInput
    return kind(f"{name} cannot be read: {(error.strerror or str(error)).lower()}.")


def readable(name: str) -> str:
    """Unpacking an old zip can leave bytes that are not UTF-8. They are spelt as in a URL."""
    return re.sub("[\udc80-\udcff]", lambda byte: f"%{ord(byte[0]) & 255:X}", name)
