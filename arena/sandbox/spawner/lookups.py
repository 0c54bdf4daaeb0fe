"""In a try-out, reports the paths that a bot in another language than Python looks for.

The kernel holds each such call until the bot's attendant has read its path, and then judges it as
in any match. No path is looked up here: the arena compares them with the names in the snapshot.
"""

import os
import re
import stat
import struct

from .linux import ALLOW, HOLD
from .watch import report

MOST_PATHS = 60

# As on x86_64 and aarch64. Those that end in "at", and statx, take a folder before the path.
CALLS = {
    "open": (2, None),
    "stat": (4, None),
    "lstat": (6, None),
    "access": (21, None),
    "chdir": (80, 49),
    "openat": (257, 56),
    "newfstatat": (262, 79),
    "faccessat": (269, 48),
    "faccessat2": (439, 439),
    "statx": (332, 291),
}
WATCHED = {n: name for name, both in CALLS.items() if (n := both[os.uname().machine != "x86_64"])}

_IN_FOLDER = ("openat", "newfstatat", "faccessat", "faccessat2", "statx")
_LOAD, _JUMP, _IF_EQUAL, _RETURN, _AT_FDCWD = 0x20, 0x05, 0x15, 0x06, 2**32 - 100
_INSTRUCTION = struct.Struct("HBBI")
# What Java, Node and the loader try by themselves.
_OF_RUNTIMES = re.compile(
    r"\.(class|[cm]?js|node|so[.\d]*)$|META-INF|node_modules|package\.json|\.hotspot"
    r"|\b(sun|java|jdk)/.*\.properties$"
)


def watching(program: bytes) -> bytes:
    """The filter, but it holds the lookups from the working folder that it would have allowed."""
    code, count = list(_INSTRUCTION.iter_unpack(program)), len(WATCHED)
    code = [
        (_JUMP, 0, 0, len(code) - at - 1) if each == (_RETURN, 0, 0, ALLOW) else each
        for at, each in enumerate(code)
    ]
    code.append((_LOAD, 0, 0, 0))
    for at, (number, name) in enumerate(WATCHED.items()):
        code.append((_IF_EQUAL, count - at + (0 if name in _IN_FOLDER else 3), 0, number))
    code += (_RETURN, 0, 0, ALLOW), (_LOAD, 0, 0, 16), (_IF_EQUAL, 1, 0, _AT_FDCWD)
    code += (_RETURN, 0, 0, ALLOW), (_RETURN, 0, 0, HOLD)
    return b"".join(_INSTRUCTION.pack(*each) for each in code)


def path_argument(name: str, arguments: list[int]) -> int | None:
    """The address of the path, unless the call would create that file."""
    address, flags = arguments[name in _IN_FOLDER :][:2]
    return None if name.startswith("open") and flags & os.O_CREAT else address


class Lookups:
    def __init__(self, scratch: str) -> None:
        self._scratch, self._start, self._told = scratch + "/", "", set[str]()

    def hear(self, thread: str, asked: str) -> None:
        """`thread` is its folder in /proc."""
        here = os.readlink(f"{thread}cwd")
        self._start = self._start or here  # A change of folder is itself a lookup.
        whole = os.path.normpath(os.path.join(here, asked))
        if not asked or f"{whole}/".startswith(self._scratch) or _OF_RUNTIMES.search(asked):
            return
        if asked.startswith("/Users/"):
            path = asked
        elif whole.startswith(self._start + "/") or not asked.startswith("/"):
            path = os.path.relpath(whole, self._start)
        else:
            return
        if path not in self._told and len(self._told) < MOST_PATHS:
            self._told.add(path)
            _tell(f"{thread}fd/2", path)


def _tell(log: str, path: str) -> None:
    held = os.open(log, os.O_PATH)
    try:
        # The bot may have put a file that it cannot write in the place of its log.
        if stat.S_ISFIFO(os.fstat(held).st_mode):
            pipe = os.open(f"/proc/self/fd/{held}", os.O_WRONLY | os.O_NONBLOCK)
            report(pipe, "lookup", path, "")
            os.close(pipe)
    finally:
        os.close(held)
