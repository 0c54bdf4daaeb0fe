"""`play`. It needs a keyboard, so the API has no method for it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command, flag, word
from arena.cli.output import print_err, print_out, print_wrapped
from arena.cli.progress import ProgressDisplay
from arena.cli.screen import console
from arena.cli.streams import only_for_a_reader
from arena.lab.play import lay_table, play_with_person
from arena.model.match import describe_fault
from arena.workspace import choose_seed
from arena_leaderboard.terminal.audience import audience_for
from arena_leaderboard.terminal.human import HumanSeat, PlayerLeft
from arena_protocol.record import Record


@command(
    word("bots", "[BOT...]", "Names or paths. Default: some of the enrolled bots."),
    flag("--seat N", "Your seat. Default: 0.", int),
    flag("--seats N", "Table size. Default: you and the bots, or 4.", int),
    flags.LENS,
    *flags.CONFIG,
    flags.SEED,
    *flags.SANDBOX,
)
def play(
    arena: Arena,
    unsafe_no_sandbox: bool,
    bots: Sequence[str] = (),
    seat: int = 0,
    seats: int | None = None,
    lens: str | None = None,
    seed: str | None = None,
    settings: Path | None = None,
    **rules: Any,
) -> None:
    with arena._workspace(ProgressDisplay(), settings, unsafe_no_sandbox) as space:
        config, seed = space.config(**rules), choose_seed(seed)
        table = lay_table(space, config, bots, seats, seat, seed)
        players = [contender.player for contender in table]
        heading: dict[str, object] = {
            "game": config.game_name,
            "options": config.options,
            "seats": players,
        }
        heading |= {"rules_version": config.game.rules_version}
        audience = audience_for(cast(Record, heading), lens)
        rivals = [name for number, name in enumerate(audience.names) if number != seat]
        print_wrapped(
            f"{config.game.title}, against {', '.join(rivals)}. "
            f"You are {audience.names[seat]}, in seat {seat}, and have no clock."
        )
        try:
            human = HumanSeat(console(), config.game_name, audience)
            with only_for_a_reader():
                record = play_with_person(space, config, table, seed, human)
        except BaseException as stop:
            print_err("\nThe match was left unfinished, so it was not logged.", multiline=True)
            if isinstance(stop, PlayerLeft):
                return
            raise
    print_out()
    for number, name in enumerate(audience.names):
        if fault := describe_fault(record, number):
            print_wrapped(f"A stand-in finished for {name}, after its {fault.splitlines()[0]}")
    print_out(f"Logged, unrated. To watch it: {arena._command('replay', record['id'], '--step')}")
