"""A bot's folder on disk, as a tree."""

import errno
import os
import stat
from collections.abc import Hashable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from arena.errors import BotRejected
from arena.model.decoding import skim_text
from arena_protocol.text import printable

_HOST_ERRORS = (errno.EIO, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.ESTALE, errno.ETIMEDOUT)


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


def readable(name: str) -> str:
    """Unpacking an old zip can leave names that are not UTF-8."""
    try:
        name.encode()
    except UnicodeEncodeError:
        return skim_text(os.fsencode(name))
    return name
