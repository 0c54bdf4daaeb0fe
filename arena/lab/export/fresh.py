"""Matches that are played for an export, and never stored."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from arena.errors import BotRejected, UsageError
from arena.lab.encodings import require_encoding
from arena.lab.export.rows import NO_ENCODING, Format, Job
from arena.lab.variants import seat_variant, split_variant, variant_label
from arena.model.match import Block, Contender, MatchConfig, MatchResult, MatchSpec, logged_fault
from arena.play.runner import play_all
from arena.workspace import Workspace, choose_seed
from arena_protocol.chance import Stream, seed_key
from arena_protocol.match import match_id

DEFAULT_MATCHES = 1000
_BLOCK_SECONDS = 0.3
"""Quick matches go to a worker several at a time, and slow ones still show progress."""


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
        self._faulted: set[str] = set()
        self._block_matches = 1

    def _seating(self, number: int) -> tuple[bytes, list[_Entrant]]:
        key = seed_key(f"{self.seed}/{number}")
        stream, table = Stream(key, "seating"), list[_Entrant]()
        while len(table) < self._seats:
            everyone = self._entrants[:]
            stream.shuffle(everyone)
            table += everyone[: self._seats - len(table)]
        stream.shuffle(table)
        return key, table

    def jobs(self) -> Iterator[Job]:
        """In order, so that a seed gives the same file on any number of workers."""
        arrived, due = dict[int, MatchResult](), 0
        for block, results in play_all(self._pool, self._blocks()):
            arrived.update(enumerate(results, block.number))
            seconds = sum(result.seconds for result in results) / len(results)
            self._block_matches = 1 + int(_BLOCK_SECONDS / max(seconds, 0.02))
            done = due + len(arrived)
            self._space.progress.count(f"{done:,} of {self.matches:,} matches", done, self.matches)
            while due in arrived:
                result, (key, table) = arrived.pop(due), self._seating(due)
                self._report_faults(table, result)
                bots = {seat: each.name for seat, each in enumerate(table) if each.is_wanted}
                yield Job(match_id(key), result.packed, bots)
                due += 1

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
