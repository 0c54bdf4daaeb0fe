"""A zip, as a tree. It is never extracted."""

import errno
import io
import re
import shutil
import stat
import struct
import zipfile
import zlib
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from arena.bots.tree import Listing, Node, Tree, broken_link, is_litter, is_the_hosts, outward_link
from arena.errors import DISK_FULL, BotRejected
from arena.model.snapshot import MAX_ARCHIVE_BYTES, MAX_DEPTH, MAX_PATH_BYTES, MEGABYTE
from arena.wording import some
from arena_protocol.text import printable

MAX_ARCHIVE_INDEX_BYTES = 8 * MEGABYTE
MAX_DOWNLOAD_INDEX_BYTES = 64 * MEGABYTE

_NOT_DAMAGE = (*DISK_FULL, errno.EACCES, errno.ENOENT)
_ENCRYPTED_FLAG = 0x1
_MAX_LINK_HOPS = 8
# zipfile expands the other methods with no bound on memory, whatever size the header claims.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    NotImplementedError,
    OSError,
    OverflowError,
    ValueError,
)


def read_zip(path: Path, name: str) -> Tree:
    check_zip_size(name, path.stat().st_size)
    with damage_refused(name), _opened(path, MAX_ARCHIVE_INDEX_BYTES) as archive:
        root = _build_tree(archive)
        tree = Listing(root.inside, root).read()
    is_utf8 = getattr(archive, "metadata_encoding", None)
    if doubtful := [each for each in tree.files if not (is_utf8 or each.isascii())]:
        tree.warnings.append(
            f"The names in {name} are not UTF-8, so {some(doubtful, 3)} may be misspelt. If the "
            "bot needs such a file, give it a name in plain English letters."
        )
    return tree


@contextmanager
def zip_of_entries(path: Path) -> Iterator[Node]:
    """It may have any size. What is wrong with a member shows only when that one is followed."""
    with ExitStack() as stack:
        with damage_refused(path.name, "Download it again."):
            archive = stack.enter_context(_opened(path, MAX_DOWNLOAD_INDEX_BYTES))
        yield _build_tree(archive, patient=True)


def check_zip_size(name: str, size: int) -> None:
    if size > MAX_ARCHIVE_BYTES:
        limit = MAX_ARCHIVE_BYTES // MEGABYTE
        raise BotRejected(f"{printable(name)} is larger than the limit of {limit} MB.")


@contextmanager
def damage_refused(name: str, advice: str = "Zip the bot again.") -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if is_the_hosts(error) or getattr(error, "errno", None) in _NOT_DAMAGE:
            raise
        raise BotRejected(f"{printable(name)} is damaged, or is not a zip. {advice}") from None


@contextmanager
def _opened(path: Path, max_index_bytes: int) -> Iterator[zipfile.ZipFile]:
    with _BoundedIndex(path) as file:
        file.limit = max_index_bytes
        try:  # macOS writes UTF-8 without saying so.
            archive = zipfile.ZipFile(file, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(file)
        with archive:
            file.limit = None
            if sum(member.compress_size for member in archive.infolist()) > path.stat().st_size:
                raise zipfile.BadZipFile("members overlap")
            yield archive


class _BoundedIndex(io.FileIO):
    """zipfile reads the whole list of members in one call, before anyone can count them."""

    limit: int | None = None

    def read(self, size: int | None = -1, /) -> bytes:
        if self.limit and (size or 0) > self.limit:
            raise BotRejected(
                "The zip has too many files: their list alone is larger than the limit of "
                f"{self.limit // MEGABYTE} MB."
            )
        return super().read(size)


@dataclass(eq=False, slots=True)
class _ZipNode:
    archive: zipfile.ZipFile
    parent: "_ZipNode | None"
    member: zipfile.ZipInfo | None = None
    """None for a folder."""
    inside: "dict[str, _ZipNode]" = field(default_factory=dict)
    problem: str | None = None

    @property
    def identity(self) -> Hashable:
        return self

    def follow(self, path: str, hops: int = 0) -> "_ZipNode":
        if self.problem:
            raise BotRejected(self.problem)
        kind = stat.S_IFMT(self.member.external_attr >> 16) if self.member else 0
        if kind in (stat.S_IFIFO, stat.S_IFCHR, stat.S_IFBLK, stat.S_IFSOCK):
            raise BotRejected(f"{printable(path)} is a device, a pipe or a socket, not a file.")
        if kind != stat.S_IFLNK:
            return self
        if hops > _MAX_LINK_HOPS or self.size() > MAX_PATH_BYTES:
            raise broken_link(path)
        target = self.read().decode(errors="replace")
        node = None if target.startswith("/") else self.parent
        for part in target.split("/"):
            if node is None or part in ("", "."):
                continue
            if part != ".." and part not in node.inside:
                raise broken_link(path)
            node = node.parent if part == ".." else node.inside[part]
        if node is None:
            raise outward_link(path)
        return node.follow(path, hops + 1)

    def children(self) -> "dict[str, _ZipNode] | None":
        return None if self.member else self.inside

    def size(self) -> int:
        return self.member.file_size if self.member else 0

    def read(self) -> bytes:
        with self._open() as file:
            content = file.read(self.size() + 1)
        if len(content) != self.size():
            raise zipfile.BadZipFile("a member's size is wrong")
        return content

    @contextmanager
    def as_file(self) -> Iterator[Path]:
        with NamedTemporaryFile(prefix="arena-upload-") as copy:
            with self._open() as file:
                shutil.copyfileobj(file, copy)  # zipfile stops at the size that was declared.
            copy.flush()
            yield Path(copy.name)

    def alone(self) -> "_ZipNode":
        self.parent = None
        return self

    def _open(self) -> IO[bytes]:
        assert self.member
        if self.member.flag_bits & _ENCRYPTED_FLAG:
            raise BotRejected("The zip is encrypted. Zip the bot again without a password.")
        if self.member.compress_type not in _METHODS:
            raise BotRejected(
                "The zip uses an unusual compression method. "
                "Zip the bot again with the standard one, Deflate."
            )
        return self.archive.open(self.member)


def _build_tree(archive: zipfile.ZipFile, *, patient: bool = False) -> _ZipNode:
    root = _ZipNode(archive, None)
    for member in archive.infolist():
        path = member.filename.replace("\\", "/")
        parts = [part for part in path.split("/") if part not in ("", ".")]
        if problem := _path_problem(path, parts):
            parts = [*takewhile("..".__ne__, parts[:MAX_DEPTH])] or parts[-1:]
        is_folder = problem or path.endswith("/") or stat.S_ISDIR(member.external_attr >> 16)
        node = root
        for depth, part in enumerate(parts, start=1):
            is_file = depth == len(parts) and not is_folder and not is_litter(part)
            known = node.inside.get(part)
            node = known or node.inside.setdefault(
                part, _ZipNode(archive, node, member if is_file else None)
            )
            if known and (is_file or known.member) and not problem:
                problem = f"The zip holds {printable('/'.join(parts[:depth])):.200} twice."
                break
            if is_litter(part):
                break
        if problem and not patient:
            raise BotRejected(problem)
        node.problem = node.problem or problem
    return root


def _path_problem(path: str, parts: list[str]) -> str | None:
    if parts and (path.startswith("/") or ".." in parts or re.match("[A-Za-z]:/", path)):
        return f"The path {printable(path):.200} leads outside the bot's folder."
    if len(parts) > MAX_DEPTH:
        return (
            f"The path {printable(path):.200} is nested deeper than the limit of "
            f"{MAX_DEPTH} folders."
        )
    return None
