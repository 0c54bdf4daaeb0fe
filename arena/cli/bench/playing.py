"""`arena play`."""

from itertools import cycle, islice
from random import Random
from typing import TYPE_CHECKING, Annotated, cast

import typer

from arena.cli import flags
from arena.cli.bench.common import find_bot, open_sandbox
from arena.cli.matches import command_line
from arena.cli.output import console, say, say_wrapped, tell
from arena.errors import InvalidInput
from arena.model.params import split_pairs

if TYPE_CHECKING:
    from arena.cli.workspace import Workspace
    from arena.model.match import Contender, MatchConfig
    from arena_protocol.record import Record


def play(
    bots: Annotated[
        list[str] | None,
        typer.Argument(metavar="BOT", help="Names or paths. Else some of the roster."),
    ] = None,
    game: flags.Game = None,
    seat: Annotated[int, typer.Option(metavar="N", min=0, help="Your seat.")] = 0,
    seats: Annotated[
        int | None, typer.Option(metavar="N", help="Table size. Else you and the bots, or 4.")
    ] = None,
    lens: flags.Lens = None,
    rounds: flags.Rounds = None,
    seed: flags.Seed = None,
    sets: flags.Sets = None,
    unsafe: flags.Unsafe = False,
    settings: flags.SettingsFile = None,
    home: flags.Home = None,
) -> None:
    """Take a seat yourself, against bots. Unrated, and logged."""
    from arena.cli.workspace import Workspace, choose_seed
    from arena.lab.person import play_with_person
    from arena.model.match import PERSON, casual_spec, describe_fault
    from arena_leaderboard.terminal.audience import audience_for
    from arena_leaderboard.terminal.human import HumanSeat, PlayerLeft

    with Workspace(home, settings, unsafe=unsafe) as space:
        rules = space.settings.config(game, rounds, split_pairs(sets or (), "--set"))
        size = _table_size(space, rules, len(bots or ()), seats, seat)
        seed = choose_seed(seed)
        store = space.ensure_home().store
        named = [find_bot(space, bot, rules) for bot in bots or ()]
        table = list(islice(cycle(named or _from_roster(space, rules, size - 1, seed)), size - 1))
        table.insert(seat, PERSON)
        heading = {"game": rules.game_name, "seats": [contender.player for contender in table]}
        audience = audience_for(cast("Record", heading), lens)
        sandbox, spec = open_sandbox(space), casual_spec(seed, table)
        rivals = [name for number, name in enumerate(audience.names) if number != seat]
        say_wrapped(
            f"{rules.game.title}, against {', '.join(rivals)}. "
            f"You are {audience.names[seat]}, in seat {seat}, and have no clock."
        )
        human = HumanSeat(console(), rules.game_name, audience)
        try:
            played = play_with_person(sandbox, rules, spec, human)
        except BaseException as stop:
            tell("\nThe match was left unfinished, so it was not logged.", multiline=True)
            if isinstance(stop, PlayerLeft):
                return
            raise
        store.matches.store_casual(rules, seed, spec, played)
    say()
    record = played.record
    for number, name in enumerate(audience.names):
        if fault := describe_fault(record, number):
            say_wrapped(f"A stand-in finished for {name}, after its {fault.splitlines()[0]}")
    say(f"Logged, unrated. To watch it: {command_line(home, 'replay', spec.id, '--step')}")


def _table_size(
    space: "Workspace", rules: "MatchConfig", bots: int, seats: int | None, seat: int
) -> int:
    if seats is None:
        enough = bots and bots + 1 >= rules.game.seats[0]
        seats = bots + 1 if enough else space.table_size()
    rules.game.check_players(seats)
    if bots >= seats:
        raise typer.BadParameter(f"you and {bots} bots need {bots + 1} seats, not {seats}.")
    if seat >= seats:
        raise typer.BadParameter(f"this table has seats 0 to {seats - 1}, not {seat}.")
    return seats


def _from_roster(
    space: "Workspace", rules: "MatchConfig", count: int, seed: str
) -> list["Contender"]:
    entries = space.home.store.bots.enrolments(rules.game_name)
    active = [entry.version for entry in entries if entry.active]
    if not active:
        raise InvalidInput(
            f"No bot on the roster plays {rules.game.title}. Name one, or submit one."
        )
    chosen = Random(seed).sample(active, min(count, len(active)))
    return [space.home.contender(version) for version in chosen]
