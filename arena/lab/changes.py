"""The difference between two snapshots, as a unified diff."""

import re
from collections.abc import Iterator
from difflib import unified_diff
from typing import Literal

from arena.model.snapshot import Snapshot

MAX_DIFFED_BYTES = 1_000_000

Role = Literal["file", "hunk", "added", "removed", "context"]
Line = tuple[Role, str]

_ROLES: dict[str, Role] = {"@": "hunk", "+": "added", "-": "removed"}


def changes(old: Snapshot, new: Snapshot, labels: tuple[str, str]) -> Iterator[Line]:
    """The lines hold the files' own text, which is not yet safe to print."""
    for path in sorted(old.files.keys() | new.files.keys()):
        before, after = old.files.get(path), new.files.get(path)
        if before == after:
            continue
        sides = before or b"", after or b""
        if kind := _undiffable(path, sides):
            fate = "added" if before is None else "removed" if after is None else "changed"
            sizes = " -> ".join(f"{len(side):,}" for side in (before, after) if side is not None)
            yield "file", f"{kind} file {path} {fate} ({sizes} bytes)"
            continue
        yield "file", "--- " + ("/dev/null" if before is None else f"{labels[0]}/{path}")
        yield "file", "+++ " + ("/dev/null" if after is None else f"{labels[1]}/{path}")
        yield from _hunks(sides)


def _undiffable(path: str, sides: tuple[bytes, bytes]) -> str | None:
    if any(_is_binary(path, side) for side in sides):
        return "Binary"
    if max(map(len, sides)) > MAX_DIFFED_BYTES:
        return "Large"
    return None if any(sides) else "Empty"


def _is_binary(path: str, content: bytes) -> bool:
    try:
        return "\0" in content.decode()
    except UnicodeDecodeError:
        return not path.endswith(".py")  # Python source may declare another encoding.


def _hunks(sides: tuple[bytes, bytes]) -> Iterator[Line]:
    texts = [side.decode(errors="backslashreplace") for side in sides]
    # Carriage returns are worth showing only where line endings are what changed.
    if all(text.count("\r\n") == text.count("\n") for text in texts):
        texts = [text.replace("\r\n", "\n") for text in texts]
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in texts)
    for line in list(unified_diff(before, after))[2:]:
        yield _ROLES.get(line[0], "context"), line.removesuffix("\n")
        if not line.endswith("\n"):
            yield "context", "\\ No newline at end of file"
