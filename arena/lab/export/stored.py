"""The matches of a home, for an export."""

from collections import Counter
from collections.abc import Iterator

from arena.bots.tryout import TRY_OUT
from arena.errors import InvalidInput, NotFound
from arena.lab.encodings import require_encoding
from arena.lab.export.rows import NO_ENCODING, Format, Job
from arena.model.history import MatchFilter, MatchSummary
from arena.model.versions import public_names
from arena.store.home import Home
from arena_protocol.text import plural

_Kind = tuple[int, int]
"""A ladder's id, and a table size."""


class Stored:
    """Refuses at once what could not be exported to the end."""

    seed = None

    def __init__(
        self, home: Home, which: MatchFilter, seats: int | None, format: Format, *, public: bool
    ) -> None:
        self._home, self._which, self._public = home, which, public
        ladders = home.store.tournaments.ladders()
        if which.ladder_id is not None and which.ladder_id not in ladders:
            raise NotFound(f"There is no ladder {which.ladder_id}. `arena ladders` lists them.")
        found = Counter(map(_kind, home.store.matches.summaries(which)))
        self._kinds = {kind: count for kind, count in found.items() if seats in (None, kind[1])}
        if not self._kinds:
            sizes = ", ".join(map(str, sorted({size for _, size in found})))
            raise NotFound(
                f"None of these matches has {seats} seats. They have {sizes}."
                if found
                else "There is no such match to export. Play a tournament, or use --play."
            )
        self.matches = sum(self._kinds.values())
        ladders = home.store.tournaments.ladders()  # A match may have opened one meanwhile.
        self._configs = {id: ladders[id].config for id, _ in self._kinds}
        for config in self._configs.values():
            config.require_game()
        if format == ".npz":
            self._require_one_encoding()

    def _require_one_encoding(self) -> None:
        """Options may differ, as long as the arrays keep their shape."""
        tables = Counter[tuple[str, int]]()
        for (id, seats), count in self._kinds.items():
            tables[self._configs[id].game_name, seats] += count
        choices = [
            (f"--game {game} --seats {seats}", count)
            for (game, seats), count in sorted(tables.items())
        ]
        if len(tables) == 1:
            shapes = set()
            for id, seats in self._kinds:
                config = self._configs[id]
                encoding = require_encoding(config.game, seats, config.options, NO_ENCODING)
                shapes.add((encoding.size, encoding.actions))
            if len(shapes) == 1:
                return
            choices = [
                (f"--ladder {id} --seats {n}", each) for (id, n), each in self._kinds.items()
            ]
        raise InvalidInput(
            "The rows of an .npz share one encoding, and these matches have several. "
            "Export to .jsonl, or add one of these:"
            + "".join(f"\n  {flags}  ({plural(n, 'match', 'matches')})" for flags, n in choices)
        )

    def jobs(self) -> Iterator[Job]:
        store, versions = self._home.store, self._which.versions
        names = public_names(store.bots.versions()) if self._public else {}
        for match in store.matches.summaries(self._which):
            if _kind(match) not in self._kinds:
                continue
            stored = store.matches.stored(match.serial)
            if self._public:
                if stored.seed in TRY_OUT and match.seats[0].version == 0:
                    continue  # As in `replay`, a refused upload is never public.
                if any(seat.version and seat.bot not in names for seat in match.seats):
                    names = public_names(store.bots.versions())  # It has only just enrolled.
            bots = {
                number: names.get(seat.bot, seat.bot)
                for number, seat in enumerate(match.seats)
                if versions is None or seat.version_id in versions
            }
            yield Job(match.id, stored.packed or b"", bots)


def _kind(match: MatchSummary) -> _Kind:
    return match.ladder_id, len(match.seats)
