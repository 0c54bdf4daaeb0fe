"""Whether an upload may take the place of a bot's current version.

Code that came before comes back only if something shows that it was handed in again.
"""

import math
from collections.abc import Sequence
from contextlib import suppress

from arena.course.importing.people import Candidate
from arena.errors import ArenaError
from arena.model.entrants import LIVE_UPLOAD, Attempt
from arena.model.snapshot import MANIFEST, Snapshot
from arena.model.versions import Version
from arena.store.home import Home

_NOT_PLAIN = bytes(set(range(256)) - set(range(ord("!"), ord("~") + 1)))


class History:
    """Of one bot. `counted` are those in the `log` that became a version, and may play."""

    def __init__(
        self,
        home: Home,
        candidate: Candidate,
        current: Version,
        layout: str,
        log: Sequence[Attempt],
        counted: Sequence[Attempt],
    ) -> None:
        self._home, self._current, self._layout = home, current, layout
        self._log, self._counted, self._last = log, counted, candidate.earlier
        self._serial, self._time = candidate.attempts[-1].last.serial, candidate.submitted
        # When each upload first came. The oldest homes have no log.
        self._seen = {self._last.hash: 0.0} if self._last and self._last.hash else {}
        self._seen |= {each.hash: each.created for each in reversed(log) if each.hash}
        self.is_by_hand = bool(current.params) or current.hash not in self._seen

    def why_it_stays(self, digest: str | None, snapshot: Snapshot | None) -> str | None:
        """The current version, against this upload. One that is unreadable has no snapshot."""
        label = self._current.label
        if self._is_older(digest):
            return f"A later attempt is enrolled already, so {label} stays."
        if snapshot is None or self._layout == LIVE_UPLOAD:
            return None
        if self.is_by_hand:
            was_fixed = self._came_before_the_fix(snapshot)
            return f"{label} was submitted by hand after it came, and stays." if was_fixed else None
        if self._was_overtaken(snapshot):
            return f"It is earlier code, and nothing shows that it came again, so {label} stays."
        return None

    def _is_older(self, digest: str | None) -> bool:
        counted, serial = self._counted, self._serial
        if serial and any(x.layout == self._layout and (x.order or 0) > serial for x in counted):
            return True
        # Files with no time came no later than their first import.
        seen = (each.created for each in counted if each.hash == digest)
        time = self._time or max(seen, default=math.inf)
        return any(each.hash != digest and (each.submitted or 0) > time for each in counted)

    def _is_after(self, attempts: Sequence[Attempt]) -> bool:
        def is_after(other: Attempt) -> bool:
            if self._serial and other.order and other.layout == self._layout:
                return self._serial > other.order
            return (self._time or 0) > (other.submitted or other.created)

        return bool(attempts) and all(map(is_after, attempts))

    def _came_before_the_fix(self, snapshot: Snapshot) -> bool:
        if self._is_after(self._log):  # It is new, unless it is the very code that was fixed.
            fixed = self._last.hash if self._last else None
            return snapshot.hash == fixed and self._seen[snapshot.hash] < self._current.created
        stamp = self._serial, self._time
        unread = (x for x in self._log if not x.hash and any(stamp))
        times = [each.created for each in unread if (each.order, each.submitted) == stamp]
        if origin := self._origin(snapshot, list(self._seen)):
            times.append(self._seen[origin])
        return min(times, default=math.inf) < self._current.created

    def _was_overtaken(self, snapshot: Snapshot) -> bool:
        versions = [each.hash for each in self._home.store.bots.versions(self._current.name)]
        origin = self._origin(snapshot, [*self._seen, *versions])
        is_retry = self._last and self._last.hash == origin and self._last.status != "enrolled"
        if origin is None or origin == self._current.hash or is_retry:
            return False
        others = [each for each in self._counted if each.hash != origin]
        if self._is_after(others):
            return False
        if origin in versions:
            return bool(others or not self._log)
        return any(each.created > self._seen[origin] for each in others)

    def _origin(self, snapshot: Snapshot, digests: Sequence[str]) -> str | None:
        """The hash under which this upload came before.

        Up to database version 4, a snapshot had only some of its upload's files. They were moved
        and renamed, and scripts were recoded.
        """
        if snapshot.hash in digests:
            return snapshot.hash
        trimmed = self._home.store.bots.trimmed_snapshots().intersection(digests)
        own, sizes = _contents(snapshot) if trimmed else set(), {}
        for digest in sorted(trimmed, key=lambda each: (each != self._current.hash, each)):
            with suppress(ArenaError):
                old = _contents(self._home.snapshots.fetch(digest, self._current.name))
                if old and old <= own:
                    sizes[digest] = len(old)
        return max(sizes, key=sizes.__getitem__, default=None)


def _contents(snapshot: Snapshot) -> set[bytes]:
    """The same in any encoding. The arena itself may have written a bot.toml."""
    files = (data for path, data in snapshot.files.items() if path != MANIFEST)
    return {data.translate(None, _NOT_PLAIN) for data in files} - {b""}
