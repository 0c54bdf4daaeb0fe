"""Whether stored snapshots are as they were hashed, and stay so while they are played."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from arena.model.match import Contender, Unfit
from arena.model.snapshot import Snapshot


class IntactSnapshots:
    """Hashes a snapshot once, and again only when the kernel's times show that it was touched."""

    def __init__(self) -> None:
        self._stamps: dict[str, int] = {}

    def check(self, bot: Contender) -> bool:
        """Whether it is untouched since the last check. Raises Unfit if it is damaged."""
        folder, digest = bot.program.folder, bot.player["hash"]
        if os.path.basename(folder) != digest:
            return True  # It is not from a snapshot store, so there is nothing to compare with.
        problem = "is missing or was altered. Submitting the original code again fixes it"
        try:
            files = _list(folder)
            stamp = hash(tuple((each.st_ino, each.st_size, each.st_ctime_ns) for _, each in files))
            if self._stamps.get(folder) == stamp:
                return True
            if barred := next((path for path, facts in files if not _usable(path, facts)), None):
                problem = f"cannot be used. Check the mode of {barred}, and for a noexec mount"
            else:
                with suppress(ValueError):
                    if Snapshot.read_back(Path(folder)).hash == digest:
                        self._stamps[folder] = stamp
                        return False
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            problem = f"cannot be read: {error.strerror}"
        raise Unfit(f"the snapshot of {bot.label} ({folder}) {problem}", bot.label)


def _list(top: str) -> list[tuple[str, os.stat_result]]:
    found = [(top, os.stat(top))]
    for path, facts in found:
        if stat.S_ISDIR(facts.st_mode):
            with os.scandir(path) as entries:
                found += ((entry.path, entry.stat(follow_symlinks=False)) for entry in entries)
    return found


def _usable(path: str, facts: os.stat_result) -> bool:
    """By a bot, which has none of root's powers. A compiled one is also run in place."""
    mode, groups = facts.st_mode, (os.getegid(), *os.getgroups())
    shift = 6 if facts.st_uid == os.geteuid() else 3 if facts.st_gid in groups else 0
    needed = 0o5 if stat.S_ISDIR(mode) else 0o4
    return mode >> shift & needed == needed
