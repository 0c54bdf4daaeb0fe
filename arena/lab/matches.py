"""Playing one match, and finding those that were played."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from arena.bots.aliases import publish_record, refuse_try_out
from arena.errors import GameFailed, NotFound
from arena.lab.seating import seat_variant
from arena.model.history import MatchFilter
from arena.model.match import RULES_VERSION, Block, MatchConfig, casual_spec
from arena.model.values import Detailed, Rows, Value
from arena.play.runner import play_all
from arena.store.home import Home
from arena.workspace import Workspace
from arena_protocol.record import Record


@dataclass(frozen=True)
class SeatRow(Value):
    bot: str
    version: int
    rank: int
    fault: str | None


@dataclass(frozen=True)
class MatchRow(Value, Detailed[list[int]]):
    """Its detail is the seats of the bot that was asked for, or else all of them."""

    id: str
    tournament: int | None
    rated: bool
    seats: list[SeatRow]


class MatchRows(Rows[MatchRow], Detailed[int]):
    """Its detail is how many there are, with those that `last` left out."""


def play_one(
    space: Workspace, config: MatchConfig, bots: Sequence[str], seed: str, *, fast: bool = False
) -> Record:
    config.game.check_players(len(bots))
    pool, home = space.pool(1), space.ensure_home()
    spec = casual_spec(seed, [seat_variant(space, bot, config.game_name)[0] for bot in bots])
    try:
        ((_, (result,)),) = play_all(pool, [Block(0, config, (spec,), fast=fast)])
    except GameFailed as error:
        chosen = {**config.options, RULES_VERSION: config.rules_version}
        flags = [f"--game={config.game_name}", f"--seed={seed}"]
        flags += [f"--set={key}={value}" for key, value in chosen.items()]
        again = space.command("match", *bots, *flags, with_settings=True)
        raise GameFailed(f"{error}\nTo play this deal again: {again}") from error
    home.store.matches.store_casual(config, seed, spec, result)
    return result.record


def match_filter(
    home: Home,
    bot: str | None = None,
    game: str | None = None,
    tournament: int | None = None,
    *,
    faults: bool = False,
) -> MatchFilter:
    """`bot` is a name, for any of its versions, or `name@version`."""
    bots, ids = home.store.bots, None
    if bot is not None:
        ids = [each.id for each in ([bots.resolve(bot)] if "@" in bot else bots.versions(bot))]
    return MatchFilter(
        versions=ids,
        faults=faults,
        game=home.game_name(game),
        tournament_id=tournament and home.store.tournaments.get(tournament).id,
    )


def match_rows(home: Home, which: MatchFilter, last: int | None) -> Iterator[MatchRow]:
    for match in home.store.matches.summaries(which, last=last):
        seats = [SeatRow(seat.bot, seat.version, seat.rank, seat.fault) for seat in match.seats]
        own = [
            number
            for number, seat in enumerate(match.seats)
            if which.versions is None or seat.version_id in which.versions
        ]
        yield MatchRow(match.id, match.tournament_id, match.rated, seats)._with(own)


def list_matches(home: Home, which: MatchFilter, last: int | None) -> MatchRows:
    rows = MatchRows(match_rows(home, which, last))
    return rows._with(home.store.matches.count(which) if len(rows) == last else len(rows))


def find_record(
    space: Workspace, reference: str | None, bot: str | None, game: str | None, *, public: bool
) -> Record:
    """The match named, or else the latest."""
    if reference:
        record = space.record(reference)
    else:
        matches = space.home.store.matches
        serial = matches.latest(match_filter(space.home, bot, game))
        if serial is None:
            raise NotFound(f"{f'{bot} has not' if bot else 'Nobody has'} played such a match yet.")
        record = matches.record(serial)
    if public:
        if space.has_home:
            refuse_try_out(space.home, record)
        return publish_record(record, space.home.store.bots.versions() if space.has_home else [])
    return record
