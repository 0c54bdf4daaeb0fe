"""What a coordinator and an agent tell each other."""

import hashlib
from pathlib import Path
from typing import NotRequired, TypedDict

import arena
import arena_protocol
from arena.errors import HostFailure


class Handshake(TypedDict):
    """Sent as JSON, like its answer, since the two sides may yet turn out to differ."""

    version: str
    code: str
    unsafe: bool
    python: str | None
    settings: str
    home: str


class Report(TypedDict):
    refusal: str | None
    runtimes: NotRequired[list[str]]
    software: NotRequired[dict[str, str]]
    """What bots run on: the processor, Python and its packages."""


class AgentLost(HostFailure):
    """The agent cannot go on, though a new one on the same worker might."""


def code_hash() -> str:
    """Of the arena's and the rules' source, wherever they are installed."""
    digest = hashlib.sha256()
    for package in (arena, arena_protocol):
        root = Path(package.__path__[0])
        for path in sorted(root.rglob("*.py")):
            digest.update(path.relative_to(root).as_posix().encode())
            digest.update(hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).digest())
    return digest.hexdigest()
