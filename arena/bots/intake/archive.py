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

from arena.bots.intake.code_pages import STANDARD, choose_code_page
from arena.bots.intake.disk import broken_link, is_the_hosts, outward_link
from arena.bots.intake.tree import Node, is_litter, read_tree
from arena.errors import DISK_FULL, BotRejected
from arena.model.limits import (
    MAX_ARCHIVE_BYTES,
    MAX_ARCHIVE_INDEX_BYTES,
    MAX_DEPTH,
    MAX_PATH_BYTES,
    MEGABYTE,
)
from arena_protocol.text import printable

MAX_DOWNLOAD_INDEX_BYTES = 64 * MEGABYTE

_NOT_DAMAGE = (*DISK_FULL, errno.EACCES, errno.ENOENT)
_ENCRYPTED_FLAG = 0x1
_UTF8_FLAG = 0x800
_UNICODE_PATH_FIELD = 0x7075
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


def read_zip(path: Path, name: str) -> tuple[dict[str, bytes], list[str]]:
    """The files by path, and the paths skipped."""
    check_zip_size(name, path.stat().st_size)
    with damage_refused(name), _opened(path, MAX_ARCHIVE_INDEX_BYTES) as archive:
        return _read_members(archive)


@contextmanager
def zip_of_entries(path: Path) -> Iterator[Node]:
    """It may have any size. What is wrong with a member shows only when that one is followed."""
    with ExitStack() as stack:
        with damage_refused(path.name, "Download it again."):
            archive = stack.enter_context(_opened(path, MAX_DOWNLOAD_INDEX_BYTES))
            names = {member: _member_name(member) for member in archive.infolist()}
        yield _build_tree(archive, names, STANDARD, patient=True)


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
        with zipfile.ZipFile(file) as archive:
            file.limit = None
            if sum(member.compress_size for member in archive.infolist()) > path.stat().st_size:
                raise zipfile.BadZipFile("members overlap")
            yield archive


def _read_members(archive: zipfile.ZipFile) -> tuple[dict[str, bytes], list[str]]:
    names = {member: _member_name(member) for member in archive.infolist()}
    files, skipped = read_tree(_build_tree(archive, names, STANDARD))
    undeclared = [name for name in names.values() if isinstance(name, bytes)]
    if undeclared and (code_page := choose_code_page(undeclared, files)) != STANDARD:
        return read_tree(_build_tree(archive, names, code_page))
    return files, skipped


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


def _build_tree(
    archive: zipfile.ZipFile,
    names: dict[zipfile.ZipInfo, str | bytes],
    code_page: str,
    *,
    patient: bool = False,
) -> _ZipNode:
    root = _ZipNode(archive, None)
    for member, name in names.items():
        text = name if isinstance(name, str) else name.decode(code_page, "replace")
        path = text.replace("\\", "/")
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


def _member_name(member: zipfile.ZipInfo) -> str | bytes:
    """Bytes, unless it is UTF-8, which many tools write without saying so, or in an extra field."""
    if member.flag_bits & _UTF8_FLAG:
        return member.orig_filename
    raw = member.orig_filename.encode(STANDARD)
    extra, start = member.extra, 0
    while start + 4 <= len(extra):
        kind, length = struct.unpack_from("<HH", extra, start)
        body = extra[start + 4 : start + 4 + length]
        if kind == _UNICODE_PATH_FIELD and body[:5] == struct.pack("<BI", 1, zlib.crc32(raw)):
            raw = body[5:]
            break
        start += 4 + length
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return member.orig_filename.encode(STANDARD)
