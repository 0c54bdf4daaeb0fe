"""`match` and `matches`."""

from contextlib import closing
from typing import Any

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command, flag, word
from arena.cli.output import print_err, print_json_list, print_out, print_result
from arena.cli.progress import ProgressDisplay
from arena.cli.screen import print_table
from arena.cli.streams import only_for_a_reader
from arena.lab.matches import MatchRow
from arena.lab.variants import variant_label
from arena.model.match import NotInstalled, describe_fault
from arena_protocol.record import Player, Record, seat_label
from arena_protocol.text import error_line, plural

_LISTED = 30


@command(
    word("bots", "BOT...", "Names or paths, in seat order. BOT:k=0.9,depth=2 gives a seat params."),
    *flags.CONFIG,
    flags.SEED,
    flags.FAST,
    flag("--json", "Print the record."),
    *flags.SANDBOX,
)
def match(arena: Arena, bots: list[str], json: bool, **given: Any) -> None:
    with ProgressDisplay() as progress:
        record = arena.match(*bots, **given, progress=progress)
    print_result(record, json, _print_places)
    if not json:
        print_out(f"\nTo watch it: {arena._command('replay', record['id'])}", multiline=True)


def _label(seat: Player) -> str:
    """A version's number stands for its params."""
    return variant_label(seat_label(seat), {} if seat["version"] else seat["params"])


def _print_places(record: Record) -> None:
    seats = sorted(enumerate(record["seats"]), key=lambda pair: pair[1]["rank"])
    print_table(
        (">place", ">seat", "bot", "scores", "fault"),
        (
            (
                seat["rank"],
                number,
                _label(seat),
                " ".join(f"{played['scores'][number]:>3g}" for played in record["rounds"]),
                seat["fault"]["kind"] if seat["fault"] else "",
            )
            for number, seat in seats
        ),
    )
    for number, seat in enumerate(record["seats"]):
        if fault := describe_fault(record, number):
            print_out(f"\nSeat {number}, {_label(seat)}: {fault}", multiline=True)


@command(
    flag("--bot BOT", "Any version of this bot, or name@version."),
    flag("--owner WHO", "Only theirs: an owner, or a person's name, id or email."),
    flag("--faults", "Only matches with a fault; with --bot, its own."),
    flags.GAME,
    flags.TOURNAMENT,
    flag("--last N", f"Default: {_LISTED}, or with --json all.", int),
    flags.JSON,
)
def matches(arena: Arena, json: bool, last: int | None = None, **given: Any) -> None:
    if json:
        with only_for_a_reader(), closing(arena._stream_matches(**given, last=last)) as stream:
            print_json_list(stream)
        return
    rows = arena.matches(**given, last=_LISTED if last is None else last)
    total = rows.detail
    for row in rows:
        print_out(_summary_line(row))
        if given["faults"]:
            _print_faults(arena, row)
    if not rows:
        print_out("No matches with a fault." if given["faults"] else "No matches.")
    elif total > len(rows):
        print_err(f"These are the last {len(rows):,} of {total:,}; --last N shows more.")
    else:
        print_err(f"{plural(total, 'match', 'matches')}, each with its bots in finishing order.")


def _summary_line(row: MatchRow) -> str:
    places = [
        f"{seat.rank}. {seat.bot}"
        + (f"@{seat.version}" if seat.version > 1 else "")
        + (f" ({seat.fault})" if seat.fault else "")
        for seat in sorted(row.seats, key=lambda seat: seat.rank)
    ]
    return "  ".join([row.id, *places, *([] if row.rated else ["(unrated)"])])


def _print_faults(arena: Arena, row: MatchRow) -> None:
    try:
        record = arena.replay(row.id)
    except NotInstalled as error:
        print_out(f"    {error}")
        return
    for number in row.detail:
        if fault := describe_fault(record, number):
            seat = row.seats[number]
            print_out(f"    {seat.bot}: {fault.splitlines()[0]}")
            if cause := error_line(fault):
                print_out(f"    {cause}")
            needs_code = [] if seat.version else ["PATH_TO_THE_BOT"]
            print_out("    " + arena._command("debug", row.id, "--seat", number, *needs_code))
