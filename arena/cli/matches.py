"""Commands that play, find and show single matches."""

import shlex
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.output import console, print_json, print_json_list, say, show_table, tell
from arena.errors import InvalidInput
from arena.model.params import split_pairs
from arena_leaderboard.text import error_line, plural

if TYPE_CHECKING:
    from arena.home import Home
    from arena.model.history import MatchSummary
    from arena_protocol.record import Record

_LISTED = 30

Bot = Annotated[
    str | None, typer.Option("--bot", metavar="BOT", help="Any version, or name@version.")
]


def match(
    bots: Annotated[
        list[str], typer.Argument(metavar="BOT", help="Names or paths, in seat order.")
    ],
    game: flags.Game = None,
    rounds: flags.Rounds = None,
    seed: flags.Seed = None,
    sets: flags.Sets = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the record.")] = False,
    unsafe: flags.Unsafe = False,
    settings: flags.SettingsFile = None,
    home: flags.Home = None,
) -> None:
    """Play one unrated, logged match."""
    from arena.cli.workspace import Workspace, choose_seed
    from arena.model.match import Block, casual_spec
    from arena.runners.runner import play_all

    with Workspace(home, settings, unsafe=unsafe) as space:
        rules = space.settings.config(game, rounds, split_pairs(sets or (), "--set"))
        rules.game.check_players(len(bots))
        seed = choose_seed(seed)
        pool = space.pool(1)
        store = space.ensure_home().store
        spec = casual_spec(seed, [space.contender(bot, rules) for bot in bots])
        ((_, (played,)),) = play_all(pool, [Block(0, rules, (spec,))])
        store.matches.store_casual(rules, seed, spec, played)
    if as_json:
        print_json(played.record)
    else:
        _print_result(played.record, home)


def _print_result(record: "Record", home: Path | None) -> None:
    from arena.model.match import describe_fault
    from arena_protocol.record import seat_label

    seats = sorted(enumerate(record["seats"]), key=lambda pair: pair[1]["rank"])
    show_table(
        (">place", ">seat", "bot", "scores", "fault"),
        (
            (
                seat["rank"],
                number,
                seat_label(seat),
                " ".join(f"{played['scores'][number]:>3g}" for played in record["rounds"]),
                seat["fault"]["kind"] if seat["fault"] else "",
            )
            for number, seat in seats
        ),
    )
    for number, seat in enumerate(record["seats"]):
        if fault := describe_fault(record, number):
            say(f"\nSeat {number}, {seat_label(seat)}: {fault}", multiline=True)
    say(f"\nTo watch it: {command_line(home, 'replay', record['id'])}", multiline=True)


def command_line(home: Path | None, *words: object) -> str:
    """A command to copy, which finds the same home as this one did."""
    return shlex.join(["arena", *map(str, words), *(("--home", str(home)) if home else ())])


def _version_ids(home: "Home", bot: str | None) -> list[int] | None:
    if bot is None:
        return None
    roster = home.store.bots
    return [each.id for each in ([roster.resolve(bot)] if "@" in bot else roster.versions(bot))]


def matches(
    bot: Bot = None,
    faults: Annotated[
        bool, typer.Option("--faults", help="Only matches with a fault; with --bot, its own.")
    ] = False,
    game: flags.Game = None,
    tournament: flags.Tournament = None,
    last: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=2**40, help=f"Else {_LISTED}, or with --json all."),
    ] = None,
    as_json: flags.Json = False,
    home: flags.Home = None,
) -> None:
    """List matches, in schedule order."""
    from arena.cli.workspace import Workspace
    from arena.model.history import MatchFilter
    from arena_protocol.games import load_game

    with Workspace(home) as space:
        store = space.home.store
        which = MatchFilter(
            versions=_version_ids(space.home, bot),
            faults=faults,
            game=game and load_game(game).name,
            tournament_id=tournament and store.tournaments.get(tournament).id,
        )
        if as_json:
            print_json_list(map(_summary_json, store.matches.summaries(which, last=last)))
            return
        listed = list(store.matches.summaries(which, last=last or _LISTED))
        for summary in listed:
            say(_summary_line(summary))
            if faults:
                _print_faults(store.matches.record(summary.serial), summary, which.versions, home)
        total = store.matches.count(which)
    if not listed:
        say("No matches with a fault." if faults else "No matches.")
    elif total > len(listed):
        tell(f"These are the last {len(listed):,} of {total:,}; --last N shows more.")
    else:
        tell(f"{plural(total, 'match', 'matches')}, each with its bots in finishing order.")


def _summary_json(summary: "MatchSummary") -> dict[str, object]:
    return {
        "id": summary.id,
        "tournament": summary.tournament_id,
        "rated": summary.rated,
        "seats": [
            {"bot": seat.bot, "version": seat.version, "rank": seat.rank, "fault": seat.fault}
            for seat in summary.seats
        ],
    }


def _summary_line(summary: "MatchSummary") -> str:
    places = [
        f"{seat.rank}. {seat.bot}"
        + (f"@{seat.version}" if seat.version > 1 else "")
        + (f" ({seat.fault})" if seat.fault else "")
        for seat in sorted(summary.seats, key=lambda seat: seat.rank)
    ]
    return "  ".join([summary.id, *places, *([] if summary.rated else ["(unrated)"])])


def _print_faults(
    record: "Record", summary: "MatchSummary", versions: Collection[int] | None, home: Path | None
) -> None:
    from arena.model.match import describe_fault

    for number, seat in enumerate(summary.seats):
        fault = describe_fault(record, number)
        if fault and (versions is None or seat.version_id in versions):
            say(f"    {seat.bot}: {fault.splitlines()[0]}")
            if error := error_line(fault):
                say(f"    {error}")
            needs_code = [] if seat.version_id else ["PATH_TO_THE_BOT"]
            say("    " + command_line(home, "debug", summary.id, "--seat", number, *needs_code))


def replay(
    reference: Annotated[
        str | None, typer.Argument(metavar="ID|FILE", help="Else the latest match.")
    ] = None,
    bot: Bot = None,
    game: flags.Game = None,
    seat: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Show only what this seat knew.")
    ] = None,
    lens: flags.Lens = None,
    step: Annotated[bool, typer.Option("--step", help="Step through it with the keys.")] = False,
    public: Annotated[
        bool, typer.Option("--public", help="Drop notes, stderr and fault messages; use aliases.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the record.")] = False,
    home: flags.Home = None,
) -> None:
    """Show a match, rebuilt through the rules."""
    from arena.cli.workspace import Workspace
    from arena.contest.publishing import publish_record
    from arena_protocol.games.base import OBSERVER

    if as_json and seat is not None:
        raise typer.BadParameter("a record holds every seat's cards, so --json takes no --seat.")
    with Workspace(home) as space:
        record = space.record(reference) if reference else _latest(space.home, bot, game)
        if public:
            versions = space.home.store.bots.versions() if space.has_home else []
            record = publish_record(record, versions)
    if as_json:
        print_json(record)
        return
    from arena_leaderboard.terminal.replay import print_replay
    from arena_leaderboard.terminal.stepper import step_through

    draw = step_through if step else print_replay
    draw(console(), record, seat=OBSERVER if seat is None else seat, lens=lens)


def _latest(home: "Home", bot: str | None, game: str | None) -> "Record":
    from arena.model.history import MatchFilter
    from arena_protocol.games import load_game

    which = MatchFilter(versions=_version_ids(home, bot), game=game and load_game(game).name)
    position = home.store.matches.latest(which)
    if position is None:
        raise InvalidInput(f"{bot or 'Nobody'} has {'not ' if bot else ''}played such a match yet.")
    return home.store.matches.record(position)
