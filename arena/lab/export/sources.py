"""The matches of an export: those of a home, or fresh ones, which are never stored."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from arena.bots.tryout import TRY_OUT
from arena.errors import BotRejected, InvalidInput, NotFound, UsageError
from arena.lab.encodings import require_encoding
from arena.lab.export.rows import NO_ENCODING, Format, Job
from arena.lab.seating import fill_seats, play_in_order, seat_variant, split_variant
from arena.model.history import MatchFilter, MatchSummary
from arena.model.match import Block, Contender, MatchConfig, MatchResult, MatchSpec, logged_fault
from arena.model.params import variant_label
from arena.model.versions import public_names
from arena.store.home import Home
from arena.tournament.bill import Budget, require_affordable
from arena.workspace import Workspace, choose_seed
from arena_protocol.chance import Stream, seed_key
from arena_protocol.match import match_id
from arena_protocol.text import plural

_Kind = tuple[int, int]
"""A ladder's id, and a table size."""
DEFAULT_MATCHES = 1000
_BLOCK_SECONDS = 0.3
"""Quick matches go to a worker several at a time, and slow ones still show progress."""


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


class Play(NamedTuple):
    bots: Sequence[str]
    matches: int | None
    fast: bool
    rounds: int | None
    seed: int | str | None
    options: Mapping[str, int | str] | None


class _Entrant(NamedTuple):
    bot: Contender
    name: str
    """With its params, if it is a variant."""
    is_wanted: bool


def _entrant(space: Workspace, word: str, game: str, only: str | None) -> _Entrant:
    bot, label = seat_variant(space, word, game)
    name = variant_label(bot.player["bot"], split_variant(word)[1])
    spellings = map(str.casefold, (word, label, name, bot.label, bot.player["bot"]))
    return _Entrant(bot, name, only is None or only.casefold() in spellings)


class Fresh:
    """Match N has the deal of `arena match --seed SEED/N`, with the bots in a random order."""

    def __init__(
        self,
        space: Workspace,
        config: MatchConfig,
        play: Play,
        seats: int | None,
        only: str | None,
        format: Format,
        workers: int | None,
    ) -> None:
        bots = play.bots
        if seats is None:
            seats = len(bots) if len(bots) in config.game.seats else space.table_size(config)
        config.game.check_players(seats)
        if format == ".npz":
            require_encoding(config.game, seats, config.options, NO_ENCODING)
        self.seed, self.matches = choose_seed(play.seed), play.matches or DEFAULT_MATCHES
        self._space, self._config, self._seats, self._fast = space, config, seats, play.fast
        self._pool = space.pool(workers)
        found = {
            word: _entrant(space, word, config.game_name, only) for word in dict.fromkeys(bots)
        }
        self._entrants = [found[word] for word in bots]
        if not any(entrant.is_wanted for entrant in self._entrants):
            raise UsageError(f"--bot {only} is none of the bots that play: {', '.join(found)}.")
        anyone = [entrant.bot for entrant in self._entrants]
        require_affordable(space, self._pool, config, Budget(self.matches, [anyone] * seats))
        self._faulted: set[str] = set()
        self._block_matches = 1

    def _seating(self, number: int) -> tuple[bytes, list[_Entrant]]:
        key = seed_key(f"{self.seed}/{number}")
        return key, fill_seats(Stream(key, "seating"), self._entrants, self._seats)

    def jobs(self) -> Iterator[Job]:
        """In order, so that a seed gives the same file on any number of workers."""
        for block, results in play_in_order(self._pool, self._blocks()):
            seconds = fmean(result.seconds for result in results)
            self._block_matches = 1 + int(_BLOCK_SECONDS / max(seconds, 0.02))
            done = block.number + len(results)
            self._space.progress.count(f"{done:,} of {self.matches:,} matches", done, self.matches)
            for number, result in enumerate(results, block.number):
                key, table = self._seating(number)
                self._report_faults(table, result)
                bots = {seat: each.name for seat, each in enumerate(table) if each.is_wanted}
                yield Job(match_id(key), result.packed, bots)

    def _blocks(self) -> Iterator[Block]:
        """Each has the number of its first match."""
        first = 0
        while numbers := range(self.matches)[first : first + self._block_matches]:
            specs = tuple(
                MatchSpec(match_id(key), key, tuple(entrant.bot for entrant in table))
                for key, table in map(self._seating, numbers)
            )
            yield Block(first, self._config, specs, fast=self._fast)
            first += len(specs)

    def _report_faults(self, table: Sequence[_Entrant], result: MatchResult) -> None:
        for seat, (_, name, _) in enumerate(table):
            if result.seats[seat].fault and name not in self._faulted:
                self._faulted.add(name)
                fault = logged_fault(result.record, seat)
                assert fault
                if not fault.move:
                    raise BotRejected(f"{name} does not start: {fault.message}")
                lines = str(fault).splitlines()
                cause = " ... ".join(dict.fromkeys((lines[0], lines[-1]))).rstrip(".")
                self._space.progress.remark(
                    f"Warning: {name} had a {cause}. A stand-in finishes each such match, "
                    "and its moves are left out."
                )
