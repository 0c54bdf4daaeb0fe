"""One walk over folders and zips alike: skip the litter, keep to the limits, then read."""

import re
import unicodedata
from collections.abc import Hashable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from arena.errors import BotRejected
from arena.model.limits import MAX_BYTES, MAX_FILES, MEGABYTE
from arena.model.snapshot import path_problem
from arena_protocol.text import printable

_LITTER = re.compile(
    r"\..*|__macosx|__pycache__|thumbs\.db|desktop\.ini|icon\r|site-packages|\$recycle\.bin"
    r"|.*\.(pyc|pyo|egg-info)|.*~|~\$.*|.*:zone\.identifier",
    re.IGNORECASE | re.DOTALL,
)
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})
_ENVIRONMENT_PARTS = _ENVIRONMENT_MARKERS | {"bin", "include", "lib", "lib64", "scripts", "share"}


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
class Listing:
    files: dict[str, Node] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    folders: int = 0

    def read(self) -> dict[str, bytes]:
        """Nothing is read until the limits are checked."""
        check_size({path: node.size() for path, node in self.files.items()})
        return {path: node.read() for path, node in self.files.items()}


def read_tree(root: Node) -> tuple[dict[str, bytes], list[str]]:
    """The files by path, and the paths skipped."""
    listing = list_tree(root.children() or {}, root.identity)
    return listing.read(), listing.skipped


def list_tree(children: Mapping[str, Node], root: Hashable = None) -> Listing:
    listing = Listing()
    _walk(children, "", (root,), listing)
    return listing


def check_size(sizes: Mapping[str, int]) -> None:
    if sum(sizes.values()) > MAX_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise BotRejected(
            f"The bot is larger than the limit of {MAX_BYTES // MEGABYTE} MB. Its largest file "
            f"is {printable(largest)}, at {sizes[largest] / MEGABYTE:,.1f} MB."
        )


def is_litter(name: str) -> bool:
    """Whether this is hidden, a cache, or left behind by an editor or a file manager."""
    return bool(_LITTER.fullmatch(name))


def is_environment(names: list[str]) -> bool:
    """Whether a folder with these names in it is a virtual environment, and no bot."""
    return not _ENVIRONMENT_MARKERS.isdisjoint(names) and not any(
        name.lower().endswith((".py", "bot.toml")) for name in names
    )


def _walk(
    children: Mapping[str, Node], prefix: str, above: tuple[Hashable, ...], listing: Listing
) -> None:
    # `python -m venv .` mixes an environment with the bot's own files.
    mixed = not _ENVIRONMENT_MARKERS.isdisjoint(children)
    seen = set()
    for name, child in sorted(children.items()):
        path = prefix + unicodedata.normalize("NFC", name)
        unwanted = is_litter(name) or (mixed and name.lower() in _ENVIRONMENT_PARTS)
        node = None if unwanted else child.follow(path)
        inside = node.children() if node else None
        if node is None or node.identity in above or is_environment(list(inside or ())):
            listing.skipped.append(path)
            continue
        if problem := "occurs twice" if path in seen else path_problem(path):
            raise BotRejected(f"The path {printable(path):.200} {problem}.")
        seen.add(path)
        if inside is None:
            listing.files[path] = node
        else:
            listing.folders += 1
            _walk(inside, path + "/", (*above, node.identity), listing)
        if max(len(listing.files), listing.folders) > MAX_FILES:
            raise BotRejected(f"The bot has more than the limit of {MAX_FILES:,} files or folders.")
