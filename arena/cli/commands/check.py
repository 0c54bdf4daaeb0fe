"""`check`."""

from pathlib import Path
from typing import Any

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command, flag, word
from arena.cli.output import print_indented, print_out, print_result, print_wrapped
from arena.cli.progress import ProgressDisplay
from arena.cli.screen import print_table
from arena.lab.check import Check, Usage
from arena_protocol.text import plural

_HEADINGS = ("result", ">moves", ">mean move", ">worst move", ">bank used", ">start-up")


@command(
    word("bot", "BOT", "A path, name or name@version."),
    flag("--seats N|A-B", "Table sizes. Default: all of the game's."),
    flag("--seed SEED", "Other deals than the usual ones."),
    flags.PARAMS,
    flag("--save FILE", "Write a failing match's record here.", Path),
    *flags.CONFIG,
    flags.JSON,
    *flags.SANDBOX,
)
def check(arena: Arena, bot: str, json: bool, **given: Any) -> int:
    with ProgressDisplay() as progress:
        result = arena.check(bot, **given, progress=progress)
    print_result(result, json, _print_check)
    return not result.passed


def _print_check(result: Check) -> None:
    config, limits = result.detail, result.limits
    print_wrapped(f"Checked {result.bot} at {config.game.title} ({config.describe()}).")
    print_out()
    times = (f"{ms:,} ms" for ms in (limits["move_ms"], limits["bank_ms"], limits["start_ms"]))
    last = "", "limit", "", "", *times, f"{limits['memory_mb']:,} MB"
    by_seat = len(config.game.seats) == 1
    rows = [(table.seat if by_seat else table.seats, *_cells(table)) for table in result.tables]
    print_table((">seat" if by_seat else ">seats", *_HEADINGS, ">memory"), [*rows, last])
    print_out()
    if failed := [
        (table.seat if by_seat else table.seats, table.fault)
        for table in result.tables
        if table.fault
    ]:
        print_wrapped(
            f"{result.bot} failed at {len(failed)} of {plural(len(result.tables), 'table')}."
        )
        first_of_kind = {fault.kind: (at, fault) for at, fault in reversed(failed)}
        for at, fault in sorted(first_of_kind.values()):
            cause, _, details = str(fault).partition("\n")
            print_out()
            print_wrapped(f"In seat {at}, {cause}" if by_seat else f"At {at} seats, {cause}")
            if details:
                print_indented(details)
    else:
        exactly = ", and repeats exactly on the same deals" if result.repeats else ""
        print_wrapped(f"{result.bot} passed{exactly}.")
    for warning in result.warnings:
        print_wrapped(f"Warning: {warning}")
    if result.reproduce:
        print_out("\nTo reproduce it:", multiline=True)
        print_indented("\n".join(result.reproduce))


def _cells(table: Usage) -> tuple[object, ...]:
    return (
        table.fault.kind if table.fault else "pass",
        table.moves,
        *(f"{ms:,.2f} ms" if table.moves else "-" for ms in (table.mean_ms, table.worst_ms)),
        f"{table.bank_used_ms:,.0f} ms" if table.moves else "-",
        f"{table.start_ms:,.0f} ms" if table.start_ms else "-",
        f"{table.peak_mb:,.0f} MB",
    )
